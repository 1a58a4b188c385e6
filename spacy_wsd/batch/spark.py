"""Apply a pipeline to a Spark DataFrame of notes."""

from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy_wsd.batch.checkpoint import fingerprint
from spacy_wsd.batch.rows import MENTION_COLUMNS, batches, run_batch
from spacy_wsd.errors import InputError
from spacy_wsd.formats.extras import import_extra
from spacy_wsd.formats.files import StrPath
from spacy_wsd.formats.folders import walk
from spacy_wsd.formats.notes import DEFAULT_COLUMNS, Columns
from spacy_wsd.formats.output import arrow_schema
from spacy_wsd.formats.records import records_and_errors
from spacy_wsd.formats.rows import Row, column_key
from spacy_wsd.pipeline.loading import load_pipeline

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from spacy_wsd.pipeline.component import InformedWSD

_SPARK_TYPES = {str: "string", int: "long", float: "double"}


def apply(
    pipeline: StrPath, notes: "DataFrame", *, columns: Columns = DEFAULT_COLUMNS
) -> "DataFrame":
    """Disambiguate a DataFrame of notes, lazily. Each worker loads the pipeline once.

    pipeline (StrPath): A trained pipeline: a folder that has the same path on the driver and on
        every worker, or a package that is installed on all of them.
    notes (DataFrame): The notes, with a text and an id, and optionally `spans`. A bad row fails
        the job, with an error that gives its id.
    columns (Columns): Where the DataFrame holds the text and the id.
    RETURNS (DataFrame): One row a mention, with the columns that `spacy-wsd apply` writes.
    """
    import_extra("pyarrow", "spark")
    selected = [
        _column(notes, "text", columns.text).alias("text"),
        _column(notes, "id", *columns.id_keys).cast("string").alias("id"),
    ]
    if "spans" in notes.columns:
        selected.append(notes["spans"])
    nlp, _ = load_pipeline(str(pipeline))  # a wrong pipeline fails here, and not in every task
    source = str(Path(pipeline).resolve() if Path(pipeline).exists() else pipeline)
    revision = fingerprint(walk(Path(nlp.path or pipeline)))
    schema = ", ".join(f"`{name}` {_SPARK_TYPES[kind]}" for name, kind in MENTION_COLUMNS.items())
    return notes.select(*selected).mapInArrow(partial(_run_partition, source, revision), schema)


def _column(notes: "DataFrame", part: str, *wanted: str) -> Any:
    names = {column_key(name): name for name in notes.columns}
    for key in map(column_key, wanted):
        if key in names:
            return notes["`" + names[key].replace("`", "``") + "`"]
    raise InputError(
        f"The DataFrame has no column `{wanted[0]}`, only {', '.join(notes.columns)}. "
        f'Pass columns=Columns({part}="...") to name the column that holds the {part}.'
    )


@lru_cache(maxsize=2)
def _load(source: str, revision: str) -> "InformedWSD":
    """Spark reuses its workers, so `revision` tells a retrained pipeline from the cached one."""
    return load_pipeline(source)[1]


def _run_partition(source: str, revision: str, tables: Iterable[Any]) -> Iterator[Any]:
    import pyarrow

    wsd = _load(source, revision)
    schema = arrow_schema(MENTION_COLUMNS)
    notes = (Row(note, f"Note {note['id']}") for table in tables for note in table.to_pylist())
    for batch in batches(records_and_errors(notes)):
        result = run_batch(wsd, batch)
        if result.errors:
            raise InputError(result.errors[0])
        if result.rows:
            yield pyarrow.record_batch(list(zip(*result.rows, strict=True)), schema=schema)
