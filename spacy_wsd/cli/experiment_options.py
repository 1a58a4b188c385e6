"""What `simulate` and `compare` share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

Folder = Annotated[
    Path,
    typer.Option("--output", "-o", help="The folder for the results. A run resumes from it."),
]
Folds = Annotated[int, typer.Option(min=2, max=100, help="The folds of the cross-validation.")]
Terms = Annotated[
    list[str] | None,
    typer.Option("--term", help="Run this term. May be repeated.", show_default="all"),
]
Every = Annotated[int, typer.Option(min=1, metavar="N", help="Run only every Nth term.")]
MinMentions = Annotated[
    int, typer.Option(min=1, help="Leave out the terms with fewer labelled mentions.")
]


@contextmanager
def resumable() -> Iterator[None]:
    """On Ctrl+C, say how to go on."""
    try:
        yield
    except KeyboardInterrupt:
        typer.echo("Stopped. Give the same command again to resume.", err=True)
        raise typer.Exit(130) from None
