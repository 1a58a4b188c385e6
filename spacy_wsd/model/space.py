"""The coordinates in which a term's pool is learnt, and the way back to one weight a column."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
import scipy
from numpy.typing import NDArray

from spacy_wsd.model.loss import Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_RANK = 192
_LARGEST_ROTATED_POOL = 600


def compact(rows: csr_array) -> tuple[NDArray[np.intp], csr_array]:
    """Drop the columns that no row uses. Return the indices of the others, too."""
    is_used = np.zeros(rows.shape[1], bool)
    is_used[rows.indices] = True
    columns = np.flatnonzero(is_used)
    indices = (np.cumsum(is_used, dtype=np.int32) - 1)[rows.indices]
    data = rows.data.astype(float), indices, rows.indptr.astype(np.int32)
    return columns, scipy.sparse.csr_array(data, shape=(rows.shape[0], len(columns)))


class Embedding(NamedTuple):
    """Vectors for a run of feature columns, and their share of the variance.

    table (n_words, n_dims): The vector of column `offset + i` is `table[i]`.
    """

    offset: int
    table: Floats
    weight: float

    def within(self, columns: NDArray[np.intp]) -> slice:
        """Where the run lies in some sorted columns."""
        return slice(*np.searchsorted(columns, (self.offset, self.offset + len(self.table))))


class Space(Protocol):
    """The coordinates of a pool. They may be finer around some of its mentions, the landmarks."""

    def design(self, landmarks: Sequence[int]) -> Any:
        """The coordinates of the pool, of shape (n_mentions, n_coordinates)."""

    def fold(
        self, weights: Floats, landmarks: Sequence[int], columns: NDArray[np.intp]
    ) -> tuple[Floats, Floats]:
        """Turn weights on coordinates into weights on some sorted feature columns, and biases."""


class PlainSpace:
    """The features as they are.

    A small pool is rotated into the span of its rows. That changes neither the loss nor its
    minimum, and leaves far fewer weights to find.
    """

    def __init__(self, rows: csr_array) -> None:
        self.columns, self._rows = compact(rows)
        self._design: Any = self._rows
        self._duals = None
        if rows.shape[0] <= _LARGEST_ROTATED_POOL:
            variances, directions = _eigen((self._rows @ self._rows.T).toarray())
            self._design = directions * np.sqrt(variances)
            self._duals = directions / np.sqrt(variances)

    def design(self, landmarks: Sequence[int]) -> Any:
        return self._design

    def fold(
        self, weights: Floats, landmarks: Sequence[int], columns: NDArray[np.intp]
    ) -> tuple[Floats, Floats]:
        own = weights if self._duals is None else self._rows.T @ (self._duals @ weights)
        return take_rows(own, self.columns, columns), np.zeros(weights.shape[1])


class StretchedSpace:
    """Words, their vectors and the neighbours as blocks, with the principal directions stretched.

    Each block is centred on the pool and scaled to its share of the variance. The inner product
    of two mentions, K, is never formed: the space keeps the leading principal directions, and adds
    what those miss of each landmark. So cost grows linearly with the pool.

    rows (n_mentions, n_columns): The first `n_words` columns are the words.
    placed_weight: The variance of the other columns, with that of the words at 1.
    stretch, variance: The share that goes to the stretched directions, of this variance in all.
    """

    def __init__(
        self,
        rows: csr_array,
        n_words: int,
        embeddings: Sequence[Embedding],
        placed_weight: float,
        stretch: float,
        variance: float,
    ) -> None:
        self.columns, self._rows = compact(rows)
        self._embeddings = embeddings
        n_mentions = rows.shape[0]
        n_words = int(np.searchsorted(self.columns, n_words))
        self._mean = self._rows.sum(axis=0) / max(n_mentions, 1)
        spread = (self._rows**2).sum(axis=0) / max(n_mentions, 1) - self._mean**2
        self._scales = np.empty(len(self.columns))  # squared, for each column
        self._scales[:n_words] = _share(1, spread[:n_words].sum())
        self._scales[n_words:] = _share(placed_weight, spread[n_words:].sum())

        self._blocks, self._block_means, self._block_scales = [], [], []
        for embedding in embeddings:
            run = embedding.within(self.columns)
            vectors = embedding.table[self.columns[run] - embedding.offset]
            block = (self._rows[:, run].astype(np.float32) @ vectors).astype(float)
            mean = block.sum(axis=0) / max(n_mentions, 1)
            block -= mean
            block_variance = np.sum(block**2) / max(n_mentions, 1)
            self._blocks.append(block)
            self._block_means.append(mean)
            self._block_scales.append(_share(embedding.weight, block_variance))

        # Principal direction j is the sum of the centred mentions, weighted by duals[:, j].
        if n_mentions <= _RANK:
            basis = np.eye(n_mentions)
        else:
            basis = np.random.default_rng(0).standard_normal((n_mentions, _RANK))
            for _ in range(2):
                basis = scipy.linalg.qr(self._similarities(basis), mode="economic")[0]
        image = self._similarities(basis)
        variances, rotation = _eigen(basis.T @ image)
        self._duals = basis @ rotation / np.sqrt(variances)
        self._principal = image @ rotation / np.sqrt(variances)

        total = self._scales @ spread * n_mentions + sum(
            scale * np.sum(block**2)
            for scale, block in zip(self._block_scales, self._blocks, strict=True)
        )
        budget = variance * n_mentions
        self._plain = np.sqrt(_share(budget * (1 - stretch), total))
        stretched = _share(budget * stretch, float(np.sum(variances**2))) * variances
        self._gains = np.sqrt(self._plain**2 + stretched)
        self._remainders: dict[int, Floats] = {}
        self._is_complete = n_mentions <= _RANK

    @cached_property
    def coordinates(self) -> Floats:
        """The pool along its stretched principal directions, the leading one first."""
        return self._principal * self._gains

    def design(self, landmarks: Sequence[int]) -> Floats:
        if self._is_complete or not landmarks:
            return self.coordinates
        remainders, whitening = self._missed(landmarks)
        return np.hstack([self.coordinates, remainders @ whitening])

    def fold(
        self, weights: Floats, landmarks: Sequence[int], columns: NDArray[np.intp]
    ) -> tuple[Floats, Floats]:
        rank = len(self._gains)
        duals = self._duals @ (self._gains[:, None] * weights[:rank])
        if len(weights) > rank:
            _, whitening = self._missed(landmarks)
            extra = whitening @ weights[rank:]
            duals -= self._duals @ (self._principal[landmarks].T @ extra)
            duals[landmarks] += extra
        own = self._column_weights(duals)
        folded, biases = take_rows(own, self.columns, columns), -self._mean @ own
        parts = zip(
            self._embeddings, self._blocks, self._block_means, self._block_scales, strict=True
        )
        for embedding, block, mean, scale in parts:
            direction = scale * (block.T @ duals)
            run = embedding.within(columns)
            vectors = embedding.table.take(columns[run] - embedding.offset, axis=0)
            folded[run] += vectors @ direction.astype(np.float32)
            biases -= mean @ direction
        return folded, biases

    def _column_weights(self, duals: Floats) -> Floats:
        centred = self._rows.T @ duals - np.outer(self._mean, duals.sum(axis=0))
        return self._scales[:, None] * centred

    def _similarities(self, duals: Floats) -> Floats:
        """K @ duals."""
        own = self._column_weights(duals)
        result = self._rows @ own - self._mean @ own
        for block, scale in zip(self._blocks, self._block_scales, strict=True):
            result += scale * (block @ (block.T @ duals))
        return result

    def _missed(self, landmarks: Sequence[int]) -> tuple[Floats, Floats]:
        """What the principal directions miss of some mentions, and a basis for that."""
        self._remainders = {i: self._remainders[i] for i in landmarks if i in self._remainders}
        new = [i for i in landmarks if i not in self._remainders]
        for start in range(0, len(new), _RANK):
            some = new[start : start + _RANK]
            picks = np.zeros((len(self._principal), len(some)))
            picks[some, np.arange(len(some))] = 1
            missed = self._similarities(picks) - self._principal @ self._principal[some].T
            self._remainders.update(zip(some, missed.T, strict=True))
        remainders = np.array([self._remainders[i] for i in landmarks]).T
        factor = scipy.linalg.cholesky(remainders[landmarks] + 1e-4 * np.eye(len(landmarks)))
        whitening = scipy.linalg.solve_triangular(factor, self._plain * np.eye(len(landmarks)))
        return remainders, whitening


def _share(wanted: float, variance: float) -> float:
    """The squared scale that gives a block the wanted variance. A constant block gets 0."""
    return wanted / variance if variance > 1e-8 else 0.0


def _eigen(gram: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues that are not zero, largest first, and their vectors."""
    values, vectors = np.linalg.eigh(gram)
    kept = np.flatnonzero(values > 1e-7 * values.max(initial=1))[::-1]
    return values[kept], vectors[:, kept]


def take_rows(weights: Floats, known: NDArray[np.intp], wanted: NDArray[np.intp]) -> Floats:
    """The rows of `weights` for the wanted columns, and zeros for those that are not known."""
    taken = np.zeros((len(wanted), weights.shape[1]))
    if len(known):
        at = np.searchsorted(known, wanted).clip(max=len(known) - 1)
        is_known = known[at] == wanted
        taken[is_known] = weights[at[is_known]]
    return taken
