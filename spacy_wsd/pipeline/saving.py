"""Saving a whole pipeline without the words of the notes that it has seen."""

from collections.abc import Iterator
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
from spacy_wsd.formats.atomic import atomic_path, check_folder
from spacy_wsd.pipeline import FACTORY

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
    check_destination(Path(path))
    with atomic_path(path, folder=True) as folder:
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
    names = {entry.name for entry in path.iterdir()} if path.is_dir() else set()
    if others := sorted(names - _pipeline_files(path)):
        raise InputError(
            f"{path} holds {others[0]!r}, which is no part of a saved pipeline and would be lost. "
            "Give a new folder, or move that out of this one."
        )
    check_folder(path)


def _pipeline_files(path: Path) -> set[str]:
    if not ((path / "meta.json").is_file() and (path / "vocab").is_dir()):
        return set()
    try:
        return _PIPELINE_FILES | set(load_config(path / "config.cfg")["components"])
    except (OSError, ValueError, KeyError):
        return set()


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
