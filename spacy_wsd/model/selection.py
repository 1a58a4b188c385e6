"""Choosing the mention to ask about."""

from collections.abc import Sequence

import numpy as np

from spacy_wsd.model.loss import Floats

_N_DIRECTIONS = 48
_VARIANCE = 10.0
_NOISE = 4.0


def margins(probabilities: Floats) -> Floats:
    """The lead of each mention's likeliest sense over the next. With one sense, it is 1."""
    ordered = np.sort(probabilities, axis=1)
    return ordered[:, -1] - (ordered[:, -2] if ordered.shape[1] > 1 else 0)


def typicality(coordinates: Floats, answered: Sequence[int]) -> Floats:
    """How much of the pool's remaining variance an answer for each mention would explain.

    With C the covariance of a linear model's outputs, given noisy answers so far, this is
    sum_j C[i, j]^2 / (C[i, i] + noise). It is worked out in the leading directions alone.

    coordinates (n_mentions, n_coordinates): Centred, the leading direction first.
    """
    variance = np.vdot(coordinates, coordinates) / len(coordinates)
    points = coordinates[:, :_N_DIRECTIONS] * np.sqrt(_VARIANCE / max(variance, 1e-9))
    seen = points[list(answered)]
    explained = seen.T @ np.linalg.solve(seen @ seen.T + _NOISE * np.eye(len(seen)), seen)
    left = points - points @ explained
    reach = np.einsum("ij,ij->i", left @ (points.T @ points), left)
    return reach / (np.einsum("ij,ij->i", left, points) + _NOISE)
