"""Which senses a term's contexts bear out, as the glossary and training read them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from spacy_wsd.discovery.candidates import Candidate, beside_glossary
from spacy_wsd.discovery.proposals import Grounds, Proposal, ProposedSense
from spacy_wsd.discovery.strays import MOST_AMBIGUOUS_LETTERS, Mask, StrayFinder, is_group
from spacy_wsd.glossary.compiled import glossary_model
from spacy_wsd.glossary.reading import load_glossary
from spacy_wsd.prediction.evidence import ContextSet
from spacy_wsd.text.records import NONE
from spacy_wsd.text.terms import MAX_SENSES, Cue, Sense, Term
from spacy_wsd.text.words import Ints
from spacy_wsd.training import privacy
from spacy_wsd.training.cues import propose_cues
from spacy_wsd.training.learner import TermLearner
from spacy_wsd.training.names import read_names
from spacy_wsd.training.sample import Pool
from spacy_wsd.training.site import Site

#: A long form with less than this share of a term's definitions is taken for chance.
_LEAST_DEFINED = 0.025
#: A listed sense joins the glossary's if the inventory gives it this share.
_LIKELY = 0.05
_MOST_OTHER_SENSES = 20
#: A mention has a sense from this probability on.
_SURE = 0.7
_MOST_CUES, _CUE_PRECISION = 5, 0.8
#: How many unrelated names a listed sense must outdo.
_N_DECOYS = 5


def propose(
    entry: Term, candidates: Sequence[Candidate], pool: Pool, site: Site, finder: StrayFinder
) -> Proposal | None:
    """Choose a term's rows. None if it is not listed or defined, and the glossary explains it.

    entry: The term, with the glossary's senses if it has any.
    """
    learner = TermLearner(pool.contexts, site)
    strays = finder.find(entry, learner.pool)
    if entry.senses and not (candidates or strays.any()):
        return None
    chosen, others = _choose(entry, beside_glossary(entry, candidates))
    if not entry.senses and not _are_borne_out(entry, chosen, learner.pool, site):
        chosen, others = [], [*chosen, *others]

    senses = _assign(entry, chosen, learner)
    strays &= (senses < len(entry.senses)) | (senses == len(chosen))
    strays &= is_group(strays, learner.pool)
    senses[strays] = len(chosen)
    *shares, unexplained = (np.bincount(senses, minlength=len(chosen) + 1) / len(senses)).tolist()
    rows = list(map(_row, chosen, shares))
    rows.sort(key=lambda row: (row.name == NONE, -row.share, -row.definitions))
    if not chosen or strays.any():
        cues = _shared_words(strays, entry, pool, site) if chosen else []
        share = float(strays.mean()) if chosen else 1.0
        rows.append(ProposedSense("", "", [], cues, share, 0, "unnamed", is_new=True))
    wrong = sum(row.share for row in rows) - max(shares[: len(entry.senses)], default=0)
    name = entry.name if entry.senses else max(entry.spellings, key=pool.spellings.__getitem__)
    return Proposal(
        term=name,
        variants=[spelling for spelling in entry.spellings if spelling != name],
        match_case=entry.match_case,
        senses=rows,
        mentions=pool.n_mentions,
        errors=pool.n_mentions * (wrong if entry.senses else 1),
        unexplained=unexplained,
        other_senses=[each.name for each in others[:_MOST_OTHER_SENSES]],
    )


def _choose(entry: Term, candidates: list[Candidate]) -> tuple[list[Candidate], list[Candidate]]:
    """The senses that get a row, with all the glossary's first; and the other listed ones."""
    known, new = candidates[: len(entry.senses)], candidates[len(entry.senses) :]
    least = max(1, _LEAST_DEFINED * sum(each.defined.total() for each in candidates))
    new.sort(key=lambda each: (-each.defined.total(), -each.share))
    chosen = [
        each
        for each in new
        if each.is_own
        or each.defined.total() >= least
        or (each.listed and (each.share >= _LIKELY or not known))
    ][: MAX_SENSES - len(known)]
    return known + chosen, [each for each in new if each.listed and each not in chosen]


def _assign(entry: Term, chosen: Sequence[Candidate], learner: TermLearner) -> Ints:
    """The index of each mention's sense, or one past the last if none is sure."""
    if len(chosen) < 2:
        return np.zeros(len(learner.pool), np.intp)
    if len(chosen) == len(entry.senses):
        table = glossary_model().table_of(entry.name)
        probabilities = learner.pool.predict(table, entry).probabilities
    else:
        senses = [each.known or Sense(each.name, synonyms=(*each.synonyms,)) for each in chosen]
        cues = [Cue(s.name, cue) for s, c in zip(senses, chosen, strict=True) for cue in c.cues]
        probabilities = learner.fit(replace(entry, senses=senses, cues=cues), {}).probabilities
    return np.where(probabilities.max(axis=1) >= _SURE, probabilities.argmax(axis=1), len(chosen))


def _row(candidate: Candidate, share: float) -> ProposedSense:
    n_defined = candidate.defined.total()
    evidence: Grounds = "definitions" if n_defined else "contexts" if share else "none"
    names = candidate.name, candidate.kb_id, candidate.synonyms, candidate.cues
    return ProposedSense(*names, share, n_defined, evidence, is_new=not candidate.known)


def _are_borne_out(
    entry: Term, senses: Sequence[Candidate], contexts: ContextSet, site: Site
) -> bool:
    """Whether to trust the senses of a new term, one of which a pipeline will give each mention.

    A few letters stand for many things. So where only a list speaks for the senses, most contexts
    must be more like one of their names than like any of some unrelated ones.
    """
    is_open = entry.name.isalnum() and len(entry.name) <= MOST_AMBIGUOUS_LETTERS
    is_backed = any(each.defined or each.cues or (each.is_own and senses[1:]) for each in senses)
    if is_backed or not (is_open and senses):
        return True
    described = [term.senses[0] for term in load_glossary() if term.senses[0].is_described]
    decoys = described[:: len(described) // (_N_DECOYS * len(senses)) + 1]
    term = replace(entry, senses=[*(Sense(each.name) for each in senses), *decoys])
    if not (names := read_names(term, contexts, site.background)):
        return False
    best = names.scores.argmax(axis=1)
    return bool(np.mean((best < len(senses)) & names.is_known[best]) > 0.5)


def _shared_words(members: Mask, entry: Term, pool: Pool, site: Site) -> list[str]:
    """The words that set some mentions apart from the term's others, if it has any."""
    term = replace(entry, senses=[Sense("group"), Sense("rest")])
    groups = np.column_stack([members, ~members]).astype(float)
    cues = propose_cues(term, pool.contexts, groups, site, least_precision=_CUE_PRECISION)
    words = (str(cue) for cue in cues if cue.sense == "group")
    shown = (word for word in words if privacy.may_show_cue(word, pool.contexts))
    return list(islice(shown, _MOST_CUES))
