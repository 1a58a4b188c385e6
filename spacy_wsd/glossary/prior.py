"""What is believed of terms before a site's notes and answers, as a table.

For a sense whose contexts are described, in the glossary or in the user's table:

    logit = _WORDS * profile . context + _TOPIC * topic(profile) . topic(context)
            + neighbours + spelling + use - _BASELINE

Beside such a sense, any other listed one has just its name for a profile, and no constant.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spacy_wsd.glossary.compiled import glossary_model
from spacy_wsd.glossary.matching import Match, match, without_glossary
from spacy_wsd.glossary.profiles import count_features, glossary_words, make_profiles
from spacy_wsd.model.loss import Floats
from spacy_wsd.prediction.table import Outputs, Table
from spacy_wsd.prediction.weights import LOGIT, NO_WEIGHTS, Source, Weights
from spacy_wsd.text.features import PLACES, Entries, Kind, features_of, kinds_of
from spacy_wsd.text.records import NONE
from spacy_wsd.text.spellings import JOINED
from spacy_wsd.text.stems import NUMBER, Spelling, Stems
from spacy_wsd.text.terms import Sense, Term
from spacy_wsd.text.vocabulary import Vocabulary
from spacy_wsd.text.words import Words

#: The rival that stands for every sense that nobody has listed.
UNKNOWN = Sense("")

#: Every part is scaled by this, which calibrates the probabilities.
_CONFIDENCE = 0.85
_WORDS, _TOPIC = 28.0, 16.0
#: What each `use` adds. The first is for a sense that has none.
_USES = 1.0, -0.1, 1.0, 1.6
#: What a number right before and right after the term adds, for a sense that is joined to one.
_NUMBER_BEFORE, _NUMBER_AFTER = 2.0, 1.0
#: What a neighbour that an example has too adds, for each of PLACES.
_NEIGHBOURS = np.array([0, 1.0, 1.0, 0.3, 0.3])
_BASELINE = 2.3
#: What a profile that is only a name counts for.
_NAME_ALONE = 0.5
#: The logit of UNKNOWN, and what a rival loses for not being in the user's table.
_UNKNOWN_LOGIT, _UNLISTED = -2.0, 1.0
#: What a sense loses if the term is written in another letter case than is usual for it.
_OTHER_CASE = 4.0
#: Where letter case tells nothing, an ordinary word gains this much. With no description of its
#: own it has the second logit there, and the third elsewhere.
_ORDINARY, _BARE_ORDINARY = 2.0, (3.5, -30.0)
#: One that the user lists gains this many times as much in capitals, where labels seldom show it.
_IF_LISTED = 1.75
#: The first of the vectors' dimensions is what all senses share. A profile has about this of it.
_USUAL_FIRST = 0.55

_IDF_OF_STOP_WORDS, _IDF_OF_OTHERS = 1.0, 6.0


#: The kind, detail and weight of each of a sense's features that come from no profile.
_Constants = list[tuple[int, int, float]]


class _Scored(NamedTuple):
    """A sense that has weights.

    place: Its term's index, its slot, and where what is known of it came from.
    output: Its index among the outputs of all terms.
    trust: What its profile counts for.
    """

    term: Term
    sense: Sense
    place: tuple[int, int, Source]
    output: int
    trust: float
    constants: _Constants


@dataclass(frozen=True)
class Prior:
    """Makes the table of any terms from what their rows and the glossary say.

    stop_words: Those of the notes' language.
    uses_glossary: If not, only the terms' own `words` and `examples` count.
    """

    stop_words: Collection[str]
    stems: Stems
    uses_glossary: bool

    @classmethod
    def of(cls, stop_words: frozenset[str], *, uses_glossary: bool) -> "Prior":
        """With the glossary's stems or, without, knowing only that stop words tell little."""
        stems = glossary_model().extractor.stems if uses_glossary else _plain_stems(stop_words)
        return cls(stop_words, stems, uses_glossary)

    def match(self, term: Term) -> Match:
        return match(term) if self.uses_glossary else without_glossary(term)

    def fitted_term(self, term: Term) -> Term:
        """A term as a model keeps it: with all the names of its senses, and no descriptions."""
        senses = [Sense(s.name, s.kb_id, synonyms=s.synonyms) for s in self.match(term).senses]
        return replace(term.copy(), senses=senses)

    def table(self, terms: Iterable[Term]) -> Table:
        """The prior's logits for some terms."""
        outputs: list[Outputs] = []
        biases: list[tuple[float, float]] = []
        scored: list[_Scored] = []
        for t, term in enumerate(terms):
            own, senses, matched = self.outputs(term)
            if own.size > 1:
                n_listed = len(own.senses)
                constants = _constants(senses, n_listed, self._is_ordinary(term, matched))
                for i, (sense, of_sense) in enumerate(zip(senses, constants, strict=True)):
                    is_users = i < n_listed and not (matched.is_matched[i] or term.match_forms)
                    source = Source.TEACHING if is_users else Source.GLOSSARY
                    by_name = _NAME_ALONE * (i < n_listed and any(own.is_informed))
                    trust = 1.0 if sense.is_described else by_name
                    place = t, 2 * i + LOGIT, source
                    scored.append(_Scored(term, sense, place, len(biases) + i, trust, of_sense))
            outputs.append(own)
            biases += _biases(own)

        if not scored:
            return Table(outputs, np.array(biases), NO_WEIGHTS, np.zeros((len(biases), 0)))
        profiled = [each for each in scored if each.trust]
        counts = count_features([(each.term, each.sense) for each in profiled])
        profiles, neighbours = make_profiles(counts, self.stems)
        trusts = np.array([each.trust for each in profiled])
        directions = np.zeros((len(biases), self.stems.n_own_dims), np.float16)
        topics = _TOPIC * trusts[:, None] * self._topics(profiles, len(profiled))
        directions[[each.output for each in profiled]] = _CONFIDENCE * topics
        by_place = _NEIGHBOURS[kinds_of(neighbours.features) - Kind.PLACED_STEM]
        parts = [
            _weights(profiled, profiles, _WORDS * trusts[profiles.mentions]),
            _weights(profiled, neighbours, by_place),
            _weights(scored, _constant_entries(scored), 1),
        ]
        return Table(outputs, np.array(biases).reshape(-1, 2), Weights.join(parts), directions)

    def _topics(self, profiles: Entries, n_senses: int) -> Floats:
        """Each profile's direction among the word vectors, less that of any sense at all."""
        topics = np.zeros((n_senses, self.stems.n_own_dims))
        vectors = self.stems.padded_vectors[self.stems.ids(profiles.features), : topics.shape[1]]
        np.add.at(topics, profiles.mentions, profiles.values[:, None] * vectors)
        topics /= np.linalg.norm(topics, axis=1, keepdims=True).clip(min=1e-9)
        topics[:, :1] -= _USUAL_FIRST * np.sign(topics[:, :1])
        return topics

    def outputs(self, term: Term) -> tuple[Outputs, list[Sense], Match]:
        """What a term has scores for, the sense behind each, and how the glossary has it."""
        matched = self.match(term)
        senses, rivals = matched.senses, [*matched.rivals]
        is_informed = [sense.is_described for sense in senses]
        if len(senses) == 1 and (matched.is_matched[0] or term.match_forms):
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
        if entry := term if term.match_forms else matched.entry:
            return bool(entry.match_case)
        return self.uses_glossary and Words([term.name]).keys[0] in np.setdiff1d(*glossary_words())


@cache
def _plain_stems(stop_words: frozenset[str]) -> Stems:
    # An unknown stem gets half the largest idf, which the stem 0 is there to have.
    stems = np.union1d(Words(sorted(stop_words)).stems, np.zeros(1, np.uint32))
    idf = np.where(stems == 0, 2 * _IDF_OF_OTHERS, _IDF_OF_STOP_WORDS).astype(np.float32)
    return Stems(Vocabulary(stems, idf), np.zeros((len(stems), 0), np.float16))


def _weights(senses: Sequence[_Scored], entries: Entries, scales: ArrayLike) -> Weights:
    """The weights of some senses' features, at half precision."""
    places = np.array([each.place for each in senses], np.intp).reshape(-1, 3)
    terms, slots, sources = places[entries.mentions].T
    values = (_CONFIDENCE * np.multiply(entries.values, scales)).astype(np.float16)
    return Weights.of(entries.features, slots, values, sources, terms)


def _constant_entries(senses: Sequence[_Scored]) -> Entries:
    rows = [(i, *constant) for i, each in enumerate(senses) for constant in each.constants]
    owners, kinds, details, values = np.array(rows, float).reshape(-1, 4).T
    return Entries(owners.astype(np.intp), features_of(kinds, details), values)


def _biases(outputs: Outputs) -> list[tuple[float, float]]:
    """Where some senses are described, one that is not is unfamiliar until it has been taught."""
    cut = -1e-3 * any(outputs.is_informed)
    listed = [(0.0, 0.0 if is_informed else cut) for is_informed in outputs.is_informed]
    return listed + [(0.0, 0.0)] * len(outputs.rivals)


def _constants(senses: Sequence[Sense], n_listed: int, is_ordinary: bool) -> Iterator[_Constants]:
    """What each sense gets for its `use`, the term's spelling and a number beside it."""
    cases = [_cases(sense) for sense in senses]
    usual = set().union(*cases)
    for i, (sense, own) in enumerate(zip(senses, cases, strict=True)):
        always, by_spelling = 0.0, {}
        if sense.is_described:
            always = _USES[sense.use] - _BASELINE - _UNLISTED * (i >= n_listed)
            by_spelling = dict.fromkeys(usual - own if own else (), -_OTHER_CASE)
        elif sense is UNKNOWN:
            always = _UNKNOWN_LOGIT
        if sense.name == NONE:
            gain = _ORDINARY * is_ordinary
            if i >= n_listed and not sense.is_described:
                always, gain = _BARE_ORDINARY[1], _BARE_ORDINARY[0] - _BARE_ORDINARY[1]
            by_spelling[Spelling.SHOUTED] = by_spelling[Spelling.UNCASED] = gain
            if i < n_listed and not sense.is_described:
                by_spelling[Spelling.SHOUTED] *= _IF_LISTED
            by_spelling[Spelling.DOTTED] = -2 * _OTHER_CASE * sense.is_described
        constants: _Constants = [(Kind.ALWAYS, 0, always)]
        constants += [(Kind.SPELLING, *each) for each in by_spelling.items()]
        for place, end, weight in ((-1, 0, _NUMBER_BEFORE), (1, -1, _NUMBER_AFTER)):
            if any(spelling[end] == JOINED for spelling in sense.spellings):
                constants.append((Kind.PLACED_STEM + PLACES.index(place), NUMBER, weight))
        yield constants


def _cases(sense: Sense) -> set[Spelling]:
    """The letter cases that are usual for a sense. What is small may start a sentence."""
    cases = set()
    for spelling in sense.spellings:
        if spelling[0].islower():
            cases |= {Spelling.SMALL, Spelling.TITLE}
        elif spelling[0].isupper():
            cases.add(Spelling.TITLE if spelling[1:2].islower() else Spelling.CAPITALS)
    return cases
