"""Trains next-item models in a built workspace, and prints a row of test scores for each as it ends."""

import argparse
import logging

import sessrec

COLUMNS = ("hit_rate@20", "mrr@20", "ndcg@20", "coverage@20", "hit_rate@20_repeated", "hit_rate@20_new")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace")
    parser.add_argument("models", nargs="+", metavar="MODEL[,KEY=VALUE...]")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    print(f"| Model | {' | '.join(COLUMNS)} | Epochs | Seconds |\n|{' --- |' * (len(COLUMNS) + 3)}")
    for wanted in arguments.models:
        model, *pairs = wanted.split(",")
        settings = dict(pair.split("=") for pair in pairs)
        run = sessrec.train(model=model, settings=settings, workspace=arguments.workspace)
        scores = " | ".join(f"{100 * run.metrics['test'].get(name, float('nan')):.2f}" for name in COLUMNS)
        epochs = sum("epoch" in entry for entry in run.history)
        print(f"| `{wanted}` | {scores} | {epochs or ''} | {run.seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
