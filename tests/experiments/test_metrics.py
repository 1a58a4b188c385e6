import numpy as np
import pytest

from spacy_wsd.experiments import metrics
from spacy_wsd.experiments.store import STATUSES, Outcome


def outcome(truth, predicted, confidence=1.0, status="ok", bracketed=False):
    predicted = np.atleast_2d(predicted)
    codes = [STATUSES.index(each) for each in status.split()]
    return Outcome(
        np.array(truth),
        np.broadcast_to(bracketed, len(truth)),
        predicted,
        np.broadcast_to(confidence, predicted.shape),
        np.broadcast_to(codes, predicted.shape),
    )


def test_terms_weigh_alike_and_the_area_starts_at_one_answer():
    outcomes = {
        "rare": outcome([0], [[1], [1], [0]]),
        "common": outcome([0] * 4, [[1] * 4, [0] * 4, [0] * 4]),
    }
    curve = metrics.mean_curve(outcomes)
    assert curve.tolist() == [0, 0.5, 1]
    assert metrics.area(curve) == 0.75
    assert (metrics.answers_to(curve), metrics.answers_to(curve[:2])) == (2, None)


def test_bracketed_mentions_can_be_left_out():
    outcomes = {"RA": outcome([0, 0, 0], [0, 0, 1], bracketed=[True, False, False])}
    assert metrics.mean_curve(metrics.without_bracketed(outcomes)) == [0.5]


def test_macro_f1_is_a_mean_over_senses_and_then_over_terms():
    outcomes = {"RA": outcome([0, 0, 0, 1], [0, 0, 2, 1]), "PT": outcome([0], [0])}
    assert metrics.macro_f1(outcomes) == pytest.approx(((0.8 + 1 + 0) / 3 + 1) / 2)


def test_calibration_errors_in_different_bins_do_not_cancel():
    both = outcome([0] * 4, [0, 0, 0, 1], [0.55, 0.55, 1.0, 0.9])
    assert metrics.calibration_error(both, 0) == pytest.approx((0.9 + 0.9) / 4)


def test_shares_answered():
    some = outcome([0, 0, 0, -1], [0, 1, 0, 0], [0.9, 0.9, 0.6, 1], "ok not_term unsure unfamiliar")
    assert metrics.answered(some, 0) == (0.5, 0.5)
    assert metrics.answered(some, 0, threshold=0.5) == pytest.approx((0.75, 2 / 3))
    assert metrics.missing_sense_shares({"RA": some}) == pytest.approx((1, 2 / 3))


def test_significance_takes_a_steady_lead_on_enough_terms():
    def curves(n_terms, lead):
        return {str(i): np.full(3, 0.5 + lead * (i + 1)) for i in range(n_terms)}

    assert metrics.is_significantly_ahead(curves(12, 0.01), curves(12, 0))
    assert not metrics.is_significantly_ahead(curves(12, 0), curves(12, 0.01))
    assert not metrics.is_significantly_ahead(curves(4, 0.01), curves(4, 0))
    assert not metrics.is_significantly_ahead(curves(12, 0), curves(12, 0))
