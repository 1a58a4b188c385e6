"""Which of its candidate senses a short form's own contexts bear out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy

from spacy_wsd.model.loss import Floats
from spacy_wsd.model.vectors import unit_rows
from spacy_wsd.text.words import Ints

Mask = NDArray[np.bool_]

#: The sense of a mention that no candidate explains.
UNEXPLAINED = -1

#: A context fits a sense if it is this many standard deviations closer to it than chance...
_LEAST_FIT = 2.0
#: ...and this many more for each factor of e by which the sense is unlikely beforehand.
_PRIOR_WEIGHT = 0.3
#: Beyond a good fit, a better one counts for less: it shows a narrow sense more than a right one.
_GOOD_FIT, _BEYOND_GOOD = 3.5, 0.4
#: Each sense's own standard deviation is drawn halfway to this one.
_TYPICAL_SPREAD = 0.07
#: The least cosine of two contexts that are averaged, of those in one cluster, and of synonyms.
_NEIGHBOUR, _CLUSTER, _SYNONYMS = 0.25, 0.12, 0.7
_LEAST_SHARE = 0.025
#: Two groups of mentions are wholly apart below the first likeness, and one above the second. It
#: takes more to believe in a sense that has no name.
_NAMED, _UNNAMED = (0.15, 0.55), (0.05, 0.3)
_LEAST_DEFINED_APART = 0.2
#: A mention joins a group if it is this fraction as like it as its members are.
_JOIN = 0.5
#: The likeness that is assumed where no two patients or notes can show it.
_UNKNOWN_LIKENESS = 0.3


@dataclass(frozen=True)
class Verdict:
    """What a sample of a short form's mentions mean.

    senses (n_mentions,): The index of each one's candidate, or `UNEXPLAINED`.
    wrong: The share of them that the commonest sense would get wrong.
    rest_apart: How far, from 0 to 1, the unexplained ones stand apart from the others.
    """

    senses: Ints
    wrong: float
    rest_apart: float


def judge(
    contexts: Floats,
    sources: Sequence[int],
    defined: Ints,
    profiles: Floats,
    priors: Floats,
    random: Floats,
    novelty: float,
) -> Verdict:
    """Assign mentions to senses.

    contexts (n_mentions, n_dims), profiles (n_senses, n_dims), random (n_random, n_dims): Vectors.
    sources (n_mentions,): The patient or note of each mention.
    defined (n_mentions,): The sense that each mention's note defines, or -1.
    priors (n_senses,): How likely each sense is beforehand, with the likeliest at 1.
    novelty: How likely a group of unexplained mentions is a sense of its own.
    """
    groups = _Groups(contexts - random.mean(axis=0), sources)
    spread = np.sqrt((random @ profiles.T).std(axis=0) * _TYPICAL_SPREAD).clip(min=0.02)
    fits = groups.smoothed() @ profiles.T / spread
    fits = np.minimum(fits, _GOOD_FIT + _BEYOND_GOOD * (fits - _GOOD_FIT))
    scores = fits + _PRIOR_WEIGHT * np.log(priors) - _LEAST_FIT
    is_defined = np.isin(np.arange(len(profiles)), defined)
    are_synonyms = profiles @ profiles.T > _SYNONYMS
    is_open = np.ones(len(profiles), bool)
    while True:
        open_scores = np.where(is_open, scores, -np.inf)
        senses = np.where(open_scores.max(axis=1) > 0, open_scores.argmax(axis=1), UNEXPLAINED)
        senses = np.where(defined >= 0, defined, senses)
        doubtful = _doubtful(senses, scores, groups, is_defined, are_synonyms)
        if doubtful is None:
            break
        is_open[doubtful] = False
    senses = groups.joined(senses)

    rest = senses == UNEXPLAINED
    explained = [senses == sense for sense in np.unique(senses[~rest])]
    main, *others = sorted([*explained, *groups.clusters(rest)], key=np.sum, reverse=True) or [rest]
    wrong = 0.0
    for other in others:
        if rest[main].any() or rest[other].any():
            wrong += other.sum() * groups.apart(other, main, _UNNAMED) * novelty
        elif is_defined[senses[main | other]].all():
            wrong += other.sum() * max(groups.apart(other, main, _NAMED), _LEAST_DEFINED_APART)
        else:
            wrong += other.sum() * groups.apart(other, main, _NAMED)
    rest_apart = groups.apart(rest, ~rest, _UNNAMED) if explained else 1.0
    return Verdict(senses, float(wrong / len(senses)), rest_apart)


def _doubtful(
    senses: Ints, scores: Floats, groups: "_Groups", is_defined: Mask, are_synonyms: Mask
) -> int | None:
    """The weakest sense that has too few mentions, or only ones like those of a stronger sense."""
    used = np.unique(senses[senses >= 0]).tolist()
    used.sort(key=lambda sense: scores[senses == sense, sense].sum())
    for i, sense in enumerate(used):
        members = senses == sense
        if is_defined[sense]:
            continue
        if groups.n_sources(members) < min(2, len(set(groups.sources))):
            return sense
        if members.mean() < _LEAST_SHARE or are_synonyms[sense, used[i + 1 :]].any():
            return sense
        if any(not groups.apart(members, senses == other, _NAMED) for other in used[i + 1 :]):
            return sense
    return None


class _Groups:
    """Compares groups of one short form's mentions. A group is a mask over them."""

    def __init__(self, contexts: Floats, sources: Sequence[int]) -> None:
        self.contexts = unit_rows(contexts)
        self.sources = np.array(sources)
        self.similarities = self.contexts @ self.contexts.T
        # Mentions of one note or patient are alike whatever they mean.
        self.is_pair = (self.sources[:, None] != self.sources).astype(np.float32)

    def n_sources(self, group: Mask) -> int:
        return len(set(self.sources[group].tolist()))

    def smoothed(self) -> Floats:
        """Each context, averaged with those that are like it."""
        weights = (self.similarities - _NEIGHBOUR).clip(min=0) ** 2
        return weights @ self.contexts / weights.sum(axis=1, keepdims=True).clip(min=1e-9)

    def apart(self, one: Mask, other: Mask, scale: tuple[float, float]) -> float:
        """From 0, if two groups are nearly as like each other as themselves, to 1."""
        within = np.sqrt(self._likeness(one, one) * self._likeness(other, other))
        likeness = self._likeness(one, other) / within
        return float(np.interp(likeness, scale, (1, 0)))

    def clusters(self, group: Mask) -> list[Mask]:
        """The parts of a group whose contexts are alike, if two patients or notes hold them."""
        members = np.flatnonzero(group)
        if len(members) < 2:
            return []
        distances = 1 - self.similarities[np.ix_(members, members)].clip(max=1)
        tree = hierarchy.linkage(distances[np.triu_indices(len(members), 1)], "average")
        numbers = np.zeros(len(group), int)
        numbers[members] = hierarchy.fcluster(tree, 1 - _CLUSTER, "distance")
        clusters = (numbers == number for number in range(1, numbers.max() + 1))
        return [
            each for each in clusters if self.n_sources(each) > 1 and each.mean() >= _LEAST_SHARE
        ]

    def joined(self, senses: Ints) -> Ints:
        """Give an unexplained mention the sense of a group in which it would be no outsider."""
        used = np.unique(senses[senses >= 0])
        if not len(used):
            return senses
        likeness = np.stack([self.similarities[:, senses == s].mean(axis=1) for s in used], axis=1)
        likeness /= [self._likeness(senses == sense, senses == sense) for sense in used]
        joins = (senses == UNEXPLAINED) & (likeness.max(axis=1) > _JOIN)
        return np.where(joins, used[likeness.argmax(axis=1)], senses)

    def _likeness(self, one: Mask, other: Mask) -> float:
        block = np.ix_(one, other)
        pairs = self.is_pair[block]
        if not pairs.any():
            return _UNKNOWN_LIKENESS
        return max(float((self.similarities[block] * pairs).sum() / pairs.sum()), 0.01)
