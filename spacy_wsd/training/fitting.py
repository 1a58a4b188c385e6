"""The one path from records to a folded model, for `fit` and for the active learner alike."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from tqdm import tqdm

from spacy_wsd.errors import InputError
from spacy_wsd.glossary.compiled import glossary_model
from spacy_wsd.glossary.prior import Prior
from spacy_wsd.model.methods import Method
from spacy_wsd.prediction.folded import FoldedModel
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.records import Record
from spacy_wsd.text.terms import Lexicon
from spacy_wsd.text.vocabulary import NO_VOCABULARY
from spacy_wsd.training.background import Background, learn_background
from spacy_wsd.training.learner import FoldedTerm, TermLearner
from spacy_wsd.training.resuming import joint_lexicon
from spacy_wsd.training.sample import Sample, read_sample
from spacy_wsd.training.site import Site


class Fitted(NamedTuple):
    """A model, and what the report needs to know of each of its terms."""

    model: FoldedModel
    terms: Mapping[str, FoldedTerm]

    @classmethod
    def of(cls, site: Site, terms: Iterable[FoldedTerm]) -> "Fitted":
        by_name = {folded.term.name: folded for folded in terms}
        return cls(site.model(folded[:2] for folded in by_name.values()), by_name)

    @classmethod
    def as_saved(cls, model: FoldedModel) -> "Fitted":
        """A model that was fitted elsewhere."""
        terms = (FoldedTerm(term, model.table_of(term.name), [], []) for term in model.lexicon)
        return cls(model, {folded.term.name: folded for folded in terms})


@dataclass(frozen=True)
class Trainer:
    """How a component learns, whatever the notes.

    earlier: A model to go on from.
    """

    method: Method
    pipeline: PrivatePipeline
    uses_glossary: bool = False
    earlier: FoldedModel | None = None

    def __post_init__(self) -> None:
        if self.earlier and self.earlier.extractor.name != self.method.features:
            raise InputError(
                f"{self.method.name} cannot go on from a model that another method has learnt. "
                "Keep the earlier method, or start from a pipeline that has not been taught."
            )

    def read(self, records: Iterable[Record], lexicon: Lexicon) -> Sample:
        """Sample some notes. With no sense or label of the user's, the terms are the glossary's."""
        if self.earlier:
            lexicon = joint_lexicon(self.earlier, lexicon)
        default = None
        if self.uses_glossary and not len(lexicon):
            default = glossary_model().lexicon
        return read_sample(records, lexicon, self.pipeline, default)

    def learn_background(self, sample: Sample) -> Background:
        earlier = self.earlier.extractor.vocabulary if self.earlier else NO_VOCABULARY
        return learn_background(
            replace(sample, language=self.pipeline.language), self.method, earlier
        )

    def site(self, background: Background) -> Site:
        return Site(self.method, self._prior, background, self.pipeline, self.earlier)

    def fit(self, sample: Sample, keep: Collection[str] = ()) -> Fitted:
        """Learn every term. A terminal shows progress once that has taken a few seconds.

        keep: The highlights to save as cues, even if the privacy rule would not.
        """
        check_terms(sample.lexicon)
        site = self.site(self.learn_background(sample))
        terms = tqdm(sample.lexicon, desc="Learning", disable=None, leave=False, delay=2)
        pools = ((term, sample.pools[term.name]) for term in terms)
        folded = (
            TermLearner(pool.contexts, site).fold(t, pool.labels, keep=keep) for t, pool in pools
        )
        return Fitted.of(site, folded)

    @property
    def _prior(self) -> Prior:
        return Prior.of(self.pipeline.language.stop_words, uses_glossary=self.uses_glossary)


def check_terms(lexicon: Lexicon) -> None:
    if not len(lexicon):
        raise InputError(
            "There is no term to learn. Add a senses table, or give notes with labelled spans."
        )
