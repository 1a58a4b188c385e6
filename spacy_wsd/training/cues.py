"""Proposing cues: words near a term's mentions that go with one of its senses."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from spacy_wsd.model.loss import Floats
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.terms import Cue, Term
from spacy_wsd.training.site import Site

_WORD = re.compile(r"(?<![\w'’])[^\W\d_]{2,30}(?![\w'’])")
_NEAR_CHARACTERS = 80
_FEWEST_SOURCES = 3

# Words of time, amount, side and reporting. In a small pool they go with one sense by chance.
_EVERYDAY = re.compile(
    r"(second|minute|min|hour|hr|day|night|morning|evening|week|month|year|yr|time|patient|note|"
    r"show|report|plan|start|continue|change|remain)(s|d|ed)?|today|yesterday|tomorrow|ago|daily|"
    r"new|old|prior|recent|high|low|mild|moderate|severe|small|large|normal|stable|good|left|right"
)


def propose_cues(
    term: Term,
    contexts: Sequence[Context],
    probabilities: Floats,
    site: Site,
    *,
    least_precision: float = 0.7,
) -> Iterator[Cue]:
    """The best word for each sense, then the second best, and so on. All may leave the notes.

    probabilities (n_contexts, n_senses): What is believed of each context.
    least_precision: The least share that a sense must have of the contexts with its word.
    """
    phrases = [cue.pattern for cue in term.cues if isinstance(cue.pattern, str)]
    known = {*_WORD.findall(" ".join([*phrases, *term.spellings]).lower()), *site.prior.stop_words}
    overall = probabilities.mean(axis=0)
    by_sense = defaultdict(list)
    for word, indices in _near_words(contexts).items():
        # A word of one or two patients says little.
        is_shared = len({contexts[i].source for i in indices}) >= _FEWEST_SOURCES
        if is_shared and word not in known and not _EVERYDAY.fullmatch(word):
            shares = (probabilities[indices].sum(axis=0) + overall) / (len(indices) + 1)
            best = int(shares.argmax())
            if shares[best] >= least_precision and shares[best] > overall[best] + 1e-3:
                information = len(indices) * shares @ np.log((shares + 1e-9) / (overall + 1e-9))
                by_sense[term.senses[best].name].append((-float(information), word))
    ranked = sorted(
        (rank, score, word, sense)
        for sense, words in by_sense.items()
        for rank, (score, word) in enumerate(sorted(words))
    )
    return (Cue(sense, word) for *_, word, sense in ranked if site.background.is_shareable(word))


def _near_words(contexts: Sequence[Context]) -> dict[str, list[int]]:
    """The indices of the contexts that have each word near their mention."""
    mentions = defaultdict(list)
    for i, context in enumerate(contexts):
        left, right = max(context.start - _NEAR_CHARACTERS, 0), context.end + _NEAR_CHARACTERS
        words = _WORD.findall(context.text, left, right)
        # The last word may be cut short.
        words = words[: -1 if right < len(context.text) else None]
        # Two small letters are most often a unit, and two capitals an abbreviation.
        for word in {word.lower() for word in words if len(word) > 2 or word.isupper()}:
            mentions[word].append(i)
    return mentions
