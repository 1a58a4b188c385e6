"""Word vectors from counts, by truncated SVD."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from spacy_wsd.model.loss import Floats

_PPMI_WINDOW = 5
_OVERSAMPLING = 20
_POWER_ITERATIONS = 2


def unit_rows(matrix: Floats) -> Floats:
    """Scale each row to length 1. A row of zeros stays."""
    return matrix / np.maximum(np.linalg.norm(matrix, axis=-1, keepdims=True), 1e-9)


def topic_vectors(words: NDArray, notes: NDArray, idf: Floats, n_dims: int) -> Floats:
    """Vectors that are close for words of the same notes: the SVD of tf-idf.

    words, notes (n_words_in_all,): The running text as word ids, and the note of each.
    RETURNS (len(idf), at most n_dims): Unit vectors.
    """
    shape = (notes.max(initial=0) + 1, len(idf))
    tf_idf = sparse.csr_array((np.ones(len(words), np.float32), (notes, words)), shape=shape)
    tf_idf.data = np.log1p(tf_idf.data) * idf[tf_idf.indices]
    return unit_rows(
        _right_singular_vectors(normalize(tf_idf) if tf_idf.nnz else tf_idf, n_dims)[0]
    )


def neighbour_vectors(words: NDArray, notes: NDArray, n_words: int, n_dims: int) -> Floats:
    """Vectors that are close for words with the same neighbours: the SVD of PPMI.

    RETURNS (n_words, at most n_dims): Unit vectors.
    """
    counts = sparse.csr_array((n_words, n_words), dtype=np.float32)
    for gap in range(1, _PPMI_WINDOW + 1):
        same_note = notes[gap:] == notes[:-gap]
        pairs = (words[gap:][same_note], words[:-gap][same_note])
        counts += sparse.csr_array((np.ones(len(pairs[0]), np.float32), pairs), counts.shape)
    ppmi = (counts + counts.T).tocsr()
    totals = ppmi.sum(axis=1)
    shares = totals**0.75 / max(np.sum(totals**0.75), 1)
    expected = np.repeat(totals, np.diff(ppmi.indptr)) * shares[ppmi.indices]
    ppmi.data = np.log(ppmi.data / expected).clip(min=0).astype(np.float32)
    ppmi.eliminate_zeros()
    basis, values = _right_singular_vectors(ppmi, n_dims)
    return unit_rows((ppmi @ basis) / np.sqrt(values))


def profile_vectors(profiles: sparse.csr_array, n_dims: int) -> Floats:
    """Vectors that are close for words of the same senses: the SVD of the senses' profiles.

    RETURNS (n_words, at most n_dims): A word of many senses has a somewhat longer one.
    """
    basis, values = _right_singular_vectors(profiles, n_dims)
    vectors = basis * np.sqrt(values)
    return vectors / np.sqrt(np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9))


def _right_singular_vectors(matrix: sparse.csr_array, rank: int) -> tuple[Floats, Floats]:
    """The leading right singular vectors and values, less those that are noise."""
    if not matrix.nnz:
        return np.zeros((matrix.shape[1], 0), np.float32), np.zeros(0, np.float32)
    _, values, vectors = randomized_svd(
        matrix,
        min(rank, *matrix.shape),
        n_oversamples=_OVERSAMPLING,
        n_iter=_POWER_ITERATIONS,
        power_iteration_normalizer="LU",
        random_state=0,
    )
    is_kept = values**2 > 1e-5 * values[0] ** 2
    return np.ascontiguousarray(vectors[is_kept].T), values[is_kept]
