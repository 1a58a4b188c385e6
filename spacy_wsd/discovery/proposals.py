"""What is proposed for one term, and its rows in the senses table."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from spacy_wsd.discovery.candidates import Candidate, short_key
from spacy_wsd.discovery.cues import suggest_cues
from spacy_wsd.discovery.short_forms import ShortForm
from spacy_wsd.discovery.space import Space
from spacy_wsd.discovery.verdicts import UNEXPLAINED, Verdict, judge
from spacy_wsd.model.loss import Floats
from spacy_wsd.model.vectors import unit_rows
from spacy_wsd.text.names import name_key
from spacy_wsd.text.records import NONE

Evidence = Literal["definitions", "contexts", "none"]

#: A long form with less than this share of a term's definitions is taken for chance.
_LEAST_DEFINED = 0.025
#: A sense with no evidence has a row if the inventory gives it this share.
_LIKELY = 0.05
#: Unexplained mentions have a row from this share on, if they stand this far apart.
_LEAST_REST, _LEAST_REST_APART = 0.15, 0.5
#: It takes this many mentions, none explained, to doubt all of a term's senses.
_LEAST_MENTIONS_ALL_REST = 20
_MOST_OTHER_SENSES = 20
#: An inventory has seen a sense in notes if it gives it more than this share.
_IN_USE = 0.0005
#: How likely a group of unexplained mentions is a sense of its own, and not one more use of a
#: known one: if the term has several senses anyway, and if it has one. Each is ten times less
#: for a term that is not up to three capitals or digits, the kind that is most often ambiguous.
_NOVELTY_SEVERAL, _NOVELTY_ONE = 0.5, 0.02


@dataclass(frozen=True)
class ProposedSense:
    """A row of the table.

    share: Of the term's mentions, as far as their contexts tell.
    definitions: The number of notes that define the term so.
    """

    name: str
    kb_id: str
    cues: list[str]
    share: float
    definitions: int
    evidence: Evidence


@dataclass(frozen=True)
class Proposal:
    """A term with its senses, the commonest first.

    errors: About how many mentions one default sense would get wrong.
    unexplained: The share of mentions that no sense explains.
    other_senses: The inventory's senses that have no evidence and no row.
    """

    term: str
    variants: list[str]
    senses: list[ProposedSense]
    mentions: int
    errors: float
    unexplained: float
    other_senses: list[str]

    def rows(self) -> list[dict[str, Any]]:
        """The rows for the senses table. Each stands alone, so they can be sorted or deleted."""
        return [
            {
                "term": self.term,
                "sense": sense.name,
                "kb_id": sense.kb_id,
                "variants": self.variants,
                "cues": sense.cues,
                "evidence": sense.evidence,
                "share": round(sense.share, 2),
                "definitions": sense.definitions,
                "mentions": self.mentions,
                "errors": round(self.errors, 1),
                "unexplained": round(self.unexplained, 2),
                "other_senses": self.other_senses if sense is self.senses[0] else [],
            }
            for sense in self.senses
        ]


def possible_senses(form: ShortForm) -> list[Candidate]:
    """The candidates that the inventory lists, or that are defined too often for chance."""
    least = max(1, _LEAST_DEFINED * sum(map(form.n_definitions, form.candidates)))
    possible = [c for c in form.candidates if c.listed or form.n_definitions(c) >= least]
    # Capitals may stand for anything, but `Mr` has only the senses that it was seen with.
    own = [] if form.name.isupper() else list(filter(form.has_sense, possible))
    return own or possible


def is_borne_out(form: ShortForm, verdict: Verdict) -> bool:
    """Whether to propose a term. `mg` is not the inventory's `MG` unless its contexts say so."""
    is_expected = form.name.isupper() or any(map(form.has_sense, form.candidates))
    return is_expected or np.mean(verdict.senses != UNEXPLAINED).item() >= 0.5


def rank(form: ShortForm, verdict: Verdict) -> tuple[float, bool, int, str]:
    """Sorts the terms with the most errors first, then those that have several senses elsewhere."""
    errors = round(verdict.wrong * form.n_mentions, 1)
    return -errors, not _has_several_senses(form), -form.n_mentions, form.name


def search_phrases(form: ShortForm, candidate: Candidate) -> list[str]:
    """The names and given cues of a sense, as the notes may spell them out, with the plural.

    The term itself is left out, as in `T4 (thoracic vertebra)`, since every mention is like it.
    """
    key = short_key(form.name)
    phrases = []
    for name in (*candidate.names, *candidate.cues):
        words = [word for word in re.split(r"[\s(),]+", name) if short_key(word) not in ("", key)]
        if any(character.isalpha() for character in "".join(words)):
            phrase = " ".join(words)
            phrases += [phrase, phrase[:-1] if phrase.endswith("s") else f"{phrase}s"]
    return phrases


class Proposer:
    """Judges short forms against one space of contexts."""

    def __init__(self, forms: Sequence[ShortForm], space: Space, keys: Container[str]) -> None:
        self._space, self._keys = space, keys
        phrases = {p for f in forms for each in f.candidates for p in search_phrases(f, each)}
        self._profiles: Mapping[str, Floats] = space.profiles(sorted(phrases))

    def judge(self, form: ShortForm) -> Verdict:
        """Tell which sense each of a term's sampled mentions has."""
        excerpts, candidates = form.excerpts, form.candidates
        profiles = np.zeros((len(candidates), self._space.random.shape[1]), np.float32)
        for i, candidate in enumerate(candidates):
            profiles[i] = sum(self._profiles[phrase] for phrase in search_phrases(form, candidate))
        senses = {name_key(name): i for i, each in enumerate(candidates) for name in each.names}
        return judge(
            self._space.contexts(excerpts),
            [each.source for each in excerpts],
            np.array([senses.get(each.defined, -1) if each.defined else -1 for each in excerpts]),
            unit_rows(profiles),
            _priors(form),
            self._space.random,
            _novelty(form),
        )

    def propose(self, form: ShortForm, verdict: Verdict) -> Proposal:
        """Choose a term's rows and cues."""
        rest = float(np.mean(verdict.senses == UNEXPLAINED))
        is_open = form.is_word or _novelty(form) == _NOVELTY_SEVERAL
        has_rest = is_open and rest >= _LEAST_REST and verdict.rest_apart >= _LEAST_REST_APART
        has_rest &= rest < 1 or form.n_mentions >= _LEAST_MENTIONS_ALL_REST
        shares = [float(np.mean(verdict.senses == i)) for i in range(len(form.candidates))]
        chosen, others = _choose_rows(form, shares)
        cues = {}
        if has_rest or (len(chosen) > 1 and rest < 1):
            # Unless they are a group of their own, unexplained mentions may have any sense.
            kept = np.flatnonzero((verdict.senses != UNEXPLAINED) | has_rest)
            excerpts = [form.excerpts[i] for i in kept]
            cues = suggest_cues(excerpts, verdict.senses[kept], self._space, self._keys)

        senses = []
        for i in chosen:
            candidate, share = form.candidates[i], shares[i]
            definitions = form.n_definitions(candidate)
            evidence: Evidence = "definitions" if definitions else "contexts" if share else "none"
            all_cues = list(dict.fromkeys([*candidate.cues, *cues.get(i, [])]))
            senses.append(
                ProposedSense(
                    candidate.name, candidate.kb_id, all_cues, share, definitions, evidence
                )
            )
        senses.sort(key=lambda sense: (-sense.share, -sense.definitions))
        if cues.get(UNEXPLAINED):
            senses.append(ProposedSense(NONE, "", cues[UNEXPLAINED], rest, 0, "contexts"))
        return Proposal(
            term=form.name,
            variants=[spelling for spelling in form.pools if spelling != form.name],
            senses=senses,
            mentions=form.n_mentions,
            errors=verdict.wrong * form.n_mentions,
            unexplained=rest,
            other_senses=[form.candidates[i].name for i in others[:_MOST_OTHER_SENSES]],
        )


def _choose_rows(form: ShortForm, shares: Sequence[float]) -> tuple[list[int], list[int]]:
    """The candidates that get a row, and the others, each with the likeliest first."""
    priors = _priors(form)
    order = np.argsort(-priors, kind="stable").tolist()

    def has_row(i: int) -> bool:
        candidate = form.candidates[i]
        # Training would take a name such as `ms.` for the sense of every `MS`.
        is_named = short_key(candidate.name) != short_key(form.name)
        is_likely = is_named and priors[i] >= _LIKELY * priors.sum()
        return bool(shares[i] or form.n_definitions(candidate) or is_likely)

    chosen = [i for i in order if has_row(i)] or order[:1]
    return chosen, [i for i in order if i not in chosen]


def _priors(form: ShortForm) -> Floats:
    """How likely each sense is before any context is read, with the likeliest at 1."""
    listed = np.array([form.listed_share(each) for each in form.candidates])
    defined = np.array([form.n_definitions(each) for each in form.candidates])
    priors = listed / max(listed.sum(), 1e-9) + defined / max(defined.sum(), 1)
    return priors / priors.max()


def _has_several_senses(form: ShortForm) -> bool:
    in_use = [c for c in form.candidates if form.n_definitions(c) or form.listed_share(c) > _IN_USE]
    return sum(map(form.has_sense, in_use)) > 1


def _novelty(form: ShortForm) -> float:
    novelty = _NOVELTY_SEVERAL if _has_several_senses(form) else _NOVELTY_ONE
    return novelty if len(form.name) <= 3 and form.name.isupper() else novelty / 10
