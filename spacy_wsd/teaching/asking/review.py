"""The review grid: many mentions of a term at once, each with its predicted sense."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from spacy_wsd.errors import InputError
from spacy_wsd.teaching.asking.models import Models
from spacy_wsd.teaching.asking.scheduling import Schedule
from spacy_wsd.teaching.questions import Question
from spacy_wsd.teaching.workspace.claims import Claimed, Claims
from spacy_wsd.teaching.workspace.log import RequestId

SCREEN_SIZE = 20

#: At most one line in this many is chosen because its context fits no known sense.
_UNFAMILIAR_EVERY = 4


@dataclass(frozen=True)
class Line:
    """A mention on a screen.

    senses: The term's senses, the likeliest first.
    probability: That of the first.
    """

    question: Question
    senses: list[str]
    probability: float

    @property
    def sense(self) -> str:
        """The predicted sense."""
        return self.senses[0]


class Review:
    """Shows predictions for an expert to check. What is confirmed teaches, and feeds no audit."""

    def __init__(self, models: Models, schedule: Schedule, claims: Claims) -> None:
        self._models, self._log = models, models.log
        self._schedule, self._claims = schedule, claims

    def screen(
        self, term: str | None = None, *, size: int = SCREEN_SIZE, who: str | None = None
    ) -> list[Line]:
        """The next lines: by predicted sense, and within each the unfamiliar and doubtful first.

        term (str | None): By default, the one where answers are likely to remove the most errors.
        RETURNS (list[Line]): Of one term, and none that another expert is looking at. It is empty
            when the pool is used up.
        """
        self._log.check_teachable()
        lines: list[Line] = []

        def choose(claimed: Claimed) -> list[Question]:
            terms = [term] if term else self._schedule.terms(Counter(claimed.values()))
            screens = (self._lines(name, claimed, size) for name in terms)
            lines[:] = next(filter(None, screens), [])
            return [line.question for line in lines]

        self._claims.claim(who, choose)
        return lines

    def confirm(
        self,
        lines: Iterable[tuple[Line, str | None]],
        *,
        who: str | None = None,
        id: RequestId = None,
    ) -> None:
        """Answer the lines that an expert has read. It is one action, so one `undo` takes it back.

        lines (Iterable[tuple[Line, str | None]]): Each with its right sense, or with None for
            "cannot tell". A line that the expert has answered meanwhile keeps that answer.
        """
        self._log.check_teachable()
        lines = list(lines)
        if len(terms := {line.question.term for line, _ in lines}) != 1:
            raise InputError("A screen has one or more lines, all of one term.")
        with self._log.writing(who, id) as writer:
            state, checked = self._log.state(*terms), []
            for line, label in lines:
                sense = None if label is None else state.find_sense(label, "A line")
                key, is_corrected = line.question.key, sense != state.name_of(line.sense)
                is_answered = any(each.event.who == writer.who for each in state.taught.of(key))
                if not (is_answered or key in state.held_out):
                    context = line.question.context
                    checked.append(
                        {"context": context, "sense": sense, "is_corrected": is_corrected}
                    )
            if checked:
                writer.add(state.term.name, "review", lines=checked)

    def _lines(self, term: str, claimed: Claimed, size: int) -> list[Line]:
        state, pool = self._log.state(term), self._models.ready_pool(term)
        if not (is_open := pool.is_open(state, claimed)).any():
            return []
        fit = pool.fit(state)
        probabilities, familiarity = fit.probabilities, fit.predict(fit.learner.pool).familiarity
        unfamiliar = np.argsort(familiarity, kind="stable")[: np.sum(familiarity < 0)]
        odd = islice(
            pool.distinct(unfamiliar[is_open[unfamiliar]].tolist()), size // _UNFAMILIAR_EVERY
        )
        doubtful = np.lexsort((familiarity, probabilities.max(axis=1)))
        names, lines = state.term.sense_names, []
        for i in islice(pool.distinct(chain(odd, doubtful[is_open[doubtful]].tolist())), size):
            senses = [names[s] for s in np.argsort(-probabilities[i], kind="stable")]
            question = pool.question(i, "unfamiliar" if familiarity[i] < 0 else "margin")
            lines.append(Line(question, senses, float(probabilities[i].max())))
        senses = list(dict.fromkeys(line.sense for line in lines))
        return sorted(lines, key=lambda line: senses.index(line.sense))
