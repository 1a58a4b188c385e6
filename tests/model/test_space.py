import numpy as np
import pytest
from scipy import sparse

from spacy_wsd.model.space import Embedding, PlainSpace, StretchedSpace

N_WORDS, N_COLUMNS = 400, 450


def make_rows(n_mentions):
    rng = np.random.default_rng(n_mentions)
    values = rng.random((n_mentions, N_COLUMNS))
    return sparse.csr_array(values * (rng.random(values.shape) < 0.05))


def make_stretched(rows):
    table = np.random.default_rng(0).normal(size=(N_WORDS, 8)).astype(np.float32)
    embeddings = [Embedding(0, table, 1.0), Embedding(N_WORDS, table[:20], 0.2)]
    return StretchedSpace(rows, N_WORDS, embeddings, 0.3, 0.88, 14.0)


@pytest.mark.parametrize("make_space", [PlainSpace, make_stretched])
@pytest.mark.parametrize("answered", [[], [0], [1, 3, 4]])
@pytest.mark.parametrize("n_mentions", [5, 100, 700])
def test_folding_keeps_the_logits(make_space, answered, n_mentions):
    rows = make_rows(n_mentions)
    space = make_space(rows)
    design = space.design(answered)
    weights = np.random.default_rng(1).normal(size=(design.shape[1], 3))
    folded, biases = space.fold(weights, answered, np.arange(N_COLUMNS))
    np.testing.assert_allclose(rows @ folded + biases, design @ weights, atol=1e-3)


@pytest.mark.parametrize("n_mentions", [100, 700])
def test_plain_space_keeps_inner_products(n_mentions):
    rows = make_rows(n_mentions)
    design = sparse.csr_array(PlainSpace(rows).design([]))
    np.testing.assert_allclose((design @ design.T).toarray(), (rows @ rows.T).toarray(), atol=1e-8)


def test_a_large_pool_is_learnt_in_a_low_rank():
    rng = np.random.default_rng(0)
    senses = rng.integers(2, size=1500)
    rows = make_rows(1500).toarray()
    rows[np.arange(1500)[:, None], 20 * senses[:, None] + rng.integers(20, size=(1500, 6))] = 1
    rows, answered = sparse.csr_array(rows), list(range(30))
    space = make_stretched(rows)
    design = space.design(answered)
    assert design.shape[1] < 200 + len(answered) < N_COLUMNS

    weights = np.linalg.lstsq(design[answered], np.eye(2)[senses[answered]], rcond=None)[0]
    folded, biases = space.fold(weights, answered, np.arange(N_COLUMNS))
    assert np.mean((rows @ folded + biases).argmax(axis=1) == senses) > 0.9
