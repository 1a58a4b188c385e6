"""Apply a pipeline to a Spark DataFrame of notes."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy_wsd.batch.checkpoint import fingerprint
from spacy_wsd.batch.rows import MentionRows
from spacy_wsd.errors import InputError
from spacy_wsd.formats.chunks import arrow_table
from spacy_wsd.formats.columns import DEFAULT_COLUMNS, Columns, Layout
from spacy_wsd.formats.extras import import_extra
from spacy_wsd.formats.files import StrPath
from spacy_wsd.formats.folders import walk
from spacy_wsd.formats.rows import Row, column_key
from spacy_wsd.formats.sources import Note, table_notes
from spacy_wsd.pipeline.loading import load_pipeline

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from spacy_wsd.pipeline.component import InformedWSD

_SPARK_TYPES = {str: "string", int: "long", float: "double"}


def apply(
    pipeline: StrPath,
    notes: "DataFrame",
    *,
    columns: Columns = DEFAULT_COLUMNS,
    keep: Sequence[str] = (),
    details: bool = False,
) -> "DataFrame":
    """Disambiguate a DataFrame of notes, lazily. Each worker loads the pipeline once.

    pipeline (StrPath): A trained pipeline: a folder that has the same path on the driver and on
        every worker, or a package that is installed on all of them.
    notes (DataFrame): The notes, with a text and an id, and optionally `spans`. A bad row fails
        the job, with an error that gives its id.
    columns (Columns): Where the DataFrame holds the text and the id.
    keep (Sequence[str]): Columns to repeat in each row. They keep their types.
    details (bool): Add a snippet, the two likeliest senses and the strongest reason.
    RETURNS (DataFrame): One row a mention, with the columns that `spacy-wsd apply` writes.
    """
    import_extra("pyarrow", "spark")
    from pyspark.sql.types import DoubleType, LongType, StringType, StructField, StructType

    names = {column_key(name): name for name in notes.columns}
    layout = columns.layout(names, "The DataFrame")
    for part in ("text", "id"):
        if getattr(layout, part) is None:
            raise InputError(
                f"The DataFrame has no column `{getattr(columns, part) or part}`, only "
                f'{", ".join(notes.columns)}. Pass columns=Columns({part}="...") to name it.'
            )
    nlp, wsd = load_pipeline(str(pipeline))  # a wrong pipeline fails here, and not in every task
    job = MentionRows(wsd, None, "", keep, details)
    if layout.patient:
        names.setdefault("patient", names[layout.patient])

    def column(key: str | None) -> Any:
        if key not in names:
            raise InputError(f"The notes have no column `{key}` to keep. Check its name.")
        return notes["`" + names[key].replace("`", "``") + "`"]

    # Under these names, no column that is kept can be taken for a part of the note.
    parts = {"text": column(layout.text), "note_id": column(layout.id).cast("string")}
    if "spans" in names:
        parts["spans"] = column("spans")
    if layout.line:
        parts["line"] = column(layout.line)
    kept = {f"kept_{i}": column(column_key(name)) for i, name in enumerate(job.keep)}
    selected = notes.select(*(each.alias(name) for name, each in (parts | kept).items()))
    if layout.line:
        selected = selected.repartition("note_id").sortWithinPartitions("note_id", "line")

    types = {str: StringType(), int: LongType(), float: DoubleType()}
    own = [types[kind] for kind in job.columns.values() if kind]
    kinds = [*own, *(selected.schema[name].dataType for name in kept)]
    schema = StructType(list(map(StructField, job.columns, kinds)))
    source = str(Path(pipeline).resolve() if Path(pipeline).exists() else pipeline)
    revision = fingerprint(walk(nlp.path) if nlp.path else ())
    run = partial(_run_partition, source, revision, list(kept), details, schema.names)
    return selected.mapInArrow(run, schema)


@lru_cache(maxsize=2)
def _load(source: str, revision: str) -> "InformedWSD":
    """Spark reuses its workers, so `revision` tells a retrained pipeline from the cached one."""
    return load_pipeline(source)[1]


def _run_partition(
    source: str,
    revision: str,
    keep: list[str],
    details: bool,
    names: list[str],
    tables: Iterable[Any],
) -> Iterator[Any]:
    rest = iter(tables)
    for first in rest:
        types = {field.name: field.type for field in first.schema}
        job = MentionRows(_load(source, revision), None, "", keep, details, types)
        values = (note for table in chain([first], rest) for note in table.to_pylist())
        rows = (Row(note, f"Note {note['note_id']}") for note in values)
        if "line" in types:  # the rows of a note are together
            groups = groupby(rows, itemgetter("note_id"))
            notes = (note for _, own in groups for note in table_notes([*own], DEFAULT_COLUMNS))
        else:
            notes = (Note(row, Layout("text", "note_id", None, None)) for row in rows)
        for batch in filter(None, job.rows_of(notes)):
            yield from arrow_table(job.columns, batch).rename_columns(names).to_batches()
