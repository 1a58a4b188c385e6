"""One pass over the records, which keeps a bounded sample of them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from spacy_wsd.text.contexts import Context, MentionBatch
from spacy_wsd.text.finder import Found, MentionFinder, place_of
from spacy_wsd.text.highlights import highlight_pattern, is_term_alone
from spacy_wsd.text.private import LanguageFacts, PrivatePipeline
from spacy_wsd.text.records import Record
from spacy_wsd.text.terms import Cue, Lexicon
from spacy_wsd.text.words import Words, batches
from spacy_wsd.training.sampler import Sampler, stable_hash

#: The most unlabelled mentions in one term's pool, and in all pools together.
POOL_SIZE = 5_000
ALL_POOLS_SIZE = 200_000
_SMALLEST_POOL_SIZE = 50
#: The glossary's terms with one sense are seldom taught.
_PLAIN_POOL_SIZE = 20

#: The most text, in characters, that is kept for word vectors, and the most from one note.
SAMPLE_SIZE = 60_000_000
NOTE_SHARE = 100_000
_COST_OF_A_NOTE = 200

_MOST_SPELLINGS = 50


class SampledNote(NamedTuple):
    """A note that is kept for word vectors."""

    key: int
    text: str
    source: int
    id: str | None
    patient: str | None
    has_spans: bool

    @property
    def size(self) -> int:
        """What it takes of `SAMPLE_SIZE`."""
        return len(self.text) + _COST_OF_A_NOTE

    def record(self) -> Record:
        """The note as a record, in which mentions are searched for."""
        record: Record = {"text": self.text}
        if self.id is not None:
            record["id"] = self.id
        if self.patient is not None:
            record["patient"] = self.patient
        return record


@dataclass
class Pool:
    """The mentions of one term that are learnt from, in the order of their keys.

    labels: The name of the sense of each labelled context, by its index.
    n_mentions: How many mentions the notes held, sampled or not.
    spellings: How often each spelling was seen.
    """

    contexts: list[Context] = field(default_factory=list)
    labels: dict[int, str] = field(default_factory=dict)
    n_mentions: int = 0
    spellings: Counter[str] = field(default_factory=Counter)


@dataclass
class Sample:
    """What is kept of the records.

    lexicon: The given one, plus the terms, senses and highlights that the records brought.
    pools: One for each term of the lexicon.
    n_notes: How many notes were read, sampled or not.
    copies: The sources of contexts whose note is kept under another id as well.
    """

    lexicon: Lexicon
    pools: dict[str, Pool]
    notes: list[SampledNote]
    n_notes: int
    language: LanguageFacts = LanguageFacts()  # noqa: RUF009
    copies: Collection[int] = ()


def read_sample(
    records: Iterable[Record],
    lexicon: Lexicon,
    pipeline: PrivatePipeline,
    default: Lexicon | None = None,
) -> Sample:
    """Read validated records once. Every labelled mention is kept, and no audit span is.

    default: The terms to look for instead, unless some record turns out to have a label.
    """
    own, notes = _Reader(lexicon, pipeline), _Notes()
    instead = None if default is None else _Reader(default, pipeline)
    for texts, batch in batches((record["text"], record) for record in records):
        notes.keep(batch)
        if any("label" in span for record in batch for span in record.get("spans", ())):
            instead = None
        if instead:
            instead.keep_mentions(texts, batch)
            batch = [r for r in batch if "spans" in r and all("term" in s for s in r["spans"])]
            texts = [record["text"] for record in batch]
        own.keep_mentions(texts, batch)
    return (instead or own).finish(notes)


def pool_sizes(lexicon: Lexicon) -> dict[str, int]:
    """The most unlabelled mentions in each term's pool."""
    plain = {term.name for term in lexicon if term.match_forms and len(term.senses) == 1}
    size = pool_size(len(lexicon) - len(plain))
    return {term.name: _PLAIN_POOL_SIZE if term.name in plain else size for term in lexicon}


def pool_size(n_terms: int) -> int:
    """The most unlabelled mentions in the pool of each of some ambiguous terms."""
    return max(_SMALLEST_POOL_SIZE, min(POOL_SIZE, ALL_POOLS_SIZE // max(n_terms, 1)))


def _source(record: Record) -> int:
    if "patient" in record:
        return stable_hash("patient", record["patient"])
    return stable_hash("note", record["id"]) if "id" in record else stable_hash(record["text"])


class _Notes:
    """The notes that are kept for word vectors. Of two copies, one with spans is."""

    def __init__(self) -> None:
        self.sampler: Sampler[SampledNote] = Sampler(SAMPLE_SIZE)
        self.n_read = 0

    def keep(self, records: Sequence[Record]) -> None:
        self.n_read += len(records)
        for record in records:
            if (key := stable_hash(record["text"])) < self.sampler.limit:
                text, ids = record["text"][:NOTE_SHARE], (record.get("id"), record.get("patient"))
                note = SampledNote(key, text, _source(record), *ids, "spans" in record)
                known = self.sampler.get(key) or note
                note = max(note, known, key=lambda each: (each.has_spans, each.source))
                self.sampler.add(key, note, note.size)


class _Reader:
    """The mentions of a lexicon's terms, and of those that labels bring."""

    def __init__(self, lexicon: Lexicon, pipeline: PrivatePipeline) -> None:
        self.listed = {term.name for term in lexicon if term.senses}
        self.lexicon = lexicon.copy()
        self.pipeline = pipeline
        self.finder = MentionFinder(lexicon, pipeline.language.stop_words)
        self.pools: dict[str, Pool] = defaultdict(Pool)
        self.labelled: dict[str, dict[tuple[int, str], Context]] = defaultdict(dict)
        self.unlabelled: dict[str, Sampler[Context]] = defaultdict(
            lambda: Sampler(pool_size(len(self.pools)))
        )
        self.unlabelled.update((term, Sampler(size)) for term, size in pool_sizes(lexicon).items())
        self.sources_of_text: dict[int, set[int]] = defaultdict(set)
        self.audited: set[int] = set()
        self.highlights: list[tuple[str, Cue, str]] = []

    def keep_mentions(self, texts: Sequence[str], records: Sequence[Record]) -> None:
        words = Words(texts)
        note_keys: dict[int, int] = {}
        kept: list[tuple[Found, int]] = []
        for mention in self.finder.find_or_take(words, records):
            record, pool = records[mention.text], self.pools[mention.term]
            if mention.text not in note_keys:
                note_keys[mention.text] = stable_hash(record.get("id"), record["text"])
            key = stable_hash(note_keys[mention.text], mention.start, mention.end, mention.term)
            if mention.span and mention.span.get("audit"):
                self.audited.add(key)
                continue
            pool.n_mentions += 1
            spelling = record["text"][mention.start : mention.end]
            if spelling in pool.spellings or len(pool.spellings) < _MOST_SPELLINGS:
                pool.spellings[spelling] += 1
            is_labelled = mention.span and "label" in mention.span
            if is_labelled or key < self.unlabelled[mention.term].limit:
                kept.append((mention, key))

        batch = MentionBatch.from_found(words, [mention for mention, _ in kept])
        lefts, rights = (offsets.tolist() for offsets in batch.extents)
        sources = {i: _source(records[i]) for i in {mention.text for mention, _ in kept}}
        for i, source in sources.items():
            if "patient" not in records[i]:
                self.sources_of_text[stable_hash(records[i]["text"])].add(source)
        for i, (mention, key) in enumerate(kept):
            record = records[mention.text]
            left, right = min(lefts[i], mention.start), max(rights[i], mention.end)
            context = Context(
                text=record["text"][left:right],
                start=mention.start - left,
                end=mention.end - left,
                offset=left,
                key=key,
                source=sources[mention.text],
                note_id=record.get("id"),
                patient=record.get("patient"),
                definitions=batch.definitions[i],
            )
            self._keep(mention, context, record)

    def _keep(self, mention: Found, context: Context, record: Record) -> None:
        span = mention.span
        if not span or "label" not in span:
            self.unlabelled[mention.term].add(context.key, context)
            return
        where = place_of(record, span)
        term = self.lexicon.add_term(mention.term, where)
        if term.name in self.listed:
            sense = term.sense_of(span["label"], where)
        else:
            sense = term.add_sense(span["label"], where=where)
        self.labelled[term.name][context.key, sense.name] = context
        for highlight in span.get("highlights", []):
            text, marked = record["text"], (highlight["start"], highlight["end"])
            if not is_term_alone(text, marked, (mention.start, mention.end), term):
                pattern = highlight_pattern(text, *marked, self.pipeline)
                cue = Cue(sense.name, pattern, from_highlight=True)
                self.highlights.append((term.name, cue, where))

    def finish(self, kept: _Notes) -> Sample:
        notes = kept.sampler.items()
        listed = [term for term in self.lexicon if term.name in self.listed]
        learnt = [term for term in self.lexicon if term.name not in self.listed and term.senses]
        for term in learnt:
            term.senses.sort(key=lambda sense: sense.name)
        self.lexicon = Lexicon([*listed, *sorted(learnt, key=lambda term: term.name)])
        if learnt:
            self._search_again(notes)
        for name, cue, where in sorted(self.highlights, key=repr):
            self.lexicon[name].add_cue(cue, where)
        sizes = pool_sizes(self.lexicon)
        pools = {name: self._finish_pool(name, size) for name, size in sizes.items()}
        copies: set[int] = set()
        for key, sources in self.sources_of_text.items():
            copies |= sources - {note.source if (note := kept.sampler.get(key)) else min(sources)}
        return Sample(self.lexicon, pools, notes, kept.n_read, self.pipeline.language, copies)

    def _search_again(self, notes: list[SampledNote]) -> None:
        """Search the kept notes for the terms that only labels have brought."""
        learnt = (term for term in self.lexicon if term.name not in self.listed)
        self.finder = MentionFinder(learnt, self.pipeline.language.stop_words)
        records = (note.record() for note in notes if not note.has_spans)
        for texts, batch in batches((record["text"], record) for record in records):
            self.keep_mentions(texts, batch)

    def _finish_pool(self, term: str, size: int) -> Pool:
        self.unlabelled[term].shrink(size)
        labelled = self.labelled[term]
        taken = self.audited | {key for key, _ in labelled}
        rest = {(c.key, ""): c for c in self.unlabelled[term].items() if c.key not in taken}
        pool = self.pools[term]
        for i, ((_, label), context) in enumerate(sorted({**labelled, **rest}.items())):
            pool.contexts.append(context)
            if label:
                pool.labels[i] = label
        return pool
