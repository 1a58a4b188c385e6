"""From raw notes to ranked proposals, in two passes over the notes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, takewhile
from typing import Any

import spacy
from tqdm import tqdm

from spacy_wsd.discovery.candidates import Candidate, Candidates, short_key
from spacy_wsd.discovery.judging import propose
from spacy_wsd.discovery.long_forms import LongFormCounter
from spacy_wsd.discovery.proposals import Proposal
from spacy_wsd.discovery.strays import StrayFinder, may_stray
from spacy_wsd.errors import InputError
from spacy_wsd.formats.records import as_records
from spacy_wsd.glossary.compiled import glossary_model
from spacy_wsd.glossary.prior import UNKNOWN
from spacy_wsd.glossary.reading import entry_of, load_glossary
from spacy_wsd.model.informed import Informed
from spacy_wsd.text.definitions import spells
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.records import Record
from spacy_wsd.text.terms import Lexicon, Term
from spacy_wsd.training import privacy
from spacy_wsd.training.fitting import Trainer
from spacy_wsd.training.sample import Pool, Sample, read_sample
from spacy_wsd.training.unknown import stands_in_capitals, unknown_forms

#: The most text, in characters, from which word vectors are learnt.
SAMPLE_SIZE = 20_000_000
#: The most short forms that only the notes define, and the most that nothing names.
_MOST_NEW_TERMS = 1_000
#: A listed word in capitals is a term if this share of its mentions stands among small letters.
_LEAST_APART = 0.2


@dataclass(frozen=True)
class Discovery:
    """What was found in some notes.

    proposals: The terms, those first for which a look-up would make the most errors.
    n_terms: How many terms there were, before the ranking was cut short.
    n_withheld: How many more short forms may be someone's initials or name.
    """

    proposals: list[Proposal]
    n_terms: int
    n_notes: int
    n_withheld: int

    def rows(self, *, with_unnamed: bool = False) -> list[dict[str, Any]]:
        """The senses table, for `add_senses` or `write_senses`.

        with_unnamed (bool): Also give the rows whose `sense` is left for an expert to fill in.
        """
        rows = (row for proposal in self.proposals for row in proposal.rows())
        return [row for row in rows if row["sense"] or with_unnamed]


def discover(
    get_notes: Callable[[], Iterable[Any]],
    inventory: Candidates | None = None,
    *,
    max_terms: int | None = None,
) -> Discovery:
    """Find the short forms and senses that some notes use and the glossary lacks.

    get_notes (Callable[[], Iterable[str | dict | Doc]]): Gives the notes. It is called twice.
        Their spans and labels are ignored.
    inventory (Candidates | None): Senses to consider besides the glossary's and those that the
        notes define, from `read_inventory`. Each of its terms that the notes use is proposed.
    max_terms (int | None): Keep only this many terms from the top of the ranking.
    RETURNS (Discovery): The ranked terms.
    """
    first, second = get_notes(), get_notes()
    if first is second and isinstance(first, Iterator):
        raise InputError(
            "The notes are read twice, but `get_notes` gives the same iterator each time. Let it "
            "make a new one: `lambda: read_notes(path)`."
        )
    trainer = Trainer(Informed(), PrivatePipeline(spacy.blank("en")), uses_glossary=True)
    long_forms, sample = _survey(first, trainer.pipeline)
    site = trainer.site(trainer.learn_background(sample))
    defined = long_forms.candidates(site.background, sample.n_notes)
    terms, candidates = _terms(inventory or {}, defined, sample)
    pools = _read_pools(second, terms, candidates, trainer.pipeline)

    proposals, n_withheld, finder = [], 0, StrayFinder(sample.notes, site)
    used = [term for term in terms if pools[term.name].contexts]
    for term in tqdm(used, desc="Judging", disable=None, leave=False, delay=2):
        pool, own = pools[term.name], candidates[term.name]
        if not term.senses:
            if own and _is_shouted(pool):
                continue
            if not _is_vouched_for(own) and not privacy.may_show_form(pool.contexts):
                n_withheld += 1
                continue
        if proposal := propose(term, own, pool, site, finder):
            proposals.append(proposal)
    proposals.sort(key=lambda each: (-each.errors, -len(each.senses), -each.mentions, each.term))
    return Discovery(proposals[:max_terms], len(proposals), sample.n_notes, n_withheld)


def _plain(notes: Iterable[Any]) -> Iterator[Record]:
    """Notes without their spans, and without ids, so that copies count once."""
    for record in as_records(notes):
        patient: Any = {"patient": record["patient"]} if "patient" in record else {}
        yield {"text": record["text"], **patient}


def _survey(notes: Iterable[Any], pipeline: PrivatePipeline) -> tuple[LongFormCounter, Sample]:
    """The first pass: count every definition, and keep a sample of the notes."""
    long_forms = LongFormCounter()

    def counted() -> Iterator[Record]:
        for record in _plain(notes):
            long_forms.add(record["text"], record.get("patient"))
            yield record

    sample = read_sample(counted(), Lexicon(), pipeline)
    sizes = accumulate(len(note.text) for note in sample.notes)
    n_kept = sum(1 for _ in takewhile(lambda size: size <= SAMPLE_SIZE, sizes))
    return long_forms, replace(sample, notes=sample.notes[:n_kept])


def _terms(
    inventory: Candidates, defined: Candidates, sample: Sample
) -> tuple[list[Term], Candidates]:
    """The terms to look for, and each one's candidates. Only the glossary's have senses yet."""

    def doubt(key: str) -> tuple[int, int, str]:
        counts = [sense.defined.total() for sense in defined[key]]
        return max(counts) - sum(counts), -sum(counts), key

    new = sorted((key for key in defined if key not in inventory and not entry_of(key)), key=doubt)
    terms = {term.name: term.copy() for term in load_glossary()}
    finder = glossary_model().finder
    candidates: Candidates = defaultdict(list)
    for key in sorted({*inventory, *defined} - {*new[_MOST_NEW_TERMS:]}):
        own = [*inventory.get(key, ()), *defined.get(key, ())]
        if len(key) > 1 and (spellings := _spellings(key, own, sample)):
            # The finder also knows the glossary's plurals.
            known = entry.name if (entry := entry_of(key)) else finder.term_of(key)
            name = known or spellings[0]
            term = terms.setdefault(name, Term(name, match_forms=True))
            term.variants += [each for each in spellings if each not in term.spellings]
            candidates[name] += own
    notes = ((note.text, note.source) for note in sample.notes)
    for form in unknown_forms(notes, terms.values())[:_MOST_NEW_TERMS]:
        terms[form.spelling] = Term(form.spelling, match_forms=True)
    wanted = (t for t in terms.values() if candidates[t.name] or not t.senses or may_stray(t))
    return list(wanted), candidates


def _spellings(key: str, candidates: Sequence[Candidate], sample: Sample) -> list[str]:
    """How a short form is listed or defined. `pt` also finds `PT`, and `or` only finds `OR`."""
    given = {each for candidate in candidates for each in (*candidate.listed, *candidate.defined)}
    # A single dot may as well end a sentence.
    given = {each.removesuffix(".") if each.count(".") == 1 else each for each in given}
    if len(key) <= 3 and (
        entry := entry_of(key)
    ):  # the glossary knows best which letter cases are safe
        given = {entry.name, *(each for each in given if each.isupper() or short_key(each) != key)}
    elif len(key) <= 3:
        given |= {each.upper() for each in given}
    words = sample.language.stop_words
    return sorted(each for each in given if each.isupper() or (each and each.lower() not in words))


def _read_pools(
    notes: Iterable[Any], terms: Sequence[Term], candidates: Candidates, pipeline: PrivatePipeline
) -> dict[str, Pool]:
    """The second pass. A term that may have several senses gets the larger pool."""
    lexicon = Lexicon(
        replace(term, senses=(term.senses or [UNKNOWN]) + [UNKNOWN] * len(candidates[term.name]))
        for term in terms
    )
    return read_sample(_plain(notes), lexicon, pipeline).pools


def _is_shouted(pool: Pool) -> bool:
    """Whether a word is in capitals only as a heading, or among other capitals."""
    shouted = sum(stands_in_capitals(each.text, each.start, each.end) for each in pool.contexts)
    return shouted > (1 - _LEAST_APART) * len(pool.contexts)


def _is_vouched_for(candidates: Sequence[Candidate]) -> bool:
    """Whether a short form is the user's own, or stands for words. `daughter (DORA)` does not."""
    return any(
        each.listed or (" " in each.name and all(spells(each.name, s) for s in each.defined))
        for each in candidates
    )
