"""The features that are learnt from a site's notes, as each method reads them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import scipy  # its sparse matrices load on first use, which the glossary alone never comes to
from numpy.typing import NDArray

from spacy_wsd.text.contexts import MentionBatch
from spacy_wsd.text.cues import CueHits
from spacy_wsd.text.features import NEAR, PLACES, Entries, Kind, features_of
from spacy_wsd.text.stems import Stems
from spacy_wsd.text.vocabulary import Vocabulary
from spacy_wsd.text.words import Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_PLACE_VALUES = np.array([1, 1, 1, 0.6, 0.6], np.float32)

# What a word counts for at each distance. Far words still count, since they tell the topic.
_DISTANCES = np.arange(64, dtype=np.float32)
_NEARNESS = 1 + 5 * np.exp(_DISTANCES / -5) + 20 * np.exp(_DISTANCES / np.float32(-1.5))
_UNKNOWN_SHARE = 0.5


@dataclass(frozen=True)
class Extractor(ABC):
    """Turns mentions into rows of features, for training and for prediction.

    vocabulary: The site's words.
    stems: The prior's stems.
    """

    #: Its name in a saved pipeline.
    name: ClassVar[str]
    reads_definitions: ClassVar[bool]

    vocabulary: Vocabulary
    stems: Stems

    @abstractmethod
    def rows(self, batch: MentionBatch, *, reach: int | None = None) -> csr_array:
        """The features of each mention, of shape (n_mentions, vocabulary.n_columns).

        reach: Leave out the words that are further away than this.
        """

    @abstractmethod
    def cue_values(self, hits: CueHits) -> NDArray[np.floating]:
        """How much each cue that fires counts."""

    def entries(self, rows: csr_array) -> Entries:
        """Rows of features, as a table takes them."""
        mentions = np.arange(rows.shape[0]).repeat(np.diff(rows.indptr))
        return Entries(mentions, self.vocabulary.features.take(rows.indices), rows.data)

    def cue_entries(self, hits: CueHits, *, reach: int | None = None) -> Entries:
        """The cues that fire. Those that are near have a second feature."""
        if reach is not None:
            hits = hits.take(hits.distances <= reach)
        is_near = hits.distances <= NEAR
        near = hits.mentions[is_near], features_of(Kind.NEAR_CUE, hits.cues[is_near])
        cues = Entries(hits.mentions, features_of(Kind.CUE, hits.cues), self.cue_values(hits))
        return Entries.join([cues, Entries(*near, cues.values[is_near])])

    def _counts(self, batch: MentionBatch, ids: Ints, reach: int | None, **how: bool) -> csr_array:
        """Each known word of each context, counted by nearness."""
        known = np.flatnonzero((ids >= 0) & batch.words.is_word)
        mentions, chosen, distances = batch.surroundings(known, reach, **how)
        bounds = np.searchsorted(mentions, np.arange(len(batch) + 1))
        shape = (len(batch), self.vocabulary.n_columns)
        parts = _NEARNESS.take(distances, mode="clip"), ids[known][chosen], bounds
        # Adding an empty matrix sums duplicates without the sorting that `sum_duplicates` does.
        nothing = scipy.sparse.csr_array(shape, dtype=np.float32)
        return scipy.sparse.csr_array(parts, shape=shape) + nothing


class PresenceExtractor(Extractor):
    """The presence of words and of cues, as in Wang et al. (2018)."""

    name = "presence"
    reads_definitions = False

    def rows(self, batch: MentionBatch, *, reach: int | None = None) -> csr_array:
        rows = self._counts(batch, self.vocabulary.ids(batch.words), reach, with_mention=True)
        rows.data[:] = 1
        return rows

    def cue_values(self, hits: CueHits) -> NDArray[np.floating]:
        return np.ones(len(hits.cues))


class NearnessExtractor(Extractor):
    """Tf-idf by nearness, with the mention's spelling and neighbours.

    The scaling is ours, and not scikit-learn's, which running a pipeline does not import.
    """

    name = "nearness"
    reads_definitions = True

    def rows(self, batch: MentionBatch, *, reach: int | None = None) -> csr_array:
        vocabulary, ids = self.vocabulary, self.vocabulary.ids(batch.words)
        rows = self._counts(batch, ids, reach)
        rows.data = np.sqrt(rows.data) * vocabulary.idf.take(rows.indices)
        owners = np.repeat(np.arange(len(batch)), np.diff(rows.indptr))
        squares = np.bincount(owners, rows.data**2, len(batch))
        # Unknown words have no weight, but they dilute the others: the context is less known.
        others = np.flatnonzero((ids < 0) & batch.words.is_word)
        mentions, _, distances = batch.surroundings(others, reach)
        unknown = np.bincount(mentions, _NEARNESS.take(distances, mode="clip"), len(batch))
        norms = np.sqrt(squares + _UNKNOWN_SHARE * vocabulary.unknown_idf**2 * unknown)
        rows.data /= norms.astype(np.float32).take(owners)
        return rows + self._placed(batch, ids)

    def cue_values(self, hits: CueHits) -> NDArray[np.floating]:
        """About 1: more if it is near, less if another cue or another mention is nearer."""
        share = np.where(hits.is_contested, 0.4, 1.0)
        decay = np.exp(hits.distances.astype(np.float32) / -8)
        claims = share * (0.1 + decay)
        strongest = np.zeros(hits.mentions.max(initial=0) + 1)
        np.maximum.at(strongest, hits.mentions, claims)
        return share * (0.75 + 1.9 * decay) * claims / strongest[hits.mentions]

    def _placed(self, batch: MentionBatch, ids: Ints) -> csr_array:
        size = len(self.vocabulary)
        pieces = batch.pieces_at(PLACES)  # (n_mentions, n_places)
        is_known = (pieces >= 0) & (ids[pieces] >= 0)
        mentions, places = np.nonzero(is_known)
        columns = size * (1 + places) + ids[pieces[is_known]]
        cased = np.flatnonzero(~batch.is_shouted)
        cases = batch.words.letter_cases[batch.firsts[cased]].astype(np.intp)
        at = np.append(mentions, cased), np.append(columns, size * (1 + len(PLACES)) + cases)
        values = np.append(_PLACE_VALUES[places], np.ones(len(cased), np.float32))
        return scipy.sparse.csr_array((values, at), shape=(len(batch), self.vocabulary.n_columns))


EXTRACTORS = {kind.name: kind for kind in (PresenceExtractor, NearnessExtractor)}
