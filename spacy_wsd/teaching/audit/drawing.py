"""Drawing an audit: first how many mentions of each term, then which, and what the model says."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from spacy_wsd.errors import InputError
from spacy_wsd.teaching.asking.models import Models
from spacy_wsd.teaching.audit.estimates import expected_counts, systematic
from spacy_wsd.teaching.questions import wording
from spacy_wsd.teaching.workspace.events import Drawn
from spacy_wsd.teaching.workspace.state import TermState
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.records import Status
from spacy_wsd.training.learner import TermLearner

#: By default two mentions are drawn for each sense, within these bounds.
DEFAULT_SIZES = 100, 200

#: Within a term, a predicted sense's draws grow as this power of its mentions. 1 would suit the
#: overall figures alone, and 0 the precision of each sense alone.
_POWER = 0.75
_MOST_FOLDS = 10

_Said = tuple[str, Status]


class Drawing:
    """One draw. Its caller holds the log still."""

    def __init__(self, models: Models, threshold: float, seed: int | None) -> None:
        self._models, self._threshold = models, threshold
        self._random = np.random.default_rng(seed)

    def draw(
        self, size: int | None, on_progress: Callable[[int, int], object]
    ) -> dict[str, list[Drawn]]:
        """The mentions of each term that has any. Only these terms are fitted."""
        states = [state for state in self._models.log.states.values() if state.n_mentions]
        size = size or int(np.clip(2 * sum(len(s.term.senses) for s in states), *DEFAULT_SIZES))
        n_mentions = np.array([state.n_mentions for state in states], float)
        limits = np.array([self._limit(s, s.n_mentions - len(s.taught.skipped)) for s in states])
        expected = expected_counts(n_mentions, limits, size)
        counts = systematic(expected, self._random)
        drawn = {}
        for done, t in enumerate(chosen := np.flatnonzero(counts)):
            on_progress(done, len(chosen))
            if own := self._of_term(states[t], counts[t], counts[t] / expected[t]):
                drawn[states[t].term.name] = own
        if not drawn:
            raise InputError("No mention is left to audit. Add notes first.")
        # In random order, the first part of an audit is a fair sample too.
        turns = iter(self._random.permutation(sum(map(len, drawn.values()))).tolist())
        return {t: [each._replace(turn=next(turns)) for each in own] for t, own in drawn.items()}

    def _limit(self, state: TermState, n_mentions: int) -> int:
        """Half are left to learn from."""
        return max(n_mentions, 0) if self._models.log.audits_only else max(n_mentions + 1, 0) // 2

    def _of_term(self, state: TermState, count: int, scale: float) -> list[Drawn]:
        frame, weights = self._frame(state)
        if not frame:
            return []
        names = state.term.sense_names
        tops = np.array([names.index(top) for top, _ in self._predict(state, frame)])
        sizes = weights * np.bincount(tops, weights)[tops] ** (_POWER - 1)
        chances = expected_counts(
            sizes, np.ones(len(frame)), min(count, self._limit(state, len(frame)))
        )
        order = np.lexsort((self._random.random(len(frame)), tops))
        picked = order[systematic(chances[order], self._random) > 0]
        contexts = [frame[i] for i in picked]
        known = [_known(state, context.key) for context in contexts]
        said = self._unseen_predictions(state, contexts, known)
        return [
            Drawn(context, top, 0, float(scale * weights[i] / chances[i]), status, answer)
            for i, context, (top, status), answer in zip(picked, contexts, said, known, strict=True)
        ]

    def _frame(self, state: TermState) -> tuple[list[Context], NDArray[np.float64]]:
        """The mentions that can be drawn, and how many of the notes' each stands for.

        Those that were taught or audited belong to it, or only the easy ones would be left. Those
        that nobody could tell do not, and nor do their copies.
        """
        taught = [state.asked()[key] for key in (*state.answers, *state.taught.disputed)]
        stored = self._models.log.store.pool(state.term.name).contexts
        keys = {context.key for context in taught}
        others = [context for context in stored if context.key not in keys]
        weight = max((state.n_mentions - len(taught)) / max(len(others), 1), 1)
        skipped = (*state.taught.skipped.values(), *state.audited.skipped.values())
        if untold := {wording(opinion.context) for opinion in skipped}:
            others = [context for context in others if wording(context) not in untold]
        taught = [context for context in taught if context.key not in state.audited.skipped]
        return taught + others, np.repeat([1.0, weight], [len(taught), len(others)])

    def _unseen_predictions(
        self, state: TermState, contexts: list[Context], known: list[str | None]
    ) -> list[_Said]:
        """Predict each mention with a model that has not learnt from it.

        The unanswered ones leave the pool for good. The answered ones are left out in turn.
        """
        held_out = {c.key for c, answer in zip(contexts, known, strict=True) if not answer}
        answered = [context for context in contexts if context.key not in held_out]
        folds = [answered[i::_MOST_FOLDS] for i in range(min(_MOST_FOLDS, len(answered)))]
        groups = [[context for context in contexts if context.key in held_out], *folds]
        said = self._predict_groups(state, list(filter(None, groups)), held_out)
        return [said[context.key] for context in contexts]

    def _predict(self, state: TermState, contexts: list[Context]) -> list[_Said]:
        if len(state.term.senses) == 1:
            return [(state.term.sense_names[0], "ok")] * len(contexts)
        return list(self._predict_groups(state, [contexts], None).values())

    def _predict_groups(
        self, state: TermState, groups: Sequence[list[Context]], held_out: Collection[int] | None
    ) -> dict[int, _Said]:
        """What the pipeline outputs for some groups of mentions, by key.

        held_out: If given, the term is fitted without these mentions, and without the answers and
            highlights of the group in hand.
        """
        models, name = self._models, state.term.name
        said: dict[int, _Said] = {}
        if not models.saved and held_out is not None:
            pool = [c for c in models.pool(name).contexts if c.key not in held_out]
            learner = TermLearner(pool, models.site)
        for group in groups:
            if models.saved:
                prediction = models.saved.predict(name, group, models.pipeline)
            elif held_out is None:
                prediction = models.fit(name).predict(models.site.read(group))
            else:
                left_out = {context.key for context in group}.difference(held_out)
                indices = {c.key: i for i, c in enumerate(pool) if c.key not in left_out}
                folded = learner.fold(
                    state.term_without(left_out), state.labels(indices), state.skips(indices)
                )
                prediction = models.site.read(group).predict(folded.table, folded.term)
            tops = [state.term.sense_names[i] for i in prediction.probabilities.argmax(axis=1)]
            outputs = zip(tops, prediction.statuses(self._threshold), strict=True)
            said.update(zip((context.key for context in group), outputs, strict=True))
        return said


def _known(state: TermState, key: int) -> str | None:
    """A taught answer that was given with no suggestion in sight, as the grid's are not."""
    if key in state.answers and key not in state.held_out:
        opinions = (each for each in state.taught.of(key) if each.event.kind == "answer")
        return next((each.sense for each in opinions), None)
    return None
