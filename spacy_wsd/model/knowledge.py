"""What a method is given of one term, and what it gives back."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_wsd.model.loss import Floats

Indices = NDArray[np.intp]


class WordFacts(NamedTuple):
    """What the notes tell of the words, which are the first of the feature columns.

    topics, neighbours (n_words, n_dims): Word vectors.
    idf (n_words,)
    typical (n_words,): Each word's share of typical text, weighted by idf.
    beside: The first columns of the words that stand right before and right after a mention.
    n_running: The length of the notes, in words.
    n_distinct: The same, with each word counted once a note.
    """

    topics: Floats
    neighbours: Floats
    idf: Floats
    typical: Floats
    beside: tuple[int, ...]
    n_running: int
    n_distinct: int


class Names(NamedTuple):
    """What the senses' names say about a pool.

    scores (n_mentions, n_senses): How like each name each context is.
    is_known (n_senses,): Whether the notes tell anything about the name.
    trust: From 0 to 1, how far there are enough notes to go by.
    """

    scores: Floats
    is_known: NDArray[np.bool_]
    trust: float

    def widened(self) -> "Names":
        """With one more sense, which has no name."""
        scores = np.column_stack([self.scores, self.scores.min(axis=1)])
        return Names(scores, np.append(self.is_known, False), self.trust)


class PriorLogits(NamedTuple):
    """What the prior says about a pool.

    logits (n_mentions, n_senses)
    rivals (n_mentions,): The logit of all rivals together, or minus infinity.
    is_informed (n_senses,): Whether it tells the sense's contexts from others.
    """

    logits: Floats
    rivals: Floats
    is_informed: NDArray[np.bool_]

    def widened(self) -> "PriorLogits":
        """With one more sense, of which the prior says nothing."""
        logits = np.pad(self.logits, ((0, 0), (0, 1)))
        return PriorLogits(logits, self.rivals, np.append(self.is_informed, False))


@dataclass
class Knowledge:
    """Everything that is known of a pool's senses.

    answered, answers (n_answers,): The labelled mentions, sorted, and their senses.
    cues (n_mentions, n_cues): How much each cue counts for each mention.
    cue_senses (n_cues,): The sense that each cue points to.
    defines (n_mentions,): The sense that each mention defines, or less than 0.
    """

    answered: Indices
    answers: Indices
    cues: Floats
    cue_senses: Indices
    defines: Indices
    names: Names | None
    prior: PriorLogits

    @property
    def n_senses(self) -> int:
        return len(self.prior.is_informed)

    @cached_property
    def is_open(self) -> NDArray[np.bool_]:
        """Whether each mention has no answer."""
        is_open = np.ones(len(self.cues), bool)
        is_open[self.answered] = False
        return is_open

    @cached_property
    def defining(self) -> Indices:
        """The open mentions that define a sense."""
        return np.flatnonzero(self.is_open & (self.defines >= 0))

    @cached_property
    def n_answers(self) -> Indices:
        """The number of answers for each sense."""
        return np.bincount(self.answers, minlength=self.n_senses)

    @cached_property
    def is_shown(self) -> NDArray[np.bool_]:
        """Whether each sense has an example: an answer or a definition."""
        is_shown = self.n_answers > 0
        is_shown[self.defines[self.defining]] = True
        return is_shown

    @cached_property
    def is_supported(self) -> NDArray[np.bool_]:
        """Whether anything tells where each sense is in the pool. An only sense is all of it."""
        if self.n_senses == 1:
            return np.array([len(self.cues) > 0])
        is_supported = self.is_shown | self.prior.is_informed
        if self.names:
            is_supported |= self.names.is_known
        is_supported[self.cue_senses[self.cues.any(axis=0)]] = True
        return is_supported

    @cached_property
    def points_to(self) -> Floats:
        """The cues' senses, one-hot: (n_cues, n_senses)."""
        return np.eye(self.n_senses)[self.cue_senses]


class Solution(NamedTuple):
    """What was learnt, beyond the prior.

    weights (n_coordinates, n_senses)
    cue_weights (n_cues, n_senses)
    biases (n_senses,)
    cue_strengths (n_cues,): From 1, down to 0 for a cue that the other evidence has overruled.
    penalties (n_senses,): Taken from the logits in prediction, but not in choosing questions.
    confidence: From 0 to 1. In prediction, what was learnt is then scaled by it.
    """

    weights: Floats
    cue_weights: Floats
    biases: Floats
    cue_strengths: Floats
    penalties: Floats
    confidence: float = 1.0
