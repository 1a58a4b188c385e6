"""Find the files of notes that some paths stand for."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy_wsd.errors import InputError
from spacy_wsd.formats.files import StrPath, logger, reading, suffix_of
from spacy_wsd.formats.reader import TABLE_SUFFIXES

TEXT_SUFFIXES = (".txt", ".text")

_SUFFIXES = (*TABLE_SUFFIXES, *TEXT_SUFFIXES, ".spacy", ".arff")
_NOT_NOTES = ("_SUCCESS", "__MACOSX", "Thumbs.db", "desktop.ini")


class NoteFiles:
    """The files in and below some paths, which are checked at once and listed lazily.

    Iterating yields each file, always in the same order, with the name that goes into the ids of
    its notes: its own name, or as much of its path as tells it from the others.

    paths (StrPath | Iterable[StrPath]): Files and folders. One that is given twice counts once.
    """

    def __init__(self, paths: StrPath | Iterable[StrPath]) -> None:
        roots: dict[str, Path] = {}
        for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
            with reading(Path(path)):
                roots.setdefault(os.path.realpath(path, strict=True), Path(path))
        self.roots = list(roots.values())
        self._suffixes = [_suffixes_to_read(root) for root in self.roots]

    def __iter__(self) -> Iterator[tuple[Path, str]]:
        names = Counter(root.name for root in self.roots)
        for root, suffixes in zip(self.roots, self._suffixes, strict=True):
            name = Path(root.name) if names[root.name] == 1 else root
            if not root.is_dir():
                yield root, name.as_posix()
                continue
            prefix = name if len(self.roots) > 1 else Path()
            for path in walk(root):
                if suffix_of(path) in suffixes:
                    yield path, prefix.joinpath(*path.parts[len(root.parts) :]).as_posix()


def walk(folder: Path, seen: set[Path] | None = None) -> Iterator[Path]:
    """Yield files in order, but for hidden ones and those that Office and Spark leave behind."""
    seen = set() if seen is None else seen
    seen.add(folder.resolve())
    with reading(folder), os.scandir(folder) as listing:
        entries = sorted((entry.name, entry.is_dir()) for entry in listing)
    for name, is_folder in entries:
        if name.startswith((".", "~$")) or name in _NOT_NOTES:
            continue
        if not is_folder:
            yield folder / name
        elif (folder / name).resolve() not in seen:
            yield from walk(folder / name, seen)


def _suffixes_to_read(root: Path) -> set[str]:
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
    if others := [f"{n:,} {s or 'with no suffix'}" for s, n in found.items() if s not in known]:
        logger.warning("%s: left out files of other kinds: %s.", root, ", ".join(others[:10]))
    return known
