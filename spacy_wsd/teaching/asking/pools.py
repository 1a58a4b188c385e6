"""One term's pool with its model, and the choice of a mention from it."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from spacy_wsd.teaching.questions import Question, QuestionReason, wording
from spacy_wsd.teaching.workspace.state import Revision, TermState
from spacy_wsd.text.contexts import Context
from spacy_wsd.training.learner import Fit, TermLearner

_KEPT_PREDICTIONS = 20

#: The names of a term's senses, and the index of each mention's top one.
Predicted = tuple[list[str], NDArray[np.uint8]]


class LivePool:
    """The mentions of a term that are learnt from and asked about.

    They are the stored ones, less those of an audit, and then any others that were asked about.

    learner: None until `prepare` is called, since making it is slow.
    """

    def __init__(self, stored: Sequence[Context], state: TermState) -> None:
        self.name = state.term.name
        self._stored_keys = {context.key for context in stored}
        self._pool_number, self._held_out = state.pool_number, state.held_out
        self._others = self._others_of(state.asked())
        self.contexts = [context for context in stored if context.key not in state.held_out]
        self.contexts += [state.asked()[key] for key in sorted(self._others)]
        self.indices = {context.key: i for i, context in enumerate(self.contexts)}
        self.learner: TermLearner | None = None
        self._preparing = threading.Lock()
        self._fit: tuple[Revision, Fit] | None = None
        self._predictions: dict[Revision, Predicted] = {}
        self._suited, self._marked = _Follower(), _Follower()
        self._is_asked = np.zeros(0, bool)  # for each wording

    def suits(self, state: TermState) -> bool:
        """Whether a state has just these mentions."""
        if (state.pool_number, state.held_out) != (self._pool_number, self._held_out):
            return False
        is_anew, keys = self._suited.news(state)
        others = self._others_of(keys)
        if others == self._others if is_anew else others <= self._others:
            return True
        self._suited = _Follower()
        return False

    def prepare(self, make: Callable[[], TermLearner]) -> TermLearner:
        """The learner. Of several threads, only one makes it."""
        with self._preparing:
            if self.learner is None:
                self.learner = make()
            return self.learner

    def fit(self, state: TermState) -> Fit:
        if self._fit is None or self._fit[0] != state.revision:
            self._fit = state.revision, self._fitted(state)
        return self._fit[1]

    def remembered(self, revision: Revision) -> Predicted | None:
        """What a recent fit predicted."""
        return self._predictions.get(revision)

    def predicted(self, past: TermState) -> Predicted:
        self._fitted(past)
        return self._predictions[past.revision]

    def question(self, index: int, reason: QuestionReason = "chosen") -> Question:
        return Question(self.name, self.contexts[index], index, reason)

    def distinct(self, indices: Iterable[int]) -> Iterator[int]:
        """Leave out the mentions that are copies of earlier ones."""
        seen = set()
        for index in indices:
            if (each := self._wordings[1][index]) not in seen:
                seen.add(each)
                yield index

    def choose(self, state: TermState, exclude: Collection[int]) -> Question | None:
        """The mention to ask about next, leaving out some keys, and copies of what was asked."""
        if not (is_open := self.is_open(state, exclude)).any():
            return None
        fit = self.fit(state)
        n_pending = sum(key in self.indices and key not in state.taught for key in exclude)
        if fit.learner.method.seeks_unfamiliar(len(state.answers), len(state.taught) + n_pending):
            familiarity = np.where(is_open, fit.predict(fit.learner.pool).familiarity, 0)
            if familiarity.min() < 0:
                return self.question(int(familiarity.argmin()), "unfamiliar")
        skipped = [self.indices[key] for key in state.skipped if key in self.indices]
        wanted, motives = fit.priorities(skipped)
        index = int(np.flatnonzero(is_open)[wanted[is_open].argmax()])
        return self.question(index, motives[index])

    def is_open(self, state: TermState, exclude: Collection[int] = ()) -> NDArray[np.bool_]:
        """For each mention, whether it and its copies are unasked, and have none of some keys."""
        ids, is_taken = self._wordings[1], self._asked_wordings(state).copy()
        is_taken[ids[[self.indices[key] for key in exclude if key in self.indices]]] = True
        return ~is_taken[ids]

    def count_open(self, state: TermState) -> int:
        """How many mentions are left to ask about, copies counted once."""
        return int(np.sum(~self._asked_wordings(state)))

    def _fitted(self, state: TermState) -> Fit:
        assert self.learner is not None
        fit = self.learner.fit(state.term, state.labels(self.indices), state.skips(self.indices))
        tops = fit.probabilities.argmax(axis=1).astype(np.uint8)
        self._predictions[state.revision] = state.term.sense_names, tops
        if len(self._predictions) > _KEPT_PREDICTIONS:
            del self._predictions[next(iter(self._predictions))]
        return fit

    def _asked_wordings(self, state: TermState) -> NDArray[np.bool_]:
        (numbers, ids), (is_anew, keys) = self._wordings, self._marked.news(state)
        if is_anew:
            self._is_asked = np.zeros(len(numbers), bool)
        for key in keys:
            if key in self.indices:
                self._is_asked[ids[self.indices[key]]] = True
            elif (each := wording(state.asked()[key])) in numbers:
                self._is_asked[numbers[each]] = True
        return self._is_asked

    @cached_property
    def _wordings(self) -> tuple[dict[int, int], NDArray[np.intp]]:
        """A number for each wording, and that of each mention."""
        numbers: dict[int, int] = {}
        ids = [numbers.setdefault(wording(context), len(numbers)) for context in self.contexts]
        return numbers, np.array(ids, np.intp)

    def _others_of(self, keys: Iterable[int]) -> set[int]:
        return set(keys) - self._stored_keys - self._held_out


class _Follower:
    """Keeps up with the mentions that were asked about, at the cost of the new ones alone."""

    def __init__(self) -> None:
        self._state: TermState | None = None
        self._n_known = 0

    def news(self, state: TermState) -> tuple[bool, list[int]]:
        """Whether to start anew, as after an undo, and the keys that have come since."""
        is_anew, asked = state is not self._state, state.asked()
        n_new = len(asked) - (0 if is_anew else self._n_known)
        self._state, self._n_known = state, len(asked)
        return is_anew, list(islice(reversed(asked), n_new))
