"""A learner behind Prodigy, which fetches ahead and sends answers late, twice or never."""

import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from spacy_wsd.errors import InputError
from spacy_wsd.formats.files import logger
from spacy_wsd.formats.prodigy import Answer, Answers, is_answer, read_answer
from spacy_wsd.teaching.learner import ActiveLearner
from spacy_wsd.teaching.prodigy.cards import Card, make_card
from spacy_wsd.teaching.questions import Question


class Feed:
    """Makes each card from the model as it is then, and teaches the model each answer."""

    def __init__(
        self, learner: ActiveLearner, earlier: Iterable[Answer], term: str | None = None
    ) -> None:
        """Replay a dataset.

        earlier (Iterable[Answer]): Its answers.
        term (str | None): The only term to ask about.
        """
        self._learner, self._term = learner, term
        self._lock = threading.Lock()
        self._answers = Answers()
        self._sent: set[int] = set()
        if term and term not in learner.lexicon:
            raise InputError(
                f"{term!r} is not among the terms. Check its spelling and letter case."
            )
        for answer in earlier:
            self._teach(answer)

    def cards(self) -> Iterator[Card]:
        """Yield cards until the pool is used up. None is sent twice."""
        while question := self._ask():
            self._learner.warm(self._term)
            yield make_card(question, self._learner.term(question.term))

    def update(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Learn from answered cards. A bad one is logged, since raising might lose its batch."""
        for row in filter(is_answer, rows):
            try:
                self._teach(read_answer(row, "An answer"))
            except InputError as error:
                logger.warning("Saved, but not learnt from. %s", error)

    def share_done(self) -> float:
        """The share of the terms with mentions that more answers would not improve."""
        if self._term:
            return float(self._learner.progress([self._term])[self._term].is_done)
        n_terms, n_unfinished = self._learner.count_terms()
        return 1 - n_unfinished / max(n_terms, 1)

    def _ask(self) -> Question | None:
        with self._lock:
            if question := self._learner.ask(self._term, exclude=self._sent):
                self._sent.add(question.key)
            return question

    def _teach(self, answer: Answer) -> None:
        with self._lock:
            answer = self._answers.add(answer)
            try:
                # The dataset's answers are weighed already, so this one corrects any other.
                question = replace(Question.from_dict(answer.card["question"]), seen=sys.maxsize)
                question = replace(question, reason="audit") if answer.is_audit else question
                if answer.label:
                    self._learner.answer(question, answer.label, answer.highlights, who=answer.who)
                else:
                    self._learner.skip(question, who=answer.who)
            except InputError as error:
                raise InputError(f"{answer.where}: {error}") from None
            self._sent.discard(answer.key)
