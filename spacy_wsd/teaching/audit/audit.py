"""The audit: a blind random sample, which is the only source of an accuracy."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from spacy_wsd.errors import InputError
from spacy_wsd.teaching.asking.models import Models
from spacy_wsd.teaching.audit.estimates import Estimate, allocate, estimate
from spacy_wsd.teaching.questions import Question, wording
from spacy_wsd.teaching.workspace.state import Drawn, Standing, TermState
from spacy_wsd.text.contexts import Context
from spacy_wsd.training.learner import TermLearner

_SIZE = 100
_PER_STRATUM = 2
_STALE = {
    "notes": "Stale: notes were added since. Start a new audit.",
    "teaching": "Stale: it measured the model before the latest teaching. Start a new audit.",
}


@dataclass(frozen=True)
class AuditReport:
    """What the latest audit shows.

    accuracy: The share of all mentions whose top sense is right, or None if it is not measured.
    precision: For each term and sense, the share of its predictions that is right.
    n_drawn, n_answered, n_skipped: The mentions of the audit. A skipped one counts for nothing.
    covered: The share of all mentions whose stratum has an answer. The interval spans the rest.
    stale: What has changed since the mentions were drawn, if anything.
    """

    accuracy: Estimate | None = None
    precision: dict[str, dict[str, Estimate]] = field(default_factory=dict)
    n_drawn: int = 0
    n_answered: int = 0
    n_skipped: int = 0
    covered: float = 0.0
    stale: Literal["notes", "teaching"] | None = None

    @property
    def n_open(self) -> int:
        return self.n_drawn - self.n_answered - self.n_skipped

    def __str__(self) -> str:
        if self.accuracy is None:
            return "Accuracy: not measured"
        parts = [f"Accuracy: {self.accuracy}."]
        if self.n_open:
            parts.append(f"{self.n_open:,} of {self.n_drawn:,} mentions await an answer.")
        return " ".join([*parts, _STALE[self.stale]] if self.stale else parts)


class Pick(NamedTuple):
    """How a mention was drawn: its stratum among the term's, that one's weight, its top sense."""

    stratum: int
    weight: float
    predicted: str


def summarise(
    answers: Sequence[tuple[str, Pick, str | None]], n_drawn: int, weight: float
) -> AuditReport:
    """What some answers to an audit show.

    answers: For each, the term, how it was drawn, and the sense. None is "cannot tell".
    weight: The weight of all strata together.
    """
    told = [(term, pick, sense) for term, pick, sense in answers if sense]
    counts = Counter((term, pick.stratum, pick.weight) for term, pick, _ in told)
    by_sense = defaultdict(list)
    for term, pick, sense in told:
        share = pick.weight / counts[term, pick.stratum, pick.weight]
        by_sense[term, pick.predicted].append((share, sense == pick.predicted))
    precision: dict[str, dict] = {}
    for (term, sense), own in sorted(by_sense.items()):
        precision.setdefault(term, {})[sense] = estimate(own)
    measured = math.fsum(each for _, _, each in counts)
    return AuditReport(
        accuracy=estimate([each for own in by_sense.values() for each in own], weight - measured),
        precision=precision,
        n_drawn=n_drawn,
        n_answered=len(told),
        n_skipped=len(answers) - len(told),
        covered=measured / weight,
    )


class _Stratum(NamedTuple):
    term: str
    weight: float
    indices: np.ndarray


class Audit:
    """Draws, asks and reports. Its questions are answered like any other, through the learner."""

    def __init__(self, models: Models) -> None:
        self._models, self._log = models, models.log

    def start(
        self,
        size: int | None = None,
        *,
        seed: int | None = None,
        on_progress: Callable[[int, int], object] | None = None,
    ) -> int:
        """Draw mentions at random within each predicted sense. This replaces any earlier audit.

        They leave their pools for good, and each term is fitted again without them.

        size (int | None): How many to draw. By default 100, or two for each predicted sense if
            that is more. At most half of a sense's mentions are drawn, rounded up, so that some
            are left to learn from.
        seed (int | None): Makes the draw repeatable.
        on_progress (Callable[[int, int], object] | None): Takes the steps done, and all steps.
        RETURNS (int): How many were drawn.
        """
        if size is not None and size < 1:
            raise InputError(f"An audit of {size} mentions measures nothing. Give 1 or more.")
        with self._log.reading():
            revisions = self._revisions()
            steps = iter(range(1, 2 * len(revisions) + 1))

            def terms() -> Iterator[str]:
                for term in revisions:
                    yield term
                    if on_progress:
                        on_progress(next(steps), 2 * len(revisions))

            strata = [stratum for term in terms() for stratum in self._strata(term)]
            picks = self._pick(strata, size, np.random.default_rng(seed))
            draws = {term: self._draw(term, strata, picks) for term in terms()}
        with self._log.writing(is_given=True) as writer:
            if self._revisions() != revisions:
                raise InputError("Someone taught while the audit was drawn. Start it again.")
            number = len(self._log.events) + 1
            for term, draw in draws.items():
                writer.add(term, "draw", audit=number, **draw)
        return sum(map(len, picks))

    def ask(self, *, exclude: Collection[int] = ()) -> Question | None:
        """The next mention of the audit, or None if there is none. A copy is not asked again.

        exclude (Collection[int]): The keys of questions that are out and not yet answered.
        """
        exclude = set(exclude)
        with self._log.reading():
            waiting = []
            for name, state in self._log.states.items():
                sent = {wording(d.context) for d in state.drawn if d.context.key in exclude}
                waiting += [
                    (drawn.turn, name, drawn.context)
                    for drawn, answer in _outcomes(state)
                    if answer is None and wording(drawn.context) not in sent
                ]
        if not waiting:
            return None
        _, term, context = min(waiting)
        return Question(term, context, reason="audit")

    def drawn(self) -> list[tuple[Question, Pick]]:
        """The mentions of the latest audit, answered or not, in the order of asking."""
        with self._log.reading():
            found = {
                drawn.turn: (Question(name, drawn.context, reason="audit"), _pick_of(state, drawn))
                for name, state in self._log.states.items()
                for drawn in state.drawn
            }
        return [found[turn] for turn in sorted(found)]

    @property
    def weight(self) -> float:
        """How many mentions of the notes the latest audit stands for."""
        with self._log.reading():
            states = self._log.states.values()
            return math.fsum(weight for state in states for weight in _weights(state))

    def report(self) -> AuditReport:
        """The accuracy and the precision of each sense, as far as they are measured."""
        with self._log.reading():
            states = self._log.states.values()
            if not any(state.draw for state in states):
                return AuditReport()
            answers = [
                (state.term.name, _pick_of(state, drawn), answer.sense)
                for state in states
                for drawn, answer in _outcomes(state)
                if answer
            ]
            report = summarise(answers, sum(len(state.drawn) for state in states), self.weight)
            changes = {kind for s in states for kind in (s.since_draw if s.draw else ["notes"])}
        return replace(
            report, stale="notes" if "notes" in changes else "teaching" if changes else None
        )

    def _revisions(self) -> dict[str, tuple[int, int]]:
        return {name: state.revision for name, state in self._log.states.items()}

    def _strata(self, term: str) -> Iterator[_Stratum]:
        """A term's unanswered mentions by predicted sense, and how many each sense stands for."""
        state, pool = self._log.state(term), self._models.pool(term)
        frame = np.array(
            [i for key, i in pool.indices.items() if key not in state.answers], np.intp
        )
        if not len(frame):
            return
        if self._models.saved:
            predicted = self._predict(term, [], pool.contexts)[frame]
        else:
            predicted = np.frombuffer(self._models.summary(term).predicted, np.uint8)[frame]
        n_mentions = max(state.n_mentions - len(state.answers), len(frame))
        for sense in np.unique(predicted):
            indices = frame[predicted == sense]
            yield _Stratum(term, n_mentions * len(indices) / len(frame), indices)

    def _pick(
        self, strata: list[_Stratum], size: int | None, random: np.random.Generator
    ) -> list[list[tuple[int, int]]]:
        """For each stratum, the index and the turn of the mentions that are drawn from it."""
        if not strata:
            raise InputError("No unanswered mention is left to audit. Add notes first.")
        sizes = [len(stratum.indices) for stratum in strata]
        limits = sizes if self._models.saved else [(n + 1) // 2 for n in sizes]
        size = size or max(_SIZE, _PER_STRATUM * len(strata))
        counts = allocate([stratum.weight for stratum in strata], limits, size)
        # Every stratum comes early, so that half an audit is of use. Beyond that, order is chance.
        order = [(j > 0, random.random(), h) for h, n in enumerate(counts) for j in range(n)]
        shuffled = [iter(random.permutation(stratum.indices).tolist()) for stratum in strata]
        picks: list[list[tuple[int, int]]] = [[] for _ in strata]
        for turn, (_, _, h) in enumerate(sorted(order)):
            picks[h].append((next(shuffled[h]), turn))
        return picks

    def _draw(self, term: str, strata: list[_Stratum], picks: list[list[tuple[int, int]]]) -> dict:
        own = [h for h, stratum in enumerate(strata) if stratum.term == term]
        places = [(h, *pick) for h, place in enumerate(own) for pick in picks[place]]
        drawn = []
        if places:
            pool = self._models.pool(term)
            contexts = [pool.contexts[index] for _, index, _ in places]
            keys = {context.key for context in contexts}
            rest = [context for context in pool.contexts if context.key not in keys]
            names = self._log.state(term).term.sense_names
            senses = self._predict(term, rest, contexts).tolist()
            for context, (stratum, _, turn), sense in zip(contexts, places, senses, strict=True):
                drawn.append(Drawn(context, stratum, names[sense], turn)._asdict())
        return {"strata": [strata[h].weight for h in own], "drawn": drawn}

    def _predict(self, term: str, pool: list[Context], contexts: list[Context]) -> np.ndarray:
        """The top senses that the saved pipeline gives, or one that is fitted to this pool."""
        models, state = self._models, self._log.state(term)
        if models.saved:
            return models.saved.predict(term, contexts, models.pipeline).probabilities.argmax(
                axis=1
            )
        labels = state.labels({context.key: i for i, context in enumerate(pool)})
        folded = TermLearner(pool, models.site).fold(state.term, labels)
        prediction = models.site.read(contexts).predict(folded.table, folded.term)
        return prediction.probabilities.argmax(axis=1)


def _weights(state: TermState) -> list[float]:
    return state.draw.data["strata"] if state.draw else []


def _pick_of(state: TermState, drawn: Drawn) -> Pick:
    return Pick(drawn.stratum, _weights(state)[drawn.stratum], drawn.predicted)


def _outcomes(state: TermState) -> Iterator[tuple[Drawn, Standing | None]]:
    """Each mention of a term's audit, with its own answer or that of a copy."""
    own = [(drawn, state.audited.get(drawn.context.key)) for drawn in state.drawn]
    shared = {wording(drawn.context): answer for drawn, answer in own if answer}
    for drawn, answer in own:
        yield drawn, answer or shared.get(wording(drawn.context))
