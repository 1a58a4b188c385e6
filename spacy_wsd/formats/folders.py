"""Find the files of notes that some paths stand for."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from spacy_wsd.errors import InputError
from spacy_wsd.formats.files import STANDARD, StrPath, logger, reading, suffix_of
from spacy_wsd.formats.reader import TABLE_SUFFIXES

TEXT_SUFFIXES = (".txt", ".text")

_SUFFIXES = (*TABLE_SUFFIXES, *TEXT_SUFFIXES, ".spacy", ".arff")
# What file managers, Office and Spark leave beside the files that matter.
_NOT_NOTES = ("Thumbs.db", "desktop.ini", "__MACOSX", "_SUCCESS", "_temporary", "_spark_metadata")
_NOT_NOTES_STARTS = (".", "~$", "_started_", "_committed_", "_metadata", "_common_metadata")
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class NoteFile(NamedTuple):
    """A file of notes.

    name (str): Goes into the ids of its notes: as much of its path as tells it from the others.
    partitions (dict): The columns that Spark has moved into its folders' names, as in `year=2024`.
    """

    path: Path
    name: str
    partitions: dict[str, str | None]


class NoteFiles:
    """The files in and below some paths, which are checked at once and listed lazily.

    Iterating yields a `NoteFile` for each, always in the same order.

    paths (StrPath | Iterable[StrPath]): Files and folders. One that is given twice counts once.
    """

    def __init__(self, paths: StrPath | Iterable[StrPath]) -> None:
        roots: dict[str, Path] = {}
        for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
            with reading(Path(path)):
                roots.setdefault(os.path.realpath(path, strict=Path(path) != STANDARD), Path(path))
        self.roots = list(roots.values())
        self._suffixes = [_suffixes_to_read(root) for root in self.roots]

    def __iter__(self) -> Iterator[NoteFile]:
        names = Counter(root.name for root in self.roots)
        for root, suffixes in zip(self.roots, self._suffixes, strict=True):
            name = Path(root.name) if names[root.name] == 1 else root
            if not root.is_dir():
                yield NoteFile(root, name.as_posix(), {})
                continue
            prefix = name if len(self.roots) > 1 else Path()
            for path in walk(root):
                if suffix_of(path) in suffixes:
                    parts = path.parts[len(root.parts) :]
                    yield NoteFile(path, prefix.joinpath(*parts).as_posix(), _partitions(parts))

    @property
    def paths(self) -> Iterator[Path]:
        """The path of each file."""
        return (file.path for file in self)


def walk(folder: Path, seen: set[Path] | None = None) -> Iterator[Path]:
    """Yield files in order, but for hidden ones and those that Office and Spark leave behind."""
    seen = set() if seen is None else seen
    seen.add(folder.resolve())
    with reading(folder), os.scandir(folder) as listing:
        entries = sorted((entry.name, entry.is_dir()) for entry in listing)
    for name, is_folder in entries:
        if name.startswith(_NOT_NOTES_STARTS) or name in _NOT_NOTES:
            continue
        if not is_folder:
            yield folder / name
        elif (folder / name).resolve() not in seen:
            yield from walk(folder / name, seen)


def _partitions(parts: Sequence[str]) -> dict[str, str | None]:
    pairs = (part.split("=", 1) for part in parts[:-1] if "=" in part[1:])
    return {unquote(key): None if text == _NO_PARTITION else unquote(text) for key, text in pairs}


def _suffixes_to_read(root: Path) -> set[str]:
    if (root / "_delta_log").is_dir():
        raise InputError(
            f"{root} is a Delta table, whose files also hold deleted rows. Write it out as "
            "Parquet, or run the pipeline on Spark."
        )
    found = Counter(map(suffix_of, walk(root) if root.is_dir() else [root]))
    # MSH WSD comes with lists of its terms and senses, which are not notes.
    if ".arff" in found:
        return {".arff"}
    known = set(found).intersection(_SUFFIXES)
    if not known:
        raise InputError(
            f"{root}: found no file with a name that tells its format. Notes are read from files "
            f"that end in {', '.join(_SUFFIXES)}, with or without .gz."
        )
    found.pop(".ann", None)  # these are read with their notes
    if others := [f"{n:,} {s or 'with no suffix'}" for s, n in found.items() if s not in known]:
        logger.warning("%s: left out files of other kinds: %s.", root, ", ".join(others[:10]))
    return known
