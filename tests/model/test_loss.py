import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from spacy_wsd.model.loss import InformedLoss

N_MENTIONS, N_FEATURES = 30, 6


def make_loss(n_senses, n_cues, *, as_sparse=False, seed=0):
    """A third of the mentions have answers, and a third have soft labels."""
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(N_MENTIONS, N_FEATURES))
    targets = np.zeros((n_senses, N_MENTIONS))
    targets[rng.integers(n_senses, size=10), np.arange(10)] = 1
    targets[:, 10:20] = 0.1 * rng.dirichlet(np.ones(n_senses), 10).T
    members = rng.random((N_MENTIONS, n_cues)) * (rng.random((N_MENTIONS, n_cues)) < 0.3)
    return InformedLoss(
        design=sparse.csr_array(design) if as_sparse else design,
        targets=targets,
        cue_members=members / members.sum(axis=0),
        cue_targets=3 * rng.dirichlet(np.ones(n_senses), n_cues).T,
        offsets=rng.normal(size=(n_senses, N_MENTIONS)),
        rivals=np.where(np.arange(N_MENTIONS) % 2, rng.normal(size=N_MENTIONS), -np.inf),
        l2=0.7,
    )


@pytest.mark.parametrize("as_sparse", [False, True])
@pytest.mark.parametrize("n_cues", [0, 1, 4])
@pytest.mark.parametrize("n_senses", [2, 3, 5])
def test_gradient_matches_finite_differences(n_senses, n_cues, as_sparse):
    loss = make_loss(n_senses, n_cues, as_sparse=as_sparse)
    weights = np.random.default_rng(1).normal(size=(n_senses, N_FEATURES))
    numeric = approx_fprime(
        weights.ravel(), lambda flat: loss.loss_gradient(flat.reshape(weights.shape))[0], 1e-7
    )
    np.testing.assert_allclose(loss.loss_gradient(weights)[1].ravel(), numeric, atol=1e-4)


def test_loss_is_equation_1():
    loss = make_loss(3, 2)
    weights = np.random.default_rng(1).normal(size=(3, N_FEATURES))
    p = softmax(np.column_stack([loss.design @ weights.T + loss.offsets.T, loss.rivals]), axis=1)
    expected = loss.l2 / 2 * np.sum(weights**2)
    for c in range(3):
        expected -= sum(y * np.log(p[i, c]) for i, y in enumerate(loss.targets[c]))
        for j, members in enumerate(loss.cue_members.T):
            expected -= loss.cue_targets[c, j] * np.log(members @ p[:, c])
    assert loss.loss_gradient(weights)[0] == pytest.approx(expected)


def test_huge_logits_stay_finite():
    value, gradient = make_loss(3, 2).loss_gradient(1e3 * np.eye(3, N_FEATURES))
    assert np.isfinite(value) and np.isfinite(gradient).all()


@pytest.mark.parametrize("n_senses", [2, 3, 5])
def test_without_cues_it_is_logistic_regression(n_senses):
    rng = np.random.default_rng(n_senses)
    design, senses = rng.normal(size=(60, N_FEATURES)), np.arange(60) % n_senses
    no_cues = np.zeros((60, 0)), np.zeros((n_senses, 0))
    # For two senses, scikit-learn keeps one vector of weights: the difference of our two.
    l2 = 2.0 if n_senses == 2 else 1.0
    no_prior = np.zeros((n_senses, 60)), np.full(60, -np.inf)
    loss = InformedLoss(design, np.eye(n_senses)[senses].T, *no_cues, *no_prior, l2)
    theirs = LogisticRegression(fit_intercept=False, tol=1e-10).fit(design, senses)
    ours = softmax(design @ loss.minimize(tolerance=1e-12).T, axis=1)
    np.testing.assert_allclose(ours, theirs.predict_proba(design), atol=1e-5)
