"""Open a user's file as text, whether or not it is compressed."""

import codecs
import gzip
import io
import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import IO, Any

from spacy_wsd.errors import InputError
from spacy_wsd.text.records import MAX_NOTE_LENGTH

StrPath = str | PathLike[str]

#: The longest line, in characters: room for the longest note with every character escaped.
MAX_LINE_LENGTH = 12 * MAX_NOTE_LENGTH

# What editors and spreadsheets write, the most certain first.
_ENCODINGS = ["utf_8", "cp1252"]
_LINES_SAMPLED = 100_000

logger = logging.getLogger("spacy_wsd")


def suffix_of(path: Path) -> str:
    """The suffix that tells a file's format: ".csv" for `Notes.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_bytes(path: Path, mode: str = "rb") -> Any:
    """Open a file in binary mode, through gzip if its name ends in `.gz`."""
    return gzip.open(path, mode) if path.suffix.lower() == ".gz" else path.open(mode)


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
    """The encoding of the first line that is not plain ASCII."""
    lines = islice(iter(partial(file.readline, MAX_LINE_LENGTH), b""), _LINES_SAMPLED)
    line = next((line for line in lines if not line.isascii()), None)
    if line is None:
        return "utf_8"
    if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16"  # whose lines cannot be cut from bytes
    from charset_normalizer import from_bytes

    matches = from_bytes(line, cp_isolation=_ENCODINGS, threshold=float("inf"))
    encoding = min((match.encoding for match in matches), key=_ENCODINGS.index, default="utf_8")
    return encoding.replace("utf_8", "utf_8_sig")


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
