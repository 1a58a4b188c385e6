"""Reading notes with a copy of the user's pipeline, whose own vocab would keep every word."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import srsly
from spacy.language import Language
from spacy.tokens import Doc

from spacy_wsd.text.cues import DocSource

_MOST_NEW_STRINGS = 200_000


class LanguageFacts(NamedTuple):
    """What is known of the notes' language without them."""

    stop_words: frozenset[str] = frozenset()
    is_english: bool = False


class PrivatePipeline:
    """Makes the Docs that Matcher cues need. The copy is replaced once its vocab has grown.

    nlp: The user's pipeline. It is copied on first use, and never run.
    name: Our component's name. Only the components before it are copied.
    """

    def __init__(self, nlp: Language, name: str | None = None) -> None:
        self.nlp = nlp
        self.name = name
        self.language = LanguageFacts(frozenset(nlp.Defaults.stop_words), nlp.lang == "en")
        self._copies: dict[bool, _Copy] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return PrivatePipeline, (self.nlp, self.name)

    @property
    def components(self) -> list[tuple[str, Callable[[Doc], Doc]]]:
        """The enabled components that run before ours."""
        names = self.nlp.component_names
        earlier = names[: names.index(self.name)] if self.name in names else names
        return [(name, pipe) for name, pipe in self.nlp.pipeline if name in earlier]

    @property
    def assigned(self) -> set[str]:
        """The attributes that those components set, such as "token.lemma"."""
        assigned: set[str] = set()
        for name, pipe in self.components:
            meta = self.nlp.get_pipe_meta(name)
            assigned.update(meta.assigns)
            if meta.factory == "attribute_ruler":
                rules = pipe.patterns  # type: ignore[attr-defined]
                assigned.update(f"token.{str(k).lower()}" for rule in rules for k in rule["attrs"])
        return assigned

    def pipe(self, texts: Iterable[str], *, annotate: bool = False) -> Iterator[Doc]:
        """Tokenize texts and, if `annotate` is set, run the earlier components on them."""
        pipes = [pipe for _, pipe in self.components] if annotate else []
        originals = [self.nlp.tokenizer, *pipes]
        if annotate not in self._copies or self._copies[annotate].originals != originals:
            self._copies[annotate] = _Copy(originals)
        yield from map(self._copies[annotate], texts)

    def doc_source(self, texts: Sequence[str]) -> DocSource:
        """Give a `CueFinder` the Docs of these texts, as it asks for them."""
        return lambda indices, annotate: self.pipe((texts[i] for i in indices), annotate=annotate)


class _Copy:
    def __init__(self, originals: list[Any]) -> None:
        self.originals = originals
        # Pickling is the one way to copy any tokenizer or component. The bytes stay in memory.
        self._pickled = srsly.pickle_dumps((originals[0].vocab, originals))
        self._refresh()

    def _refresh(self) -> None:
        self._vocab, (self._tokenizer, *self._pipes) = srsly.pickle_loads(self._pickled)
        self._limit = len(self._vocab.strings) + _MOST_NEW_STRINGS

    def __call__(self, text: str) -> Doc:
        if len(self._vocab.strings) > self._limit:
            self._refresh()
        doc = self._tokenizer(text)
        for pipe in self._pipes:
            doc = pipe(doc)
        return doc
