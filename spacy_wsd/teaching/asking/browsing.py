"""Looking through a pool: searching it, trying a cue on it, and proposing cues."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from spacy_wsd.errors import InputError
from spacy_wsd.teaching.asking.models import Models
from spacy_wsd.teaching.asking.pools import LivePool
from spacy_wsd.teaching.questions import Question
from spacy_wsd.teaching.workspace.actions import checked_cue
from spacy_wsd.teaching.workspace.highlights import places_of
from spacy_wsd.teaching.workspace.state import TermState
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.records import Pattern
from spacy_wsd.text.terms import MAX_PHRASE_LENGTH, Cue
from spacy_wsd.training.cues import propose_cues

_N_EXAMPLES = 5
_LETTER = r"[^\W\d_]"
_MOST_TRIED = 30


@dataclass(frozen=True)
class Hit:
    """A mention that was found.

    sense: Its answer, if it has one.
    is_skipped: Whether an expert could not tell its sense.
    match: The offsets in `question.text` of the words that were searched for, or of the cue.
    """

    question: Question
    sense: str | None = None
    match: tuple[int, int] | None = None
    is_skipped: bool = False


@dataclass(frozen=True)
class CuePreview:
    """What a cue would do.

    n_fires, n_pool: For how many of the pool's mentions it fires, and how many there are.
    hits: A few of those, with the cue nearest to the mention first.
    n_agreeing: For how many answers of its own sense it fires.
    conflicts: The answers of other senses for which it fires.
    """

    term: str
    sense: str
    pattern: Pattern
    n_fires: int
    n_pool: int
    hits: list[Hit]
    n_agreeing: int
    conflicts: list[Hit]


class Browsing:
    """Looks through a term's pool, and changes nothing."""

    def __init__(self, models: Models) -> None:
        self._models, self._log = models, models.log

    def search(self, term: str, keyword: str, *, limit: int = 20) -> list[Hit]:
        """Find mentions by a word or phrase of their context, the nearest first."""
        with self._log.reading():
            return _search(self._models.pool(term), self._log.state(term), keyword, limit)

    def preview_cue(self, term: str, sense: str, pattern: Pattern) -> CuePreview:
        """Tell how often a cue would fire, with a few hits and any conflict with the answers."""
        with self._log.reading():
            state = self._log.state(term)
            cue = checked_cue(state, sense, pattern, self._models.pipeline)
            return _preview(self._models.ready_pool(term), state, cue, self._models.pipeline)

    def propose_cues(self, term: str, *, limit: int = 5) -> list[CuePreview]:
        """Propose words as cues. Accept one with `add_cue`, or reject it with `remove_cue`."""
        with self._log.reading():
            pool, state = self._models.ready_pool(term), self._log.state(term)
            return _propose(pool, state, self._models.pipeline, limit)


def _search(pool: LivePool, state: TermState, keyword: str, limit: int) -> list[Hit]:
    """The mentions with a word that starts like a keyword, the nearest first, without copies."""
    if not 0 < len(keyword.strip()) <= MAX_PHRASE_LENGTH:
        raise InputError(f"Search for a word or phrase of 1 to {MAX_PHRASE_LENGTH} characters.")
    words = r"\s+".join(map(re.escape, keyword.split()))
    start = rf"(?<!{_LETTER})" if keyword.strip()[0].isalpha() else ""
    rest = f"{_LETTER}*" if keyword.strip()[-1].isalpha() else ""
    pattern = re.compile(start + words + rest, re.IGNORECASE)
    nearest = {}
    for i, context in enumerate(pool.contexts):
        spans = (match.span() for match in pattern.finditer(context.text))
        if found := [(max(context.start - e, s - context.end), s, e) for s, e in spans]:
            nearest[i] = min(found)
    indices = islice(pool.distinct(sorted(nearest, key=lambda i: nearest[i][0])), limit)
    return [_hit(pool, state, i, nearest[i][1:]) for i in indices]


def _hit(pool: LivePool, state: TermState, index: int, match: tuple[int, int] | None) -> Hit:
    question = pool.question(index)
    if answer := state.answers.get(question.key):
        question = replace(question, seen=answer.event.number)
    return Hit(question, answer.sense if answer else None, match, question.key in state.skipped)


def _preview(pool: LivePool, state: TermState, cue: Cue, pipeline: PrivatePipeline) -> CuePreview:
    """Try a cue on a pool whose learner is ready."""
    assert pool.learner is not None
    distances = pool.learner.pool.cue_distances(state.term, [cue])[:, 0]
    firing = np.argsort(distances, kind="stable")[: np.isfinite(distances).sum()].tolist()
    labels = state.labels(pool.indices)
    answered = [i for i in firing if i in labels]

    def hit(index: int) -> Hit:
        context = pool.contexts[index]
        places = places_of(cue.pattern, context.text, pipeline)
        nearest = min(
            places, key=lambda p: max(context.start - p[1], p[0] - context.end), default=None
        )
        return _hit(pool, state, index, nearest)

    conflicts = [hit(i) for i in answered if labels[i] != cue.sense]
    examples = islice(pool.distinct(firing), _N_EXAMPLES)
    return CuePreview(
        term=pool.name,
        sense=cue.sense,
        pattern=cue.pattern,
        n_fires=len(firing),
        n_pool=len(pool.contexts),
        hits=list(map(hit, examples)),
        n_agreeing=len(answered) - len(conflicts),
        conflicts=conflicts,
    )


def _propose(
    pool: LivePool, state: TermState, pipeline: PrivatePipeline, limit: int
) -> list[CuePreview]:
    """Words near the mentions that go with one sense, and that no answer speaks against."""
    candidates = islice(_candidates(pool, state), _MOST_TRIED)
    previews = (_preview(pool, state, cue, pipeline) for cue in candidates)
    return list(islice((each for each in previews if each.n_fires and not each.conflicts), limit))


def _candidates(pool: LivePool, state: TermState) -> Iterator[Cue]:
    """The proposals that nobody has rejected, by the model and the answers."""
    term, fit = state.term, pool.fit(state)
    if len(term.senses) < 2 or not pool.contexts:
        return iter(())
    probabilities = fit.leanings
    for index, sense in state.labels(pool.indices).items():
        probabilities[index] = [name == sense for name in term.sense_names]
    distinct = list(pool.distinct(range(len(pool.contexts))))
    contexts = [pool.contexts[i] for i in distinct]
    cues = propose_cues(term, contexts, probabilities[distinct], fit.learner.site)
    return (cue for cue in cues if not state.is_removed(cue.sense, cue.pattern))
