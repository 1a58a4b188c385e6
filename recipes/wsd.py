"""The recipes `wsd.teach`, `wsd.audit` and `wsd.audit-result`.

Prodigy finds them once spacy-wsd is installed. To run a changed copy, pass it with `-F`.
"""

# Prodigy's argument parser reads `Optional[str]`, but not `str | None`.
# ruff: noqa: UP045

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Optional

import srsly
from prodigy.components.db import connect
from prodigy.core import Arg, recipe

from spacy_wsd.errors import InputError
from spacy_wsd.formats.notes import Columns, read_notes
from spacy_wsd.formats.tables import read_cues
from spacy_wsd.glossary.reading import GLOSSARY, read_sense_sources
from spacy_wsd.pipeline.loading import ensure_component, load_base, load_pipeline
from spacy_wsd.teaching.audit.report import AuditReport
from spacy_wsd.teaching.learner import ActiveLearner
from spacy_wsd.teaching.prodigy.audit import audit_answers, audit_report, draw_cards
from spacy_wsd.teaching.prodigy.cards import EVIDENCE, check_answer, last_answers
from spacy_wsd.teaching.prodigy.feed import Feed
from spacy_wsd.text.records import Record

_NOTES = "Files or folders of notes, separated by commas"
_COLUMNS = {
    "text_column": Arg("--text-column", help="The column of the note's text"),
    "id_column": Arg("--id-column", help="The column of the note's id"),
    "patient_column": Arg("--patient-column", help="The column of the patient's id"),
}


@recipe(
    "wsd.teach",
    dataset=Arg(help="Dataset to save the answers to, and to resume from"),
    notes=Arg(help=_NOTES),
    senses=Arg("--senses", help="A senses table, or glossary:en. Separate several by commas"),
    terms=Arg("--terms", help="Take these terms from the glossary, separated by commas"),
    cues=Arg("--cues", help="Cues, as JSONL or a table"),
    base=Arg("--base", help="The spaCy pipeline to add the component to"),
    method=Arg("--method", help="informed.v1, or wang2018.v1 for the paper's method"),
    term=Arg("--term", help="Ask about this term only"),
    **_COLUMNS,
)
def teach(
    dataset: str,
    notes: str,
    senses: Optional[str] = None,
    cues: Optional[str] = None,
    base: Optional[str] = None,
    term: Optional[str] = None,
    text_column: Optional[str] = None,
    id_column: Optional[str] = None,
    patient_column: Optional[str] = None,
    terms: Optional[str] = None,
    method: Optional[str] = None,
) -> dict[str, Any]:
    """Choose the senses of the mentions that teach the model most, and highlight the evidence."""
    with _without_traceback():
        earlier = last_answers(_rows(dataset), dataset)
        nlp = load_base(base)
        wsd = ensure_component(nlp, method)
        wsd.add_senses(read_sense_sources(_paths(senses) if senses else [], terms))
        wsd.add_cues(read_cues(cues) if cues else [])
        records = _read(notes, Columns(text_column, id_column, patient_column))
        learner = ActiveLearner(nlp, records, resume=wsd.model is not None)
        feed = Feed(learner, earlier, term)

    def stream() -> Iterator[dict[str, Any]]:
        yield from feed.cards()
        print(learner.explain_end(term))

    return {
        "dataset": dataset,
        "view_id": "blocks",
        "stream": stream(),
        "update": feed.update,
        "validate_answer": check_answer,
        "progress": lambda *args, **kwargs: feed.share_done(),
        "on_exit": lambda controller: learner.close(),
        "config": {
            "blocks": [{"view_id": "spans_manual"}, {"view_id": "choice", "text": None}],
            "labels": [EVIDENCE],
            "keymap_by_label": {EVIDENCE: "e", **{str(i): str(i + 1) for i in range(9)}},
            "choice_style": "single",
            "choice_auto_accept": False,
            "exclude_by": "task",
            # The model lags by some three batches. A small one still leaves answers to undo.
            "batch_size": 2,
        },
    }


@recipe(
    "wsd.audit",
    dataset=Arg(help="Dataset to save the answers to, and to resume from"),
    pipeline=Arg(help="A pipeline's folder or package, or glossary:en"),
    notes=Arg(help=_NOTES),
    size=Arg("--size", help="How many mentions to draw"),
    exclude=Arg("--exclude", help="Leave out the notes of these datasets, separated by commas"),
    **_COLUMNS,
)
def audit(
    dataset: str,
    pipeline: str,
    notes: str,
    size: Optional[int] = None,
    exclude: Optional[str] = None,
    text_column: Optional[str] = None,
    id_column: Optional[str] = None,
    patient_column: Optional[str] = None,
) -> dict[str, Any]:
    """Measure a pipeline's accuracy on a blind random sample of mentions."""
    with _without_traceback():
        earlier = audit_answers(_rows(dataset), dataset)
        names = exclude.split(",") if exclude else []
        taught = {a.note_id for n in names for a in last_answers(_rows(n, must_exist=True), n)}
        records = _read(notes, Columns(text_column, id_column, patient_column))
        records = (record for record in records if record["id"] not in taught)
        learner = ActiveLearner.for_audit(load_pipeline(pipeline)[0], records)
        cards = draw_cards(learner, dataset, earlier, size)
    answered = {str(answer.key) for answer in earlier}
    return {
        "dataset": dataset,
        "view_id": "choice",
        "stream": (card for card in cards if _key(card) not in answered),
        "update": lambda rows: answered.update(map(_key, rows)),
        "validate_answer": check_answer,
        "progress": lambda *args, **kwargs: len(answered) / len(cards),
        "on_exit": lambda controller: _print(_result(dataset)),
        "config": {"choice_style": "single", "choice_auto_accept": True, "exclude_by": "task"},
    }


@recipe(
    "wsd.audit-result",
    dataset=Arg(help="Dataset that wsd.audit saved to"),
    as_json=Arg("--json", help="Print JSON"),
)
def audit_result(dataset: str, as_json: bool = False) -> None:
    """Print the result of an audit, from its dataset alone."""
    with _without_traceback():
        report = _result(dataset, must_exist=True)
    if not as_json:
        return _print(report)
    of_a_workspace = {"stale", "is_stopped", "n_known", "at", "experts", "model"}
    figures = {key: value for key, value in report.to_dict().items() if key not in of_a_workspace}
    print(srsly.json_dumps(figures, indent=2))


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


def _rows(dataset: str, *, must_exist: bool = False) -> list[dict[str, Any]]:
    db = connect()
    if dataset in db:
        return db.get_dataset_examples(dataset)
    if must_exist:
        raise InputError(f"Prodigy has no dataset {dataset!r}. Check its name.")
    return []


def _read(notes: str, columns: Columns) -> Iterator[Record]:
    return read_notes(_paths(notes), columns=columns)


def _paths(listed: str) -> list[str]:
    """The names that commas separate, unless the comma is part of a name."""
    paths = listed.split(",")
    return paths if paths[0] == GLOSSARY or Path(paths[0]).exists() else [listed]


def _key(card: dict[str, Any]) -> str:
    return card["wsd"]["question"]["key"]


def _result(dataset: str, *, must_exist: bool = False) -> AuditReport:
    return audit_report(audit_answers(_rows(dataset, must_exist=must_exist), dataset))


def _print(report: AuditReport) -> None:
    print(report)
    for term, senses in report.precision.items():
        for sense, precision in senses.items():
            print(f"  {term} as {sense}: precision {precision}")
