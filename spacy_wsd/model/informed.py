"""`informed.v1`: a prior, answers, cues, names and definitions become one loss, and weights."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from spacy_wsd.model.familiarity import Likeness
from spacy_wsd.model.knowledge import Indices, Knowledge, Solution, WordFacts
from spacy_wsd.model.loss import Floats, InformedLoss, with_columns
from spacy_wsd.model.selection import Motive, margins, nearness_to, rare_mentions, typicality
from spacy_wsd.model.space import Embedding, Space, StretchedSpace

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: Of the vectors' variance, the share of the topics; and of the neighbours', that of each side.
_TOPICS_SHARE, _BESIDE_SHARE = 0.4, 0.4
#: A cue is given a logit, beside the one it learns: the first, and the second as well if the pool
#: says nothing about it. The second has halved once the cue fires `_CUE_HITS` times.
_CUE_LOGITS, _CUE_HITS = (0.9, 1.8), 2.0
#: The answers at which the prior from cues has halved.
_PRIOR_ANSWERS = 3
_TOLERANCE = 1e-4
#: A term keeps this many features, and this many more for each mention, up to the last number.
_FEWEST_KEPT, _KEPT_PER_MENTION, _MOST_KEPT = 1000, 150, 9000
_UNFAMILIAR_EVERY = 10


@dataclass(frozen=True)
class Informed:
    """The default method. One set of constants serves every corpus, and 0 switches a step off."""

    name = "informed.v1"
    features = "nearness"
    uses_notes = uses_prior = uses_skips = True

    #: The variance of the word vectors and of the spelling and neighbours, with the words' at 1.
    vectors_weight: float = 1.0
    placed_weight: float = 0.3
    #: The share of the variance that goes to the stretched principal directions.
    stretch: float = 0.88
    variance: float = 14.0
    intercept: float = 1.8

    #: λ1 and ε of equation 1.
    cue_weight: float = 3.0
    cue_smoothing: float = 0.05
    #: At this many answers, λ2 and the weight of the names have halved; and at this many, λ1.
    l2_answers: float = 20.0
    cue_answers: float = 4.0
    #: How far a sense's prior follows how often its cues fire, before any answer.
    cue_prior: float = 0.8
    #: How much of a cue's weight each contradicting answer takes away.
    overruling: float = 0.25
    #: A cue is set aside if the prior or the names put this share of its mentions in other senses.
    contradiction: float = 0.6

    #: What all the soft labels from senses' names weigh together, in answers.
    names_weight: float = 4.0
    names_sharpness: float = 20.0
    #: What all the definitions of one sense weigh together, at most, in answers.
    definitions_weight: float = 2.0
    #: What the model's own sharpened predictions weigh together, in a second fit.
    self_training: float = 32.0
    self_sharpness: float = 4.0

    #: With only answers to go by, what was learnt is scaled by these after 0, 1, 2, … of them.
    caution: tuple[float, ...] = (1 / 3, 0.2, 0.12, 0.22, 0.7)

    #: For this many answers, a thin-margin mention is asked only if it is also typical.
    typical_answers: int = 10

    @property
    def uses_vectors(self) -> bool:
        return self.vectors_weight > 0

    @property
    def uses_names(self) -> bool:
        return self.names_weight > 0

    def space(self, rows: csr_array, words: WordFacts) -> Space:
        beside = self.vectors_weight * self.placed_weight * _BESIDE_SHARE
        embeddings = [
            Embedding(0, words.topics, self.vectors_weight * _TOPICS_SHARE),
            Embedding(0, words.neighbours, self.vectors_weight * (1 - _TOPICS_SHARE)),
            *(Embedding(offset, words.neighbours, beside) for offset in words.beside),
        ]
        shares = self.placed_weight, self.stretch, self.variance
        return StretchedSpace(rows, len(words.idf), embeddings, *shares)

    def learn(self, coordinates: Any, known: Knowledge) -> Solution:
        """Minimise equation 1, and once more with the model's own predictions as soft labels."""
        n, size = coordinates.shape
        strengths = self._cue_strengths(known)
        cues = known.cues * (strengths > 0)
        design = with_columns(coordinates, cues, np.full((n, 1), self.intercept))
        hits = known.cues.sum(axis=0)
        fires = hits > 0
        members = known.cues[:, fires] / hits[fires]
        cue_targets = (self._cue_targets(known) * strengths)[:, fires]
        commonness = self._commonness(known, strengths)
        offsets = known.prior.logits + commonness
        l2 = _faded(known, self.l2_answers)

        def minimize(targets: Floats, start: Floats | None = None) -> Floats:
            parts = design, targets, members, cue_targets, offsets.T, known.prior.rivals, l2
            return InformedLoss(*parts).minimize(start, tolerance=_TOLERANCE)

        targets = self._targets(known)
        weights = minimize(targets)
        # Sharpening is what calibrates, but with nothing to go by it would sharpen noise.
        is_informed = (fires & (strengths > 0)).any() or known.is_shown.sum() > 1
        trust = 1.0 if is_informed else known.names.trust**2 if known.names else 0.0
        weight = self.self_training * trust
        if weight and known.is_open.any():
            logits = np.column_stack([design @ weights.T + offsets, known.prior.rivals])
            guesses = scipy.special.softmax(self.self_sharpness * logits, axis=1)[:, :-1]
            weights = minimize(targets + weight / n * guesses.T * known.is_open, weights)

        always, if_unheard = _CUE_LOGITS
        logits = always + if_unheard / (1 + hits / _CUE_HITS)
        if n and not fires.all():
            # A cue that is still to be seen must lift its sense from where the pool has left it.
            scores = design @ weights.T + offsets
            gaps = np.mean(scores.max(axis=1, keepdims=True) - scores, axis=0)
            logits += gaps[known.cue_senses] * ~known.is_supported[known.cue_senses]
        return Solution(
            weights=weights[:, :size].T,
            cue_weights=weights[:, size:-1].T + (logits * strengths)[:, None] * known.points_to,
            biases=self.intercept * weights[:, -1] + commonness,
            cue_strengths=strengths,
            penalties=_penalties(known),
            confidence=self._confidence(known),
        )

    def likeness(self, rows: csr_array, words: WordFacts) -> Likeness:
        return Likeness(rows[:, : len(words.idf)], words)

    def column_sizes(self, rows: csr_array, words: WordFacts) -> tuple[Floats, int]:
        """A column's value is expected to be as in the pool, or as in text at large."""
        n_mentions, size = rows.shape[0], len(words.idf)
        squares = np.bincount(rows.indices, rows.data**2, rows.shape[1]) / max(n_mentions, 1)
        at_large = words.typical * words.idf
        squares[:size] += at_large / max(at_large.sum(), 1e-9)
        for offset in words.beside:
            squares[offset : offset + size] += words.typical
        return np.sqrt(squares), min(_FEWEST_KEPT + _KEPT_PER_MENTION * n_mentions, _MOST_KEPT)

    def priorities(
        self, probabilities: Floats, space: Space, known: Knowledge, skipped: Indices
    ) -> tuple[Floats, list[Motive]]:
        """The thinner a mention's margin, the more an answer is wanted.

        The first questions should also be typical, so that each answer spreads. A mention that is
        like those that the expert could not tell is passed over, and a sense that is known only by
        a cue that rarely fires gets its likeliest mention asked at once.
        """
        wanted, coordinates = 1 - margins(probabilities) + 1e-6, space.design([])
        motives: list[Motive] = ["margin"] * len(wanted)
        if len(known.answered) < self.typical_answers:
            wanted *= typicality(coordinates, known.answered)
            motives = ["typical"] * len(wanted)
        if len(skipped):
            wanted *= (1 - nearness_to(skipped, known.answered, coordinates)) ** 4
        for mention in rare_mentions(probabilities, known):
            wanted[mention], motives[mention] = wanted.max() + 1, "rare"
        return wanted, motives

    def seeks_unfamiliar(self, n_answers: int, n_asked: int) -> bool:
        """A margin never finds a confident mistake."""
        return n_answers >= _UNFAMILIAR_EVERY and n_asked % _UNFAMILIAR_EVERY == 0

    def _targets(self, known: Knowledge) -> Floats:
        """Hard and soft labels, weighted: (n_senses, n_mentions)."""
        n = len(known.cues)
        targets = np.zeros((known.n_senses, n))
        targets[known.answers, known.answered] = 1
        senses = known.defines[known.defining]
        shares = self.definitions_weight / np.bincount(senses)[senses]
        targets[senses, known.defining] = np.minimum(1, shares)
        if known.names:
            weight = self.names_weight * known.names.trust * _faded(known, self.l2_answers)
            targets += weight / n * self._beliefs(known).T * known.is_open
        return targets

    def _beliefs(self, known: Knowledge) -> Floats:
        """The probabilities that the prior and the names give: (n_mentions, n_senses)."""
        by_names = self.names_sharpness * known.names.scores if known.names else 0
        return scipy.special.softmax(known.prior.logits + by_names, axis=1)

    def _cue_strengths(self, known: Knowledge) -> Floats:
        """Answers that contradict a cue weaken it, and those that agree make up for them."""
        against = np.where(known.answers[:, None] == known.cue_senses, -1, 1)
        balance = (known.cues[known.answered].clip(max=1) * against).sum(axis=0)
        return np.clip(1 - self.overruling * balance - self._is_contradicted(known), 0, 1)

    def _is_contradicted(self, known: Knowledge) -> Floats:
        """Whether the prior and the names, which know the cue's sense, see others where it fires.

        Two mentions that agree with the cue are counted in, so a few against it are not enough.
        """
        is_known = known.prior.is_informed.copy()
        if known.names and known.names.trust >= 0.5:
            is_known |= known.names.is_known
        if not self.contradiction or not is_known[known.cue_senses].any() or not len(known.cues):
            return np.zeros(len(known.cue_senses))
        beliefs, fires = self._beliefs(known), known.cues.clip(max=1)
        by_sense = fires.T @ (beliefs * is_known)  # (n_cues, n_senses)
        others = (by_sense * (1 - known.points_to)).sum(axis=1) / (fires.sum(axis=0) + 2)
        # A cue for a rare sense may fire mostly elsewhere, and still point to it.
        own = (by_sense * known.points_to).sum(axis=1) / np.maximum(fires.sum(axis=0), 1e-9)
        is_telling = own > 2 * beliefs.mean(axis=0)[known.cue_senses]
        return (others > self.contradiction) & ~is_telling & is_known[known.cue_senses]

    def _cue_targets(self, known: Knowledge) -> Floats:
        """Each cue's smoothed label times λ1: (n_senses, n_cues)."""
        k = known.n_senses
        smoothing = self.cue_smoothing / max(k - 1, 1)
        labels = (known.points_to.T + smoothing) / (1 + k * smoothing)
        return self.cue_weight * _faded(known, self.cue_answers) * labels

    def _commonness(self, known: Knowledge, strengths: Floats) -> Floats:
        """A sense whose cues fire often is common. A sense with no cue is taken to be average."""
        has_cues = strengths @ known.points_to > 0
        if not has_cues.any():
            return np.zeros(known.n_senses)
        reached = np.log(0.5 + ((known.cues * strengths) @ known.points_to).clip(max=1).sum(axis=0))
        is_counted = has_cues | ~known.is_supported
        logits = np.where(is_counted, reached - reached[has_cues].mean(), 0)
        return self.cue_prior * _faded(known, _PRIOR_ANSWERS) * logits

    def _confidence(self, known: Knowledge) -> float:
        """A few answers cannot tell how common each sense is."""
        has_more = known.names or len(known.defining)
        if known.prior.is_informed.any() or len(known.answers) >= len(self.caution):
            return 1.0
        if len(known.cue_senses) or (has_more and known.is_supported.sum() > 1):
            return 1.0
        is_all_seen = known.is_supported.all() and known.is_open.sum() <= len(known.answers)
        return 1.0 if is_all_seen else self.caution[len(known.answers)]


def _faded(known: Knowledge, half_life: float) -> float:
    """1 with no answers, a half at `half_life` of them. With a half-life of 0, always 1."""
    return 1 / (1 + len(known.answers) / half_life) if half_life else 1.0


def _penalties(known: Knowledge) -> Floats:
    """A sense that no answer has turned up is probably rare.

    With two senses, what is unlike the one may well be the other. With more, it could be any.
    """
    n_answers = len(known.answers)
    penalty = 0.3 * max(n_answers - 1, 0) if known.n_senses == 2 else 2.0 * min(n_answers, 5)
    return min(penalty, 10.0) * ~(known.is_supported | known.points_to.any(axis=0))
