import shutil
import sys
from datetime import date

import pytest
import spacy

from spacy_wsd.batch import local, spark
from spacy_wsd.errors import InputError
from spacy_wsd.formats.notes import Columns, read_notes
from spacy_wsd.formats.reader import read_table


@pytest.fixture(scope="module")
def session():
    sql = pytest.importorskip("pyspark.sql")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.master": "local[1]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
        }
        with sql.SparkSession.builder.config(map=settings).getOrCreate() as session:
            yield session


def test_rows_are_those_of_apply(session, pipeline, records, notes, tmp_path):
    local.apply(pipeline, notes, tmp_path / "o.jsonl")
    values = [(record["id"], record["text"]) for record in records] + [("999", None)]
    frame = session.createDataFrame(values, "`note.key` string, BODY string").repartition(3)
    mentions = spark.apply(pipeline, frame, columns=Columns("body", "note.key")).collect()
    assert [row.asDict() for row in sorted(mentions)] == list(read_table(tmp_path / "o.jsonl"))


def test_a_retrained_pipeline_is_loaded_again(session, tmp_path):
    frame = session.createDataFrame([(7, "RA PT")], "note_id long, text string")
    for term in ["RA", "PT"]:
        nlp = spacy.blank("en")
        wsd = nlp.add_pipe("informed_wsd")
        wsd.add_senses([{"term": term, "sense": "something"}])
        wsd.fit([])
        nlp.to_disk(tmp_path / "pipeline")
        mentions = spark.apply(tmp_path / "pipeline", frame).collect()
        assert [(row.note_id, row.term) for row in mentions] == [("7", term)]


def test_a_missing_column_is_refused_on_the_driver(session, pipeline):
    with pytest.raises(InputError, match="no column `id`"):
        spark.apply(pipeline, session.createDataFrame([("RA",)], "text string"))


def test_a_bad_row_is_named_by_its_id(session, pipeline):
    schema = "id string, text string, spans array<struct<start: int, end: int>>"
    frame = session.createDataFrame([("n1", "RA", [(0, 9)])], schema)
    with pytest.raises(Exception, match="Note n1, span 1"):
        spark.apply(pipeline, frame).collect()


def test_kept_columns_have_their_types_and_lines_are_joined(session, pipeline):
    day = date(2024, 5, 1)
    values = [(7, 2, "A.", 3, day), (7, 1, "Sats 97% on R", 3, day)]
    schema = "NOTE_ID long, LINE int, NOTE_TEXT string, PAT_ID short, day date"
    frame = session.createDataFrame(values, schema).repartition(2)
    mentions = spark.apply(pipeline, frame, keep=["patient", "day"], details=True)
    assert mentions.dtypes[-2:] == [("patient", "smallint"), ("day", "date")]
    [row] = mentions.collect()
    assert (row.start, row.snippet, row.patient, row.day) == (12, "Sats 97% on RA.", 3, day)


def test_a_folder_that_spark_wrote(session, pipeline, tmp_path):
    frame = session.createDataFrame([("a/b", "on RA")], "patient_id string, text string")
    frame.write.partitionBy("patient_id").parquet(str(tmp_path / "notes"))
    assert [note["patient"] for note in read_notes(tmp_path / "notes")] == ["a/b"]
