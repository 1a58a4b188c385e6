"""Making a store from a pipeline and notes, and opening a workspace again."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language

from spacy_wsd.formats.files import StrPath
from spacy_wsd.formats.records import as_records
from spacy_wsd.pipeline.loading import ensure_component
from spacy_wsd.teaching.workspace import intake
from spacy_wsd.teaching.workspace.base import copy_with_component, get_base, put_base
from spacy_wsd.teaching.workspace.file import Workspace, check_new
from spacy_wsd.teaching.workspace.log import AUDIT_MARK, Log
from spacy_wsd.teaching.workspace.store import MemoryStore, WorkspaceStore
from spacy_wsd.text.records import Record
from spacy_wsd.training.fitting import Trainer
from spacy_wsd.training.sample import read_sample

_PRIOR = "prior"


class Opened(NamedTuple):
    """What a learner works with."""

    base: Language
    store: WorkspaceStore
    trainer: Trainer


def create(
    nlp: Language,
    records: Iterable[Any],
    path: StrPath | None,
    who: str | None,
    *,
    resume: bool = False,
    audits_only: bool = False,
) -> Opened:
    """Read notes into a new workspace or, with no path, into memory."""

    def fill(store: WorkspaceStore, base: Language) -> Trainer:
        wsd, background = ensure_component(base), None
        notes = checked_notes(base, records, audits_only=audits_only)
        trainer = wsd.trainer(resume=resume or audits_only)
        if audits_only:
            sample = read_sample(notes, wsd.fitted_model().lexicon, trainer.pipeline)
            store.put(AUDIT_MARK, b"yes")
        else:
            sample = trainer.read(notes, wsd.lexicon)
            background = trainer.learn_background(sample)
        store.put(_PRIOR, json.dumps({"resume": resume or audits_only}).encode())
        intake.begin(Log(store, who), trainer, sample, background)
        return trainer

    base = copy_with_component(nlp)
    if path is None:
        return Opened(base, store := MemoryStore(), fill(store, base))
    check_new(Path(path))
    with Workspace.creating(Path(path)) as draft:
        put_base(draft, base)
        # If the pipeline will not open again, that shows now, before any answer is given.
        base = get_base(draft)
        trainer = fill(draft, base)
    return Opened(base, Workspace.open(Path(path)), trainer)


def reopen(path: StrPath, *, read_only: bool) -> Opened:
    with ExitStack() as on_error:
        workspace = on_error.enter_context(closing(Workspace.open(Path(path))))
        if read_only:
            workspace.detach()
        base = get_base(workspace)
        with workspace.decoding("its settings"):
            prior = json.loads(workspace.get(_PRIOR) or "null")
            resume = bool(prior["resume"] if prior else workspace.get(AUDIT_MARK))
        trainer = ensure_component(base).trainer(resume=resume)
        on_error.pop_all()
    # A workspace from before the glossary goes on without it, and so keeps its results.
    return Opened(base, workspace, trainer if prior else replace(trainer, uses_glossary=False))


def checked_notes(base: Language, records: Iterable[Any], *, audits_only: bool) -> Iterator[Record]:
    """Notes as records. For an audit, they lose their labels."""
    notes = as_records(records, ensure_component(base).spans_key)
    return map(_without_labels, notes) if audits_only else notes


def _without_labels(record: Record) -> Record:
    for span in record.get("spans", []):
        span.pop("label", None)
    return record
