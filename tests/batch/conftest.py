import pytest
import spacy

from spacy_wsd.formats.notes import read_notes
from spacy_wsd.formats.tables import read_cues, read_senses, write_records


@pytest.fixture(scope="package")
def pipeline(demo, tmp_path_factory):
    """The folder of a pipeline that is trained on the demo corpus."""
    nlp = spacy.blank("en")
    wsd = nlp.add_pipe("informed_wsd")
    wsd.add_senses(read_senses(demo / "senses.csv"))
    wsd.add_cues(read_cues(demo / "cues.jsonl"))
    wsd.fit(read_notes(demo / "notes.jsonl"))
    path = tmp_path_factory.mktemp("batch") / "pipeline"
    nlp.to_disk(path)
    return path


@pytest.fixture(scope="package")
def records(demo):
    texts = [note["text"] for note in read_notes(demo / "test.jsonl")]
    texts += ["", "🙂 Ménière\r\nSats 98%RA"]
    return [{"id": f"{i:03}", "text": text} for i, text in enumerate(texts)]


@pytest.fixture
def notes(records, tmp_path):
    write_records(tmp_path / "notes.jsonl", records)
    return tmp_path / "notes.jsonl"
