"""What the notes teach with no labels: which words there are, and what they are like."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from spacy_wsd.model.loss import Floats
from spacy_wsd.model.recipe import Recipe
from spacy_wsd.model.vectors import neighbour_vectors, topic_vectors
from spacy_wsd.text.features import Vocabulary
from spacy_wsd.text.words import Words, batches
from spacy_wsd.training.sample import Sample

#: From this many notes on, a word needs two patients, or two notes, before it may carry weight.
PRIVACY_NOTES = 100

#: How many words on each side of a sense's name show what its contexts look like.
NAME_WINDOW = 10

_MOST_WORDS = 60_000
_TOPIC_DIMS, _NEIGHBOUR_DIMS = 200, 128
_CONTEXTS_PER_TERM = 200
#: A few notes cannot tell function words from rare ones. By the notes' length in words, this is
#: what is left of a stop word's idf.
_STOP_WORD_WEIGHTS = (15_000, 50_000), (0.3, 1.0)


@dataclass(frozen=True)
class Background:
    """The vocabulary and word vectors that all terms share.

    topics, neighbours (len(vocabulary), n_dims): Unit vectors, close for words of the same notes
        and for words with the same neighbours. They have no columns if the method uses none.
    counts (len(vocabulary),): The number of sampled notes that hold each word.
    text: The sampled notes as word ids, in which senses' names are looked up. Between two notes,
        and at both ends, stands `NAME_WINDOW` times the id `len(vocabulary)`. It gives the notes
        away, so like them it never goes into a pipeline.
    """

    vocabulary: Vocabulary
    topics: Floats
    neighbours: Floats
    counts: NDArray[np.int32]
    text: NDArray[np.uint16]

    @cached_property
    def typical(self) -> Floats:
        """Each word's share of typical text, weighted by idf."""
        weights = self.counts * self.vocabulary.idf.astype(float)
        return weights / max(weights.sum(), 1e-9)

    @cached_property
    def n_words(self) -> int:
        """The length of the sampled notes."""
        return int(np.count_nonzero(self.text != len(self.vocabulary)))

    def to_bytes(self) -> bytes:
        """Serialise, as hashes and numbers."""
        buffer = io.BytesIO()
        np.savez(
            buffer,
            keys=self.vocabulary.keys,
            idf=self.vocabulary.idf,
            topics=self.topics,
            neighbours=self.neighbours,
            counts=self.counts,
            text=self.text,
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Background":
        arrays = np.load(io.BytesIO(data), allow_pickle=False)
        vocabulary = Vocabulary(arrays["keys"], arrays["idf"])
        return cls(vocabulary, *(arrays[key] for key in ("topics", "neighbours", "counts", "text")))


def learn_background(sample: Sample, recipe: Recipe) -> Background:
    """Learn the vocabulary and the word vectors from a sample of notes."""
    keys, is_word, notes, sources = _running_text(_texts(sample, recipe))
    distinct, words = np.unique(keys, return_inverse=True)
    counts = _count_distinct(words, notes, len(distinct))
    kept = np.arange(len(distinct))
    if not recipe.is_paper:
        if sample.n_notes >= PRIVACY_NOTES:
            kept = kept[_count_distinct(words, sources[notes], len(distinct)) >= 2]
        kept = np.sort(kept[np.argsort(-counts[kept], kind="stable")[:_MOST_WORDS]])
    ids = np.full(len(distinct), -1, np.int32)
    ids[kept] = np.arange(len(kept))
    is_used = is_word & (ids[words] >= 0)
    words, notes = ids[words[is_used]], notes[is_used]

    idf = np.zeros(len(kept), np.float32)
    idf[words] = np.log((1 + len(sources)) / counts[kept])[words]
    stop_words = Words(sorted(sample.stop_words)).keys
    idf[np.isin(distinct[kept], stop_words)] *= np.interp(len(words), *_STOP_WORD_WEIGHTS)
    topics = neighbours = np.zeros((len(kept), 0), np.float32)
    if recipe.vectors_weight:
        topics = topic_vectors(words, notes, idf, _TOPIC_DIMS)
        neighbours = neighbour_vectors(words, notes, len(kept), _NEIGHBOUR_DIMS)
    text = np.zeros(0, np.uint16)
    if not recipe.is_paper:
        text = np.full(len(words) + NAME_WINDOW * (len(sources) + 1), len(kept), np.uint16)
        text[np.arange(len(words)) + NAME_WINDOW * (notes + 1)] = words
    return Background(Vocabulary(distinct[kept], idf), topics, neighbours, counts[kept], text)


def _texts(sample: Sample, recipe: Recipe) -> Iterator[tuple[str, int]]:
    """Each text to learn from, once, with its source."""
    texts = {} if recipe.is_paper else {note.text: note.source for note in sample.notes}
    counted = {*texts.values(), *(() if recipe.is_paper else sample.copies)}
    for pool in sample.pools.values():
        for i, context in enumerate(pool.contexts):
            # A rare term's contexts need their words known, even if the sample missed its notes.
            is_needed = recipe.is_paper or i < _CONTEXTS_PER_TERM or i in pool.labels
            if is_needed and context.source not in counted:
                texts.setdefault(context.text, context.source)
    return iter(texts.items())


def _running_text(texts: Iterator[tuple[str, int]]) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """For each piece, its key, whether it is a word, and its note; and each note's source."""
    keys, is_word = [np.zeros(0, np.uint32)], [np.zeros(0, bool)]
    sizes: list[int] = []
    sources: list[int] = []
    for batch, batch_sources in batches(texts):
        words = Words(batch)
        separators = words.first_pieces[1:] - 1
        keys.append(np.delete(words.keys, separators))
        is_word.append(np.delete(words.is_word, separators))
        sizes += (np.diff(words.first_pieces) - 1).tolist()
        sources += batch_sources
    notes = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    numbered = np.unique(np.array(sources, np.int64), return_inverse=True)[1]
    return np.concatenate(keys), np.concatenate(is_word), notes, numbered


def _count_distinct(words: NDArray, groups: NDArray, n_words: int) -> NDArray[np.int32]:
    """In how many groups each word occurs."""
    pairs = np.sort(groups.astype(np.int64) * n_words + words)
    is_first = np.diff(pairs, prepend=-1) != 0
    return np.bincount(pairs[is_first] % max(n_words, 1), minlength=n_words).astype(np.int32)
