import os

import click

import sessrec


@click.command("serve")
@click.argument("run")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other than loopback needs SESSREC_TOKEN.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, metavar="N")
def command(run: str, host: str, port: int) -> None:
    """Answer over HTTP. RUN is an id, a name or an exported folder, and is followed as it is renewed."""
    sessrec.serve(run, host=host, port=port, token=os.environ.get("SESSREC_TOKEN"))
