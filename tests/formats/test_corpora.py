import pytest

from spacy_wsd.errors import InputError
from spacy_wsd.formats.notes import read_notes


def mention(note):
    [span] = note["spans"]
    return note["text"][span["start"] : span["end"]], span["term"], span.get("label")


def test_msh_rows(tmp_path):
    path = tmp_path / "MSHCorpus" / "cold sore_pmids_tagged.arff"
    path.parent.mkdir()
    path.write_text(
        "@RELATION C0000001_C0000002\n\n@ATTRIBUTE PMID integer\n@DATA\n"
        '11,"At &lt; 5 &amp;gt; <e>Cold sores</e>, too.",M2\n'
    )
    (tmp_path / "senses.tsv").write_text("term\tsense\n")
    for given in [path, path.parent, tmp_path]:
        [note] = read_notes(given)
        assert (note["id"], note["text"]) == ("11", "At < 5 &gt; Cold sores, too.")
        assert mention(note) == ("Cold sores", "cold sore", "C0000002")
    path.write_text(path.read_text().replace("M2", "M3"))
    with pytest.raises(InputError, match="line 5"):
        list(read_notes(path))


@pytest.mark.parametrize(
    ("sense", "label"),
    [
        ("room air", "room air"),
        ("GENERAL ENGLISH", "NONE"),
        ("NAME", "NONE"),
        ("MISTAKE:radial artery", "NONE"),
        ("UNSURED SENSE", None),
        ("right arm:RUE", "right arm"),
    ],
)
def test_casi_rows(tmp_path, sense, label):
    path = tmp_path / "set.txt"
    path.write_bytes(f"RA|{sense}|(RA),|10|14||(RA), 37° (RA), a|b\r\n".encode("cp1252"))
    [note] = read_notes(path)
    assert note["text"] == "(RA), 37° (RA), a|b"
    assert note["spans"][0]["start"] == 11
    assert mention(note) == ("RA", "RA", label)


def test_all_of_msh(corpora):
    terms = [mention(note)[1] for note in read_notes(corpora / "msh")]
    assert (len(set(terms)), len(terms)) == (203, 37_888)


def test_native_casi(corpora):
    mentions = [mention(note) for note in read_notes(corpora / "casi" / "native-CVA.txt")]
    assert len(mentions) == 500
    assert {found[:2] for found in mentions} == {("CVA", "CVA")}
