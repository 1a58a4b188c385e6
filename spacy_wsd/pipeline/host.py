"""The pipeline that a component sits in, which its user may change at any time."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from spacy_wsd.errors import InputError
from spacy_wsd.text.cues import DocSource
from spacy_wsd.text.patterns import ANNOTATIONS
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.terms import Lexicon

# A Doc shows whether these were set. One with no entities may just have none.
_ALWAYS_SET = {"LEMMA", "POS", "TAG", "MORPH", "DEP"}


class Host(PrivatePipeline):
    """A private pipeline that follows its component when that is renamed."""

    def __init__(self, nlp: Language, component: Callable[[Doc], Doc]) -> None:
        super().__init__(nlp)
        self._component = component

    def __reduce__(self) -> tuple[Any, ...]:
        return Host, (self.nlp, self._component)

    @property
    def components(self) -> list[tuple[str, Callable[[Doc], Doc]]]:
        names = (name for name, pipe in self.nlp.components if pipe is self._component)
        self.name = next(names, None)
        return super().components

    def require(self, attributes: Collection[str]) -> None:
        """Refuse to go on if no enabled component before ours sets one of these attributes."""
        assigned = self.assigned if attributes else set()
        for attribute in sorted(attributes):
            if assigned.isdisjoint(ANNOTATIONS[attribute]):
                raise _not_set(attribute)

    def checked(self, docs: list[Doc], attributes: Collection[str]) -> DocSource:
        """Give a `CueFinder` the user's Docs, unless they lack what its cues need."""

        def source(indices: list[int], needs_components: bool) -> Iterator[Doc]:
            for doc in (docs[i] for i in indices):
                needed = attributes if needs_components else ()
                missing = {name for name in needed if not doc.has_annotation(name)}
                # A sourced component gets Docs from another pipeline than the one that it knows.
                if doc.vocab is not self.nlp.vocab and missing & _ALWAYS_SET:
                    raise _not_set(min(missing & _ALWAYS_SET))
                self.require(missing)
                yield doc

        return source


def needed_attributes(lexicon: Lexicon) -> set[str]:
    """The token attributes that cues use, and that only a component can set."""
    patterns = (c.pattern for term in lexicon for c in term.cues if not isinstance(c.pattern, str))
    used = {key.upper() for pattern in patterns for token in pattern for key in token}
    return used & set(ANNOTATIONS)


def _not_set(attribute: str) -> InputError:
    return InputError(
        f"A cue uses {attribute}, which no earlier component of this pipeline sets, so it could "
        "never match. Enable or add the component that sets it, or train again without the cue."
    )
