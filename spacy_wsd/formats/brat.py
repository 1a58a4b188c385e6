"""Read the labels of a brat `.ann` file, which lies beside its note."""

import re
from pathlib import Path

from spacy_wsd.errors import InputError
from spacy_wsd.formats.files import open_text, read_lines
from spacy_wsd.formats.rows import Row

_ENTITY = re.compile(r"(T\d+)\t(\S+) (\d+) (\d+)\t(.*)")
_SENSE = re.compile(r"(?i)[AM]\d+\t(?:sense|label) (T\d+) (\S+)|N\d+\t\S+ (T\d+) \S+\t(.+)")


def read_brat(path: Path) -> list[Row]:
    """A span for each entity. Its label is its `sense` attribute, its reference or its type."""
    spans: dict[str, Row] = {}
    senses: dict[str, str] = {}
    with open_text(path) as file:
        for number, line in enumerate(read_lines(file, path), 1):
            line, where = line.strip(), f"{path}, line {number}"
            if entity := _ENTITY.fullmatch(line):
                values = entity.groups()[1:]
                spans[entity[1]] = Row(zip(("label", "start", "end", "quote"), values, strict=True))
                spans[entity[1]].where = where
            elif sense := _SENSE.fullmatch(line):
                senses[sense[1] or sense[3]] = sense[2] or sense[4]
            elif line and not line.startswith(tuple("AMNRE*#")):
                raise InputError(
                    f"{where}: expected an entity in one piece, with tabs as brat writes it: "
                    "`T1<tab>room_air 12 14<tab>RA`."
                )
    for name, span in spans.items():
        # A name in brat cannot hold a space.
        span["label"] = senses.get(name, span["label"]).replace("_", " ")
    return list(spans.values())
