"""Saving a whole pipeline without the words of the notes that it has seen."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from spacy.kb import InMemoryLookupKB
from spacy.language import Language
from spacy.pipeline import EntityLinker
from spacy.strings import StringStore
from spacy.util import load_config, load_model_from_path
from thinc.api import Config

from spacy_wsd.errors import InputError
from spacy_wsd.pipeline.factory import FACTORY

# What spaCy writes beside the components' folders, and what file managers leave behind.
_PIPELINE_FILES = {"config.cfg", "meta.json", "tokenizer", "vocab", ".DS_Store", "Thumbs.db"}


def save(nlp: Language, path: str | Path) -> None:
    """Save a pipeline as `nlp.to_disk` does, but write no word that it has only seen in a text.

    The folder appears when it is complete, and `spacy.load` opens it.

    nlp (Language): The pipeline, which is left unchanged.
    path (str | Path): A new or empty folder, or a saved pipeline, which is replaced.
    """
    linkers = dict(_linkers(nlp))
    strings = StringStore(sorted(set(_needed_strings(nlp))))
    with _atomic_folder(Path(path)) as folder:
        nlp.to_disk(folder, exclude=["config", "vocab", *linkers])
        _config_without_notes(nlp).to_disk(folder / "config.cfg")
        nlp.vocab.to_disk(folder / "vocab", exclude=["strings"])
        strings.to_disk(folder / "vocab" / "strings.json")
        # A knowledge base would write all of the vocab's strings a second time.
        for name, linker in linkers.items():
            linker.to_disk(folder / name, exclude=["vocab", "kb"])
            linker.kb.to_disk(folder / name / "kb", exclude=["strings"])
            strings.to_disk(folder / name / "kb" / "strings.json")


def without_notes(nlp: Language) -> Language:
    """A copy of a pipeline whose own `to_disk` is safe, as long as it has been given no text."""
    with TemporaryDirectory() as folder:
        save(nlp, Path(folder, "pipeline"))
        return load_model_from_path(Path(folder, "pipeline"))


def check_destination(path: Path) -> None:
    """Refuse a path at which saving would fail, or destroy anything but an earlier pipeline."""
    parent = next((each for each in path.resolve().parents if each.exists()), path)
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise InputError(f"{path}: cannot make a folder in {parent}. Save it somewhere else.")
    if not path.exists():
        return
    if not path.is_dir():
        raise InputError(f"{path} is a file. Give the name of a folder to save the pipeline in.")
    names = {entry.name for entry in path.iterdir()}
    if others := sorted(names - _pipeline_files(path)):
        raise InputError(
            f"{path} holds {others[0]!r}, which is no part of a saved pipeline and would be lost. "
            "Give a new folder, or move that out of this one."
        )
    if path.samefile(".") or os.path.ismount(path):
        raise InputError(
            f"{path} is the working folder or a mount point, so it cannot be replaced. Give a new "
            f"folder inside it, such as {path / 'model'}."
        )


def _pipeline_files(path: Path) -> set[str]:
    if not ((path / "meta.json").is_file() and (path / "vocab").is_dir()):
        return set()
    try:
        return _PIPELINE_FILES | set(load_config(path / "config.cfg")["components"])
    except (OSError, ValueError, KeyError):
        return set()


@contextmanager
def _atomic_folder(target: Path) -> Iterator[Path]:
    """Yield a hidden folder beside the target, which takes its place if no error is raised."""
    check_destination(target)
    target = target.resolve()
    token = secrets.token_hex(4)
    draft = target.with_name(f".unfinished-{token}-{target.name}")
    earlier = target.with_name(f".replaced-{token}-{target.name}")
    draft.mkdir(parents=True)
    try:
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        if target.exists():
            target.rename(earlier)
        draft.rename(target)
    finally:
        if earlier.exists() and not target.exists():
            earlier.rename(target)
        shutil.rmtree(draft, ignore_errors=True)
        shutil.rmtree(earlier, ignore_errors=True)


def _needed_strings(nlp: Language) -> Iterator[str]:
    """The strings that components know only by their hashes. Others return as they are used."""
    known = nlp.vocab.strings
    yield from (known[key] for key in nlp.vocab.vectors.keys() if key in known)  # noqa: SIM118
    for _, pipe in nlp.components:
        yield from (label for label in getattr(pipe, "labels", ()) if isinstance(label, str))
    for _, linker in _linkers(nlp):
        yield from linker.kb.get_entity_strings()
        yield from linker.kb.get_alias_strings()


def _linkers(nlp: Language) -> Iterator[tuple[str, Any]]:
    for name, pipe in nlp.components:
        if isinstance(pipe, EntityLinker) and isinstance(pipe.kb, InMemoryLookupKB):
            yield name, pipe


def _config_without_notes(nlp: Language) -> Config:
    """The config, less the notes that `initialize` was given and the paths to training data."""
    config = nlp.config.copy()
    for name, settings in config["initialize"]["components"].items():
        if config["components"].get(name, {}).get("factory") == FACTORY:
            settings.pop("notes", None)
    needed_to_load = repr([config["nlp"], config["components"]])
    paths: dict[str, Any] = config["paths"]
    paths.update({key: None for key in paths if f"${{paths.{key}" not in needed_to_load})
    return config
