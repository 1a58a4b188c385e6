"""The methods, by name. To add one, write a class like `Method` in a file, and list it here."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

from spacy_wsd.errors import InputError
from spacy_wsd.model.informed import Informed
from spacy_wsd.model.wang2018 import Wang2018

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from spacy_wsd.model.familiarity import Likeness
    from spacy_wsd.model.knowledge import Indices, Knowledge, Solution, WordFacts
    from spacy_wsd.model.loss import Floats
    from spacy_wsd.model.selection import Motive
    from spacy_wsd.model.space import Space


class Method(Protocol):
    """How a term is read, fitted and asked about. A frozen dataclass, with its constants."""

    @property
    def name(self) -> str: ...

    @property
    def features(self) -> str:
        """The name of its extractor."""

    @property
    def uses_notes(self) -> bool:
        """Whether it learns from whole notes, or from the mentions' contexts alone."""

    @property
    def uses_vectors(self) -> bool: ...

    @property
    def uses_names(self) -> bool: ...

    @property
    def uses_prior(self) -> bool: ...

    @property
    def uses_skips(self) -> bool: ...

    def space(self, rows: csr_array, words: WordFacts) -> Space:
        """The coordinates in which a pool is learnt."""

    def learn(self, coordinates: Any, known: Knowledge) -> Solution:
        """Fit a pool, given as (n_mentions, n_coordinates), dense or sparse."""

    def likeness(self, rows: csr_array, words: WordFacts) -> Likeness | None:
        """What tells an unfamiliar context, if the method can."""

    def column_sizes(self, rows: csr_array, words: WordFacts) -> tuple[Floats, int]:
        """How large each feature's value is expected to be, and how many features to keep."""

    def priorities(
        self, probabilities: Floats, space: Space, known: Knowledge, skipped: Indices
    ) -> tuple[Floats, list[Motive]]:
        """How much an answer is wanted for each mention, and why."""

    def seeks_unfamiliar(self, n_answers: int, n_asked: int) -> bool:
        """Whether the next question should be about an unfamiliar context, if there is one."""


METHODS: dict[str, Method] = {method.name: method for method in (Informed(), Wang2018())}


def get_method(name: str) -> Method:
    """A method, by its name."""
    if name not in METHODS:
        raise InputError(f"The method {name!r} is unknown. Choose one of {list(METHODS)}.")
    return METHODS[name]
