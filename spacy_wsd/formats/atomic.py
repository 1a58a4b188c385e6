"""The one writer of files, folders and workspaces, which appear only when they are complete."""

import glob
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from spacy_wsd.errors import InputError
from spacy_wsd.formats.files import StrPath

# A writer works in a hidden folder beside its target, and holds a lock there while it lives.
_PREFIX, _TOKEN_LENGTH = ".unfinished-", 8
_LOCK, _REPLACED = ".lock", ".replaced"


@contextmanager
def atomic_path(target: StrPath, *, folder: bool = False, private: bool = False) -> Iterator[Path]:
    """Yield a path to write to. If no error is raised, that is synced and moved to `target`.

    Missing folders are made, what is replaced keeps its permissions, and what a killed writer
    of this target left is cleared. An OSError in writing names the target.

    folder (bool): Write a folder. The caller must have checked that the old one may be lost.
    private (bool): Make a new file that only its owner can read.
    """
    from filelock import FileLock

    if not folder:
        check_file(Path(target))
    place = Path(target).resolve()
    scratch = place.with_name(f"{_PREFIX}{secrets.token_hex(_TOKEN_LENGTH // 2)}-{place.name}")
    draft = scratch / place.name
    try:
        _clear_abandoned(place)
        scratch.mkdir(parents=True)
        with FileLock(scratch / _LOCK):
            if folder:
                draft.mkdir(0o700 if place.exists() else 0o777)
            else:
                draft.touch(0o600 if private or place.exists() else 0o666)
            yield draft
            _move(draft, place)
    except OSError as error:
        if error.filename and not Path(os.fsdecode(error.filename)).is_relative_to(scratch):
            raise
        raise OSError(error.errno, error.strerror or str(error), str(target)) from None
    finally:
        _clear(scratch, place)


def check_file(path: Path) -> None:
    """Refuse a name that is taken by something other than a file."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a device. Give the name of a file.")


def check_folder(path: Path) -> None:
    """Refuse a name at which no folder can be made or replaced."""
    parent = next((each for each in path.resolve().parents if each.exists()), path)
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise InputError(f"{path}: cannot make a folder in {parent}. Save it somewhere else.")
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Give the name of a folder.")
    if path.exists() and (path.samefile(".") or os.path.ismount(path)):
        raise InputError(
            f"{path} is the working folder or a mount point, so it cannot be replaced. Give a new "
            "folder inside it."
        )


def _move(draft: Path, place: Path) -> None:
    for path in (*draft.rglob("*"), draft):
        _sync(path)
    if place.exists():
        shutil.copymode(place, draft)
    if place.is_dir():  # no system call replaces a folder that holds something
        place.rename(draft.with_name(_REPLACED))
    draft.replace(place)
    _sync(place.parent)


def _sync(path: Path) -> None:
    if path.is_dir():
        with suppress(OSError):  # Windows and some network disks cannot sync a folder
            handle = os.open(path, os.O_RDONLY)
            try:
                os.fsync(handle)
            finally:
                os.close(handle)
    else:
        with path.open("r+b") as file:
            os.fsync(file.fileno())


def _clear_abandoned(place: Path) -> None:
    from filelock import FileLock

    for scratch in place.parent.glob(f"{_PREFIX}{'?' * _TOKEN_LENGTH}-{glob.escape(place.name)}"):
        with suppress(OSError):  # a Timeout, if its writer lives; or it is someone else's
            if scratch.is_dir():
                with FileLock(scratch / _LOCK, timeout=0):
                    pass
                _clear(scratch, place)
            else:
                scratch.unlink()


def _clear(scratch: Path, place: Path) -> None:
    """Remove a writer's folder. If it stopped between its two moves, the old folder goes back."""
    if (scratch / _REPLACED).exists() and not place.exists():
        (scratch / _REPLACED).rename(place)
    shutil.rmtree(scratch, ignore_errors=True)
