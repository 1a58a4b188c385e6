"""Apply a pipeline to the rows of a pandas or Polars frame."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from spacy.language import Language

from spacy_wsd.batch.rows import MentionRows
from spacy_wsd.errors import InputError
from spacy_wsd.formats.columns import DEFAULT_COLUMNS, Columns
from spacy_wsd.formats.rows import Row
from spacy_wsd.formats.sources import table_notes
from spacy_wsd.pipeline.loading import find_component


def apply(
    nlp: Language,
    rows: Iterable[Mapping[str, Any]],
    *,
    columns: Columns = DEFAULT_COLUMNS,
    keep: Sequence[str] = (),
    details: bool = False,
) -> dict[str, list[Any]]:
    """Disambiguate the rows of a frame. A bad row raises an InputError.

    nlp (Language): A pipeline that has the component.
    rows (Iterable[dict]): From pandas, `frame.to_dict("records")`; from Polars, `frame.to_dicts()`.
    columns, keep, details: As for `spacy_wsd.batch.local.apply`.
    RETURNS (dict[str, list]): The columns that `spacy-wsd apply` writes, for a `DataFrame`.
    """
    if (wsd := find_component(nlp)) is None:
        raise InputError('The pipeline lacks the component. Call `nlp.add_pipe("informed_wsd")`.')
    if hasattr(rows, "columns"):
        raise InputError('Give the rows of the frame: `to_dict("records")`, or `to_dicts()`.')
    job = MentionRows(wsd, None, "", keep, details)
    found: dict[str, list[Any]] = {name: [] for name in job.columns}
    table = [Row.of(row, f"Row {number}") for number, row in enumerate(rows)]
    for batch in job.rows_of(table_notes(table, columns)):
        for values, more in zip(found.values(), zip(*batch, strict=True), strict=False):
            values += more
    return found
