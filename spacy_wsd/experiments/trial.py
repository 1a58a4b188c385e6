"""One term in one fold: a simulated expert teaches the learner that users get."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import spacy
from spacy.language import Language

from spacy_wsd.experiments.corpus import Mentions, with_hidden_names
from spacy_wsd.experiments.experts import Expert
from spacy_wsd.experiments.outcomes import outcome_of, outcome_of_guesses
from spacy_wsd.experiments.settings import PAPER_METHOD, Setting
from spacy_wsd.experiments.store import Outcome
from spacy_wsd.pipeline import FACTORY
from spacy_wsd.pipeline.component import InformedWSD
from spacy_wsd.pipeline.loading import ensure_component
from spacy_wsd.prediction.evidence import ContextSet
from spacy_wsd.teaching.learner import ActiveLearner
from spacy_wsd.teaching.questions import Question
from spacy_wsd.text.terms import Lexicon, Term
from spacy_wsd.training.background import Background
from spacy_wsd.training.fitting import Trainer
from spacy_wsd.training.learner import TermLearner
from spacy_wsd.training.sample import Pool, Sample
from spacy_wsd.training.sampler import stable_hash

#: The true sense of a mention whose sense is not listed.
MISSING = -1


@cache
def _pipeline() -> Language:
    nlp = spacy.blank("en")
    nlp.add_pipe(FACTORY)
    return nlp


def _component() -> InformedWSD:
    return ensure_component(_pipeline())


def threshold_of(setting: Setting) -> float:
    """The component's default threshold for the status `ok`. The paper never abstains."""
    return 0.0 if setting.method == PAPER_METHOD else _component().threshold


def arrange(term: Term, mentions: Mentions, setting: Setting) -> tuple[Term, Mentions] | None:
    """A term and all its mentions as a setting has them, or None if it cannot use the term."""
    sizes = np.bincount(mentions.senses)
    by_size = np.argsort(-sizes, kind="stable")
    if setting.is_skewed:
        # Mentions are in the order of their hashes, so the first few are a random sample.
        is_rare = mentions.senses != by_size[0]
        n_rare = max(1, round(sizes.max() * 5 / 95))
        mentions = mentions.where(~is_rare | (np.cumsum(is_rare) <= n_rare))
    if setting.missing_sense:
        if np.count_nonzero(sizes) < 3:
            return None
        gone, senses = by_size[2], mentions.senses
        term = replace(term, senses=[s for i, s in enumerate(term.senses) if i != gone])
        senses = np.where(senses == gone, MISSING, senses - (senses > gone))
        mentions = Mentions(mentions.contexts, senses)
    return term, mentions


@dataclass
class Trial:
    """The settings that are run on one pool share its features and its expert."""

    term: Term
    pool: Mentions
    test: Mentions
    _learners: dict[object, dict[str, TermLearner]] = field(default_factory=dict)
    _held: dict[object, ContextSet] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._expert = Expert(self.term, self.pool)

    def run(self, setting: Setting, backgrounds: Mapping[str, Background], horizon: int) -> Outcome:
        """Teach, and predict the test mentions before the first answer and after each."""
        if setting.then == "majority":
            return outcome_of_guesses(self.test, self._by_size()[0])
        term = self.term if setting.uses_names else with_hidden_names(self.term)
        learner = self._start(term, setting, backgrounds[setting.method])
        fit = learner.fit(term.name)
        if (kind := (setting.changed_method, setting.uses_glossary)) not in self._held:
            self._held[kind] = fit.learner.site.read(self.test.contexts)
        held = self._held[kind]
        if setting.then == "rules":
            return self._apply_rules(fit.term, held)
        if setting.then in ("all", "all unpruned"):
            fit = fit.learner.fit(fit.term, self._labels(term), is_final=True)
        is_pruned = setting.then == "all"
        predictions = [held.predict(fit.fold(), term) if is_pruned else fit.predict(held)]
        questions = self._questions(learner, setting)
        for _ in range(setting.n_answers(horizon)):
            if asked := next(questions, None):
                question, highlights = asked
                if (sense := self.pool.senses[question.index]) == MISSING:
                    learner.skip(question)
                else:
                    learner.answer(question, term.sense_names[sense], highlights)
            predictions.append(learner.fit(term.name).predict(held) if asked else predictions[-1])
        return outcome_of(self.test, predictions, threshold_of(setting))

    def _start(self, term: Term, setting: Setting, background: Background) -> ActiveLearner:
        names = term.sense_names
        pool = Pool(self.pool.contexts, n_mentions=len(self.pool.contexts))
        sample = Sample(Lexicon([term]), {term.name: pool}, [], 0)
        trainer = Trainer(
            setting.changed_method, _component().private_pipeline, setting.uses_glossary
        )
        shared = self._learners.setdefault((trainer.method, trainer.uses_glossary), {})
        learner = ActiveLearner.from_sample(
            _pipeline(), sample, background, trainer, learners=shared
        )
        for sense, phrase in self._cues(setting) if setting.start == "cue" else ():
            learner.add_cue(term.name, names[sense], phrase)
        return learner

    def _labels(self, term: Term) -> dict[int, str]:
        return {i: term.sense_names[s] for i, s in enumerate(self.pool.senses) if s != MISSING}

    def _cues(self, setting: Setting) -> list[tuple[int, str]]:
        senses = self._by_size()
        cues = [(sense, self._expert.cue(sense, setting.rank)) for sense in senses]
        if setting.wrong_cue and len(senses) > 1:
            owner, victim = self._random().permutation(senses[:2]).tolist()
            if setting.wrong_cue == "instead":
                cues = [cue for cue in cues if cue[0] != victim]
            cues.append((victim, self._expert.cue(owner, 2)))
        return [(sense, phrase) for sense, phrase in cues if phrase]

    def _questions(
        self, learner: ActiveLearner, setting: Setting
    ) -> Iterator[tuple[Question, list[tuple[int, int]]]]:
        """Yield each question, with what the expert would highlight in it."""
        name, asked = self.term.name, list[int]()
        shuffled = self._random().permutation(len(self.pool.senses))
        for sense in dict.fromkeys(self.pool.senses[shuffled].tolist()):
            index = None
            if setting.start in ("seed", "highlight"):
                index = int(shuffled[self.pool.senses[shuffled] == sense][0])
            elif setting.start == "search":
                index = self._expert.search(sense, asked)
            if index is not None:
                asked.append(index)
                is_marked = setting.start == "highlight"
                highlights = self._expert.highlights(index, setting.rank) if is_marked else []
                yield learner.question_at(name, index), highlights
        if setting.then == "random":
            # A second shuffle: the first would go on with the mentions that the seeds passed over.
            rest = self._random(1).permutation(np.setdiff1d(shuffled, asked))
            yield from ((learner.question_at(name, index), []) for index in rest.tolist())
        while question := learner.ask(name):
            yield question, []

    def _apply_rules(self, term: Term, held: ContextSet) -> Outcome:
        """The nearest cue decides, and where none fires, the commonest sense."""
        senses = [self._by_size()[0], *(term.sense_names.index(cue.sense) for cue in term.cues)]
        distances = held.cue_distances(term, term.cues)
        beyond_any = np.full((len(held), 1), np.finfo(np.float32).max)
        nearest = np.hstack([beyond_any, distances]).argmin(axis=1)
        return outcome_of_guesses(self.test, np.array(senses)[nearest])

    def _by_size(self) -> list[int]:
        """The senses in the pool, the commonest first."""
        sizes = np.bincount(self.pool.senses)
        return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist()

    def _random(self, stream: int = 0) -> np.random.Generator:
        """The same draws in every setting, so that they can be compared in pairs."""
        return np.random.default_rng(stable_hash(self.test.contexts[0].key, stream))
