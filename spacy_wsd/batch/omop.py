"""Mentions as the NOTE_NLP table of the OMOP Common Data Model, version 5.4."""

import json
import re
from collections.abc import Sequence
from datetime import date, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from spacy_wsd.batch.answers import is_experts
from spacy_wsd.batch.jobs import Chunks, Job, Task
from spacy_wsd.errors import InputError
from spacy_wsd.formats.chunks import Chunk, json_lines
from spacy_wsd.formats.output import write_table
from spacy_wsd.formats.sources import Note
from spacy_wsd.text.records import Mention, Record, snippet

NOTE_NLP_COLUMNS: dict[str, type] = {
    "note_nlp_id": int,
    "note_id": int,
    "section_concept_id": int,
    "snippet": str,
    "offset": str,
    "lexical_variant": str,
    "note_nlp_concept_id": int,
    "note_nlp_source_concept_id": int,
    "nlp_system": str,
    "nlp_date": date,
    "nlp_datetime": datetime,
    "term_exists": str,
    "term_temporal": str,
    "term_modifiers": str,
}

# The table holds 250 characters, and CSV may put an apostrophe before them.
_LONGEST = 249
# A bare number may as well be a code of SNOMED CT or RxNorm.
_CONCEPT_ID = re.compile(r"(?i)OMOP:([0-9]{1,10})")


class NoteNlpRows(Job):
    """One row for each mention that is a term. Rows are numbered and dated as they are written."""

    def task(self, record: Record, note: Note) -> Task:
        if not re.fullmatch("-?[0-9]{1,18}", record.get("id", "")):
            raise InputError(
                f"{note.where}: NOTE_NLP needs the note's id as a whole number. Give the notes "
                "with the NOTE table's `note_id`."
            )
        return Task(record, {})

    def encode(self, tasks: Sequence[Task], mentions: Sequence[list[Mention]]) -> list[Chunk]:
        rows = (
            _row(task.record, mention)
            for task, found in zip(tasks, mentions, strict=True)
            for mention in found
            if mention["status"] != "not_term"
        )
        return [Chunk((), json_lines(rows))]

    def write(self, output: Path, chunks: Chunks) -> None:
        now = datetime.now().replace(microsecond=0)
        run = dict.fromkeys(NOTE_NLP_COLUMNS) | {
            "nlp_system": f"spacy-wsd {version('spacy-wsd')}",
            "nlp_date": now.date(),
            "nlp_datetime": now,
        }
        lines = (line for chunk in chunks() for line in chunk.data.splitlines())
        rows = (run | json.loads(line) | {"note_nlp_id": n} for n, line in enumerate(lines, 1))
        write_table(output, rows, NOTE_NLP_COLUMNS)


def _row(record: Record, mention: Mention) -> dict[str, Any]:
    concept = _CONCEPT_ID.fullmatch(mention["kb_id"] or "")
    modifiers = {
        "status": mention["status"],
        "sense": mention["sense"],
        "kb_id": mention["kb_id"],
        "probability": mention["scores"] and f"{max(mention['scores'].values()):.3f}",
        "decided_by": is_experts(mention) and "expert",
    }
    pairs = (f"{key}={str(text).replace(';', ',')}" for key, text in modifiers.items() if text)
    return {
        "note_id": int(record["id"]),
        "snippet": snippet(record["text"], mention["start"], mention["end"])[:_LONGEST],
        "offset": str(mention["start"]),
        "lexical_variant": mention["text"][:_LONGEST],
        "note_nlp_concept_id": int(concept[1]) if concept and int(concept[1]) < 2**31 else None,
        "term_modifiers": ";".join(pairs)[:2000],
    }
