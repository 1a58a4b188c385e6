import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import srsly

ROOT = Path(__file__).parents[2]


def keys(tasks):
    return [task["wsd"]["question"]["key"] for task in tasks]


def standing(learner):
    return {str(each.question.key): each.sense for each in learner.answers("RA")}


def cues(learner):
    return [(cue.sense, str(cue)) for cue in learner.lexicon["RA"].cues]


@pytest.mark.parametrize("batch_size", [1, 2, 10, 100])
def test_every_mention_is_asked_once_and_learnt(teach, ward, learners, batch_size, capsys):
    server = teach(30, batch_size=batch_size)
    done = server.annotate(ward.expert)
    assert len(done) == len(set(keys(done))) == 30
    assert standing(learners[0]) == dict(zip(keys(done), map(ward.expert, done), strict=True))
    assert learners[0].nlp("stiffness hands RA")._.mentions[0]["sense"] == ward.ARTHRITIS
    assert {action.who for action in learners[0].history()} == {"expert"}
    assert server.progress == 1
    assert "left to ask about" in capsys.readouterr().out


def test_a_copy_of_the_file_runs_with_F(teach, ward, tmp_path):
    copy = tmp_path / "mine.py"
    copy.write_text((ROOT / "recipes" / "wsd.py").read_text().replace('size": 2', 'size": 7'))
    assert len(teach(20, "-F", copy).get_questions()) == 7


def test_each_card_comes_from_the_model_as_it_is_then(teach, ward):
    """The paper's method asks where its margin is thinnest: about words that no answer has."""
    groups = "sats oxygen cannula", "joints swelling flare", "weaned to breathing", "stiff in hands"
    notes = [f"{words} RA {letter}" for words in groups for letter in "bcdefg"]

    def asked(answers):
        server = teach(notes, "--method", "wang2018.v1", batch_size=24)
        cards = {card["text"]: card for card in server.get_questions()}
        server = teach(notes, "--method", "wang2018.v1", batch_size=1)
        server.get_questions()
        server.give_answers([server.answered(cards[f"{w} RA b"], s) for w, s in answers.items()])
        [card] = server.get_questions()
        server.rows.clear()
        return card["text"].partition(" RA")[0]

    senses = dict(zip(groups, [ward.AIR, ward.ARTHRITIS] * 2, strict=True))
    for left_out in groups:
        assert asked({w: sense for w, sense in senses.items() if w != left_out}) == left_out


def test_a_restart_replays_the_dataset_and_asks_lost_cards_again(teach, ward, learners):
    server = teach(24, batch_size=6)
    first, *_ = server.get_questions()
    server.give_answers([server.answered(first, ward.expert(first), [first["text"].split()[0]])])
    server.annotate(ward.expert, 5)
    server.rows.append({"text": "Of another recipe", "answer": "accept", "_task_hash": 1})
    saved = keys(server.rows[:-1])
    lost = set(keys(server.served)) - set(saved)

    again = teach(24)
    live, replayed = learners
    assert cues(replayed) == cues(live) != []
    assert replayed.fit("RA").probabilities == pytest.approx(live.fit("RA").probabilities, abs=0.01)
    rest = keys(again.annotate(ward.expert))
    assert len(rest) == 18 and lost and lost <= set(rest) and not set(saved) & set(rest)


def test_answers_outlive_their_notes(teach, ward, learners):
    teach(10).annotate(ward.expert)
    teach(ward.records(20)[10:])
    assert standing(learners[1]) == standing(learners[0])


def test_repeated_and_late_batches_change_nothing(teach, ward, learners):
    server = teach(["Sats 97% on RA with swelling.", "Joints hurt from RA."])
    card = next(card for card in server.get_questions() if "Sats" in card["text"])
    wrong = server.answered(card, ward.ARTHRITIS, ["swelling"])
    right = server.answered(card, ward.AIR, ["Sats"])
    for batch in [wrong], [wrong, right], [right], [wrong]:
        server.give_answers(batch)
    teach(["Joints hurt from RA."])
    for learner in learners:
        assert list(standing(learner).values()) == [ward.AIR]
        assert cues(learner) == [(ward.AIR, "Sats")]


def test_only_one_accepted_option_is_a_label(teach, ward, learners):
    server = teach(6, batch_size=6)
    changes = [{"answer": "reject"}, {"answer": "ignore"}, {"accept": []}, {"accept": ["other"]}]
    changes += [{"accept": [ward.AIR, ward.ARTHRITIS]}, {"accept": ["NONE"]}]
    tasks = [server.answered(card, ward.AIR) for card in server.get_questions()]
    tasks = [task | change for task, change in zip(tasks, changes, strict=True)]
    server.give_answers(tasks)
    assert [standing(learners[0])[key] for key in keys(tasks)] == [None] * 5 + ["NONE"]
    for task in tasks[2:5]:
        with pytest.raises(ValueError, match="Choose one sense"):
            server.components["validate_answer"](task)
    for task in [*tasks[:2], tasks[5]]:
        server.components["validate_answer"](task)


def test_too_long_a_highlight_is_refused_and_never_costs_the_label(teach, ward, learners):
    passage = " ".join(["breathing"] * 40)
    server = teach([f"Sats on RA {passage}"])
    task = server.answered(server.get_questions()[0], ward.AIR, [passage, "Sats"])
    with pytest.raises(ValueError, match="few words"):
        server.components["validate_answer"](task)
    server.give_answers([task])
    assert cues(learners[0]) == [(ward.AIR, "Sats")]


def test_a_bad_answer_does_not_lose_its_batch(teach, ward, learners, caplog):
    server = teach(4)
    bad, good = (server.answered(card, ward.AIR) for card in server.get_questions())
    del bad["wsd"]["question"]["start"]
    server.give_answers([bad, good])
    assert list(standing(learners[0])) == keys([good])
    assert "not whole" in caplog.text and bad["text"] not in caplog.text


@pytest.mark.parametrize("exclude_by", ["task", "input"])
def test_two_mentions_of_one_text_are_two_cards(teach, exclude_by):
    text = "Sats 98%RA,  resting.\nHas RA of the hands."
    cards = teach([text], exclude_by=exclude_by).get_questions()
    marked = [[(t["start"], t["text"]) for t in card["tokens"] if "style" in t] for card in cards]
    assert sorted(marked) == [[(8, "RA")], [(26, "RA")]]
    for card in cards:
        assert "".join(token["text"] + " " * token["ws"] for token in card["tokens"]) == text
        assert [token["id"] for token in card["tokens"]] == list(range(len(card["tokens"])))


def test_a_highlight_after_an_emoji_is_exact(teach, ward, learners):
    server = teach(["🙂 RA on methotrexate"])
    [card] = server.get_questions()
    server.give_answers([server.answered(card, ward.ARTHRITIS, ["methotrexate"])])
    assert cues(learners[0]) == [(ward.ARTHRITIS, "methotrexate")]


def test_markup_stays_text(prodigy, teach, ward, tmp_path, spacy_wsd_command):
    markup = "<img src=x onerror=alert(1)>{{{text}}}"
    ward.senses.write_text(f"term,sense\nRA,{markup}\nRA,room air\n")
    teaching = teach([{"id": markup, "text": f"{markup} RA"}])
    notes, model = tmp_path / "notes.jsonl", tmp_path / "model"
    spacy_wsd_command("train", notes, "--senses", ward.senses, "-o", model)
    for server in teaching, prodigy("wsd.audit", "audit", model, notes):
        [card] = server.get_questions()
        assert card["text"] == f"{markup} RA"
        assert card["options"][0] == {"id": markup, "text": markup}
        assert card["meta"] == {"note": markup}
        assert "html" not in srsly.json_dumps([card, server.config])


def test_a_card_does_not_grow_with_the_terms(teach, ward):
    [small] = teach(["Sats on RA."]).get_questions()
    with ward.senses.open("a") as table:
        table.writelines(f"XQ{i},a sense\n" for i in range(100))
    assert teach(["Sats on RA."]).get_questions() == [small]


def test_experts_in_threads_share_the_pool(teach, ward, learners):
    server = teach(40)
    with ThreadPoolExecutor(4) as threads:
        done = [task for each in threads.map(server.annotate, [ward.expert] * 4) for task in each]
    assert sorted(keys(done)) == sorted(standing(learners[0])) and len(done) == 40


def test_options_choose_the_term_and_the_columns(prodigy, demo, tmp_path):
    table = tmp_path / "a.csv"
    table.write_text("row,mrn,report\n007,p9,PT 14.2 with INR 1.3 on RA\n")
    (tmp_path / "b.csv").write_text("row,mrn,report\n008,p9,PT to see for gait\n")
    arguments = ["--senses", demo / "senses.csv", "--cues", demo / "cues.jsonl", "--term", "PT"]
    arguments += ["--text-column", "report", "--id-column", "row", "--patient-column", "mrn"]
    server = prodigy("wsd.teach", "pt", f"{table},{tmp_path / 'b.csv'}", *arguments, batch_size=9)
    asked = [card["wsd"]["question"] for card in server.get_questions()]
    assert sorted((q["term"], q["note_id"], q["patient"]) for q in asked) == [
        ("PT", "007", "p9"),
        ("PT", "008", "p9"),
    ]


@pytest.mark.parametrize(
    ("arguments", "terms"),
    [
        ([], {"CP", "RA"}),
        (["--terms", "RA"], {"RA"}),
        (["--senses", "glossary:en,mine.csv"], {"CP", "RA", "XQ"}),
    ],
)
def test_the_glossary_stands_in_for_a_table(prodigy, ward, monkeypatch, arguments, terms):
    monkeypatch.chdir(ward.folder)
    Path("mine.csv").write_text("term,sense\nXQ,one\nXQ,another\n")
    server = prodigy("wsd.teach", "ra", ward.notes(["No CP on RA, and no XQ."]), *arguments)
    done = server.annotate(lambda card: card["options"][0]["id"])
    options = {card["wsd"]["question"]["term"]: card["options"] for card in done}
    assert set(options) == terms and {"id": ward.AIR, "text": ward.AIR} in options["RA"]
    assert server.progress == 1


def test_the_method_and_a_taught_base_are_kept(teach, ward, learners, spacy_wsd_command):
    teach(4, "--method", "wang2018.v1")
    assert learners[0].nlp.get_pipe("informed_wsd").method == "wang2018.v1"
    span = {"start": 0, "end": 2, "label": ward.ARTHRITIS}
    notes = [{"text": f"RA with zing {i}", "patient": i, "spans": [span]} for i in range(8)]
    model = ward.folder / "model"
    spacy_wsd_command("train", ward.notes(notes), "--senses", ward.senses, "-o", model)
    teach(4)
    teach(4, "--base", model)
    plain, taught = (each.nlp("RA with zing")._.mentions[0]["scores"] for each in learners[1:])
    assert taught[ward.ARTHRITIS] > plain[ward.ARTHRITIS] + 0.01


def test_the_glossary_can_be_audited(prodigy, ward, capsys):
    server = prodigy("wsd.audit", "check", "glossary:en", ward.notes(["Oxygen was 97% on RA."]))
    assert len(server.annotate(lambda card: ward.AIR)) == 1
    prodigy("wsd.audit-result", "check")
    assert "RA as room air: precision 100%" in capsys.readouterr().out


def test_bad_input_gives_a_message(prodigy, teach, ward):
    with pytest.raises(SystemExit, match=r"missing\.jsonl"):
        prodigy("wsd.teach", "ra", "missing.jsonl", "--senses", ward.senses)
    with pytest.raises(SystemExit, match="'ra' is not among the terms"):
        teach(4, "--term", "ra")
    teach(4).annotate(ward.expert)
    ward.senses.write_text("term,sense\nRA,room air\nRA,right atrium\n")
    with pytest.raises(SystemExit, match=r"Dataset 'ra', row \d.*not a sense of 'RA'"):
        teach(4)


def test_nothing_but_the_recipes_imports_prodigy(tmp_path):
    (tmp_path / "prodigy.py").write_text("raise SystemExit('Prodigy was imported')")
    code = """if True:
        import spacy, spacy_wsd.cli, spacy_wsd.recipes
        nlp = spacy.blank("en")
        nlp.add_pipe("informed_wsd")
        nlp.to_disk("model")
        spacy.load("model")
        print("loaded")
        import spacy_wsd.recipes.wsd
    """
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (run.stdout, run.stderr.splitlines()[-1]) == ("loaded\n", "Prodigy was imported")


def test_every_package_is_listed_for_the_build():
    project = (ROOT / "pyproject.toml").read_text()
    folders = {file.parent.relative_to(ROOT) for file in (ROOT / "spacy_wsd").rglob("*.py")}
    assert [each for each in folders if f'"{".".join(each.parts)}",' not in project] == []
