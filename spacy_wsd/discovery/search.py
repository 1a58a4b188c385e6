"""From raw notes to ranked proposals, in two passes over the notes."""

import copy
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, takewhile
from typing import Any

import spacy
from tqdm import tqdm

from spacy_wsd.discovery.candidates import Candidate, Candidates, merge, merge_nested
from spacy_wsd.discovery.long_forms import LongFormCounter
from spacy_wsd.discovery.pools import read_pools
from spacy_wsd.discovery.proposals import Proposal, Proposer, is_borne_out, possible_senses, rank
from spacy_wsd.discovery.short_forms import ShortForm, short_forms, ways_to_write
from spacy_wsd.discovery.space import Space
from spacy_wsd.errors import InputError
from spacy_wsd.formats.records import as_records
from spacy_wsd.model.informed import Informed
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.records import Record
from spacy_wsd.text.terms import Lexicon
from spacy_wsd.training.background import learn_background
from spacy_wsd.training.sample import Sample, read_sample
from spacy_wsd.training.sampler import stable_hash

#: The most text, in characters, from which word vectors are learnt.
SAMPLE_SIZE = 20_000_000
#: The most short forms, beyond the inventory's, whose contexts are read.
MOST_DEFINED = 1_000


@dataclass(frozen=True)
class Discovery:
    """What was found in some notes.

    proposals: The terms, those first for which one default sense would make the most errors.
    n_terms: How many terms there were, before the ranking was cut short.
    """

    proposals: list[Proposal]
    n_terms: int
    n_notes: int

    def rows(self) -> list[dict[str, Any]]:
        """The senses table, for `add_senses` or `write_senses`."""
        return [row for proposal in self.proposals for row in proposal.rows()]


def discover(
    get_notes: Callable[[], Iterable[Any]],
    inventory: Candidates | None = None,
    *,
    max_terms: int | None = None,
) -> Discovery:
    """Find the ambiguous short forms in some notes, and their senses.

    get_notes (Callable[[], Iterable[str | dict | Doc]]): Gives the notes. It is called twice.
        Their spans and labels are ignored.
    inventory (Candidates | None): Senses to consider besides those that the notes define, from
        `read_inventory`.
    max_terms (int | None): Keep only this many terms from the top of the ranking.
    RETURNS (Discovery): The ranked terms.
    """
    first, second = get_notes(), get_notes()
    if first is second and isinstance(first, Iterator):
        raise InputError(
            "The notes are read twice, but `get_notes` gives the same iterator each time. Let it "
            "make a new one: `lambda: read_notes(path)`."
        )
    long_forms, sample = _survey(as_records(first))
    texts = [note.text for note in sample.notes]
    least_sources = 2 if sample.n_notes >= 100 else 1
    defined = long_forms.candidates(least_sources)
    if least_sources > 1:
        defined = _without_names(defined, texts)
    candidates = _combine(inventory or {}, defined)
    notes = ((record["text"], _source(record)) for record in as_records(second))
    forms = _find_forms(notes, candidates, least_sources)
    if not forms:
        return Discovery([], 0, sample.n_notes)

    with tqdm(total=len(forms), desc="Judging", disable=None, leave=False, delay=2) as bar:
        proposer = Proposer(forms, Space(learn_background(sample, Informed()), texts), candidates)
        judged = []
        for form in forms:
            if is_borne_out(form, verdict := proposer.judge(form)):
                judged.append((form, verdict))
            bar.update()
        judged.sort(key=lambda pair: rank(*pair))
        proposals = [proposer.propose(form, verdict) for form, verdict in judged[:max_terms]]
    return Discovery(proposals, len(judged), sample.n_notes)


def _survey(records: Iterable[Record]) -> tuple[LongFormCounter, Sample]:
    """The first pass: count every definition, and keep a sample of the notes."""
    long_forms = LongFormCounter()

    def counted() -> Iterator[Record]:
        for record in records:
            source = _source(record)
            long_forms.add(record["text"], source)
            yield {"text": record["text"], "patient": str(source)}

    sample = read_sample(counted(), Lexicon(), PrivatePipeline(spacy.blank("xx")))
    sizes = accumulate(len(note.text) for note in sample.notes)
    n_kept = sum(1 for _ in takewhile(lambda size: size <= SAMPLE_SIZE, sizes))
    return long_forms, replace(sample, notes=sample.notes[:n_kept])


def _source(record: Record) -> int:
    """Stands for the patient or, if none is given, for the text, so that copies count once."""
    return stable_hash(record.get("patient") or record["text"])


def _without_names(defined: Candidates, texts: Sequence[str]) -> Candidates:
    """Drop what may be a person and their initials: words that never have a small first letter."""
    small = {word for text in texts for word in re.findall(r"\b[^\W\dA-Z_]{3,}\b", text)}

    def is_name(long_form: str) -> bool:
        words = re.findall(r"[^\W\d_]{3,}", long_form)
        return all(word[0].isupper() and word.lower() not in small for word in words)

    return {key: [c for c in each if not is_name(c.name)] for key, each in defined.items()}


def _combine(inventory: Candidates, defined: Candidates) -> Candidates:
    """The inventory's short forms, and the others that are likeliest to matter."""
    candidates = {
        key: merge_nested(merge([*copy.deepcopy(inventory.get(key, [])), *defined.get(key, [])]))
        for key in {*inventory, *defined}
        if len(key) > 1
    }

    def doubt(senses: Sequence[Candidate]) -> tuple[int, int]:
        counts = [sense.defined.total() for sense in senses]
        return sum(counts) - max(counts, default=0), sum(counts)

    others = sorted(candidates.keys() - inventory.keys())
    others.sort(key=lambda key: doubt(candidates[key]), reverse=True)
    dropped = set(others[MOST_DEFINED:])
    return {key: each for key, each in sorted(candidates.items()) if each and key not in dropped}


def _find_forms(
    notes: Iterable[tuple[str, int]], candidates: Candidates, least_sources: int
) -> list[ShortForm]:
    """The second pass: find the short forms that have candidates."""
    pools = read_pools(notes, {key: ways_to_write(key, each) for key, each in candidates.items()})
    forms = (
        replace(form, candidates=possible_senses(form))
        for key in pools
        for form in short_forms(key, candidates[key], pools[key], least_sources)
    )
    return [form for form in forms if form.candidates]
