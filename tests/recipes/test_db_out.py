import random
from pathlib import Path

import pytest
import spacy
import srsly

from spacy_wsd import ActiveLearner, InputError, read_notes, read_senses
from spacy_wsd.formats.records import as_records
from spacy_wsd.training.sample import read_sample


@pytest.fixture
def train(ward, tmp_path, spacy_wsd_command):
    given = "--senses", ward.senses, "-o", tmp_path / "model"
    return lambda *notes: spacy_wsd_command("train", *notes, *given)


@pytest.fixture
def nlp(ward):
    nlp = spacy.blank("en")
    nlp.add_pipe("informed_wsd").add_senses(read_senses(ward.senses))
    return nlp


def labelled(nlp, records):
    wsd = nlp.get_pipe("informed_wsd")
    sample = read_sample(records, wsd.lexicon, wsd.private_pipeline)
    pool = sample.pools["RA"]
    found = [(pool.contexts[i], label) for i, label in pool.labels.items()]
    return sample, sorted((c.note_id, c.patient, c.text, c.start, label) for c, label in found)


def test_training_gives_the_live_model(prodigy, teach, train, ward, learners, tmp_path):
    more = {"id": "two", "text": "🙂 Sats 97% on RA. Her RA is quiet on methotrexate."}
    server = teach([*ward.records(29), more], batch_size=40)
    cards = sorted(server.get_questions(), key=lambda card: "🙂" not in card["text"])
    first = max(cards[:2], key=lambda card: card["wsd"]["question"]["start"])
    server.give_answers([server.answered(first, ward.ARTHRITIS, ["methotrexate"])])
    server.give_answers([server.answered(card, ward.expert(card)) for card in cards[2:8]])

    report = train(tmp_path / "notes.jsonl", prodigy.db_out("ra"))
    assert "Notes: 30. Mentions: 31. Labels: 7." in report and "RA: methotrexate\n" in report
    trained = spacy.load(tmp_path / "model")
    for text in "oxygen RA", "RA on methotrexate", "RA on day 3":
        [live], [saved] = (nlp(text)._.mentions for nlp in (learners[0].nlp, trained))
        assert saved["scores"] == pytest.approx(live["scores"], abs=0.01)
    assert "Notes: 7. Mentions: 7. Labels: 7." in train(prodigy.db_out("ra"))


@pytest.mark.parametrize("seed", range(4))
def test_each_answer_keeps_its_context_and_no_note_counts_twice(prodigy, teach, ward, nlp, seed):
    rng = random.Random(seed)

    def text():
        runs = (
            rng.choices(["a", "bc", "🙂", "d\n"], k=rng.choice([9, 150, 500])) for _ in range(5)
        )
        return " RA ".join(" ".join([*run, f"w{rng.random()}"]) for run in runs)

    notes = [{"id": f"n{i}", "patient": f"p{i // 2}", "text": text()} for i in range(4)]
    done = teach(notes).annotate(lambda task: rng.choice([ward.AIR, ward.ARTHRITIS]), 9)
    asked = [(task["wsd"]["question"], *task["accept"]) for task in done]
    expected = sorted((q["note_id"], q["patient"], q["text"], q["start"], s) for q, s in asked)

    sample, found = labelled(nlp, read_notes(prodigy.db_out("ra")))
    assert found == expected and sample.n_notes == len({each[0] for each in expected})
    for records in read_notes([prodigy.db_out("ra"), ward.notes(notes)]), as_records(notes + done):
        sample, found = labelled(nlp, records)
        assert (found, sample.n_notes, sample.pools["RA"].n_mentions) == (expected, 4, 16)


def test_notes_are_known_again_under_other_ids(prodigy, teach, train, ward):
    texts = ["Sats on RA.", "Joints hurt from RA."]
    teach(texts).annotate(ward.expert)
    renamed = ward.notes(["Sats on RA. Or so it seemed.", *texts], "renamed.jsonl")
    records = list(read_notes([prodigy.db_out("ra"), renamed]))
    assert ["spans" in record for record in records] == [False, True, True]


def test_notes_that_share_an_id_stay_apart(prodigy, teach, ward):
    texts = ["Joints hurt from RA.", "Sats 97% on RA."]
    teach([{"id": "1", "text": text} for text in texts]).annotate(ward.expert)
    assert sorted(record["text"] for record in read_notes(prodigy.db_out("ra"))) == texts


def test_a_notes_own_labels_stay(prodigy, teach, train, ward):
    spans = [{"start": 8, "end": 10, "label": ward.AIR}, {"start": 16, "end": 18}]
    notes = [{"id": "1", "text": "Sats on RA. Her RA is quiet. RA.", "spans": spans}]
    teach(notes).annotate(lambda task: ward.ARTHRITIS)
    assert "Notes: 1. Mentions: 2. Labels: 2." in train(prodigy.db_out("ra"), ward.notes(notes))


def test_answers_after_streamed_notes_are_refused(teach, ward):
    done = teach(4).annotate(ward.expert)
    with pytest.raises(InputError, match=r"Note 5: .* Give the answers first"):
        list(as_records(iter(ward.records(4) + done)))


@pytest.mark.parametrize("with_notes", [False, True])
def test_one_patients_word_carries_no_weight(prodigy, teach, ward, nlp, with_notes):
    notes = ward.records(104)
    for note in notes[0], notes[2], notes[4]:
        note.update(patient="same", text=f"Zyxwora {note['text']}")
    teach(notes, batch_size=200).annotate(ward.expert)
    wsd = nlp.get_pipe("informed_wsd")
    wsd.fit(read_notes([prodigy.db_out("ra"), *[ward.notes(notes)] * with_notes]))
    name, unseen, common = (
        nlp(f"{word} on day RA")._.mentions[0]["scores"] for word in ("Zyxwora", "Qwxzzyv", "Lungs")
    )
    assert name == unseen != common


def test_a_highlighted_name_teaches_but_is_not_saved(
    prodigy, teach, train, ward, learners, tmp_path
):
    notes = [*ward.records(20), {"id": "one", "text": "Zyxwora Quillfeather: sats 97% on RA."}]
    server = teach(notes, batch_size=30)
    card = next(card for card in server.get_questions() if "Zyxwora" in card["text"])
    server.give_answers([server.answered(card, ward.AIR, ["Quillfeather", "sats", "RA"])])
    assert set(map(str, learners[0].lexicon["RA"].cues)) == {"Quillfeather", "sats"}
    for inputs in [], [ward.notes(notes)]:
        train(prodigy.db_out("ra"), *inputs)
        saved = spacy.load(tmp_path / "model").get_pipe("informed_wsd").model
        assert list(map(str, saved.lexicon["RA"].cues)) == ["sats"]
        files = filter(Path.is_file, (tmp_path / "model").rglob("*"))
        assert not any(b"quillfeather" in file.read_bytes().lower() for file in files)


def test_cards_of_format_1_label_their_notes(nlp, demo):
    cards = Path(__file__).parents[1] / "released" / "format-1" / "cards.jsonl"
    wsd = nlp.get_pipe("informed_wsd")
    wsd.add_senses(read_senses(demo / "senses.csv"))
    texts = [{"id": note["id"], "text": note["text"]} for note in read_notes(demo / "notes.jsonl")]
    answers = list(srsly.read_jsonl(cards))
    alone, plain, both = (
        read_sample(as_records(items), wsd.lexicon, wsd.private_pipeline).pools.values()
        for items in (answers, texts, answers + texts)
    )
    assert [pool.n_mentions for pool in both] == [pool.n_mentions for pool in plain]
    assert sum(len(pool.labels) for pool in both) == sum(len(pool.labels) for pool in alone) > 0


def test_the_last_answer_wins(teach, ward):
    server = teach(["Sats on RA."])
    [card] = server.get_questions()
    air, arthritis = server.answered(card, ward.AIR), server.answered(card, ward.ARTHRITIS)
    ignored = server.answered(card, ward.AIR, answer="ignore")

    def labels(*rows):
        return [span["label"] for record in as_records(rows) for span in record["spans"]]

    assert labels(air, arthritis) == labels(arthritis, air) == [ward.ARTHRITIS]
    assert labels(arthritis, air | {"_timestamp": arthritis["_timestamp"]}) == [ward.AIR]
    assert labels(arthritis, {k: v for k, v in air.items() if k[0] != "_"}) == [ward.AIR]
    assert labels(air, ignored) == labels(air | {"answer": "reject"}) == []
    assert labels(air | {"accept": []}) == labels(card) == []


def test_import_finds_the_workspaces_own_mentions(
    prodigy, teach, ward, nlp, tmp_path, spacy_wsd_command
):
    notes = [{"id": "long", "text": "and so on " * 200 + "Sats on RA."}, *ward.records(9)]
    server = teach(notes, batch_size=10)
    cards = sorted(server.get_questions(), key=lambda card: "Sats" not in card["text"])
    server.give_answers([server.answered(cards[0], ward.AIR, ["Sats"])])
    server.give_answers([server.answered(card, ward.expert(card)) for card in cards[1:4]])
    ActiveLearner(nlp, notes, tmp_path / "ra.db").close()
    arguments = "import", tmp_path / "ra.db", prodigy.db_out("ra")
    assert "Imported 4 of 4" in spacy_wsd_command(*arguments)
    assert "Imported 0 of 4" in spacy_wsd_command(*arguments)
    with ActiveLearner.open(tmp_path / "ra.db") as learner:
        assert len(learner.fit("RA").probabilities) == 10
        assert list(map(str, learner.lexicon["RA"].cues)) == ["Sats"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row: row["wsd"].update(version=99), "Upgrade"),
        (lambda row: row["wsd"].clear(), "not whole"),
        (lambda row: row["wsd"]["question"].update(end=999), "not whole"),
        (lambda row: row.update(spans=[{"token_start": 0, "token_end": 99}]), "not whole"),
        (lambda row: row.update(accept=7), "not whole"),
    ],
)
def test_a_bad_row_is_named(prodigy, teach, train, ward, change, message):
    teach(3).annotate(ward.expert)
    change(prodigy.db["ra"][1])
    with pytest.raises(SystemExit, match=rf"ra\.jsonl, line 2: .*{message}") as error:
        train(prodigy.db_out("ra"))
    assert "on day" not in str(error.value)
