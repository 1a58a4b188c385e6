"""Read and write senses tables, cue files and records."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, cast

from spacy_wsd.errors import InputError
from spacy_wsd.formats.files import StrPath, logger
from spacy_wsd.formats.inventories import as_share
from spacy_wsd.formats.lists import read_list
from spacy_wsd.formats.output import check_format, write_jsonl, write_table
from spacy_wsd.formats.reader import read_table
from spacy_wsd.formats.rows import Row, as_flag, as_name, as_phrase, is_blank
from spacy_wsd.text.records import CueRow, Pattern, Record, SenseRow
from spacy_wsd.text.terms import DESCRIPTIONS, Lexicon

_SENSE_COLUMNS = ("term", "sense", "kb_id", "variants", "cues")
_SPREADSHEET_ERRORS = ("#NAME?", "#REF!", "#VALUE!", "#N/A", "#DIV/0!", "#ERROR!")


def read_senses(path: StrPath) -> list[SenseRow]:
    """Read a senses table, a published list of abbreviations, or a folder of them.

    A bad row of a table with `term` and `sense` is refused. One of someone else's list is logged,
    and passed over. Unknown columns are ignored.

    RETURNS (list[SenseRow]): The rows, each with a `where` attribute that gives its place.
    """
    return [sense for sense, *_ in listed_senses(path)]


def listed_senses(path: StrPath, *, is_inventory: bool = False) -> list[tuple[SenseRow, Row, bool]]:
    """What `read_senses` gives, each with its row, and whether that is of the user's own table.

    is_inventory (bool): The rows are only candidates. They may contradict each other, a bad one
        never stops the rest, and there must be some.
    """
    senses, errors, taken = [], [], Lexicon()
    for row, is_own in read_list(Path(path)):
        try:
            if isinstance(row, InputError):
                raise row
            if row.get("evidence") == "unnamed" and is_blank(row.get("sense")):
                continue  # `discover` left it for an expert to name
            sense = as_sense_row(row, row.where)
            if not (is_own or is_inventory):
                _fit_in(sense, taken, row.where)
            senses.append((sense, row, is_own))
        except InputError as error:
            if is_own and not is_inventory:
                raise
            errors.append(error)
    if not senses and (errors or is_inventory or Path(path).is_dir()):
        raise errors[0] if errors else InputError(f"{path} lists no sense. Add rows to it.")
    for each in errors:
        logger.warning("Left out: %s", each)
    return senses


def read_cues(path: StrPath) -> list[CueRow]:
    """Read cues from JSONL, or from a table with the columns `term`, `label` and `pattern`.

    RETURNS (list[CueRow]): The rows, each with a `where` attribute that gives its place.
    """
    return [as_cue_row(row, row.where) for row in read_table(path, ["term", "pattern"])]


def as_sense_row(row: Any, where: str) -> SenseRow:
    """Check the shape of a row of the senses table, and split its lists at `;`.

    row (dict): The row. Unknown keys and empty values are left out of the result.
    where (str): Its place, for error messages, unless the row has its own `where` attribute.
    RETURNS (SenseRow): A new row, with a `where` attribute.
    """
    sense = _start(row, where, '{"term": "RA", "sense": "room air"}')
    where = sense.where
    sense["sense"] = _required(row.get("sense"), "sense", where)
    if kb_id := _phrase(row.get("kb_id", row.get("cui")), "kb_id", where):
        sense["kb_id"] = kb_id
    for field in ("variants", "cues"):
        if phrases := _phrases(row.get(field, row.get(field.removesuffix("s"))), field, where):
            sense[field] = phrases
    for field in DESCRIPTIONS:
        if field in row and (phrases := _phrases(row[field], field, where)):
            sense[field] = phrases
    for field in ("match_case", "match_forms"):
        if (flag := as_flag(row.get(field), field, where)) is not None:
            sense[field] = flag
    # Tables have long had a `use` of their own, such as "yes", which is not ours to refuse.
    if (use := as_share(row.get("use"))) and use in (1, 2, 3):
        sense["use"] = int(use)
    return cast(SenseRow, sense)


def as_cue_row(row: Any, where: str) -> CueRow:
    """Check the shape of a cue. What its token descriptions say is checked when it is added.

    row (dict): The cue. Its label may be given as `sense`, as in the senses table.
    where (str): Its place, for error messages, unless the row has its own `where` attribute.
    RETURNS (CueRow): A new row, with a `where` attribute.
    """
    cue = _start(row, where, '{"term": "RA", "label": "room air", "pattern": "sats"}')
    cue["label"] = _required(row.get("label", row.get("sense")), "label", cue.where)
    cue["pattern"] = _pattern(row.get("pattern"), cue.where)
    return cast(CueRow, cue)


def write_senses(path: StrPath, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write a senses table as CSV, TSV or JSONL. Further keys become further columns."""
    check_format(Path(path), [".csv", ".tsv", ".jsonl"])
    rows = list(rows)
    keys = [*_SENSE_COLUMNS, *(key for row in rows for key in row)]
    write_table(path, rows, dict.fromkeys(keys, str))


def write_cues(path: StrPath, rows: Iterable[CueRow]) -> None:
    """Write cues as JSONL."""
    write_jsonl(path, rows)


def write_records(path: StrPath, records: Iterable[Record]) -> None:
    """Stream records to a JSONL file."""
    write_jsonl(path, records)


def _fit_in(sense: SenseRow, taken: Lexicon, where: str) -> None:
    """Refuse a row that the component would. Lists give one name several CUIs: the first stays."""
    known = taken.add_term(sense["term"], where)
    if (same := known.find_sense(sense["sense"])) and same.kb_id:
        sense["kb_id"] = same.kb_id
    known.add_sense(sense["sense"], sense.get("kb_id", ""), where)


def _start(row: Any, where: str, example: str) -> Row:
    """A new row that holds the term and the place of the given one."""
    if not isinstance(row, Mapping):
        raise InputError(f"{where}: expected a dict like {example}, not a {type(row).__name__}.")
    where = row.where if isinstance(row, Row) else where
    return Row({"term": _required(row.get("term"), "term", where)}, where)


def _required(value: Any, field: str, where: str) -> str:
    if phrase := _phrase(value, field, where):
        return phrase
    raise InputError(f"{where}: `{field}` is missing or empty. Every row needs one.")


def _phrase(value: Any, field: str, where: str) -> str:
    phrase = as_phrase(value, field, where)
    if phrase in _SPREADSHEET_ERRORS:
        raise InputError(
            f"{where}: `{field}` holds the spreadsheet error {phrase}. Type the cell again, "
            "with an apostrophe first if it starts with =, + or -."
        )
    return phrase


def _phrases(value: Any, field: str, where: str) -> list[str]:
    if isinstance(value, str):
        value = [part.replace(r"\;", ";") for part in re.split(r"(?<!\\);|[\r\n]", value)]
    elif not isinstance(value, Iterable) or isinstance(value, Mapping):
        value = [value]
    phrases = (_phrase(item, field, where) for item in value)
    return list(dict.fromkeys(filter(None, phrases)))


def _pattern(value: Any, where: str) -> Pattern:
    if isinstance(value, str) and re.match(r"\s*\[\s*\{", value):  # from a cell of a table
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise InputError(
                f"{where}: `pattern` starts like a list of tokens, but is not valid JSON. "
                'Write it with plain double quotes: [{"LOWER": "sats"}].'
            ) from None
    if isinstance(value, str) and _phrase(value, "pattern", where):
        return as_name(value, "pattern", where)  # as it is spelt, since it may be from a note
    if isinstance(value, list | tuple) and value and all(isinstance(t, dict) for t in value):
        try:
            return json.loads(json.dumps(value))  # as it will be saved
        except (TypeError, ValueError):
            raise InputError(
                f"{where}: `pattern` holds a value that cannot be saved as JSON, such as a set. "
                "Use lists, strings and numbers."
            ) from None
    raise InputError(
        f'{where}: `pattern` must be a phrase, or a list of tokens like [{{"LOWER": "sats"}}].'
    )
