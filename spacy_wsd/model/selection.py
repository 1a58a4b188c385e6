"""Measures of how much an answer for a mention would teach."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from spacy_wsd.model.knowledge import Indices, Knowledge
from spacy_wsd.model.loss import Floats

#: Why a method asks about a mention: it has the thinnest margin; it has a thin one and is typical;
#: it is the likeliest of a sense that only a rare cue shows; its context fits no sense.
Motive = Literal["margin", "typical", "rare", "unfamiliar"]

_N_DIRECTIONS = 48
_VARIANCE = 10.0
_NOISE = 4.0
_RARE = 0.02
_MOST_COMPARED = 200


def margins(probabilities: Floats) -> Floats:
    """The lead of each mention's likeliest sense over the next. With one sense, it is 1."""
    ordered = np.sort(probabilities, axis=1)
    return ordered[:, -1] - (ordered[:, -2] if ordered.shape[1] > 1 else 0)


def typicality(coordinates: Floats, answered: Indices) -> Floats:
    """How much of the pool's remaining variance an answer for each mention would explain.

    With C the covariance of a linear model's outputs, given noisy answers so far, this is
    sum_j C[i, j]^2 / (C[i, i] + noise). It is worked out in the leading directions alone.

    coordinates (n_mentions, n_coordinates): Centred, the leading direction first.
    """
    points = _points(coordinates)
    seen = points[answered]
    explained = seen.T @ np.linalg.solve(seen @ seen.T + _NOISE * np.eye(len(seen)), seen)
    left = points - points @ explained
    reach = np.einsum("ij,ij->i", left @ (points.T @ points), left)
    return reach / (np.einsum("ij,ij->i", left, points) + _NOISE)


def nearness_to(skipped: Indices, answered: Indices, coordinates: Floats) -> Floats:
    """How likely each mention is to be skipped too, from 0 to 0.99.

    It is a ridge regression on the mentions that were asked, with 1 for a skip and 0 for an answer.
    """
    points = _points(coordinates)
    answered = np.setdiff1d(answered, skipped)[:_MOST_COMPARED]
    skipped = skipped[-_MOST_COMPARED:]
    seen = points[np.append(skipped, answered)]
    gram = seen.T @ seen + _NOISE * np.eye(seen.shape[1])
    return (points @ np.linalg.solve(gram, points[skipped].sum(axis=0))).clip(0, 0.99)


def rare_mentions(probabilities: Floats, known: Knowledge) -> Iterator[int]:
    """The likeliest mention of each sense that is known only by a cue that rarely fires."""
    cued = known.cues @ known.points_to > 0
    n_cued = cued.sum(axis=0)
    is_rare = (n_cued > 0) & (n_cued <= _RARE * len(cued)) & (known.n_answers == 0)
    for sense in np.flatnonzero(is_rare & ~cued[known.answered].any(axis=0)):
        yield int(np.argmax(probabilities[:, sense] + cued[:, sense]))


def _points(coordinates: Floats) -> Floats:
    variance = np.vdot(coordinates, coordinates) / len(coordinates)
    return coordinates[:, :_N_DIRECTIONS] * np.sqrt(_VARIANCE / max(variance, 1e-9))
