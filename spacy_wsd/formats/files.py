"""Open a user's file as text, whether or not it is compressed."""

import codecs
import gzip
import io
import logging
import math
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import filterfalse, islice
from os import PathLike
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes

from spacy_wsd.errors import InputError
from spacy_wsd.text.records import MAX_NOTE_LENGTH

StrPath = str | PathLike[str]

#: The longest line, in characters: room for the longest note with every character escaped.
MAX_LINE_LENGTH = 12 * MAX_NOTE_LENGTH

#: The name of standard input, and of standard output.
STANDARD = Path("-")

# Standard input has no suffix, so its start tells its format.
_STARTS = {
    ".jsonl": re.compile(rb'\s*(\[\s*)?\{\s*"'),
    ".csv": re.compile(rb'(?i)(?=.*text)"?\w+"?(?:[,;]"?\w+"?)+\r?\n'),
    ".parquet": re.compile(rb"PAR1[\x00-\x1f]"),
}

# What editors and spreadsheets write, the most certain first.
_ENCODINGS = ["utf_16", "utf_8", "cp1252"]
_LINES_SAMPLED = 100_000

logger = logging.getLogger("spacy_wsd")


def suffix_of(path: Path) -> str:
    """The suffix that tells a file's format: ".csv" for `Notes.CSV.gz`."""
    if path == STANDARD:
        with open_bytes(path) as file:
            start = file.read(1000).removeprefix(codecs.BOM_UTF8)
        return next((suffix for suffix, rule in _STARTS.items() if rule.match(start)), ".txt")
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_bytes(path: Path) -> Any:
    """Open a file to read bytes, through gzip if its name ends in `.gz`."""
    if path == STANDARD:
        return io.BufferedReader(_Reading(_copy_of(sys.stdin.buffer)))
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


@lru_cache(maxsize=1)
def _copy_of(stream: IO[bytes]) -> Any:
    """A pipe can be read only once. Its copy has no name, and goes when the process does."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    copy.flush()
    return copy


class _Reading(io.RawIOBase):
    """One of several readings of an open file, each at a place of its own."""

    def __init__(self, file: Any) -> None:
        self._file, self._at = file, 0

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._file.seek(self._at)
        self._at = self._file.seek(offset, whence)
        return self._at

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._at)
        self._at += (size := self._file.readinto(buffer))
        return size


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read `path` into an InputError."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file or folder. Check the path.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError):
        raise InputError(f"{path}: the file is damaged or cut short. Copy it again.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None


@contextmanager
def open_text(path: Path, newline: str = "") -> Iterator[IO[str]]:
    """Open UTF-8, UTF-16 or Windows-1252 text, and leave its line ends as they are.

    A byte that does not fit the encoding is read as a lone surrogate, so that `check_text` can
    refuse its row alone.

    path (Path): The file, which may be gzipped.
    newline (str): What ends a line. By default, any of the three usual line ends.
    """
    with reading(path), open_bytes(path) as file:
        encoding = _encoding(file)
        if encoding == "cp1252":
            logger.warning(
                "%s is not Unicode, and is read as Windows-1252 (Western European). "
                "If it is in another encoding, save it as UTF-8.",
                path,
            )
        file.seek(0)
        yield io.TextIOWrapper(file, encoding, errors="surrogateescape", newline=newline)


def _encoding(file: IO[bytes]) -> str:
    """The first of the encodings that fits the first line that is not plain ASCII."""
    lines = islice(iter(partial(file.readline, MAX_LINE_LENGTH), b""), _LINES_SAMPLED)
    for line in islice(filterfalse(bytes.isascii, lines), 1):
        # A line of UTF-16 cannot be cut from bytes, but its byte order mark is enough.
        sample = line[:2] if line[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else line
        fits = [m.encoding for m in from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf)]
        return min(fits, key=_ENCODINGS.index, default="utf_8").replace("utf_8", "utf_8_sig")
    return "utf_8"


def read_lines(file: IO[str], path: Path) -> Iterator[str]:
    """Yield the lines of a file, and stop at one that is too long to hold in memory."""
    for number, line in enumerate(iter(partial(file.readline, MAX_LINE_LENGTH), ""), 1):
        if len(line) == MAX_LINE_LENGTH:
            raise InputError(
                f"{path}, line {number}: the line has over {MAX_LINE_LENGTH:,} characters, so "
                "reading stops here. Put each note on a line of its own."
            )
        yield line


def check_text(text: str, where: str) -> str:
    """Return `text`, unless it holds half a character or a byte that could not be decoded."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise InputError(
                f"{where}: character {error.start + 1} is damaged, or in another encoding than "
                "the rest. Save the file as UTF-8."
            ) from None
    return text
