import itertools
import pickle
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import numpy as np
import pytest
import spacy
from spacy.tokens import Span

from spacy_wsd.errors import InputError
from spacy_wsd.formats.notes import read_notes
from spacy_wsd.formats.records import as_record, as_records


def test_strings_dicts_and_docs():
    items = ["on RA", {"text": "on RA", "other": 1, "spans": None}, spacy.blank("en")("on RA")]
    assert list(as_records(items)) == [{"text": "on RA"}] * 3


def test_values_from_numpy_and_pandas_become_plain():
    span = {"start": np.int64(3), "end": 5.0, "label": 1, "term": float("nan"), "audit": "false"}
    record = as_record({"text": "on RA", "id": 0, "patient": 12.0, "spans": [span]}, "here")
    plain = {"start": 3, "end": 5, "label": "1"}
    assert record == {"text": "on RA", "id": "0", "patient": "12", "spans": [plain]}
    assert type(record["spans"][0]["start"]) is int


def test_highlights_audit_and_an_empty_list_of_spans_are_kept():
    span = {"start": 3, "end": 5, "highlights": [{"start": 0, "end": 2}], "audit": True}
    records = [{"text": "on RA", "spans": [span]}, {"text": "on RA", "spans": []}]
    assert list(as_records(records)) == records


@pytest.mark.parametrize(
    "fields",
    [
        {"id": 2.0**60},
        {"id": ["a"]},
        {"spans": {"start": 3, "end": 5}},
        {"spans": [[3, 5]]},
        {"spans": [{"start": 3}]},
        {"spans": [{"start": -2, "end": 5}]},
        {"spans": [{"start": 3, "end": 3}]},
        {"spans": [{"start": 2, "end": 3}]},
        {"spans": [{"start": True, "end": 4.5}]},
        {"spans": [{"start": 3, "end": 5, "audit": "maybe"}]},
        {"spans": [{"start": 3, "end": 5, "highlights": [{"start": 0, "end": 6}]}]},
    ],
)
def test_bad_records_are_refused_by_place(fields):
    with pytest.raises(InputError, match=r"^Note 2"):
        list(as_records(["fine", {"text": "on RA", **fields}]))


@pytest.mark.parametrize("single", ["on RA", {"text": "on RA"}, Path("notes.csv"), None])
def test_one_note_is_not_an_iterable_of_notes(single):
    with pytest.raises(InputError, match="Expected"):
        as_records(single)


def test_records_are_checked_lazily():
    assert next(as_records(itertools.repeat("RA"))) == {"text": "RA"}


def test_a_record_from_a_file_remembers_its_place(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('\n{"text": "RA"}\n')
    [record] = as_records(read_notes(path))
    assert pickle.loads(pickle.dumps(record)).where == f"{path}, line 2"


@pytest.mark.parametrize(
    ("text", "term", "expected"),
    [
        ("98%RA", "RA", [(3, 5)]),
        ("98%ra", "RA", [(3, 5)]),
        ("RA;RA", "RA", [(0, 2), (3, 5)]),
        ("98%s/p", "s/p", [(3, 6)]),
        ("R.A.", "RA", [(0, 4)]),
        ("left RA", "RA", [(0, 7)]),
    ],
)
def test_a_docs_span_is_narrowed_to_the_term_inside_its_tokens(text, term, expected):
    doc = spacy.blank("en")(f"on {text}")
    doc.spans["wsd"] = [Span(doc, 1, len(doc), kb_id="C1", span_id=term) for _ in expected]
    [record] = as_records([doc])
    assert record["spans"] == [
        {"start": 3 + start, "end": 3 + end, "term": term, "label": "C1"} for start, end in expected
    ]


@pytest.mark.parametrize("key", [Decimal(10**37 + 7), UUID(int=7)])
def test_a_databases_keys_are_ids(key):
    [record] = as_records([{"text": "RA", "id": key, "patient": key}])
    assert record["id"] == record["patient"] == str(key)
