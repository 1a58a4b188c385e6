"""A batch of texts, cut into pieces and hashed, as arrays.

Mentions, phrase cues and features are all read from these arrays and not from tokens. So results
do not depend on the tokenizer, `98%RA` needs no special care, and no vocab ever sees a note.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Ints = NDArray[np.intp]
Hashes = NDArray[np.uint32]

_SPACE, _SYMBOL, _APOSTROPHE, _STOP, _IDEOGRAPH, _LOWER, _UPPER, _DIGIT = range(8)
# Scripts that are written without spaces: Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_CONTRACTION = re.compile(r"(?<=\w)['’](?:(?<=n.)(t)|s|d|m|ll|re|ve)\b", re.IGNORECASE)
# One underscore is part of a code. Several are a blank, as where a name was taken out.
_BLANK = re.compile("__+")
_BASE = 0x9E3779B1
_LONGEST_NUMBER = 4

#: The end of a sentence or of a line puts this many words of distance between its two sides.
STOP_DISTANCE = 5


class Words:
    """The pieces of some texts. A piece is a word (a run of letters and digits) or one symbol.

    The texts are joined into `text`, and all offsets and piece indices run through the whole.

    starts, ends (n_pieces,): Character offsets.
    hashes (n_pieces,): A hash of each piece that ignores letter case. It is part of the saved
        format.
    text_starts (n_texts + 1,): Where each text begins in `text`.
    first_pieces (n_texts + 1,): Each text's first piece. A separator piece ends each text.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self.text = "\0".join([*texts, ""])
        self.text_starts = np.cumsum([0, *(len(text) + 1 for text in texts)])
        self._codes = np.frombuffer(self.text.encode("utf-32-le", "surrogatepass"), np.uint32)
        kind_of, value_of = _character_tables()
        codes = self._codes.astype(np.intp)
        self._kinds = kinds = kind_of.take(codes, mode="clip")

        for blank in _BLANK.finditer(self.text) if "__" in self.text else ():
            kinds[blank.start() : blank.end()] = _SYMBOL

        # joined[i] says that characters i - 1 and i lie in one word.
        in_word = kinds >= _LOWER
        joined = np.zeros(len(kinds) + 1, bool)
        np.logical_and(in_word[1:], in_word[:-1], out=joined[1:-1])
        for at in np.flatnonzero(kinds == _APOSTROPHE).tolist():
            if contraction := _CONTRACTION.match(self.text, at):
                joined[at] = bool(contraction[1])  # "can't" is one word; "pt's" is "pt" and "'s"
                joined[at + 1] = True
        visible = kinds != _SPACE
        self.starts = np.flatnonzero(visible & ~joined[:-1])
        self.ends = np.flatnonzero(visible & ~joined[1:]) + 1
        self.first_pieces = np.searchsorted(self.starts, self.text_starts)

        # A polynomial hash, from running sums. Spaces have the value 0, and overflow is meant.
        powers, inverses = _powers(len(codes).bit_length())
        values = value_of.take(codes, mode="wrap")
        values *= powers[: len(values)]
        sums = np.cumsum(values, dtype=np.uint32, out=values)[self.ends - 1]
        self.hashes: Hashes = np.diff(sums, prepend=np.uint32(0)) * inverses[self.starts]

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def _first_kinds(self) -> NDArray[np.uint8]:
        return self._kinds[self.starts]

    @cached_property
    def is_word(self) -> NDArray[np.bool_]:
        """Whether each piece is a word, and not a symbol."""
        return self._first_kinds >= _IDEOGRAPH

    @cached_property
    def keys(self) -> Hashes:
        """What a model knows each piece by: its hash, or for a number just its length."""
        keys = self.hashes.copy()
        starts_with_digit = np.flatnonzero(self._first_kinds == _DIGIT)
        numbers = starts_with_digit[self._kinds[self.ends[starts_with_digit] - 1] == _DIGIT]
        keys[numbers] = np.minimum(self.ends[numbers] - self.starts[numbers], _LONGEST_NUMBER)
        return keys

    @cached_property
    def is_stop(self) -> NDArray[np.bool_]:
        """Whether each piece ends a sentence or a clause. The dot in `14.2` or `p.o` does not."""
        is_stop = self._first_kinds == _STOP
        stops = np.flatnonzero(is_stop)
        following = self._kinds[self.ends[stops]]
        is_inner_dot = (following == _LOWER) | (following == _DIGIT)
        is_stop[stops[is_inner_dot & (self._codes[self.starts[stops]] == ord("."))]] = False
        return is_stop

    @cached_property
    def positions(self) -> Ints:
        """How far along each piece is. The difference of two is their distance, in words."""
        steps = self.is_word + STOP_DISTANCE * self.is_stop
        line_starts = np.searchsorted(self.starts, np.flatnonzero(self._codes == ord("\n")))
        steps[line_starts[~self.is_stop[line_starts - 1]]] = 1 + STOP_DISTANCE
        return np.cumsum(steps)

    def letter_case(self, pieces: Ints) -> Ints:
        """Tell `ra` (0), `rA` (1), `Ra` (2) and `RA` (3) apart, by their first and last letter."""
        first, last = self._kinds[self.starts[pieces]], self._kinds[self.ends[pieces] - 1]
        return 2 * (first == _UPPER) + (last == _UPPER)

    def text_of(self, pieces: Ints) -> Ints:
        """The index of the text that holds each piece."""
        return np.searchsorted(self.first_pieces, pieces, side="right") - 1

    def slice(self, first: int, end: int) -> str:
        """The characters from piece `first` up to, but not including, piece `end`."""
        return self.text[self.starts[first] : self.ends[end - 1]] if first < end else ""


def ranges(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Concatenate `range(start, end)` over all pairs. Also return where each range begins."""
    sizes = ends - starts
    bounds = np.concatenate([[0], np.cumsum(sizes)])
    return np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], sizes), bounds


def batches(
    items: Iterable[tuple[str, T]], *, max_items: int = 1000, max_characters: int = 500_000
) -> Iterator[tuple[list[str], list[T]]]:
    """Group texts, each with its companion, into batches that are a good size for `Words`."""
    texts: list[str] = []
    companions: list[T] = []
    size = 0
    for text, companion in items:
        texts.append(text)
        companions.append(companion)
        size += len(text)
        if len(texts) >= max_items or size >= max_characters:
            yield texts, companions
            texts, companions, size = [], [], 0
    if texts:
        yield texts, companions


def _kind(character: str) -> int:
    if character.isspace() or character in "\u200b\ufeff":
        return _SPACE
    if character in "'’":
        return _APOSTROPHE
    if character in ".;!?。；！？":
        return _STOP
    if character.isdecimal():
        return _DIGIT
    if character.isalpha() or character == "_" or unicodedata.category(character) in ("Mn", "Mc"):
        if _UNSPACED.match(character):
            return _IDEOGRAPH
        if "\ufe00" <= character <= "\ufe0f":  # these choose how an emoji is drawn
            return _SYMBOL
        return _UPPER if character.isupper() else _LOWER
    return _SYMBOL


@cache
def _character_tables() -> tuple[NDArray[np.uint8], Hashes]:
    """The kind and the hash value of each character of the Basic Multilingual Plane."""
    characters = [chr(code) for code in range(1 << 16)]
    kinds = np.array([_kind(character) for character in characters], np.uint8)
    folded = [character.casefold() for character in characters]
    values = np.array([ord(f) if len(f) == 1 else i for i, f in enumerate(folded)], np.uint32)
    values[ord("’")] = ord("'")
    values += np.uint32(1)
    for multiplier in (0x85EBCA6B, 0xC2B2AE35):
        values *= np.uint32(multiplier)
        values ^= values >> np.uint32(15)
    values[kinds == _SPACE] = 0
    return kinds, values


@cache
def _powers(n_bits: int) -> tuple[Hashes, Hashes]:
    """The first 2 ** n_bits powers of the hash's base and of its inverse, modulo 2 ** 32."""
    powers, inverses = (
        np.cumprod(np.full(1 << n_bits, base, np.uint32), dtype=np.uint32)
        for base in (_BASE, pow(_BASE, -1, 1 << 32))
    )
    return powers, inverses
