"""The `spacy-wsd` command: argument handling and printing only."""

import errno
import sys

import typer

from spacy_wsd.cli.apply import apply
from spacy_wsd.cli.compare import compare
from spacy_wsd.cli.discover import discover
from spacy_wsd.cli.evaluate import evaluate
from spacy_wsd.cli.export import export
from spacy_wsd.cli.import_ import import_
from spacy_wsd.cli.simulate import simulate
from spacy_wsd.cli.teach import teach
from spacy_wsd.cli.train import train
from spacy_wsd.errors import InputError

# Typer's own tracebacks print local variables, and those may hold notes.
app = typer.Typer(
    help="Tell what ambiguous medical terms mean.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(discover)
app.command()(teach)
app.command()(train)
app.command()(apply)
app.command()(evaluate)
app.command()(export)
app.command("import")(import_)
app.command()(simulate)
app.command()(compare)


def main() -> None:
    """Run the command line, and report bad input without a traceback."""
    try:
        app(prog_name="spacy-wsd")
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        sys.exit(f"Error: {cause}.{' Make room on that disk, or write to another.' * is_full}")
