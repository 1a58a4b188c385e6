"""A term's folded model: one weight for each feature and sense."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from spacy_wsd.model.loss import Floats, softmax

#: What a definition adds to its sense's logit: for the mention in it, and for the note's others.
OWN_DEFINITION = 10.0
NOTE_DEFINITION = 4.0
#: The near context overrules a definition if it favours another sense by this much.
_OVERRULING_GAP = 2.0
_LEAST_ASKED = 0.25


class Evidence(NamedTuple):
    """All that is known of some mentions of one term.

    rows, near_rows (n_mentions, n_columns): The features of the whole and of the near context.
    cues, near_cues (n_mentions, n_cues): How much each cue counts; 0 if it does not fire.
    defines, defined (n_mentions,): The sense that the mention defines, and the one that its note
        defines elsewhere, or -1.
    sizes (n_mentions,): The number of pieces in each context.
    """

    rows: sparse.csr_array
    near_rows: sparse.csr_array
    cues: Floats
    near_cues: Floats
    defines: NDArray[np.intp]
    defined: NDArray[np.intp]
    sizes: NDArray[np.intp]


class Prediction(NamedTuple):
    """What a table makes of some mentions.

    probabilities (n_mentions, n_senses)
    familiarity (n_mentions,): Below 0, the context fits no known sense.
    is_overruled (n_mentions,): Whether the near context alone decided, against a definition.
    definition_weights (n_mentions, n_senses): What definitions added to the logits.
    """

    probabilities: Floats
    familiarity: Floats
    is_overruled: NDArray[np.bool_]
    definition_weights: Floats


@dataclass(frozen=True)
class Table:
    """Linear scores for one term: a logit for each sense, then a familiarity for each.

    columns (n_kept,): The sorted feature columns that have weights.
    weights (n_kept, 2 * n_senses)
    biases (2 * n_senses,)
    cue_weights (n_cues, 2 * n_senses)
    usual_size (): The median size of the pool's contexts.
    """

    columns: NDArray[np.integer]
    weights: Floats
    biases: Floats
    cue_weights: Floats
    usual_size: Floats

    @property
    def n_senses(self) -> int:
        return len(self.biases) // 2

    def predict(self, evidence: Evidence) -> Prediction:
        """Weigh the evidence."""
        k, everyone = self.n_senses, np.arange(len(evidence.defines))
        scores = self._scores(evidence.rows, evidence.cues)
        is_overruled = np.zeros(len(everyone), bool)
        added = np.zeros((len(everyone), k))
        defined = np.where(evidence.defines >= 0, evidence.defines, evidence.defined)
        if (defined >= 0).any():
            near = self._scores(evidence.near_rows, evidence.near_cues)
            logits = near[:, :k] - self.biases[:k]
            is_overruled = logits.max(axis=1) - logits[everyone, defined] > _OVERRULING_GAP
            is_overruled &= (defined >= 0) & (evidence.defines < 0)
            scores[is_overruled] = near[is_overruled]
            at = np.flatnonzero((defined >= 0) & ~is_overruled)
            is_own = evidence.defines[at] >= 0
            added[at, defined[at]] = np.where(is_own, OWN_DEFINITION, NOTE_DEFINITION)
            scores += np.tile(added, 2)
        best = scores[:, :k].argmax(axis=1)
        # A short context has fewer words to be familiar with, so less is asked of it.
        asked = np.sqrt(evidence.sizes / self.usual_size).clip(_LEAST_ASKED, 1)
        familiarity = scores[everyone, k + best] - (1 - asked) * self.biases[k + best]
        return Prediction(softmax(scores[:, :k]), familiarity, is_overruled, added)

    def weights_of(self, columns: NDArray[np.integer], n_columns: int) -> Floats:
        """The weights of some feature columns, and zeros for those that have none."""
        slots = np.zeros(n_columns, np.int32)
        slots[self.columns] = np.arange(1, len(self.columns) + 1)
        return self._padded.take(slots.take(columns), axis=0)

    def pruned(self, typical_values: Floats, n_kept: int) -> "Table":
        """Keep the columns that move the scores most, at half precision.

        typical_values (len(columns),): The root mean square of each column's value.
        """
        effects = np.abs(self.weights).max(axis=1, initial=0) * typical_values
        kept = np.sort(np.argsort(-effects, kind="stable")[: min(n_kept, np.sum(effects > 0))])
        columns, weights = self.columns[kept].astype(np.int32), self.weights[kept]
        return replace(self, columns=columns, weights=weights.astype(np.float16))

    @cached_property
    def _padded(self) -> Floats:
        """A row of zeros, then the weights, at the precision that sums are taken in."""
        return np.vstack([np.zeros_like(self.biases), self.weights], dtype=float)

    def _scores(self, rows: sparse.csr_array, cues: Floats) -> Floats:
        weights = self.weights_of(rows.indices, rows.shape[1])
        entries = (rows.data, np.arange(rows.nnz, dtype=rows.indptr.dtype), rows.indptr)
        sums = sparse.csr_array(entries, shape=(rows.shape[0], rows.nnz)) @ weights
        return sums + cues @ self.cue_weights + self.biases
