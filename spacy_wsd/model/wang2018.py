"""`wang2018.v1`: informed learning as Wang, Zheng, Xu and Mei (2018) published it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from spacy_wsd.model.knowledge import Indices, Knowledge, Solution, WordFacts
from spacy_wsd.model.loss import Floats, InformedLoss, with_columns
from spacy_wsd.model.selection import Motive, margins
from spacy_wsd.model.space import PlainSpace, Space

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class Wang2018:
    """The presence of words and cues, equation 1 as it stands, and the thinnest margin."""

    name = "wang2018.v1"
    features = "presence"
    uses_notes = uses_vectors = uses_names = uses_prior = uses_skips = False

    intercept: float = 1.0
    #: λ1, λ2 and ε of equation 1.
    cue_weight: float = 1.0
    l2: float = 1.0
    cue_smoothing: float = 0.1
    #: Equation 1 says nothing of a cue that never fires in the pool, so it is given this logit.
    unheard_logit: float = 2.7

    def space(self, rows: csr_array, words: WordFacts) -> Space:
        return PlainSpace(rows)

    def learn(self, coordinates: Any, known: Knowledge) -> Solution:
        (n, size), k = coordinates.shape, known.n_senses
        targets = np.zeros((k, n))
        targets[known.answers, known.answered] = 1
        hits = known.cues.sum(axis=0)
        fires = hits > 0
        labels = (known.points_to[fires].T + self.cue_smoothing) / (1 + k * self.cue_smoothing)
        weights = InformedLoss(
            design=with_columns(coordinates, known.cues, np.full((n, 1), self.intercept)),
            targets=targets,
            cue_members=known.cues[:, fires] / hits[fires],
            cue_targets=self.cue_weight * labels,
            offsets=known.prior.logits.T,
            rivals=known.prior.rivals,
            l2=self.l2 * (2 if k == 2 else 1),  # its one weight vector is the difference of our two
        ).minimize()
        given = self.unheard_logit * ~fires[:, None] * known.points_to
        return Solution(
            weights=weights[:, :size].T,
            cue_weights=weights[:, size:-1].T + given,
            biases=self.intercept * weights[:, -1],
            cue_strengths=np.ones(len(hits)),
            penalties=np.zeros(k),
        )

    def likeness(self, rows: csr_array, words: WordFacts) -> None:
        return None

    def column_sizes(self, rows: csr_array, words: WordFacts) -> tuple[Floats, int]:
        return np.bincount(rows.indices, minlength=rows.shape[1]).clip(max=1.0), rows.shape[1]

    def priorities(
        self, probabilities: Floats, space: Space, known: Knowledge, skipped: Indices
    ) -> tuple[Floats, list[Motive]]:
        return 1 - margins(probabilities), ["margin"] * len(probabilities)

    def seeks_unfamiliar(self, n_answers: int, n_asked: int) -> bool:
        return False
