"""The audit: a blind random sample, which is the only source of an accuracy."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from datetime import datetime, timezone
from typing import NamedTuple

from spacy_wsd.errors import InputError
from spacy_wsd.teaching.asking.models import Models
from spacy_wsd.teaching.audit.drawing import Drawing
from spacy_wsd.teaching.audit.report import AuditReport, Pick, summarise
from spacy_wsd.teaching.questions import Question, wording
from spacy_wsd.teaching.workspace.claims import Claimed, Claims
from spacy_wsd.teaching.workspace.events import Drawn
from spacy_wsd.teaching.workspace.opinions import Opinion


class Mistake(NamedTuple):
    """An audited mention whose top sense is wrong. `sense` is the expert's."""

    question: Question
    pick: Pick
    sense: str


class _Entry(NamedTuple):
    """A drawn mention, and the answer of an audit to it or to a copy of it."""

    question: Question
    drawn: Drawn
    opinion: Opinion | None

    @property
    def pick(self) -> Pick:
        return Pick(self.drawn.stratum, self.drawn.weight, self.drawn.predicted, self.drawn.status)

    @property
    def sense(self) -> str | None:
        return self.drawn.known or (self.opinion.sense if self.opinion else None)

    @property
    def is_open(self) -> bool:
        return not (self.drawn.known or self.opinion)


class Audit:
    """Draws, asks and reports. Its questions are answered like any other, through the learner.

    threshold: The component's, below which the pipeline abstains.
    model_id: Gives the id of the present model.
    """

    def __init__(
        self, models: Models, claims: Claims, threshold: float, model_id: Callable[[], str]
    ) -> None:
        self._models, self._log, self._claims = models, models.log, claims
        self._threshold, self._model_id = threshold, model_id

    def start(
        self,
        size: int | None = None,
        *,
        seed: int | None = None,
        on_progress: Callable[[int, int], object] | None = None,
        who: str | None = None,
    ) -> int:
        """Draw a new audit from all mentions. Earlier audits are kept, but ask no more.

        Unanswered mentions leave their pools for good, and their terms are fitted without them.

        size (int | None): How many to draw. By default two for each sense, but 100 to 200. At most
            half of a term's mentions are drawn, rounded up, so that some are left to learn from.
        seed (int | None): Makes the draw repeatable.
        on_progress (Callable[[int, int], object] | None): Takes the steps done, and all steps.
        RETURNS (int): How many were drawn.
        """
        if size is not None and size < 1:
            raise InputError(f"An audit of {size} mentions measures nothing. Give 1 or more.")
        log, drawing = self._log, Drawing(self._models, self._threshold, seed)
        with log.reading():
            model = self._model_id()
            drawn = drawing.draw(size, on_progress or (lambda done, total: None))
            weight = sum(state.n_mentions for state in log.states.values())
        with log.writing(who, is_given=True) as writer:
            if self._model_id() != model:
                raise InputError("Someone taught while the audit was drawn. Start it again.")
            facts = {"audit": len(log.events) + 1, "model": model, "weight": weight}
            for term, own in drawn.items():
                writer.add(term, "draw", drawn=[each._asdict() for each in own], **facts)
        return sum(map(len, drawn.values()))

    def stop(self, *, who: str | None = None) -> None:
        """Give up the rest of the latest audit. Its figures are those of the answers so far."""
        with self._log.writing(who, is_given=True) as writer:
            if self.report().is_under_way:
                number = max(self._log.audits)
                writer.add(self._log.audits[number][0].term, "stop", audit=number)

    def ask(self, *, exclude: Collection[int] = (), who: str | None = None) -> Question | None:
        """The next mention of the latest audit, or None if there is none.

        A copy is not asked again, and nor is a mention that another expert is looking at. One on
        which two experts disagree is, and the next answer settles it.

        exclude (Collection[int]): The keys of questions that are out and not yet answered.
        """
        kept: Claimed = {}

        def choose(claimed: Claimed) -> list[Question]:
            number, out = max(self._log.audits, default=0), set(map(int, exclude))
            if not number or self._log.audits[number][-1].kind == "stop":
                return []
            waiting = [entry.question for entry in self._entries(number) if entry.is_open]
            kept.update((q.key, q.term) for q in waiting if q.key in out)
            sent = {_copy_of(q) for q in waiting if q.key in out or q.key in claimed}
            return [question for question in waiting if _copy_of(question) not in sent][:1]

        return next(iter(self._claims.claim(who, choose, kept)), None)

    def drawn(self) -> list[tuple[Question, Pick]]:
        """The mentions of the latest audit, answered or not, in the order of asking."""
        with self._log.reading():
            return [(entry.question, entry.pick) for entry in self._latest()]

    def mistakes(self) -> list[Mistake]:
        """The latest audit's wrong mentions, first those that the pipeline answered."""
        with self._log.reading():
            entries = self._latest()
        wrong = [e for e in entries if e.sense not in (None, e.drawn.predicted)]
        wrong.sort(key=lambda entry: (not entry.pick.is_answered, entry.question.term))
        return [Mistake(entry.question, entry.pick, entry.sense or "") for entry in wrong]

    @property
    def weight(self) -> float:
        """How many mentions of the notes the latest audit stands for."""
        with self._log.reading():
            return self._weight(max(self._log.audits)) if self._log.audits else 0.0

    def report(self) -> AuditReport:
        """What the latest audit shows, as far as it is answered."""
        with self._log.reading():
            return self._report(max(self._log.audits)) if self._log.audits else AuditReport()

    def reports(self) -> list[AuditReport]:
        """What every audit shows, the oldest first."""
        with self._log.reading():
            return list(map(self._report, self._log.audits))

    def is_taking_part(self, who: str) -> bool:
        """Whether an expert started the latest audit, or has answered in it."""
        with self._log.reading():
            if not (number := max(self._log.audits, default=0)):
                return False
            return who == self._log.audits[number][0].who or any(
                (event.kind, event.who) == ("audit", who) for event in self._log.events[number:]
            )

    def _report(self, number: int) -> AuditReport:
        log, events, entries = self._log, self._log.audits[number], self._entries(number)
        answers = [(e.question.term, e.pick, e.sense) for e in entries if not e.is_open]
        report = summarise(answers, len(entries), self._weight(number))
        is_left = events[-1].kind == "stop" or number < max(log.audits)
        return replace(
            report,
            n_known=sum(bool(entry.drawn.known) for entry in entries),
            stale="notes"
            if log.last_notes > number
            else "teaching"
            if log.last_taught > number
            else None,
            is_stopped=is_left and report.n_open > 0,
            at=datetime.fromtimestamp(events[0].at, timezone.utc),
            experts=tuple(sorted({who for entry in entries for who in self._experts(entry)})),
            model=events[0].data.get("model"),
        )

    def _experts(self, entry: _Entry) -> Iterator[str]:
        state = self._log.states[entry.question.term]
        opinions = state.taught if entry.drawn.known else state.audited
        return (opinion.event.who for opinion in opinions.of(entry.question.key))

    def _weight(self, number: int) -> float:
        draws = [event.data for event in self._log.audits[number] if event.kind == "draw"]
        return draws[0].get("weight") or sum(sum(draw["strata"]) for draw in draws)

    def _latest(self) -> list[_Entry]:
        return self._entries(max(self._log.audits)) if self._log.audits else []

    def _entries(self, number: int) -> list[_Entry]:
        """An audit's mentions, in the order of asking."""
        entries = []
        for term in {event.term for event in self._log.audits[number]}:
            state = self._log.states[term]
            told = (*state.audited.skipped.values(), *state.audited.answers.values())
            shared = {wording(opinion.context): opinion for opinion in told}
            for drawn in state.drawn[number]:
                context, is_disputed = drawn.context, drawn.context.key in state.audited.disputed
                seen = len(self._log.events) if is_disputed else 0
                opinion = state.audited.standing(context.key) or shared.get(wording(context))
                question = Question(term, context, reason="audit", seen=seen)
                entries.append(_Entry(question, drawn, None if is_disputed else opinion))
        return sorted(entries, key=lambda entry: entry.drawn.turn)


def _copy_of(question: Question) -> tuple[str, int]:
    return question.term, wording(question.context)
