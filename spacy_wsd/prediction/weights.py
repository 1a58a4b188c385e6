"""The weights of all terms, as one sparse matrix that is keyed by term and feature."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spacy_wsd.text.features import FEATURE_BITS, Entries, Features
from spacy_wsd.text.phrases import HashIndex
from spacy_wsd.text.words import Ints, ranges

#: Each sense has two scores. A weight's slot is twice the sense's index, plus one of these.
LOGIT, FAMILIARITY = 0, 1


class Source(IntEnum):
    """Where a weight came from."""

    TEACHING = 0  # the user's table, cues and answers
    GLOSSARY = 1
    NOTES = 2  # what unlabelled notes add to the prior


@dataclass(frozen=True)
class Weights:
    """A row for each pair of term and feature that has any weight.

    keys (n_rows,): Sorted. Each is a term's index, above the bits of a feature.
    bounds (n_rows + 1,): Where each row's weights begin.
    slots, values, sources (n_weights,): The score that each weight adds to, and so on.
    """

    keys: NDArray[np.uint64]
    bounds: NDArray[np.int32]
    slots: NDArray[np.uint16]
    values: NDArray[np.float32]
    sources: NDArray[np.uint8]

    @classmethod
    def of(
        cls,
        features: Features,
        slots: ArrayLike,
        values: ArrayLike,
        sources: ArrayLike,
        terms: ArrayLike = 0,
    ) -> "Weights":
        """Gather single weights. The arguments are broadcast, and zeros are left out."""
        keys = np.asarray(terms, np.uint64) << FEATURE_BITS | features
        keys, *columns = map(np.ravel, np.broadcast_arrays(keys, slots, values, sources))
        order = np.flatnonzero(columns[1])
        order = order[keys[order].argsort(kind="stable")]
        keys = keys[order]
        firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
        types = np.uint16, np.float32, np.uint8
        columns = [column[order].astype(each) for column, each in zip(columns, types, strict=True)]
        return cls(keys[firsts], np.append(firsts, len(keys)).astype(np.int32), *columns)

    @classmethod
    def join(cls, parts: Sequence["Weights"]) -> "Weights":
        """The sum of some matrices over the same terms."""
        if len(parts := [part for part in parts if len(part)] or [NO_WEIGHTS]) == 1:
            return parts[0]
        columns = ((part.features, part.slots, part.values, part.sources) for part in parts)
        return cls.of(*map(np.concatenate, zip(*columns, strict=True)))

    @classmethod
    def stack(cls, parts: Sequence["Weights"]) -> "Weights":
        """The matrix of several terms, from one for each."""
        keys = [np.uint64(term) << FEATURE_BITS | part.keys for term, part in enumerate(parts)]
        parts = [NO_WEIGHTS, *parts]
        sizes = np.concatenate([[0], *(np.diff(part.bounds) for part in parts if len(part))])
        columns = zip(*((part.slots, part.values, part.sources) for part in parts), strict=True)
        all_keys = np.concatenate([NO_WEIGHTS.keys, *keys])
        return cls(all_keys, sizes.cumsum().astype(np.int32), *map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def features(self) -> Features:
        """The key of each weight, which in a matrix of one term is its feature."""
        return self.keys.repeat(np.diff(self.bounds))

    def where(self, is_kept: NDArray[np.bool_]) -> "Weights":
        """Some of the weights."""
        return Weights.of(self.features, self.slots, self.values * is_kept, self.sources)

    def of_term(self, term: int) -> "Weights":
        """The matrix of one term alone."""
        ends = np.array([term, term + 1], np.uint64) << FEATURE_BITS
        first, stop = self.keys.searchsorted(ends)
        bounds = self.bounds[first : stop + 1]
        own = slice(bounds[0], bounds[-1])
        columns = self.slots[own], self.values[own], self.sources[own]
        return Weights(self.keys[first:stop] - ends[0], bounds - bounds[0], *columns)

    def apply(self, terms: Ints, entries: Entries) -> tuple[Ints, Ints]:
        """Pair entries with the weights that apply to them.

        terms (n_mentions,): The term of each mention.
        RETURNS: For each pair, the index of the entry and that of the weight.
        """
        keys = (terms.astype(np.uint64) << FEATURE_BITS).take(entries.mentions) | entries.features
        rows = self._index.find(keys)
        known = (rows >= 0).nonzero()[0]
        rows = rows.take(known)
        firsts, stops = self.bounds.take(rows), self.bounds.take(rows + 1)
        return known.repeat(stops - firsts), ranges(firsts, stops)[0]

    @cached_property
    def _index(self) -> HashIndex:
        return HashIndex(self.keys)


NO_WEIGHTS = Weights.of(np.zeros(0, np.uint64), 0, 0, 0)
