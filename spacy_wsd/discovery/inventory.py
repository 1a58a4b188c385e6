"""Read an inventory of senses: a senses table, Vanderbilt's or Minnesota's."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy_wsd.discovery.candidates import Candidate, Candidates, merge, short_key
from spacy_wsd.errors import InputError
from spacy_wsd.formats.files import StrPath
from spacy_wsd.formats.reader import read_table
from spacy_wsd.formats.rows import Row, as_flag, as_phrase
from spacy_wsd.formats.tables import as_sense_row
from spacy_wsd.text.names import name_key
from spacy_wsd.text.records import NONE
from spacy_wsd.text.terms import MAX_PHRASE_LENGTH

_Entries = Iterator[tuple[str, Candidate]]

_VARIATION = re.compile(r"(.+)_(\d{1,9})")
_PLAIN_NAME = re.compile(r"[^\W_][\w '’-]*")
_MOST_SYNONYMS = 8
#: The share that is assumed for a sense which an inventory has from books alone.
_UNSEEN_SHARE = 1e-4


def read_inventory(path: StrPath) -> Candidates:
    """Read the senses that an inventory lists. Its columns tell which kind it is.

    path (StrPath): A senses table, Vanderbilt's inventory (`abbreviation`, `sense`) or
        Minnesota's Clinical Sense Inventory (`SF`, `LF`), in any format of table.
    RETURNS (Candidates): The senses of each short form, the commonest first.
    """
    listed = defaultdict(list)
    for spelling, candidate in _entries(Path(path)):
        if len(candidate.name) <= MAX_PHRASE_LENGTH and candidate.name.upper() != NONE:
            listed[short_key(spelling)].append(candidate)
    if not listed:
        raise InputError(f"{path}: the inventory lists no sense. Add rows, or leave it out.")
    return {
        key: merge(sorted(candidates, key=lambda candidate: -sum(candidate.listed.values())))
        for key, candidates in listed.items()
    }


def _entries(path: Path) -> _Entries:
    layouts = {
        ("term", "sense"): _senses_table,
        ("abbreviation", "sense"): _vanderbilt,
        ("sf", "lf"): _minnesota,
    }
    errors = []
    for columns, read in layouts.items():
        try:
            first = next(read_table(path, columns), None)
        except InputError as error:
            errors.append(error)
            continue
        if first is None or columns[0] in first:
            return read(read_table(path, columns))
    # An error that is not about the header says more than ours would.
    for failure in errors:
        if "found no column" not in str(failure):
            raise failure
    raise InputError(
        f"{path}: not an inventory. It needs the columns `term` and `sense`, or Vanderbilt's "
        "`abbreviation` and `sense`, or Minnesota's `SF` and `LF`."
    )


def _senses_table(rows: Iterable[Row]) -> _Entries:
    senses = [as_sense_row(row, row.where) for row in rows]
    n_senses = Counter(sense["term"] for sense in senses)
    variants: dict[str, list[str]] = defaultdict(list)
    for sense in senses:
        variants[sense["term"]] += sense.get("variants", [])
    for sense in senses:
        term = sense["term"]
        listed = dict.fromkeys([term, *variants[term]], 1 / n_senses[term])
        kb_id, cues = sense.get("kb_id", ""), sense.get("cues", [])
        yield term, Candidate(sense["sense"], kb_id, listed=listed, cues=cues)


def _vanderbilt(rows: Iterable[Row]) -> _Entries:
    """`variation` holds the spellings that were seen, with their counts: `A/P_2|a/p_4`."""
    for row in rows:
        short, name = _required(row, "abbreviation"), _required(row, "sense")
        variations = (_VARIATION.fullmatch(part) for part in _cell(row, "variation").split("|"))
        counts = {match[1]: max(int(match[2]), 1) for match in variations if match}
        counts = counts or {short.replace("_", "/"): 1}
        share = _share(row, "frequency") or _UNSEEN_SHARE
        listed = {spelling: share * n / sum(counts.values()) for spelling, n in counts.items()}
        for key in dict.fromkeys(map(short_key, listed)):
            spellings = {each: listed[each] for each in listed if short_key(each) == key}
            yield key, Candidate(name, _cui(_cell(row, "cui")), listed=spellings)


def _minnesota(rows: Iterable[Row]) -> _Entries:
    """`LF` holds synonyms. Most rows come from books, and `CSI` marks those seen in notes."""
    for row in rows:
        short = _required(row, "sf")
        in_notes = as_flag(row.get("csi"), "CSI", row.where)
        names = [name.strip() for name in _required(row, "lf").split(";")]
        names = [name for name in names if len(name) > len(short) + 2]
        names.sort(key=lambda name: _oddness(short, name))
        # Books list other codes and short forms too, and loose associations.
        plain = [name for name in names if _PLAIN_NAME.fullmatch(name)]
        names = (plain or names) if in_notes else [name for name in plain if _spells(short, name)]
        if not names:
            continue
        distinct: dict[str, str] = {}
        for name in names:
            distinct.setdefault(name_key(name), name)
        name, *synonyms = distinct.values()
        share = (_share(row, "ratio_in_csi") or _UNSEEN_SHARE) if in_notes else _UNSEEN_SHARE
        kb_id = _cui(_cell(row, "umls_cui")) or _cui(_cell(row, "metamap_cui"))
        yield short, Candidate(name, kb_id, synonyms[:_MOST_SYNONYMS], {short: share})


def _oddness(short: str, name: str) -> tuple[bool, ...]:
    """Sorts first the name that a clinician would write for a short form."""
    initials = "".join(word[0] for word in name.lower().split())
    is_scattered = initials != short.lower() or min(map(len, name.split())) < 3
    return not _spells(short, name), is_scattered, not name.islower(), name.endswith("s")


def _spells(short: str, name: str) -> bool:
    """Whether a name starts like its short form, and holds its other letters in order."""
    letters = iter(name.lower())
    is_held = all(letter in letters for letter in short.lower() if letter.isalnum())
    return is_held and name[0].lower() == short[0].lower()


def _cui(cell: str) -> str:
    """The cell's CUI, if it holds exactly one."""
    return cell.upper() if re.fullmatch(r"[cC]\d{7}", cell) else ""


def _cell(row: Row, column: str) -> str:
    return as_phrase(row.get(column), column, row.where).replace("\0", "")


def _required(row: Row, column: str) -> str:
    if cell := _cell(row, column):
        return cell
    raise InputError(f"{row.where}: `{column}` is missing or empty. Every row needs one.")


def _share(row: Row, column: str) -> float:
    cell = str(row.get(column) or 0).strip()
    try:
        share = float(cell.replace(",", ".") or 0)
    except ValueError:
        share = -1
    if not 0 <= share < float("inf"):
        raise InputError(f"{row.where}: `{column}` must be a number such as 0.25, or empty.")
    return share
