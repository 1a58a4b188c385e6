"""What published inventories say of a sense: its CUI, its frequency, its spellings and synonyms."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any
from unicodedata import normalize

from spacy_wsd.errors import InputError
from spacy_wsd.formats.files import logger
from spacy_wsd.formats.rows import Row, as_flag, as_phrase, bare_key, is_blank
from spacy_wsd.text.names import name_key

_CUIS = ("cui", "umlscui", "metamapcui")
_FREQUENCIES = ("frequency", "freq", "ratioincsi", "share", "probability", "count")
_VARIATION = re.compile(r"(.+)_(\d{1,9})")
_PLAIN_NAME = re.compile(r"[^\W_][\w '’-]*")
_MOST_SYNONYMS = 8

#: The share that is assumed for a sense which an inventory has from books alone.
_UNSEEN_SHARE = 1e-4

# The least share of a term's mentions for each `use`.
_USES = {3: 0.5, 2: 0.1, 1: 0.0}


def with_listed_details(rows: Iterable[Row | InputError]) -> Iterator[Row | InputError]:
    """Put the further columns of someone's list into those of a senses table.

    A row with a frequency also gets `shares`: of its term's mentions, those that have this sense,
    by spelling.
    """
    terms: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        try:
            if isinstance(row, InputError):
                yield row
            elif _read_details(row):
                terms[row["term"]].append(row)
        except InputError as error:
            yield error
    for senses in terms.values():
        _share_out(senses)
        yield from senses


def as_cui(value: Any) -> str:
    """A cell's CUI, if it holds exactly one."""
    is_cui = isinstance(value, str) and re.fullmatch(r"[cC]\d{7}", value.strip())
    return value.strip().upper() if is_cui else ""


def as_share(value: Any) -> float | None:
    """The number in a cell of frequencies, such as `0.25`, `0,25`, `25%` or `1,200`."""
    cell = "".join(normalize("NFKC", str(value)).split())
    cell = re.sub(r"(?<=\d)(?<!^0),(?=\d{3}\b)", "", cell).replace(",", ".")
    try:
        share = float(cell[:-1]) / 100 if cell.endswith("%") else float(cell)
    except ValueError:
        return None
    return share if 0 <= share < float("inf") else None


def _read_details(row: Row) -> bool:
    """Fill in a row from its other columns, and tell whether it holds a sense at all."""
    cells = {bare_key(key): value for key, value in row.items()}
    for column in ("term", "sense"):
        row[column] = as_phrase(row[column], column, row.where).replace("\0", "")
        if not row[column]:
            raise InputError(f"{row.where}: `{column}` is missing or empty. Every row needs one.")
    row["kb_id"] = row.get("kb_id") or next(filter(None, (as_cui(cells.get(k)) for k in _CUIS)), "")
    column = next((key for key in _FREQUENCIES if not is_blank(cells.get(key))), "")
    share = as_share(cells[column]) if column else 0
    if share is None:
        # To leave the sense out would make its term's other senses look sure.
        logger.warning(
            "%s: `%s` must be a number such as 0.25, so it is ignored.", row.where, column
        )
    # Vanderbilt's `variation` holds the spellings that were seen, with counts: `A/P_2|a/p_4`.
    variations = map(_VARIATION.fullmatch, str(cells.get("variation")).strip().split("|"))
    counts = {match[1]: max(int(match[2]), 1) for match in variations if match}
    counts = counts or {row["term"].replace("_", "/") if "variation" in cells else row["term"]: 1}
    total = sum(counts.values())
    row["shares"] = {each: (share or _UNSEEN_SHARE) * n / total for each, n in counts.items()}
    row["frequency"] = share
    return "csi" not in cells or _choose_name(row, bool(as_flag(cells["csi"], "CSI", row.where)))


def _share_out(senses: list[Row]) -> None:
    """Name a term by its commonest spelling, and turn its frequencies into shares and uses."""
    frequencies = [row["frequency"] for row in senses]
    total = 0 if None in frequencies else sum(frequencies)
    spellings: Counter[str] = Counter()
    for row in senses:
        spellings.update(row["shares"])
    term, *variants = (spelling for spelling, _ in spellings.most_common())
    for row in senses:
        row["term"] = term
        if variants:
            row["variants"] = variants
        if total:
            row["use"] = next(use for use, n in _USES.items() if row["frequency"] >= n * total)
            row["shares"] = {each: n / max(total, 1) for each, n in row["shares"].items()}
        elif not variants and "csi" not in row:
            del row["shares"]


def _choose_name(row: Row, in_notes: bool) -> bool:
    """Minnesota's `LF` holds synonyms. Most rows come from books; `CSI` marks those from notes."""
    short = row["term"]
    names = [name.strip() for name in row["sense"].split(";")]
    names = [name for name in names if len(name) > len(short) + 2]
    names.sort(key=lambda name: _oddness(short, name))
    # Books list other codes and short forms too, and loose associations.
    plain = [name for name in names if _PLAIN_NAME.fullmatch(name)]
    names = (plain or names) if in_notes else [name for name in plain if _spells(short, name)]
    distinct: dict[str, str] = {}
    for name in names:
        distinct.setdefault(name_key(name), name)
    if distinct:
        row["sense"], *synonyms = distinct.values()
        row["synonyms"] = synonyms[:_MOST_SYNONYMS]
    return bool(distinct)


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
