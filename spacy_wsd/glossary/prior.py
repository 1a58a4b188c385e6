"""What is believed of terms before a site's notes and answers, as a table.

For a sense whose contexts are described, in the glossary or in the user's table:

    logit = SHARPNESS * cos(context, profile) + _USE * use + spelling - _BASELINE

Any other listed sense has the logit 0, so it wins where no described sense fits well.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from spacy_wsd.glossary.matching import Match, match, without_glossary
from spacy_wsd.glossary.profiles import glossary_stems, glossary_words, make_profiles
from spacy_wsd.glossary.reading import load_glossary
from spacy_wsd.prediction.folded import FoldedModel
from spacy_wsd.prediction.table import Outputs, Table
from spacy_wsd.prediction.weights import FAMILIARITY, LOGIT, Source, Weights
from spacy_wsd.text.extractors import NearnessExtractor
from spacy_wsd.text.features import Kind, features_of
from spacy_wsd.text.records import NONE
from spacy_wsd.text.stems import Spelling
from spacy_wsd.text.terms import Lexicon, Sense, Term
from spacy_wsd.text.vocabulary import NO_VOCABULARY, Vocabulary
from spacy_wsd.text.words import Words

#: The rival that stands for every sense that nobody has listed.
UNKNOWN = Sense("")

SHARPNESS = 40.0
_USE = 0.6
_BASELINE = 5.0
#: The logit of UNKNOWN, and what a rival loses for not being in the user's table.
_UNKNOWN_LOGIT, _UNLISTED = -5.0, 1.0
#: What a sense loses if the term is written in another letter case than is usual for it.
_OTHER_CASE = 2.5
#: Where letter case tells nothing, an ordinary word gains this much. With no description of its
#: own it has the second logit there, and the third elsewhere.
_ORDINARY, _BARE_ORDINARY = 2.0, (3.0, -30.0)

_IDF_OF_STOP_WORDS, _IDF_OF_OTHERS = 1.0, 6.0


@dataclass(frozen=True)
class Prior:
    """Makes the table of any terms from what their rows and the glossary say.

    uses_glossary: If not, only the user's own `words` and `examples` count.
    stop_words: Those of the notes' language.
    """

    uses_glossary: bool
    stop_words: Collection[str]

    @cached_property
    def stems(self) -> Vocabulary:
        """The idf of stems."""
        if self.uses_glossary:
            return glossary_stems()
        stems = np.unique(Words(sorted(self.stop_words)).stems)
        idf = np.full(len(stems), _IDF_OF_STOP_WORDS, np.float32)
        return Vocabulary(
            np.append(stems, np.uint32(0)), np.append(idf, np.float32(_IDF_OF_OTHERS))
        )

    def match(self, term: Term) -> Match:
        return match(term) if self.uses_glossary else without_glossary(term)

    def fitted_term(self, term: Term) -> Term:
        """A term as a model keeps it: with all the names of its senses, and no descriptions."""
        senses = [Sense(s.name, s.kb_id, synonyms=s.synonyms) for s in self.match(term).senses]
        return replace(term.copy(), senses=senses)

    def table(self, terms: Iterable[Term]) -> Table:
        """The prior's logits for some terms."""
        outputs, biases = [], []
        described: list[tuple[Term, Sense]] = []
        places: list[tuple[int, int, Source]] = []  # the term, slot and source of each of those
        constants: list[tuple[int, int, Source, int, int, float]] = []
        for t, term in enumerate(terms):
            own, senses, matched = self.outputs(term)
            outputs.append(own)
            biases += _biases(own, senses)
            if own.size == 1:
                continue
            logits = _constants(senses, len(own.senses), self._is_ordinary(term, matched))
            for i, (sense, of_sense) in enumerate(zip(senses, logits, strict=True)):
                is_users = i < len(own.senses) and not matched.is_matched[i]
                place = t, 2 * i + LOGIT, Source.TEACHING if is_users else Source.GLOSSARY
                constants += [(*place, *each) for each in of_sense]
                if sense.is_described:
                    described.append((term, sense))
                    places.append(place)

        owners, features, values = make_profiles(described, self.stems)
        profiles = np.array(places, np.intp).reshape(-1, 3)[owners]
        others = np.array(constants, float).reshape(-1, 6)
        indices, slots, sources = np.vstack([profiles, others[:, :3].astype(np.intp)]).T
        features = np.append(features, features_of(others[:, 3], others[:, 4]))
        values = np.append(SHARPNESS * values, others[:, 5]).astype(np.float16)
        weights = Weights.of(features, slots, values, sources, indices)
        return Table(outputs, np.array(biases, float).reshape(-1, 2), weights)

    def outputs(self, term: Term) -> tuple[Outputs, list[Sense], Match]:
        """What a term has scores for, the sense behind each, and how the glossary has it."""
        matched = self.match(term)
        senses, rivals = matched.senses, [*matched.rivals]
        is_informed = [sense.is_described for sense in senses]
        if len(senses) == 1 and matched.is_matched[0]:
            is_informed = [True]
        # The glossary's only sense has no description that could tell it from a listed one.
        rivals = [rival for rival in rivals if rival.is_described]
        if self._is_ordinary(term, matched) and all(s.name != NONE for s in (*senses, *rivals)):
            rivals.append(Sense(NONE))
        if all(sense.is_described for sense in senses):
            rivals.append(UNKNOWN)
        names = [rival.name for rival in rivals]
        return Outputs(term.sense_names, names, is_informed), [*senses, *rivals], matched

    def _is_ordinary(self, term: Term, matched: Match) -> bool:
        """Whether only capitals tell the term from an ordinary word, as with `OR` and `PET`."""
        if not (term.name.isalpha() and term.name.isupper()):
            return False
        if term.name.lower() in self.stop_words:
            return True
        if matched.entry:
            return bool(matched.entry.match_case)
        return self.uses_glossary and Words([term.name]).keys[0] in np.setdiff1d(*glossary_words())


@cache
def glossary_model(stop_words: frozenset[str]) -> FoldedModel:
    """The model of a component that has learnt nothing: every term of the glossary."""
    prior, glossary = Prior(True, stop_words), load_glossary()
    lexicon = Lexicon(map(prior.fitted_term, glossary))
    extractor = NearnessExtractor(NO_VOCABULARY, prior.stems)
    return FoldedModel(lexicon, extractor, prior.table(glossary), stop_words)


def _biases(outputs: Outputs, senses: Sequence[Sense]) -> list[list[float]]:
    """Where some senses are described, one that is not is given only once it has been taught."""
    biases = [[0.0, 0.0] for _ in senses]
    if any(outputs.is_informed):
        for i, is_informed in enumerate(outputs.is_informed):
            biases[i][FAMILIARITY] = 0.0 if is_informed else -1e-3
    return biases


def _constants(
    senses: Sequence[Sense], n_listed: int, is_ordinary: bool
) -> Iterator[list[tuple[int, int, float]]]:
    """For each sense, the kind, detail and weight of its features that are not stems."""
    cases = [_cases(sense) for sense in senses]
    usual = {case for sense, own in zip(senses, cases, strict=True) for case in own}
    for i, (sense, own) in enumerate(zip(senses, cases, strict=True)):
        always, by_spelling = 0.0, {}
        if sense.is_described:
            always = _USE * (sense.use or 2) - _BASELINE - _UNLISTED * (i >= n_listed)
            by_spelling = dict.fromkeys(usual - own if own else (), -_OTHER_CASE)
        elif sense is UNKNOWN:
            always = _UNKNOWN_LOGIT
        if sense.name == NONE:
            gain = _ORDINARY * is_ordinary
            if i >= n_listed and not sense.is_described:
                always, gain = _BARE_ORDINARY[1], _BARE_ORDINARY[0] - _BARE_ORDINARY[1]
            by_spelling[Spelling.SHOUTED] = by_spelling[Spelling.UNCASED] = gain
            by_spelling[Spelling.DOTTED] = -2 * _OTHER_CASE * sense.is_described
        yield [(Kind.ALWAYS, 0, always), *((Kind.SPELLING, *each) for each in by_spelling.items())]


def _cases(sense: Sense) -> set[Spelling]:
    """The letter cases that are usual for a sense. What is small may start a sentence."""
    cases = set()
    for spelling in sense.spellings:
        if spelling[0].islower():
            cases |= {Spelling.SMALL, Spelling.TITLE}
        elif spelling[0].isupper():
            cases.add(Spelling.TITLE if spelling[1:2].islower() else Spelling.CAPITALS)
    return cases
