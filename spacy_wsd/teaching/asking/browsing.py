"""Looking through a pool: searching it, trying a cue on it, and proposing cues."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from spacy_wsd.errors import InputError
from spacy_wsd.teaching.asking.models import Models
from spacy_wsd.teaching.asking.pools import LivePool
from spacy_wsd.teaching.questions import Question
from spacy_wsd.teaching.workspace.actions import checked_cue
from spacy_wsd.teaching.workspace.state import TermState
from spacy_wsd.text.records import Pattern
from spacy_wsd.text.terms import MAX_PHRASE_LENGTH, Cue

_N_EXAMPLES = 5
_LETTER = r"[^\W\d_]"
_WORD = re.compile(rf"(?<![\w'’]){_LETTER}{{2,30}}(?![\w'’])")
_NEAR_CHARACTERS = 80
_FEWEST_SOURCES = 3
_LEAST_PRECISION = 0.7
_MOST_TRIED = 30

# Words of time, amount, side and reporting. In a small pool they go with one sense by chance.
_EVERYDAY = re.compile(
    r"(second|minute|min|hour|hr|day|night|morning|evening|week|month|year|yr|time|patient|note|"
    r"show|report|plan|start|continue|change|remain)(s|d|ed)?|today|yesterday|tomorrow|ago|daily|"
    r"new|old|prior|recent|high|low|mild|moderate|severe|small|large|normal|stable|good|left|right"
)


@dataclass(frozen=True)
class Hit:
    """A mention that was found.

    sense: Its answer, if it has one.
    match: The offsets in `question.text` of the words that were searched for.
    """

    question: Question
    sense: str | None = None
    match: tuple[int, int] | None = None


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
            return _preview(self._models.ready_pool(term), state, cue)

    def propose_cues(self, term: str, *, limit: int = 5) -> list[CuePreview]:
        """Propose words as cues. Accept one with `add_cue`, or reject it with `remove_cue`."""
        stop_words = self._models.pipeline.nlp.Defaults.stop_words
        with self._log.reading():
            pool, state = self._models.ready_pool(term), self._log.state(term)
            return _propose(pool, state, stop_words, limit)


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
    labels = state.labels(pool.indices)
    return [Hit(pool.question(i), labels.get(i), nearest[i][1:]) for i in indices]


def _preview(pool: LivePool, state: TermState, cue: Cue) -> CuePreview:
    """Try a cue on a pool whose learner is ready."""
    assert pool.learner is not None
    distances = pool.learner.pool.cue_distances(state.term, [cue])[:, 0]
    firing = np.argsort(distances, kind="stable")[: np.isfinite(distances).sum()].tolist()
    labels = state.labels(pool.indices)
    answered = [Hit(pool.question(i), labels[i]) for i in firing if i in labels]
    conflicts = [hit for hit in answered if hit.sense != cue.sense]
    examples = islice(pool.distinct(firing), _N_EXAMPLES)
    return CuePreview(
        term=pool.name,
        sense=cue.sense,
        pattern=cue.pattern,
        n_fires=len(firing),
        n_pool=len(pool.contexts),
        hits=[Hit(pool.question(i), labels.get(i)) for i in examples],
        n_agreeing=len(answered) - len(conflicts),
        conflicts=conflicts,
    )


def _propose(
    pool: LivePool, state: TermState, stop_words: Collection[str], limit: int
) -> list[CuePreview]:
    """Words near the mentions that go with one sense, and that no answer speaks against."""
    candidates = islice(_candidates(pool, state, stop_words), _MOST_TRIED)
    assert pool.learner is not None
    is_shareable = pool.learner.site.background.is_shareable
    previews = (_preview(pool, state, cue) for cue in candidates if is_shareable(cue.pattern))
    return list(islice((each for each in previews if each.n_fires and not each.conflicts), limit))


def _candidates(pool: LivePool, state: TermState, stop_words: Collection[str]) -> Iterator[Cue]:
    """The best word for each sense, then the second best for each, and so on."""
    term, probabilities = state.term, pool.fit(state).probabilities.copy()
    if len(term.senses) < 2 or not pool.contexts:
        return
    for index, sense in state.labels(pool.indices).items():
        probabilities[index] = [name == sense for name in term.sense_names]
    phrases = [cue.pattern for cue in term.cues if isinstance(cue.pattern, str)]
    known = set(_WORD.findall(" ".join([*phrases, *term.spellings]).lower()))
    overall = probabilities.mean(axis=0)
    by_sense = defaultdict(list)
    for word, indices in _near_words(pool).items():
        # A word of one or two patients says little, and may be a name.
        is_shared = len({pool.contexts[i].source for i in indices}) >= _FEWEST_SOURCES
        if (
            is_shared
            and word not in known
            and not (word in stop_words or _EVERYDAY.fullmatch(word))
        ):
            shares = (probabilities[indices].sum(axis=0) + overall) / (len(indices) + 1)
            sense = term.sense_names[best := int(shares.argmax())]
            information = len(indices) * float(shares @ np.log((shares + 1e-9) / (overall + 1e-9)))
            is_telling = shares[best] >= _LEAST_PRECISION and shares[best] > overall[best] + 1e-3
            if is_telling and not state.is_removed(sense, word):
                by_sense[sense].append((-information, word))
    ranked = [
        (rank, score, word, sense)
        for sense, words in by_sense.items()
        for rank, (score, word) in enumerate(sorted(words))
    ]
    yield from (Cue(sense, word) for _, _, word, sense in sorted(ranked))


def _near_words(pool: LivePool) -> dict[str, list[int]]:
    mentions = defaultdict(list)
    for i in pool.distinct(range(len(pool.contexts))):
        context = pool.contexts[i]
        left, right = max(context.start - _NEAR_CHARACTERS, 0), context.end + _NEAR_CHARACTERS
        words = _WORD.findall(context.text, left, right)
        # The last word may be cut short.
        words = words[: -1 if right < len(context.text) else None]
        # Two small letters are most often a unit, and two capitals an abbreviation.
        for word in {word.lower() for word in words if len(word) > 2 or word.isupper()}:
            mentions[word].append(i)
    return mentions
