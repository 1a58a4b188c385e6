"""Read Label Studio's two exports, JSON and JSON-MIN."""

from collections.abc import Iterator, Mapping
from typing import Any

from spacy_wsd.errors import InputError
from spacy_wsd.formats.rows import Row


def is_task(row: Row) -> bool:
    """Whether a row is a task of the full export, which holds its own columns under `data`."""
    return "annotations" in row and isinstance(row.get("data"), dict)


def flatten_task(row: Row) -> Row:
    """A task's own columns, and its `annotations`. The task's id is not its note's."""
    return Row.of({**row["data"], "annotations": row["annotations"]}, row.where)


def is_export(row: Row) -> bool:
    """Whether a flat row comes from either export."""
    return "annotation_id" in row or any(map(_is_regions, row.values())) or _has_results(row)


def read_regions(row: Row) -> Iterator[Row]:
    """Yield a span for each labelled region of a flat row. Predictions are no labels.

    A choice for the whole task gives a span with no offsets.
    """
    try:
        regions = _results(row) if _has_results(row) else _minimal_results(row)
        for number, region in enumerate(regions, 1):
            where = f"{row.where}, region {number}"
            labels = region.get("choices") or region["labels"]
            if len(labels) != 1:
                raise InputError(f"{where}: it has {len(labels)} labels. Give it one sense.")
            span = {key: region.get(key) for key in ("start", "end") if key in region}
            yield Row({**span, "label": labels[0], "quote": region.get("text")}, where)
    except (LookupError, TypeError, AttributeError):
        raise InputError(
            f"{row.where}: the task has an annotation that is neither a labelled stretch of text "
            "nor a choice. Export a project that uses <Labels> or <Choices>."
        ) from None


def _results(row: Row) -> Iterator[Mapping[str, Any]]:
    for annotation in row["annotations"]:
        regions: dict[Any, dict[str, Any]] = {}
        for result in () if annotation.get("was_cancelled") else annotation["result"]:
            if result.get("type") not in ("relation", "textarea", "rating"):
                # A choice that is made for a region shares its id.
                regions.setdefault(result.get("id", len(regions)), {}).update(result["value"])
        yield from regions.values()


def _minimal_results(row: Row) -> Iterator[Mapping[str, Any]]:
    regions = [region for value in row.values() if _is_regions(value) for region in value]
    choices = [row[key] for key in ("sense", "label", "choice") if isinstance(row.get(key), str)]
    yield from regions or ({"choices": [choice]} for choice in choices[:1])


def _has_results(row: Row) -> bool:
    annotations = row.get("annotations")
    return isinstance(annotations, list) and all(
        isinstance(each, dict) and "result" in each for each in annotations
    )


def _is_regions(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and "labels" in first and "start" in first
