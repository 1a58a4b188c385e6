"""The base pipeline, to which a learner's model is added."""

import copy

from spacy.language import Language
from spacy.util import load_config_from_str, load_model_from_config

from spacy_wsd.errors import InputError
from spacy_wsd.loading import ensure_component
from spacy_wsd.teaching.workspace import Workspace
from spacy_wsd.training.folded import FoldedModel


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
    """Record the whole pipeline, as spaCy serialises it, so that it may be moved or deleted."""
    workspace.put("config", nlp.config.to_str().encode())
    try:
        data = nlp.to_bytes()
    except (AttributeError, TypeError) as error:
        raise InputError(
            f"The pipeline cannot be saved, so a workspace cannot record it: {error}. Give its "
            "tokenizer and components `to_bytes` and `from_bytes` methods."
        ) from None
    workspace.put("pipeline", data)


def get_base(workspace: Workspace) -> Language:
    try:
        config = load_config_from_str(workspace.get("config").decode())
        return load_model_from_config(config).from_bytes(workspace.get("pipeline"))
    except InputError:
        raise
    except (ValueError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{workspace.path}: cannot open the workspace's base pipeline. Install or import what "
            f"its components need. spaCy says: {cause}"
        ) from None
