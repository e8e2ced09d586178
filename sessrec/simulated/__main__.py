from pathlib import Path

from sessrec.simulated import simulate

for name, frame in zip(("log", "items"), simulate(), strict=True):
    frame.to_csv(Path(__file__).parent / f"{name}.csv.gz", index=False, compression={"method": "gzip", "mtime": 0})
