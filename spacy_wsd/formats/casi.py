"""Read the Minnesota abbreviation set, CASI (Moon, Pakhomov and Melton, 2012), as distributed."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy_wsd.errors import InputError
from spacy_wsd.formats.rows import Row
from spacy_wsd.text.records import NONE

#: abbreviation|sense|surface|start|end|section|text
CASI_ROW = re.compile(r"([^|\n]+)\|([^|\n]+)\|([^|\n]+)\|(\d{1,9})\|\d{1,9}\|[^|\n]*\|(.*)")


def read_casi(lines: Iterable[str], path: Path) -> Iterator[Row | InputError]:
    """Yield a note with one mention for each line of the set."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield _row(line.rstrip("\r\n"), f"{path}, line {number}")


def _row(line: str, where: str) -> Row | InputError:
    match = CASI_ROW.fullmatch(line)
    if not match:
        return InputError(f"{where}: expected abbreviation|sense|surface|start|end|section|text.")
    term, sense, surface, stated, text = match.groups()
    # The surface takes in the punctuation around the term, as in "(CVA),".
    core = re.search(re.escape(term), surface, re.I) or re.search(r"\w(.*\w)?", surface)
    places = [place.start() for place in re.finditer(re.escape(surface), text)]
    if not core or not places:
        return InputError(f"{where}: the text does not hold the abbreviation that the row gives.")
    start = min(places, key=lambda place: abs(place - int(stated)))
    span = {"start": start + core.start(), "end": start + core.end(), "term": term}
    return Row({"text": text, "spans": [{**span, "label": _label(sense.strip())}]}, where)


def _label(sense: str) -> str | None:
    if sense == "UNSURED SENSE":
        return None
    if sense in ("GENERAL ENGLISH", "NAME") or sense.startswith("MISTAKE:"):
        return NONE
    # "dorsalis pedis:DP" says what the writer meant, and how it is usually shortened.
    return re.sub(r":[^\s:]+$", "", sense)
