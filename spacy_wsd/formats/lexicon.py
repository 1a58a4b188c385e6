"""The one intake of senses and cues: rows are checked, and added to a lexicon."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from os import PathLike
from typing import Any

from spacy_wsd.errors import InputError
from spacy_wsd.formats.tables import as_cue_row, as_sense_row
from spacy_wsd.text.patterns import check_pattern
from spacy_wsd.text.records import CueRow
from spacy_wsd.text.terms import Lexicon

Rows = Iterable[Mapping[str, Any]]


def with_rows(
    lexicon: Lexicon,
    senses: Rows = (),
    cues: Rows = (),
    *,
    assigned: Collection[str] = (),
    present_name: Callable[[str, str], str] = lambda term, sense: sense,
) -> Lexicon:
    """A copy of a lexicon with some rows added, so that one bad row adds none.

    assigned: What the components before ours set, such as "token.lemma".
    present_name: Gives the name that a term's sense has by now, if it was renamed or merged.
    """
    lexicon = lexicon.copy()
    for given, where in _numbered(senses, "senses"):
        row = as_sense_row(given, where)
        if (name := present_name(lexicon.listed_as(row["term"]), row["sense"])) != row["sense"]:
            row["sense"] = name
            row.pop("kb_id", None)  # a sense that it was merged into has its own
        lexicon.add_sense_row(row, where)

    def checked(given: Any, where: str) -> tuple[CueRow, str]:
        cue = as_cue_row(given, where)
        if not isinstance(cue["pattern"], str):
            check_pattern(cue["pattern"], assigned, where)
        cue["label"] = present_name(lexicon.listed_as(cue["term"]), cue["label"])
        return cue, where

    lexicon.add_cue_rows(checked(*each) for each in _numbered(cues, "cues"))
    return lexicon


def _numbered(rows: Any, kind: str) -> Iterator[tuple[Any, str]]:
    """Each row with its place, for error messages."""
    if isinstance(rows, str | PathLike | Mapping):
        raise InputError(
            f"Expected a list of {kind}, but got one {type(rows).__name__}. Put a single row in a "
            f"list, and read a file with `spacy_wsd.read_{kind}(path)`."
        )
    for number, row in enumerate(rows, 1):
        yield row, getattr(row, "where", None) or f"Row {number} of the {kind}"
