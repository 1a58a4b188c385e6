"""Choosing the mention to ask about."""

import numpy as np

from spacy_wsd.model.informed import Indices, Knowledge
from spacy_wsd.model.loss import Floats
from spacy_wsd.model.recipe import Recipe

_N_DIRECTIONS = 48
_VARIANCE = 10.0
_NOISE = 4.0
_RARE = 0.02


def margins(probabilities: Floats) -> Floats:
    """The lead of each mention's likeliest sense over the next. With one sense, it is 1."""
    ordered = np.sort(probabilities, axis=1)
    return ordered[:, -1] - (ordered[:, -2] if ordered.shape[1] > 1 else 0)


def priorities(
    probabilities: Floats, coordinates: Floats, known: Knowledge, recipe: Recipe
) -> Floats:
    """How much an answer is wanted for each mention: the thinner its margin, the more.

    The first questions should also be typical, so that each answer spreads. And a sense that is
    known only by a cue that rarely fires gets its likeliest mention asked at once.
    """
    wanted = 1 - margins(probabilities)
    if len(known.answered) < recipe.typical_answers:
        wanted = (wanted + 1e-6) * _typicality(coordinates, known.answered)
    cued = known.cues @ known.points_to > 0
    n_cued = cued.sum(axis=0)
    is_rare = (n_cued > 0) & (n_cued <= _RARE * len(cued)) & (known.n_answers == 0)
    for sense in np.flatnonzero(is_rare & ~cued[known.answered].any(axis=0)):
        wanted[np.argmax(probabilities[:, sense] + cued[:, sense])] = wanted.max() + 1
    return wanted


def _typicality(coordinates: Floats, answered: Indices) -> Floats:
    """How much of the pool's remaining variance an answer for each mention would explain.

    With C the covariance of a linear model's outputs, given noisy answers so far, this is
    sum_j C[i, j]^2 / (C[i, i] + noise). It is worked out in the leading directions alone.

    coordinates (n_mentions, n_coordinates): Centred, the leading direction first.
    """
    variance = np.vdot(coordinates, coordinates) / len(coordinates)
    points = coordinates[:, :_N_DIRECTIONS] * np.sqrt(_VARIANCE / max(variance, 1e-9))
    seen = points[answered]
    explained = seen.T @ np.linalg.solve(seen @ seen.T + _NOISE * np.eye(len(seen)), seen)
    left = points - points @ explained
    reach = np.einsum("ij,ij->i", left @ (points.T @ points), left)
    return reach / (np.einsum("ij,ij->i", left, points) + _NOISE)
