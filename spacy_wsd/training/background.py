"""What the notes teach with no labels: which words there are, and what they are like."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from spacy_wsd.model.knowledge import WordFacts
from spacy_wsd.model.loss import Floats
from spacy_wsd.model.methods import Method
from spacy_wsd.model.vectors import neighbour_vectors, topic_vectors
from spacy_wsd.text.private import LanguageFacts
from spacy_wsd.text.records import Pattern
from spacy_wsd.text.vocabulary import NO_VOCABULARY, Vocabulary
from spacy_wsd.text.words import Hashes, Ints, Words, batches
from spacy_wsd.training import privacy
from spacy_wsd.training.sample import Sample

#: How many words on each side of a sense's name show what its contexts look like.
NAME_WINDOW = 10

_MOST_WORDS = 60_000
_TOPIC_DIMS, _NEIGHBOUR_DIMS = 200, 128
_CONTEXTS_PER_TERM = 200
_MOST_OCCURRENCES = 300
#: A few notes cannot tell function words from rare ones. By the notes' length in words, this is
#: what is left of a stop word's idf.
_STOP_WORD_WEIGHTS = (15_000, 50_000), (0.3, 1.0)
#: What the notes say of names is hardly trusted below the first number of words, and fully from
#: the second.
_TRUSTED_SIZES, _TRUST = (30_000, 300_000), (0.05, 1.0)
_ARRAYS = ("topics", "neighbours", "counts", "text", "stems", "free")


@dataclass(frozen=True)
class Background:
    """The vocabulary and word vectors that all terms share.

    topics, neighbours (len(vocabulary), n_dims): Unit vectors, close for words of the same notes
        and for words with the same neighbours. They have no columns if the method uses none.
    counts (len(vocabulary),): The number of sampled notes that hold each word.
    text: The sampled notes as word ids, in which senses' names are looked up. Between two notes,
        and at both ends, stands `NAME_WINDOW` times the id `len(vocabulary)`. It gives the notes
        away, so like them it never goes into a pipeline.
    stems (len(vocabulary),): Each word's stem.
    free: The sorted keys of all words that the privacy rule lets out, the vocabulary among them.
    """

    vocabulary: Vocabulary
    topics: Floats
    neighbours: Floats
    counts: NDArray[np.int32]
    text: NDArray[np.unsignedinteger]
    stems: Hashes
    free: Hashes

    @cached_property
    def words(self) -> WordFacts:
        """All that a method needs to know of the words."""
        vocabulary = self.vocabulary
        weights = self.counts * vocabulary.idf.astype(float)
        return WordFacts(
            topics=self.topics,
            neighbours=self.neighbours,
            idf=vocabulary.idf,
            typical=weights / max(weights.sum(), 1e-9),
            beside=(vocabulary.place_offset(-1), vocabulary.place_offset(1)),
            n_running=int(np.count_nonzero(self.text != len(vocabulary))),
            n_distinct=int(self.counts[weights > 0].sum()),
        )

    @property
    def trust(self) -> float:
        """From 0 to 1, how far there are enough notes to tell what a name goes with."""
        size = np.log(max(self.words.n_running, 1))
        return float(np.interp(size, np.log(_TRUSTED_SIZES), _TRUST))

    def is_shareable(self, pattern: Pattern) -> bool:
        """Whether the privacy rule lets a phrase or a highlight's pattern leave the notes."""
        return privacy.is_shareable(pattern, self.free)

    def surroundings(self, ids: Ints) -> tuple[Floats, int]:
        """The words around a phrase in the notes, counted by nearness, and the number of places."""
        text, size = self.text, len(self.vocabulary)
        if not len(ids) or (ids < 0).any() or not len(text):
            return np.zeros(size), 0
        order, bounds = self._places
        rarest = int(self.counts[ids].argmin())
        places = order[bounds[ids[rarest]] : bounds[ids[rarest] + 1]] - rarest
        for step, word in enumerate(ids):
            places = places[text.take(places + step, mode="clip") == word]
        places = places[:: len(places) // _MOST_OCCURRENCES + 1, None]
        steps = np.arange(NAME_WINDOW)
        around = text.take(np.hstack([places - 1 - steps, places + len(ids) + steps]), mode="clip")
        weights = np.tile(np.exp(-steps / 4), 2 * len(places))
        return np.bincount(around.ravel(), weights, size + 1)[:size].astype(float), len(places)

    def to_bytes(self) -> bytes:
        """Serialise, as hashes and numbers."""
        buffer, arrays = io.BytesIO(), {name: getattr(self, name) for name in _ARRAYS}
        np.savez(buffer, keys=self.vocabulary.keys, idf=self.vocabulary.idf, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Background":
        """Read what `to_bytes` gave. One of workspace format 1 needs `with_vectors_of`."""
        arrays = np.load(io.BytesIO(data), allow_pickle=False)
        parts = (arrays.get(name, np.zeros(0, np.uint32)) for name in _ARRAYS)
        return cls(Vocabulary(arrays["keys"], arrays["idf"]), *parts)

    @property
    def is_of_format_1(self) -> bool:
        """Whether it is older than the privacy rule, and so may hold names."""
        return len(self.stems) < len(self.vocabulary)

    def with_vectors_of(self, other: "Background") -> "Background":
        """These words, with the vectors that they had when the same notes were read before."""
        ids = other.vocabulary.find(self.vocabulary.keys)
        topics, neighbours = (
            each[ids] * (ids >= 0)[:, None] for each in (other.topics, other.neighbours)
        )
        return replace(self, topics=topics, neighbours=neighbours)

    @cached_property
    def _places(self) -> tuple[NDArray[np.int32], Ints]:
        """The places in `text` in the order of their words, and where each word's begin."""
        sizes = np.bincount(self.text, minlength=len(self.vocabulary))
        return self.text.argsort(kind="stable").astype(np.int32), np.append(0, sizes.cumsum())


def learn_background(
    sample: Sample, method: Method, earlier: Vocabulary = NO_VOCABULARY
) -> Background:
    """Learn the vocabulary and the word vectors from a sample of notes.

    earlier: The words of a model to go on from. They keep their idf, which its weights assume.
    """
    texts = dict(_texts(sample, method))
    keys, stems, is_word, signs, notes = _running_text(texts, sample.language)
    distinct = np.union1d(keys, earlier.keys)
    words = Vocabulary(distinct, np.zeros(len(distinct), np.float32)).find(keys).astype(np.int32)
    owners = np.array(list(texts.values()), np.int64).reshape(-1, 2)
    sources, is_patient = np.unique(owners[:, 0], return_inverse=True)[1], owners[:, 1] > 0
    occurrences = privacy.Occurrences(words, notes, signs)
    is_free = privacy.may_leave(
        distinct, occurrences, sources, is_patient, sample.n_notes, sample.language
    )
    counts = privacy.count_groups(words, notes, len(distinct)) * is_free
    kept = np.argsort(-counts, kind="stable")[: min(_MOST_WORDS, np.count_nonzero(counts))]
    kept = np.union1d(kept, distinct.searchsorted(earlier.keys))
    ids = np.full(len(distinct), -1, np.int32)
    ids[kept] = np.arange(len(kept))
    is_used = is_word & (counts[words] > 0) & (ids[words] >= 0)
    words, notes = ids[words[is_used]], notes[is_used]

    idf, word_stems = np.zeros(len(kept), np.float32), np.zeros(len(kept), np.uint32)
    idf[words] = np.log((1 + len(texts)) / counts[kept].clip(min=1))[words]
    word_stems[words] = stems[is_used]
    stop_words = Words(sorted(sample.language.stop_words)).keys
    idf[np.isin(distinct[kept], stop_words)] *= np.interp(len(words), *_STOP_WORD_WEIGHTS)
    if len(earlier):
        idf *= earlier.unknown_idf / idf.max(initial=1e-9)
        idf[ids[distinct.searchsorted(earlier.keys)]] = earlier.idf
    topics = neighbours = np.zeros((len(kept), 0), np.float32)
    if method.uses_vectors:
        topics = topic_vectors(words, notes, idf, _TOPIC_DIMS)
        neighbours = neighbour_vectors(words, notes, len(kept), _NEIGHBOUR_DIMS)
    text = np.zeros(0, np.uint16)
    if method.uses_notes:
        size = len(words) + NAME_WINDOW * (len(texts) + 1)
        text = np.full(size, len(kept), np.min_scalar_type(len(kept)))
        text[np.arange(len(words)) + NAME_WINDOW * (notes + 1)] = words
    vocabulary, free = Vocabulary(distinct[kept], idf), distinct[is_free]
    return Background(vocabulary, topics, neighbours, counts[kept], text, word_stems, free)


def _texts(sample: Sample, method: Method) -> Iterator[tuple[str, tuple[int, bool]]]:
    """Each text to learn from, with its source and whether that is a patient."""
    counted: set[int] = set()
    if method.uses_notes:
        yield from ((note.text, (note.source, note.patient is not None)) for note in sample.notes)
        counted = {*(note.source for note in sample.notes), *sample.copies}
    n_wanted = _CONTEXTS_PER_TERM * min(1, _CONTEXTS_PER_TERM / max(len(sample.pools), 1)) ** 2
    for pool in sample.pools.values():
        for i, context in enumerate(pool.contexts):
            # A rare term's contexts need their words known, even if the sample missed its notes.
            is_needed = not method.uses_notes or i < n_wanted or i in pool.labels
            if is_needed and context.source not in counted:
                yield context.text, (context.source, context.patient is not None)


def _running_text(texts: dict[str, tuple[int, bool]], language: LanguageFacts) -> list[NDArray]:
    """For each piece: its key, its stem, whether it is a word, its signs, and its note."""
    parts, sizes = [], []
    for batch in [[], *(batch for batch, _ in batches(texts.items()))]:
        words = Words(batch)
        columns = words.keys, words.stems, words.is_word, privacy.read_signs(words, language)
        parts.append([np.delete(column, words.first_pieces[1:] - 1) for column in columns])
        sizes += (np.diff(words.first_pieces) - 1).tolist()
    notes = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    return [*map(np.concatenate, zip(*parts, strict=True)), notes]
