"""What `apply` and `expand` share: progress, bad rows, Ctrl+C and the exit status."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from spacy_wsd.formats.files import STANDARD

if TYPE_CHECKING:
    from spacy_wsd.batch.local import RunCounts

#: The exit status of a run that wrote its output, but skipped bad rows.
SKIPPED_ROWS = 3


@contextmanager
def running(doing: str, output: Path) -> Iterator[dict[str, Any]]:
    """Yield a run's `on_error` and `on_progress`."""
    from tqdm import tqdm

    # spaCy's modules hold no garbage. Never searching them saves half a second, and lets forked
    # workers share their memory.
    gc.disable()
    import spacy_wsd.batch.local  # noqa: F401

    gc.freeze()
    gc.enable()
    is_hidden = output == STANDARD or None
    with tqdm(desc=doing, unit=" notes", disable=is_hidden, leave=False) as progress:
        try:
            yield {
                "on_error": lambda error: progress.write(f"Skipped: {error}", sys.stderr),
                "on_progress": lambda counts: progress.update(counts.notes - progress.n),
            }
        except KeyboardInterrupt:
            if output != STANDARD:
                message = f"Stopped before writing {output}. Give the same command again to resume."
                progress.write(message, sys.stderr)
            raise typer.Exit(130) from None


def finish(counts: "RunCounts", summary: str | None) -> None:
    """Say what a run did, and exit with its status."""
    if counts.resumed:
        typer.echo(f"Resumed after {count(counts.resumed, 'note')}.")
    if summary:
        typer.echo(summary)
    if counts.bad_rows:
        typer.echo(f"Skipped {count(counts.bad_rows, 'bad row')}, listed above.", err=True)
        raise typer.Exit(SKIPPED_ROWS)


def mentions(counts: "RunCounts") -> str:
    """Such as "12 mentions (83% ok)"."""
    share = f" ({counts.ok / counts.mentions:.0%} ok)" if counts.mentions else ""
    return count(counts.mentions, "mention") + share


def count(number: int, noun: str) -> str:
    """Such as "1 note" or "1,200 notes"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
