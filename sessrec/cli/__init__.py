"""The command line: one file a command, each a thin call to a public function."""

import logging
import signal
import sys
from typing import Any

import click

from sessrec.cli import (
    ablate,
    build,
    check,
    demo,
    evaluate,
    export,
    init,
    models,
    predict,
    report,
    runs,
    serve,
    sql,
    train,
    tune,
)
from sessrec.errors import SessrecError


class Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except BrokenPipeError:
            raise
        except (SessrecError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="sessrec")
def main() -> None:
    """Causal features in SQL, and models that re-rank a shown list or predict the next item."""
    log = logging.getLogger("sessrec")
    log.handlers, log.propagate = [logging.StreamHandler(sys.stderr)], False
    log.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a stopped command clears up


for module in (
    init,
    build,
    check,
    train,
    tune,
    ablate,
    evaluate,
    report,
    predict,
    export,
    serve,
    sql,
    runs,
    models,
    demo,
):
    main.add_command(module.command)
