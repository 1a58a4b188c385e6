"""A batch of texts, cut into pieces and hashed, as arrays.

Mentions, phrase cues and features are all read from these arrays and not from tokens. So results
do not depend on the tokenizer, `98%RA` needs no special care, and no vocab ever sees a note.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate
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
_STEM_LENGTH = 6
_FIRST_ACCENTED = 0xC0
_FIRST_CASELESS = 0x590  # after Latin, Greek, Cyrillic and Armenian
_PIECES_TO_A_CAPITAL = 100
_ACCENTS = re.compile("[\u0300-\u036f]")
_FOLDED = re.compile("[\u00c0-\u024f\u0300-\u036f\u1e00-\u1eff\uff10-\uff5a]")
_SHORTEST_HEADING = 4

#: A number's key is its length, up to this.
LONGEST_NUMBER = 4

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
        self.text_starts = np.array([0, *accumulate(len(text) + 1 for text in texts)])
        self._codes = np.frombuffer(self.text.encode("utf-32-le", "surrogatepass"), np.uint32)
        self._is_ascii = self.text.isascii()
        n_bits = 7 if self._is_ascii else min(int(self._codes.max()).bit_length(), 16)
        kind_of, value_of = _character_tables(n_bits)
        codes = self._codes.astype(np.intp)
        self._kinds = kinds = kind_of.take(codes, mode="clip")

        for blank in _BLANK.finditer(self.text) if "__" in self.text else ():
            kinds[blank.start() : blank.end()] = _SYMBOL

        # joined[i] says that characters i - 1 and i lie in one word.
        in_word = kinds >= _LOWER
        joined = np.zeros(len(kinds) + 1, bool)
        np.logical_and(in_word[1:], in_word[:-1], out=joined[1:-1])
        for at in (kinds == _APOSTROPHE).nonzero()[0].tolist():
            if contraction := _CONTRACTION.match(self.text, at):
                joined[at] = bool(contraction[1])  # "can't" is one word; "pt's" is "pt" and "'s"
                joined[at + 1] = True
        visible = kinds.astype(bool)
        self.starts = (visible > joined[:-1]).nonzero()[0]
        self.ends = (visible > joined[1:]).nonzero()[0] + 1
        self.first_pieces = self.starts.searchsorted(self.text_starts)
        self._first_kinds, self._last_kinds = kinds.take(self.starts), kinds.take(self.ends - 1)

        # A polynomial hash, from running sums. Spaces have the value 0, and overflow is meant.
        powers, self._inverses = _powers(len(codes).bit_length())
        values = value_of.take(codes, mode="wrap")
        values *= powers[: len(values)]
        self._sums = np.zeros(len(codes) + 1, np.uint32)
        np.add.accumulate(values, out=self._sums[1:])
        self.hashes = self._hashes(self.starts, self.ends)

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def is_word(self) -> NDArray[np.bool_]:
        """Whether each piece is a word, and not a symbol."""
        return self._first_kinds >= _IDEOGRAPH

    @cached_property
    def keys(self) -> Hashes:
        """What a model knows each piece by: its hash, or for a number just its length."""
        return self._with_numbers(self.hashes)

    @cached_property
    def stems(self) -> Hashes:
        """Like `keys`, but of a word's first six letters, less a plural's s and the 5 of `5mg`."""
        starts = self.starts.copy()
        counted = ((self._first_kinds == _DIGIT) & (self._last_kinds != _DIGIT)).nonzero()[0]
        while len(counted):
            starts[counted] += 1
            counted = counted[self._kinds.take(starts[counted]) == _DIGIT]
        is_plural = (self._codes.take(self.ends - 1) == ord("s")) & (self.ends - starts > 3)
        ends = np.minimum(self.ends - is_plural, starts + _STEM_LENGTH)
        return self._with_numbers(self._hashes(starts, ends))

    @cached_property
    def plain_hashes(self) -> Hashes:
        """Like `hashes`, but the same for `Sjögren` and `Sjogren`, and for `ＲＡ` and `RA`."""
        if self._is_ascii:
            return self.hashes
        others = (self._codes >= _FIRST_ACCENTED).nonzero()[0].tolist()
        if not (at := [i for i in others if _FOLDED.match(self.text, i)]):
            return self.hashes
        pieces = np.unique(self.ends.searchsorted(at, side="right")).tolist()
        forms = (unicodedata.normalize("NFKD", self.slice(i, i + 1)) for i in pieces)
        plain = Words([_ACCENTS.sub("", form) for form in forms])
        hashes = self.hashes.copy()
        hashes[pieces] = plain.hashes[plain.first_pieces[:-1]]
        return hashes

    @cached_property
    def letter_cases(self) -> NDArray[np.uint8]:
        """Tells `ra` (0), `rA` (1), `Ra` (2) and `RA` (3) apart, by their first and last letter."""
        first, last = self._first_kinds == _UPPER, self._last_kinds == _UPPER
        return first.view(np.uint8) * np.uint8(2) + last

    @cached_property
    def is_alphabetic(self) -> NDArray[np.bool_]:
        """Whether each piece is a word that neither starts nor ends with a digit."""
        return self.is_word & (self._first_kinds != _DIGIT) & (self._last_kinds != _DIGIT)

    @property
    def is_spelt(self) -> NDArray[np.bool_]:
        """Whether each piece is a run of letters or digits, and not a symbol or an ideograph."""
        return self._first_kinds >= _LOWER

    @property
    def is_in_small_letters(self) -> NDArray[np.bool_]:
        """Whether each piece is a word in small letters, of a script that has capitals too."""
        is_small = (self._first_kinds == _LOWER) & (self._last_kinds == _LOWER)
        has_others = np.zeros(len(self), bool)
        others = ((self._kinds > _LOWER) | (self._codes == ord("_"))).nonzero()[0]
        has_others[self.ends.searchsorted(others, side="right")] = True
        return is_small & ~has_others & (self._codes[self.starts] < _FIRST_CASELESS)

    @cached_property
    def has_joined_number(self) -> NDArray[np.bool_]:
        """Whether each piece has a digit at just one end, as `5mg` and `BP120` do."""
        return (self._first_kinds == _DIGIT) != (self._last_kinds == _DIGIT)

    @cached_property
    def capitals_before(self) -> Ints:
        """How many pieces start with a capital, before each piece and in all: (n_pieces + 1,)."""
        counts = np.zeros(len(self) + 1, np.intp)
        np.add.accumulate(self._first_kinds == _UPPER, dtype=np.intp, out=counts[1:])
        return counts

    @cached_property
    def sections(self) -> Ints:
        """The number of each piece's section. A blank line starts one, and so does `EXAM:`.

        A heading in the middle of a paragraph, as abstracts have, does not.
        """
        is_first = np.zeros(len(self), bool)
        if "\n" in self.text:
            is_first[self._line_starts[1:][self._line_starts[1:] == self._line_starts[:-1]]] = True
        if ":" in self.text:
            words = (self._codes.take(self.starts) == ord(":")).nonzero()[0] - 1
            starts = self.starts.take(words)
            is_heading = self.ends.take(words) - starts >= _SHORTEST_HEADING
            is_heading &= self.letter_cases.take(words) == 3
            is_heading &= (self._codes.take(starts - 2, mode="clip") != ord(".")) | (
                self._codes.take(starts - 1, mode="clip") != ord(" ")
            )
            is_first[words[is_heading]] = True
        return np.add.accumulate(is_first, dtype=np.int32)

    @cached_property
    def _line_starts(self) -> Ints:
        """The piece after each line break."""
        return self.starts.searchsorted((self._codes == ord("\n")).nonzero()[0])

    @cached_property
    def is_stop(self) -> NDArray[np.bool_]:
        """Whether each piece ends a sentence or a clause. The dot in `14.2` or `p.o` does not."""
        is_stop = self._first_kinds == _STOP
        stops = is_stop.nonzero()[0]
        following = self._kinds[self.ends[stops]]
        is_inner_dot = (following == _LOWER) | (following == _DIGIT)
        is_stop[stops[is_inner_dot & (self._codes[self.starts[stops]] == ord("."))]] = False
        return is_stop

    @cached_property
    def positions(self) -> Ints:
        """How far along each piece is. The difference of two is their distance, in words."""
        steps = self.is_word + STOP_DISTANCE * self.is_stop
        if "\n" in self.text:
            line_starts = self._line_starts
            steps[line_starts[~self.is_stop[line_starts - 1]]] = 1 + STOP_DISTANCE
        return np.add.accumulate(steps)

    def lacks_capitals(self, firsts: Ints, stops: Ints) -> NDArray[np.bool_]:
        """Whether each run of pieces has hardly a capital, so that case tells nothing."""
        capitals = self.capitals_before.take(stops) - self.capitals_before.take(firsts)
        return capitals * _PIECES_TO_A_CAPITAL < stops - firsts

    def text_of(self, pieces: Ints) -> Ints:
        """The index of the text that holds each piece."""
        return self.first_pieces.searchsorted(pieces, side="right") - 1

    def slice(self, first: int, end: int) -> str:
        """The characters from piece `first` up to, but not including, piece `end`."""
        return self.text[self.starts[first] : self.ends[end - 1]] if first < end else ""

    def _hashes(self, starts: Ints, ends: Ints) -> Hashes:
        return (self._sums.take(ends) - self._sums.take(starts)) * self._inverses.take(starts)

    def _with_numbers(self, hashes: Hashes) -> Hashes:
        numbers = ((self._first_kinds == _DIGIT) & (self._last_kinds == _DIGIT)).nonzero()[0]
        hashes = hashes.copy()
        hashes[numbers] = np.minimum(self.ends[numbers] - self.starts[numbers], LONGEST_NUMBER)
        return hashes


def ranges(starts: NDArray[np.integer], ends: NDArray[np.integer]) -> tuple[Ints, Ints]:
    """Concatenate `range(start, end)` over all pairs. Also return where each range begins."""
    sizes = ends - starts
    bounds = np.zeros(len(sizes) + 1, np.intp)
    np.add.accumulate(sizes, out=bounds[1:])
    return np.arange(bounds[-1]) + (starts - bounds[:-1]).repeat(sizes), bounds


def batches(
    items: Iterable[tuple[str, T]], *, max_items: int = 1000, max_characters: int = 200_000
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
def _character_tables(n_bits: int) -> tuple[NDArray[np.uint8], Hashes]:
    """The kind and the hash value of each of the first 2 ** n_bits characters."""
    characters = [chr(code) for code in range(1 << n_bits)]
    kinds = np.array([_kind(character) for character in characters], np.uint8)
    folded = [character.casefold() for character in characters]
    values = np.array([ord(f) if len(f) == 1 else i for i, f in enumerate(folded)], np.uint32)
    values[values == ord("’")] = ord("'")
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
