"""Recording what a model, or a baseline, makes of the test mentions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from spacy_wsd.experiments.corpus import Mentions
from spacy_wsd.experiments.store import STATUSES, Outcome
from spacy_wsd.prediction.table import Prediction
from spacy_wsd.text.contexts import Context


def outcome_of(test: Mentions, predictions: Sequence[Prediction], threshold: float) -> Outcome:
    """Record a model's prediction at each step."""
    probabilities = np.array([prediction.probabilities for prediction in predictions])
    codes = [[STATUSES.index(s) for s in p.statuses(threshold)] for p in predictions]
    return _outcome(test, probabilities.argmax(axis=2), probabilities.max(axis=2), codes)


def outcome_of_guesses(test: Mentions, guesses: ArrayLike) -> Outcome:
    """Record the senses that a baseline picks. It is always sure."""
    predicted = np.broadcast_to(guesses, (1, len(test.senses)))
    ok = np.full(predicted.shape, STATUSES.index("ok"))
    return _outcome(test, predicted, np.ones(predicted.shape), ok)


def _outcome(
    test: Mentions, predicted: ArrayLike, confidence: ArrayLike, status: ArrayLike
) -> Outcome:
    return Outcome(
        test.senses.astype(np.int16),
        np.array([_is_bracketed(context) for context in test.contexts], bool),
        np.array(predicted, np.int16),
        np.array(confidence, np.float16),
        np.array(status, np.int8),
    )


def _is_bracketed(context: Context) -> bool:
    text = context.text
    return text.endswith("(", 0, context.start) and text.startswith(")", context.end)
