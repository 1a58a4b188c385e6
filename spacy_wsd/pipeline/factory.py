"""Registration with spaCy. Every pipeline on the machine imports this, so it stays light."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from spacy.util import registry

from spacy_wsd.pipeline import FACTORY


@Language.factory(
    FACTORY,
    assigns=["doc.spans", "doc._.mentions", "span._.sense", "span._.sense_scores", "token._.sense"],
    default_config={
        "method": "informed.v1",
        "glossary": True,
        "spans_key": "wsd",
        "annotate_ents": False,
        "threshold": 0.8,
        "scorer": {"@scorers": "spacy_wsd.scorer.v1"},
    },
    default_score_weights={
        "wsd_acc": 1.0,
        "wsd_macro_f": 0.0,
        "wsd_coverage": 0.0,
        "wsd_per_term": None,
    },
)
def make_informed_wsd(
    nlp: Language,
    name: str,
    method: str,
    glossary: bool,
    spans_key: str,
    annotate_ents: bool,
    threshold: float,
    scorer: Callable | None,
) -> Any:
    from spacy_wsd.pipeline.component import InformedWSD

    return InformedWSD(
        nlp,
        name,
        method=method,
        glossary=glossary,
        spans_key=spans_key,
        annotate_ents=annotate_ents,
        threshold=threshold,
        scorer=scorer,
    )


@Language.factory("wsd_long_forms", assigns=["span._.long_form"], requires=["doc._.mentions"])
def make_long_forms(nlp: Language, name: str) -> Callable:
    from spacy_wsd.pipeline.long_forms import register_long_forms, set_long_forms

    register_long_forms()
    return set_long_forms


@registry.scorers("spacy_wsd.scorer.v1")
def make_scorer() -> Callable:
    from spacy_wsd.pipeline.scoring import score_examples

    return score_examples


@registry.callbacks("spacy_wsd.without_notes.v1")
def make_without_notes() -> Callable[[Language], Language]:
    from spacy_wsd.pipeline.saving import without_notes

    return without_notes
