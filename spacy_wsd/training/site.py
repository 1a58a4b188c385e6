"""What the fits of all terms share: the method, the prior, and what the site's notes teach."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from spacy_wsd.glossary.prior import Prior
from spacy_wsd.model.methods import Method
from spacy_wsd.prediction.evidence import ContextSet
from spacy_wsd.prediction.folded import FoldedModel
from spacy_wsd.prediction.table import Table
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.extractors import EXTRACTORS, Extractor
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.terms import Cue, Lexicon, Term
from spacy_wsd.training.adaptation import Adaptation, can_adapt, with_commonness
from spacy_wsd.training.background import Background
from spacy_wsd.training.resuming import carried_cues, carried_stems, carry

#: How common a term's senses are is judged on this many mentions.
_MOST_COUNTED = 300


@dataclass(frozen=True)
class Site:
    """A method with its prior, on one sample of notes.

    earlier: A model whose learning is part of the prior.
    """

    method: Method
    prior: Prior
    background: Background
    pipeline: PrivatePipeline
    earlier: FoldedModel | None = None

    @cached_property
    def extractor(self) -> Extractor:
        stems = self._adaptation.stems if self._adaptation else self.prior.stems
        if self.earlier and not self._adaptation:
            stems = carried_stems(self.earlier.extractor.stems, stems)
        return EXTRACTORS[self.method.features](self.background.vocabulary, stems)

    def is_like(self, other: "Site") -> bool:
        """Whether the two would fit any term alike."""
        is_same = self.background is other.background and self.earlier is other.earlier
        return is_same and self.method == other.method and self.prior.stems is other.prior.stems

    def read(self, contexts: Sequence[Context]) -> ContextSet:
        """Get ready to fit or predict some contexts of one term."""
        return ContextSet(contexts, self.extractor, self.pipeline)

    def prior_of(self, term: Term, pool: Sequence[Context] = ()) -> Table:
        """What is believed of a term before its answers: its rows, the notes, an earlier model.

        pool: Its mentions in the notes, in the order of their keys, so that any part is a sample.
        """
        table = self.prior.table([term]) if self.method.uses_prior else Table.blank(term)
        if self._adaptation and len(table.weights):
            table = self._adaptation.adapt(table, self.prior.outputs(term)[1])
            if pool and len(term.senses) > 1 and all(table.outputs[0].is_informed):
                counted = self.read(pool[:_MOST_COUNTED]).predict(table, term)
                table = with_commonness(table, counted.probabilities)
        if self.earlier and term.name in self.earlier.lexicon:
            table = carry(self.earlier, term, table, with_notes=not self._adaptation)
        return table

    def known_part(self, term: Term) -> Term:
        """As much of a term as its prior depends on."""
        return term.copy() if self.earlier else replace(term.copy(), cues=[])

    def new_cues(self, term: Term) -> list[int]:
        """The indices of the cues that the prior does not weigh already."""
        is_known = self.earlier and term.name in self.earlier.lexicon
        old = (
            carried_cues(self.earlier.lexicon[term.name], term) if self.earlier and is_known else []
        )
        return sorted(set(range(len(term.cues))) - set(old))

    def private_cues(self, term: Term, keep: Collection[str] = ()) -> list[Cue]:
        """The cues that came from the notes and fail the privacy rule, unless they are kept."""
        kept, new = {name.casefold() for name in keep}, (term.cues[i] for i in self.new_cues(term))
        of_notes = (cue for cue in new if cue.from_highlight and str(cue).casefold() not in kept)
        return [cue for cue in of_notes if not self.background.is_shareable(cue.pattern)]

    def model(self, parts: Iterable[tuple[Term, Table]]) -> FoldedModel:
        """The model of some terms, each with its own table."""
        terms, tables = zip(*parts, strict=True)
        table = Table.stack(tables)
        return FoldedModel(Lexicon(terms), self.extractor, table, self.prior.stop_words)

    @cached_property
    def _adaptation(self) -> Adaptation | None:
        stems = self.prior.stems
        return Adaptation(self.background, stems) if can_adapt(self.background, stems) else None
