"""The `spacy-wsd` command: argument handling and printing only."""

import errno
import logging
import sys

import typer

from spacy_wsd.cli.apply import apply
from spacy_wsd.cli.compare import compare
from spacy_wsd.cli.discover import discover
from spacy_wsd.cli.evaluate import evaluate
from spacy_wsd.cli.expand import expand
from spacy_wsd.cli.export import export
from spacy_wsd.cli.import_ import import_
from spacy_wsd.cli.simulate import simulate
from spacy_wsd.cli.teach import teach
from spacy_wsd.cli.train import train
from spacy_wsd.errors import InputError
from spacy_wsd.formats.files import logger

# Typer's own tracebacks print local variables, and those may hold notes.
app = typer.Typer(
    help="Tell what ambiguous medical terms mean.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(expand)
app.command()(discover)
app.command()(teach)
app.command()(train)
app.command()(apply)
app.command()(evaluate)
app.command()(export)
app.command("import")(import_)
app.command()(simulate)
app.command()(compare)


class _Remarks(logging.Handler):
    """Prints each thing that is logged once, though a command may read a file several times."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        if (message := record.getMessage()) not in self._said:
            self._said.add(message)
            tqdm.write(message, sys.stderr)


def main() -> None:
    """Run the command line, and report bad input without a traceback."""
    logger.setLevel(logging.INFO)
    logger.addHandler(remarks := _Remarks())
    try:
        app(prog_name="spacy-wsd")
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        sys.exit(f"Error: {cause}.{' Make room on that disk, or write to another.' * is_full}")
    finally:
        logger.removeHandler(remarks)
        logger.setLevel(logging.NOTSET)
