"""Read inventories as the candidate senses of each short form."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from os import PathLike

from spacy_wsd.discovery.candidates import Candidate, Candidates, merge, short_key
from spacy_wsd.formats.files import StrPath
from spacy_wsd.formats.rows import Row
from spacy_wsd.formats.tables import listed_senses
from spacy_wsd.text.records import NONE, SenseRow
from spacy_wsd.text.terms import MAX_PHRASE_LENGTH


def read_inventory(paths: StrPath | Iterable[StrPath]) -> Candidates:
    """Read the senses that inventories list. A broken row is reported, and passed over.

    paths (StrPath | Iterable[StrPath]): Senses tables, lists of abbreviations, or folders of them.
    RETURNS (Candidates): The senses of each short form, the commonest first.
    """
    listed = defaultdict(list)
    for path in [paths] if isinstance(paths, str | PathLike) else paths:
        for key, candidate in _entries(listed_senses(path, is_inventory=True)):
            if len(candidate.name) <= MAX_PHRASE_LENGTH and candidate.name.upper() != NONE:
                listed[key].append(candidate)
    return {
        key: merge(sorted(candidates, key=lambda candidate: -sum(candidate.listed.values())))
        for key, candidates in listed.items()
    }


def _entries(senses: list[tuple[SenseRow, Row, bool]]) -> Iterator[tuple[str, Candidate]]:
    n_senses = Counter(sense["term"] for sense, *_ in senses)
    variants: dict[str, list[str]] = defaultdict(list)
    for sense, *_ in senses:
        variants[sense["term"]] += sense.get("variants", [])
    for sense, row, is_own in senses:
        term = sense["term"]
        by_key: dict[str, dict[str, float]] = defaultdict(dict)
        if isinstance(shares := row.get("shares"), dict):
            for spelling, share in shares.items():
                by_key[short_key(spelling)][spelling] = share
        else:
            by_key[short_key(term)] = dict.fromkeys([term, *variants[term]], 1 / n_senses[term])
        synonyms = sense.get("synonyms", [])
        for key, listed in by_key.items():
            kb_id, cues = sense.get("kb_id", ""), [*sense.get("cues", [])]
            names = sense["sense"], kb_id, [*synonyms]
            yield key, Candidate(*names, listed, cues=cues, is_own=is_own)
