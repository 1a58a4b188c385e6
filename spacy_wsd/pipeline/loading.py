"""Opening pipelines, with errors that say what to do."""

from pathlib import Path
from typing import cast

import spacy
from spacy.language import Language

from spacy_wsd.errors import InputError
from spacy_wsd.glossary.reading import GLOSSARY
from spacy_wsd.pipeline import FACTORY
from spacy_wsd.pipeline.component import InformedWSD


def load_base(name: str | Path | None) -> Language:
    """Open a pipeline's folder or package, `glossary:en` or `blank:LANG`. None is `blank:en`."""
    if str(name) == GLOSSARY:
        ensure_component(nlp := spacy.blank("en"))
        return nlp
    try:
        return spacy.load(name or "blank:en")
    except InputError:
        raise
    except (OSError, EOFError, ValueError, TypeError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{name}: cannot open the pipeline. Give a folder that `train` or spaCy wrote, an "
            f"installed package, or blank:LANG. spaCy says: {cause}"
        ) from None


def find_component(nlp: Language) -> InformedWSD | None:
    """The pipeline's first `informed_wsd` component, whatever its name."""
    return next((pipe for _, pipe in nlp.pipeline if isinstance(pipe, InformedWSD)), None)


def ensure_component(nlp: Language, method: str | None = None) -> InformedWSD:
    """The pipeline's `informed_wsd` component, which is added last if there is none.

    method: The one that it must have. What another method has learnt is never dropped in silence.
    """
    config = {"method": method} if method else {}
    if (wsd := find_component(nlp)) is None:
        return cast(InformedWSD, nlp.add_pipe(FACTORY, config=config))
    if method in (None, "", wsd.method):
        return wsd
    if wsd.model is not None:
        raise InputError(
            f"The base pipeline was taught with {wsd.method}, and {method} cannot go on from that. "
            "Leave out --method, or start from a base that has not been taught."
        )
    settings = {
        key: value for key, value in nlp.get_pipe_config(wsd.name).items() if key != "factory"
    }
    other = cast(InformedWSD, nlp.replace_pipe(wsd.name, FACTORY, config=settings | config))
    other.lexicon = wsd.lexicon
    return other


def load_pipeline(name: str | Path) -> tuple[Language, InformedWSD]:
    """Open a trained pipeline. Return it, and its component."""
    nlp = load_base(name)
    if (wsd := find_component(nlp)) is None:
        raise InputError(
            f"{name}: the pipeline has no {FACTORY} component. Make one with `spacy-wsd train`."
        )
    wsd.fitted_model()
    return nlp, wsd
