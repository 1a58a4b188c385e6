"""Reading the glossary's files. They are our own and tested, so they skip the users' checks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from pathlib import Path

from spacy_wsd.errors import InputError
from spacy_wsd.formats.files import StrPath
from spacy_wsd.text.names import closest_sense, is_same_name
from spacy_wsd.text.records import NONE, SenseRow
from spacy_wsd.text.terms import DESCRIPTIONS, Lexicon, Sense, Term, term_key

#: What stands for the glossary wherever a command takes a pipeline or a senses table.
GLOSSARY = "glossary:en"

FOLDER = Path(__file__).parent / "en"
COLUMNS = ("term", "sense", "use", "variants", "match_case", "synonyms", "words", "examples")
FAMILIES = "families.psv"


def read_glossary(terms: Iterable[str] | None = None) -> list[SenseRow]:
    """The glossary's rows, as `add_senses` takes them.

    terms (Iterable[str] | None): The terms to give, in any spelling. By default, all.
    RETURNS (list[dict]): One row for each sense. `words` and `examples` are lists.
    """
    if isinstance(terms, str):
        terms = [terms]
    entries = list(load_glossary()) if terms is None else list(map(_required_entry, terms))
    return [
        {
            "term": term.name,
            "sense": sense.name,
            "use": sense.use or 3,
            "variants": [*term.variants] if sense is term.senses[0] else [],
            "match_case": bool(term.match_case),
            "match_forms": True,
            **{key: list(getattr(sense, key)) for key in DESCRIPTIONS},  # type: ignore[typeddict-item]
        }
        for term in {term.name: term for term in entries}.values()
        for sense in term.senses
    ]


def read_sense_sources(sources: Iterable[StrPath], terms: str | None = None) -> list[SenseRow]:
    """The rows of some senses tables, one of which may be `glossary:en`. The glossary's come first.

    terms: The only terms to take from the glossary, separated by commas.
    """
    from spacy_wsd.formats.tables import read_senses

    sources = list(sources)
    files = [source for source in sources if str(source) != GLOSSARY]
    wanted = [term for term in (terms or "").split(",") if term.strip()]
    rows = read_glossary(wanted or None) if wanted or len(files) < len(sources) else []
    own = [row for file in files for row in read_senses(file)]
    return _renamed(rows, own) + own


def _renamed(rows: list[SenseRow], own: list[SenseRow]) -> list[SenseRow]:
    """The glossary's rows, under the user's names for their senses, so none is there twice."""
    names, known = defaultdict(list), defaultdict(list)
    for row in own:
        names[term_key(row["term"])].append(row["sense"])
    for row in rows:
        known[term_key(row["term"])].append(row)
    for key in names.keys() & known.keys():
        senses = [[row["sense"], *row["synonyms"]] for row in known[key]]
        listed = {name.casefold() for name in names[key]}
        for name in names[key]:
            if (i := closest_sense([name], senses)) >= 0:
                row = known[key][i]
                is_same = any(is_same_name(name, other) for other in senses[i])
                if is_same and row["sense"].casefold() not in listed:
                    row["sense"], row["synonyms"] = name, senses[i]
    return rows


@cache
def load_glossary() -> Lexicon:
    """The glossary's terms. They are shared, so copy one before changing it."""
    by_key = defaultdict(list)
    for path in sorted(FOLDER.glob("?.psv")):
        for row in read_rows(path):
            by_key[term_key(row[0])].append(row)
    members = defaultdict(list)
    for row in _members(read_rows(FOLDER / FAMILIES)):
        members[term_key(row[0])].append(row)
    return Lexicon(map(_term, (members | by_key).values()))


def entry_of(spelling: str) -> Term | None:
    """The glossary's term that has this spelling, give or take letter case and dots."""
    return _entries().get(term_key(spelling))


def read_rows(path: Path) -> Iterator[list[str]]:
    """The cells of each row of one of the files. A short row is filled up."""
    header, *lines = path.read_text("utf-8").splitlines()
    padding = [""] * (header.count("|") + 1)
    return ((line.split("|") + padding)[: len(padding)] for line in lines)


@cache
def _entries() -> dict[str, Term]:
    variants = {term_key(variant): term for term in load_glossary() for variant in term.variants}
    return variants | {term_key(term.name): term for term in load_glossary()}


def _required_entry(spelling: str) -> Term:
    if (term := entry_of(spelling.strip())) is None:
        raise InputError(
            f"The glossary has no term {spelling[:80]!r}. Check its spelling, or list its senses "
            "in a table of your own."
        )
    return term


def _members(families: Iterable[list[str]]) -> Iterator[list[str]]:
    """The rows that families stand for. Their first cell lists the values of `{0}` and `{1}`."""
    for numbers, *row in families:
        line = "|".join(row)
        for values in product(*map(_values, numbers.split(" by "))):
            yield line.format(*values).split("|")


def _values(numbers: str) -> Iterator[str]:
    for item in numbers.split(";"):
        first, _, last = item.partition("..")
        yield from map(str, range(int(first), int(last) + 1)) if last else [item]


def _term(rows: list[list[str]]) -> Term:
    """One term of all the rows that spell it alike. Each row has its own sense's spellings."""
    senses = [
        Sense(name, "", int(use or 0), *map(_items, (synonyms, f"{term};{variants}", *lists)))
        for term, name, use, variants, _, synonyms, *lists in rows
    ]
    real = [sense for sense in senses if sense.name != NONE]
    usual = (sense.spellings[0] for sense in real if sense.use > 1)
    name = next(filter(str.isupper, usual), real[0].spellings[0])
    variants = {
        spelling: None for sense in real for spelling in sense.spellings if spelling != name
    }
    return Term(name, senses, [], [*variants], any(row[4] for row in rows), match_forms=True)


def _items(cell: str) -> tuple[str, ...]:
    return tuple(cell.rstrip(";").split(";")) if cell else ()
