"""The pipeline that a component sits in, which its user may change at any time."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from spacy_wsd.errors import InputError
from spacy_wsd.text.cues import DocSource
from spacy_wsd.text.patterns import ANNOTATIONS
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.terms import Lexicon

# A Doc shows whether these were set. One with no entities may just have none.
_ALWAYS_SET = {"LEMMA", "POS", "TAG", "MORPH", "DEP"}


class Host(PrivatePipeline):
    """A private pipeline that follows its component when that is renamed.

    The user's pipeline keeps every word that it has seen, so a pickle of the component does not
    hold it. A pickle of the pipeline links the two again.
    """

    def __init__(self, nlp: Language, component: Callable[[Doc], Doc]) -> None:
        super().__init__(nlp)
        self._component = component
        vars(nlp).setdefault("_wsd_links", []).append(_Link(self, nlp))

    def __reduce__(self) -> tuple[Any, ...]:
        tokenizer: Any = self.nlp.tokenizer
        rules = tokenizer.to_bytes(exclude=["vocab"]) if type(tokenizer) is Tokenizer else b""
        config = self.nlp.config["nlp"]["tokenizer"]
        if rules or not config["@tokenizers"].startswith("spacy."):
            config = None
        return _stand_in, (type(self.nlp), config, rules), {"_component": self._component}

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


class _Link:
    """Stands in the user's pipeline, and gives a copy of that to the copy of its `Host`."""

    def __init__(self, host: Host, nlp: Language) -> None:
        self._ends = host, nlp

    def __setstate__(self, state: dict[str, Any]) -> None:
        host, nlp = self._ends = state["_ends"]
        host.nlp = nlp


def _stand_in(language: type[Language], tokenizer: Any, rules: bytes) -> Host:
    """A host with a blank pipeline that tokenizes as the user's does."""
    nlp = language.from_config({"nlp": {"tokenizer": tokenizer}} if tokenizer else {})
    if rules:
        nlp.tokenizer.from_bytes(rules, exclude=["vocab"])  # type: ignore[union-attr]
    host = Host.__new__(Host)
    PrivatePipeline.__init__(host, nlp)
    return host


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
