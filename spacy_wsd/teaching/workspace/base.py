"""The base pipeline, to which a learner's model is added."""

import copy
import io
import tempfile
import zipfile
from pathlib import Path

import spacy
from spacy.language import Language

from spacy_wsd.errors import InputError
from spacy_wsd.pipeline.loading import ensure_component
from spacy_wsd.pipeline.saving import save
from spacy_wsd.prediction.folded import FoldedModel
from spacy_wsd.teaching.workspace.file import Workspace


def copy_with_component(nlp: Language) -> Language:
    nlp = copy.deepcopy(nlp)
    ensure_component(nlp)
    return nlp


def with_model(base: Language, model: FoldedModel) -> Language:
    """A copy of the base pipeline that predicts with a model."""
    nlp = copy.deepcopy(base)
    wsd = ensure_component(nlp)
    wsd.lexicon = model.lexicon.copy()
    wsd.set_model(model)
    return nlp


def put_base(workspace: Workspace, nlp: Language) -> None:
    """Record the whole pipeline as a zipped folder, so that the original may be moved or deleted.

    `nlp.to_bytes` would be simpler, but an entity ruler comes back from it without its phrases.
    """
    zipped = io.BytesIO()
    with tempfile.TemporaryDirectory() as name, zipfile.ZipFile(zipped, "w") as archive:
        folder = Path(name, "base")
        try:
            save(nlp, folder)
        except (AttributeError, TypeError) as error:
            part = _unsaveable_part(nlp, Path(name))
            raise InputError(
                f"The pipeline cannot be saved, so a workspace cannot record it: {error}. Teach "
                f"without {part}, and add that to the trained pipeline."
            ) from None
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    workspace.put("pipeline", zipped.getvalue())


def _unsaveable_part(nlp: Language, scratch: Path) -> str:
    for i, (name, pipe) in enumerate(nlp.components):
        try:
            if hasattr(pipe, "to_disk"):
                pipe.to_disk(scratch / str(i), exclude=["vocab"])
        except (AttributeError, TypeError):
            return f"the component {name!r}"
    return "the part that fails"


def get_base(workspace: Workspace) -> Language:
    with tempfile.TemporaryDirectory() as folder:
        with workspace.decoding("its base pipeline"):
            archive = zipfile.ZipFile(io.BytesIO(workspace.get("pipeline")))
            for name in archive.namelist():
                archive.read(name)  # which checks its sum, so what fails below is no damage
        archive.extractall(folder)
        try:
            return spacy.load(folder)
        except InputError:
            raise
        except (ValueError, ImportError, OSError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"{workspace.path}: cannot open the workspace's base pipeline. Install or import "
                f"what its components need. The cause: {cause}"
            ) from None
