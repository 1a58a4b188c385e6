"""One pass over the records, which keeps a bounded sample of them.

What is kept is chosen by the smallest hashes. That is a uniform sample, and it does not depend on
the order of the records.
"""

import hashlib
import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from spacy_wsd.text.contexts import Context, MentionBatch
from spacy_wsd.text.finder import Found, MentionFinder, place_of
from spacy_wsd.text.patterns import highlight_pattern
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.records import Record
from spacy_wsd.text.terms import Cue, Lexicon
from spacy_wsd.text.words import Words, batches

#: The most unlabelled mentions in one term's pool, and in all pools together.
POOL_SIZE = 5_000
ALL_POOLS_SIZE = 400_000
_SMALLEST_POOL_SIZE = 50

#: The most text, in characters, that is kept for word vectors, and the most from one note.
SAMPLE_SIZE = 60_000_000
_NOTE_SHARE = 100_000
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
    stop_words: Those of the notes' language.
    copies: The sources of contexts whose note is kept under another id as well.
    """

    lexicon: Lexicon
    pools: dict[str, Pool]
    notes: list[SampledNote]
    n_notes: int
    stop_words: Collection[str] = ()
    copies: Collection[int] = ()


def read_sample(records: Iterable[Record], lexicon: Lexicon, pipeline: PrivatePipeline) -> Sample:
    """Read validated records once. Every labelled mention is kept, and no audit span is."""
    reader = _Reader(lexicon, pipeline)
    finder = MentionFinder(lexicon)
    for texts, batch in batches((record["text"], record) for record in records):
        reader.keep_notes(batch)
        reader.keep_mentions(Words(texts), batch, finder)
    return reader.finish()


def pool_size(n_terms: int) -> int:
    """The most unlabelled mentions in each pool."""
    return max(_SMALLEST_POOL_SIZE, min(POOL_SIZE, ALL_POOLS_SIZE // max(n_terms, 1)))


def stable_hash(*parts: object) -> int:
    """A 63-bit hash that is the same in every process."""
    data = "\0".join(map(str, parts)).encode("utf-8", "surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), "big") >> 1


def _source(record: Record) -> int:
    if "patient" in record:
        return stable_hash("patient", record["patient"])
    return stable_hash("note", record["id"]) if "id" in record else stable_hash(record["text"])


class _Reader:
    def __init__(self, lexicon: Lexicon, pipeline: PrivatePipeline) -> None:
        self.listed = {term.name for term in lexicon if term.senses}
        self.lexicon = lexicon.copy()
        self.pipeline = pipeline
        self.pools: dict[str, Pool] = defaultdict(Pool)
        self.labelled: dict[str, dict[tuple[int, str], Context]] = defaultdict(dict)
        self.unlabelled: dict[str, dict[int, Context]] = defaultdict(dict)
        self.largest_keys: dict[str, int] = {}
        self.sources_of_text: dict[int, set[int]] = defaultdict(set)
        self.audited: set[int] = set()
        self.highlights: set[tuple[str, str, str, str]] = set()
        self.notes: dict[int, SampledNote] = {}
        self.note_keys: list[int] = []  # a heap of negated keys, so the largest is first
        self.largest_note_key = 1 << 63
        self.size = self.n_notes = 0

    def keep_notes(self, records: Sequence[Record]) -> None:
        self.n_notes += len(records)
        for record in records:
            key = stable_hash(record["text"])
            if key >= self.largest_note_key:
                continue
            text, has_spans = record["text"][:_NOTE_SHARE], "spans" in record
            ids = record.get("id"), record.get("patient")
            note = SampledNote(key, text, _source(record), *ids, has_spans)
            if known := self.notes.get(key):
                self.notes[key] = max(note, known, key=lambda n: (n.has_spans, n.source))
                continue
            self.notes[key] = note
            heapq.heappush(self.note_keys, -key)
            self.size += len(text) + _COST_OF_A_NOTE
            while self.size > SAMPLE_SIZE:
                self.largest_note_key = -heapq.heappop(self.note_keys)
                self.size -= len(self.notes.pop(self.largest_note_key).text) + _COST_OF_A_NOTE

    def keep_mentions(self, words: Words, records: Sequence[Record], finder: MentionFinder) -> None:
        note_keys: dict[int, int] = {}
        kept: list[tuple[Found, int]] = []
        for mention in finder.find_or_take(words, records):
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
            if is_labelled or key <= self.largest_keys.get(mention.term, key):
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
            self.unlabelled[mention.term][context.key] = context
            if len(self.unlabelled[mention.term]) > 1.2 * self._pool_size():
                self._trim(mention.term)
            return
        where = place_of(record, span)
        term = self.lexicon.add_term(mention.term, where)
        if term.name in self.listed:
            sense = term.sense_of(span["label"], where)
        else:
            sense = term.add_sense(span["label"], where=where)
        self.labelled[term.name][context.key, sense.name] = context
        for highlight in span.get("highlights", []):
            text = record["text"][highlight["start"] : highlight["end"]]
            self.highlights.add((term.name, sense.name, text, where))

    def _pool_size(self) -> int:
        return pool_size(max(len(self.pools), len(self.lexicon)))

    def _trim(self, term: str) -> None:
        contexts = self.unlabelled[term]
        if len(contexts) > self._pool_size():
            keys = sorted(contexts)[: self._pool_size()]
            self.unlabelled[term] = {key: contexts[key] for key in keys}
            self.largest_keys[term] = keys[-1]

    def finish(self) -> Sample:
        notes = sorted(self.notes.values())
        listed = [term for term in self.lexicon if term.name in self.listed]
        learnt = [term for term in self.lexicon if term.name not in self.listed and term.senses]
        for term in learnt:
            term.senses.sort(key=lambda sense: sense.name)
        self.lexicon = Lexicon([*listed, *sorted(learnt, key=lambda term: term.name)])
        if learnt:
            self._search_again(notes)
        for name, sense, text, where in sorted(self.highlights):
            if text.strip():
                pattern = highlight_pattern(next(self.pipeline.pipe([text])))
                self.lexicon[name].add_cue(Cue(sense, pattern, from_highlight=True), where)
        pools = {term.name: self._finish_pool(term.name) for term in self.lexicon}
        copies: set[int] = set()
        for key, sources in self.sources_of_text.items():
            copies |= sources - {self.notes[key].source if key in self.notes else min(sources)}
        stop_words = self.pipeline.nlp.Defaults.stop_words
        return Sample(self.lexicon, pools, notes, self.n_notes, stop_words, copies)

    def _search_again(self, notes: list[SampledNote]) -> None:
        """Search the kept notes for the terms that only labels have brought."""
        finder = MentionFinder(term for term in self.lexicon if term.name not in self.listed)
        records = (note.record() for note in notes if not note.has_spans)
        for texts, batch in batches((record["text"], record) for record in records):
            self.keep_mentions(Words(texts), batch, finder)

    def _finish_pool(self, term: str) -> Pool:
        self._trim(term)
        labelled = self.labelled[term]
        taken = self.audited | {key for key, _ in labelled}
        rest = {(key, ""): c for key, c in self.unlabelled[term].items() if key not in taken}
        pool = self.pools[term]
        for i, ((_, label), context) in enumerate(sorted({**labelled, **rest}.items())):
            pool.contexts.append(context)
            if label:
                pool.labels[i] = label
        return pool
