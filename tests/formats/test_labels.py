import json

import pytest

from spacy_wsd import InputError, read_notes

TEXT = "🙂 Sats 97% on RA. Her RA is quiet."
AIR = {"start": 14, "end": 16, "label": "room air"}
JOINTS = {"start": 22, "end": 24, "label": "rheumatoid arthritis"}
NOTES = f"note_id,subject_id,text\n7,3,{TEXT}\n8,4,PT to see.\n"


def region(span, **more):
    return {
        "start": span["start"],
        "end": span["end"],
        "text": "RA",
        "labels": [span["label"]],
        **more,
    }


def task(*results, **more):
    annotations = [{"result": list(results)}, {"was_cancelled": True, "result": [{"value": 0}]}]
    return {
        "id": 1,
        "data": {"text": TEXT, **more},
        "annotations": annotations,
        "predictions": [{}],
    }


def rows(header, pattern):
    return "\n".join([header, *(pattern.format(**span, text=TEXT) for span in (AIR, JOINTS))])


WITH_TEXT = {
    "table.csv": rows("text,term,start,end,label", "{text},RA,{start},{end},{label}"),
    "ids.tsv": rows("Note ID\tText\tBegin\tEnd\tSense", "7\t{text}\t{start}.0\t{end}\t{label}"),
    "sense.jsonl": json.dumps({"id": 7, "text": TEXT, "spans": [AIR, JOINTS]}).replace(
        "label", "sense"
    ),
    "cell.csv": 'text,spans\n{},"{}"'.format(TEXT, json.dumps([AIR, JOINTS]).replace('"', '""')),
    "studio.json": json.dumps(
        [task(*({"id": s["label"], "value": region(s)} for s in (AIR, JOINTS)))]
    ),
    "choices.json": json.dumps(
        [
            task(
                {"id": "a", "value": region(AIR, labels=["term"])},
                {"id": "a", "value": {"start": 14, "end": 16, "choices": ["room air"]}},
            ),
            task({"value": {"choices": [JOINTS["label"]]}}, start=22, end=24),
        ]
    ),
    "min.json": json.dumps(
        [
            {"id": 8, "annotation_id": 1, "text": TEXT, "ner": [region(AIR, start=13, text=" RA")]},
            {"id": 8, "annotation_id": 2, "text": TEXT, "ner": [region(AIR), region(JOINTS)]},
        ]
    ),
}
BY_ID = {
    "by_id.csv": rows("note_id,term,start,end,label", "7,RA,{start},{end},{label}"),
    "pandas.csv": rows(",note_id,start,end,label", "0,7.0,{start}E+00,{end}.0,{label}"),
    "spans.jsonl": json.dumps({"id": "7", "spans": [AIR, JOINTS]}),
    "applied.csv": rows("note_id,start,end,text,term,sense", "7,{start},{end},RA,RA,{label}"),
    "contexts.jsonl": "\n".join(
        json.dumps(
            {"id": "7", "text": TEXT[s["start"] - 3 :], "spans": [s | {"start": 3, "end": 5}]}
        )
        for s in (AIR, JOINTS)
    ),
}


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content, "utf-8")
        return tmp_path / name

    return save


def labels_of(note):
    return [{key: span[key] for key in AIR} for span in note.get("spans", [])]


@pytest.mark.parametrize("name", WITH_TEXT)
def test_labels_that_come_with_their_text(save, name):
    [note] = read_notes(save(name, WITH_TEXT[name]))
    assert (note["text"], labels_of(note)) == (TEXT, [AIR, JOINTS])


@pytest.mark.parametrize("name", WITH_TEXT | BY_ID)
def test_notes_and_their_labels_are_one_note(save, name):
    notes, labels = save("notes.csv", NOTES), save(name, (WITH_TEXT | BY_ID)[name])
    for first, second in read_notes(notes, labels=labels), read_notes([notes, labels]):
        assert (first["id"], first["patient"], labels_of(first)) == ("7", "3", [AIR, JOINTS])
        assert first["partial"] and "spans" not in second


def test_brat(save, tmp_path, caplog):
    save("brat/a.txt", TEXT)
    save(
        "brat/a.ann",
        "T1\troom_air 14 16\tRA\nT2\tTerm 22 24\tRA\n#1\tAnnotatorNotes T1\tsure\n"
        "A1\tSense T2 rheumatoid_arthritis\n",
    )
    save("brat/b.txt", "PT to see.")
    save("brat/b.ann", "")
    for notes in read_notes(tmp_path / "brat"), read_notes([], labels=tmp_path / "brat"):
        assert list(map(labels_of, notes)) == [[AIR, JOINTS], []]
    assert not caplog.text
    save("brat/a.ann", "\nT1\troom_air 12 14\tRA\n")
    with pytest.raises(InputError, match=r"a\.ann, line 2: 12 to 14 .* not the text"):
        list(read_notes(tmp_path / "brat"))


def test_a_term_that_is_there_once_needs_no_offsets(save):
    [note] = read_notes(save("a.csv", "text,term,label\nCPAP or RA,RA,room air"))
    assert labels_of(note) == [{"start": 8, "end": 10, "label": "room air"}]


def test_a_notes_class_is_no_label(save):
    assert "spans" not in next(read_notes(save("a.csv", "text,label\nOn RA,discharge")))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("note_id,start,end,label\n7,14,16,air\n9,0,2,air", "row 3: no note has this label's id"),
        (
            "note_id,start,end,label\n7,14,16,air\n7,14,16,joints",
            "row 3: .* another label .* row 2",
        ),
        ("note_id,start,end,label\n7,14,16,air\n7,140,160,air", "row 3: 140 to 160 is no stretch"),
        ("note_id,term,label\n7,RA,air", "row 2: .* 2 times"),
        ("note_id,from,to,label\n7,14,16,air", "row 2: found no label"),
        ("note_id,start,end,label\n7,14,16,", "labels.csv: found no label"),
        ("text,from,to,meaning\nRA,0,2,air", "labels.csv: found no label"),
    ],
)
def test_no_label_is_dropped_in_silence(save, content, cause):
    with pytest.raises(InputError, match=cause):
        list(read_notes(save("notes.csv", NOTES), labels=save("labels.csv", content)))
