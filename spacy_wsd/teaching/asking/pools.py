"""One term's pool with its model, and the choice of a mention from it."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from spacy_wsd.teaching.questions import Question, QuestionReason, wording
from spacy_wsd.teaching.workspace.state import Revision, TermState
from spacy_wsd.text.contexts import Context
from spacy_wsd.training.learner import Fit, TermLearner

_KEPT_PREDICTIONS = 20


class LivePool:
    """The mentions of a term that are learnt from and asked about.

    They are the stored ones, less those of an audit, and then any others that have an answer.

    learner: None until `prepare` is called, since making it is slow.
    """

    def __init__(self, stored: Sequence[Context], state: TermState) -> None:
        self.name = state.term.name
        self._stored_keys = {context.key for context in stored}
        self._layout = self._layout_of(state)
        _, held_out, others = self._layout
        self.contexts = [context for context in stored if context.key not in held_out]
        self.contexts += [state.answers[key].context for key in others]
        self.indices = {context.key: i for i, context in enumerate(self.contexts)}
        self.learner: TermLearner | None = None
        self._preparing = threading.Lock()
        self._fit: tuple[Revision, Fit] | None = None
        self._predictions: dict[Revision, NDArray[np.uint8]] = {}
        self._wordings: dict[int, int] = {}

    def suits(self, state: TermState) -> bool:
        """Whether a state has just these mentions."""
        return self._layout == self._layout_of(state)

    def prepare(self, make: Callable[[], TermLearner]) -> TermLearner:
        """The learner. Of several threads, only one makes it."""
        with self._preparing:
            if self.learner is None:
                self.learner = make()
            return self.learner

    def fit(self, state: TermState) -> Fit:
        if self._fit is None or self._fit[0] != state.revision:
            assert self.learner is not None
            self._fit = state.revision, self.learner.fit(state.term, state.labels(self.indices))
        return self._fit[1]

    def predicted(self, state: TermState, *, is_past: bool = False) -> NDArray[np.uint8]:
        """The index of each mention's top sense. Those of recent states are remembered."""
        if state.revision not in self._predictions:
            assert self.learner is not None
            fit = (
                self.learner.fit(state.term, state.labels(self.indices))
                if is_past
                else self.fit(state)
            )
            self._predictions[state.revision] = fit.probabilities.argmax(axis=1).astype(np.uint8)
            if len(self._predictions) > _KEPT_PREDICTIONS:
                del self._predictions[next(iter(self._predictions))]
        return self._predictions[state.revision]

    def question(self, index: int, reason: QuestionReason = "chosen") -> Question:
        return Question(self.name, self.contexts[index], index, reason)

    def distinct(self, indices: Iterable[int]) -> Iterator[int]:
        """Leave out the mentions that are copies of earlier ones."""
        seen = set()
        for index in indices:
            if (each := self.wording(self.contexts[index])) not in seen:
                seen.add(each)
                yield index

    def choose(self, state: TermState, exclude: Collection[int]) -> Question | None:
        """The mention to ask about next, leaving out some keys, and copies of what was asked."""
        pending = [self.contexts[self.indices[key]] for key in exclude if key in self.indices]
        pending = [c for c in pending if c.key not in state.taught]
        asked = self.asked_wordings(state) | set(map(self.wording, pending))
        fit = self.fit(state)
        turn = len(state.taught) + len(pending)
        if fit.learner.method.seeks_unfamiliar(len(state.answers), turn):
            familiarity = fit.predict(fit.learner.pool).familiarity
            order = np.argsort(familiarity, kind="stable")[: np.sum(familiarity < 0)]
            if question := self._first_new(order, asked, lambda _: "unfamiliar"):
                return question
        skipped = [self.indices[key] for key in state.skipped if key in self.indices]
        wanted, motives = fit.priorities(skipped)
        return self._first_new(np.argsort(-wanted, kind="stable"), asked, motives.__getitem__)

    def unasked(
        self, state: TermState, indices: Iterable[int], exclude: Collection[int]
    ) -> Iterator[int]:
        """Leave out what was asked, the mentions with some keys, and all copies."""
        asked = self.asked_wordings(state)
        out = {self.wording(self.contexts[self.indices[k]]) for k in exclude if k in self.indices}
        for index in self.distinct(map(int, indices)):
            if (each := self.wording(self.contexts[index])) not in asked and each not in out:
                yield index

    def count_open(self, state: TermState) -> int:
        """How many mentions are left to ask about, copies counted once."""
        return len(self._all_wordings - self.asked_wordings(state))

    def asked_wordings(self, state: TermState) -> set[int]:
        return set(map(self.wording, state.asked().values()))

    def wording(self, context: Context) -> int:
        if context.key not in self._wordings:
            self._wordings[context.key] = wording(context)
        return self._wordings[context.key]

    @cached_property
    def _all_wordings(self) -> set[int]:
        return set(map(self.wording, self.contexts))

    def _first_new(
        self, order: NDArray, asked: set[int], reason: Callable[[int], QuestionReason]
    ) -> Question | None:
        for index in order:
            if self.wording(self.contexts[index]) not in asked:
                return self.question(int(index), reason(index))
        return None

    def _layout_of(self, state: TermState) -> tuple[int, frozenset[int], list[int]]:
        others = state.answers.keys() - self._stored_keys - state.held_out
        return state.pool_number, state.held_out, sorted(others)
