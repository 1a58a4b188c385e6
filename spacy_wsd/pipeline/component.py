"""The `informed_wsd` pipeline component."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import srsly
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_wsd.errors import InputError, NotFittedError
from spacy_wsd.formats.lexicon import with_rows
from spacy_wsd.formats.records import as_records
from spacy_wsd.glossary.compiled import glossary_labels, glossary_model
from spacy_wsd.model.methods import get_method
from spacy_wsd.pipeline.annotations import mention_of, register_extensions, set_annotations
from spacy_wsd.pipeline.host import Host, needed_attributes
from spacy_wsd.pipeline.storage import State, dump_state, load_state
from spacy_wsd.prediction.explanation import Reason, explain
from spacy_wsd.prediction.files import FILES
from spacy_wsd.prediction.folded import FoldedModel
from spacy_wsd.text.cues import DocSource
from spacy_wsd.text.doc_text import TextCache
from spacy_wsd.text.finder import Found
from spacy_wsd.text.records import Mention
from spacy_wsd.text.terms import Lexicon
from spacy_wsd.text.words import Words, batches

if TYPE_CHECKING:
    from spacy_wsd.training.fitting import Fitted, Trainer
    from spacy_wsd.training.report import Report
    from spacy_wsd.training.sample import Sample


class InformedWSD(Pipe):
    """Finds ambiguous terms and tells which sense each mention has.

    lexicon (Lexicon): The senses and cues that were added.
    model (FoldedModel | None): What the last `fit` learnt.
    """

    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        method: str,
        glossary: bool,
        spans_key: str,
        annotate_ents: bool,
        threshold: float,
        scorer: Callable | None,
    ) -> None:
        """Make the component. `nlp.add_pipe("informed_wsd")` supplies the defaults.

        method (str): "informed.v1" or "wang2018.v1".
        glossary (bool): Whether an English pipeline uses the glossary, as terms and as the prior.
        spans_key (str): The span group to write to.
        annotate_ents (bool): Whether mentions with a sense also become entities.
        threshold (float): The least probability at which a sense is given.
        scorer (Callable | None): The scoring function.
        """
        if not 0 <= threshold <= 1:
            raise InputError(f"The threshold is {threshold}. Give a probability, from 0 to 1.")
        self.name = name
        self.method = get_method(method).name
        self.glossary = glossary and nlp.lang == "en" and get_method(method).uses_prior
        self.spans_key = spans_key
        self.annotate_ents = annotate_ents
        self.threshold = threshold
        self.scorer = scorer
        self.private_pipeline = Host(nlp, self)
        self._restore(State(Lexicon(), None, False))
        self._text_of = TextCache()
        register_extensions()

    def __reduce__(self) -> tuple:
        # `Pipe` keeps the name outside `__dict__`.
        return type(self).__new__, (type(self),), (self.name, self.__dict__)

    def __setstate__(self, state: tuple[str, dict[str, Any]]) -> None:
        self.name, attributes = state
        self.__dict__.update(attributes)
        register_extensions()

    @property
    def labels(self) -> tuple[str, ...]:
        """The names of all senses."""
        if self.glossary and not self.model and not len(self.lexicon):
            return tuple(sorted(glossary_labels()))
        terms = chain(self.lexicon, self.model.lexicon if self.model else ())
        return tuple(sorted({name for term in terms for name in term.sense_names}))

    def add_senses(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Add rows of the senses table. They count from the next `fit`. One bad row adds none.

        rows (Iterable[dict]): Each has `term` and `sense`, and may have `kb_id`, `variants`,
            `cues`, `match_case`, `use`, `words` and `examples`.
        """
        self._set_lexicon(with_rows(self.lexicon, senses=rows))

    def add_cues(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Add cues. They count from the next `fit`. One bad row adds none.

        rows (Iterable[dict]): Each has `term`, `label` (a sense's name or `kb_id`) and `pattern`
            (a phrase or a Matcher pattern).
        """
        self._set_lexicon(
            with_rows(self.lexicon, cues=rows, assigned=self.private_pipeline.assigned)
        )

    def fit(
        self, records: Iterable[Any] = (), *, resume: bool = False, keep_cues: Collection[str] = ()
    ) -> None:
        """Learn from the senses, the cues and some notes. With no senses or labels, the glossary's.

        records (Iterable[str | dict | Doc]): Labelled and unlabelled notes. They are read once.
        resume (bool): Whether to go on from what was learnt before, instead of replacing it.
        keep_cues (Collection[str]): Highlights to keep, although they may give a patient away.
        """
        trainer = self.trainer(resume=resume)
        self._learn(trainer, self._read(trainer, records), keep_cues)

    def fit_and_report(
        self, records: Iterable[Any] = (), *, resume: bool = False, keep_cues: Collection[str] = ()
    ) -> "Report":
        """Do what `fit` does, and tell what was seen and learnt of each term."""
        from spacy_wsd.training.report import make_report

        trainer = self.trainer(resume=resume)
        sample = self._read(trainer, records)
        fitted = self._learn(trainer, sample, keep_cues)
        return make_report(sample, fitted, self.private_pipeline, self.threshold)

    def trainer(self, *, resume: bool = False) -> "Trainer":
        """How this component learns. Only this imports the training code."""
        from spacy_wsd.training.fitting import Trainer

        earlier = self.model if resume else None
        return Trainer(get_method(self.method), self.private_pipeline, self.glossary, earlier)

    def set_model(self, model: FoldedModel) -> None:
        """Use a model that was fitted with the present senses and cues."""
        self._restore(State(self.lexicon, model, False))

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
        senses: Any = None,
        cues: Any = None,
        notes: Any = None,
    ) -> None:
        """Add senses and cues, and fit. With nothing new to learn from, the model stays.

        get_examples (Callable): Gives examples. Their gold mentions are the span group
            `spans_key`, with the term as `span.id_` and the sense as `span.label_`.
        senses, cues (str | Path | list[dict] | None): A file, or its rows.
        notes (str | Path | Iterable | None): A file or folder, or records.
        """
        from spacy_wsd.formats.notes import read_notes
        from spacy_wsd.formats.tables import read_cues
        from spacy_wsd.glossary.reading import read_sense_sources

        if nlp is not None:
            self.private_pipeline = Host(nlp, self)
        if senses is not None:
            self.add_senses(read_sense_sources([senses]) if _is_path(senses) else senses)
        if cues is not None:
            self.add_cues(read_cues(cues) if _is_path(cues) else cues)
        # Where there is no corpus, spaCy passes one dummy example.
        docs = (example.reference for example in (get_examples() if get_examples else ()))
        docs = (doc for doc in docs if doc.text.split() != ["x", "y", "z"])
        given = read_notes(notes) if _is_path(notes) else () if notes is None else notes
        trainer = self.trainer()
        sample = self._read(trainer, chain(as_records(given, self.spans_key), docs))
        if self._is_stale or notes is not None or any(p.labels for p in sample.pools.values()):
            self._learn(trainer, sample)

    def __call__(self, doc: Doc) -> Doc:
        """Annotate one Doc."""
        self._annotate([self._text_of(doc)], [doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        """Annotate a stream of Docs, in batches."""
        pairs = ((self._text_of(doc), doc) for doc in stream)
        for texts, docs in batches(pairs, max_items=batch_size):
            try:
                self._annotate(texts, docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def disambiguate(self, records: Iterable[Any]) -> Iterator[list[Mention]]:
        """Disambiguate notes without making Docs of them.

        records (Iterable[str | dict | Doc]): The notes. Given `spans` are a note's mentions.
        YIELDS (list[dict]): Each note's mentions, as in `doc._.mentions`.
        """
        model = self.fitted_model()
        self.private_pipeline.require(self._attributes)
        notes = as_records(records, self.spans_key)
        for texts, batch in batches((note["text"], note) for note in notes):
            words = Words(texts)
            found = model.finder.find_or_take(words, batch)
            docs = self.private_pipeline.doc_source(texts)
            yield from model.disambiguate(words, found, docs, self.threshold)

    def explain(self, span: Span) -> list[Reason]:
        """Tell which cues and words decided a mention.

        span (Span): A mention, such as one from `doc.spans["wsd"]`.
        RETURNS (list[dict]): `kind`, `text`, `sense`, `weight` and `source` of each reason,
            strongest first. The weights add up to the log-odds of the top sense against the next.
        """
        model, mention = self.fitted_model(), mention_of(span)
        if mention is None or mention["term"] not in model.lexicon:
            raise InputError(
                f"The span at {span.start_char}-{span.end_char} is not one mention. Run the "
                f"pipeline, and pass a span of doc.spans[{self.spans_key!r}]."
            )
        found = Found(0, mention["start"], mention["end"], mention["term"])
        words = Words([self._text_of(span.doc)])
        return explain(model, words, found, self._source([span.doc]))

    def fitted_model(self) -> FoldedModel:
        """The model, if it reflects every sense and cue that was added."""
        model = self.model or self._default_model()
        if model is None:
            raise NotFittedError(
                f"The component {self.name!r} has not learnt anything yet. Add senses with "
                "`add_senses`, then call `fit(notes)`; the notes may be an empty list."
            )
        if self._is_stale:
            raise NotFittedError(
                f"Senses or cues were added to {self.name!r} after its last `fit`, and count from "
                "the next one. Call `fit(notes)` again."
            )
        return model

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """Score the mentions of some examples against their gold mentions."""
        if self.scorer is None:
            return {}
        own = {"spans_key": self.spans_key, "lexicon": self.fitted_model().lexicon}
        return self.scorer(examples, **(kwargs | own))

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Serialise the senses, the cues and the model.

        exclude (Iterable[str]): Parts to leave out: "lexicon" is what was added, and "model" what
            was learnt. The same holds for the other three methods.
        """
        return srsly.msgpack_dumps(self._dump(exclude))

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "InformedWSD":
        """Load what `to_bytes` gave."""
        return self._load(srsly.msgpack_loads(data), f"The component {self.name!r}", exclude)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Save the senses, the cues and the model to a folder."""
        Path(path).mkdir(parents=True, exist_ok=True)
        for name, data in self._dump(exclude).items():
            Path(path, name).write_bytes(data)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "InformedWSD":
        """Load what `to_disk` saved."""
        files = {name: file.read_bytes() for name in FILES if (file := Path(path, name)).exists()}
        return self._load(files, str(path), exclude)

    def _default_model(self) -> FoldedModel | None:
        """The glossary, for as long as the user has given no term of their own."""
        if self.glossary and not len(self.lexicon):
            return glossary_model()
        return None

    def _read(self, trainer: "Trainer", records: Iterable[Any]) -> "Sample":
        self.private_pipeline.require(needed_attributes(self.lexicon))
        return trainer.read(as_records(records, self.spans_key), self.lexicon)

    def _learn(self, trainer: "Trainer", sample: "Sample", keep: Collection[str] = ()) -> "Fitted":
        fitted = trainer.fit(sample, keep)
        self.set_model(fitted.model)
        return fitted

    def _dump(self, exclude: Iterable[str]) -> dict[str, bytes]:
        # The glossary's weights are saved too, so that a newer glossary never changes the results.
        state = State(self.lexicon, self.model or self._default_model(), self._is_stale)
        return dump_state(state.without(exclude, State(Lexicon(), None, False)))

    def _load(
        self, files: Mapping[str, bytes], where: str, exclude: Iterable[str]
    ) -> "InformedWSD":
        state = load_state(files, where, self.private_pipeline.language.stop_words)
        self._restore(state.without(exclude, State(self.lexicon, self.model, self._is_stale)))
        return self

    def _restore(self, state: State) -> None:
        self.lexicon, self.model, self._is_stale = state
        self._attributes = needed_attributes(self.model.lexicon) if self.model else set()

    def _set_lexicon(self, lexicon: Lexicon) -> None:
        self._is_stale |= list(lexicon) != list(self.lexicon)
        self.lexicon = lexicon

    def _annotate(self, texts: Sequence[str], docs: list[Doc]) -> None:
        model, words = self.fitted_model(), Words(texts)
        found = model.finder.find(words)
        results = model.disambiguate(words, found, self._source(docs), self.threshold)
        for doc, mentions in zip(docs, results, strict=True):
            set_annotations(
                doc, mentions, spans_key=self.spans_key, annotate_ents=self.annotate_ents
            )

    def _source(self, docs: list[Doc]) -> DocSource:
        return self.private_pipeline.checked(docs, self._attributes)


def _is_path(value: Any) -> bool:
    return isinstance(value, str | PathLike)
