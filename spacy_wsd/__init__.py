"""Word sense disambiguation for medical text, as a spaCy component."""

from importlib import import_module
from typing import Any

# Every spaCy pipeline on the machine imports this package, so its exports load on first use.
_EXPORTS = {
    "ActiveLearner": "spacy_wsd.teaching.learner",
    "InformedWSD": "spacy_wsd.pipeline.component",
    "InputError": "spacy_wsd.errors",
    "evaluate": "spacy_wsd.pipeline.scoring",
    "expand": "spacy_wsd.pipeline.expand",
    "read_cues": "spacy_wsd.formats.tables",
    "read_glossary": "spacy_wsd.glossary.reading",
    "read_notes": "spacy_wsd.formats.notes",
    "read_senses": "spacy_wsd.formats.tables",
    "register_extensions": "spacy_wsd.pipeline.annotations",
    "render": "spacy_wsd.pipeline.render",
    "save": "spacy_wsd.pipeline.saving",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)
