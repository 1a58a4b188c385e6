"""A stand-in for Prodigy, which is proprietary. It follows what Prodigy's documentation says.

Arguments are parsed by radicli, the open library that Prodigy uses.
"""

import json
import re
import runpy
import sys
import threading
import zlib
from collections import defaultdict, deque
from importlib.metadata import entry_points
from itertools import count, islice
from types import SimpleNamespace

import pytest
import radicli
import srsly

COMPONENTS = {"dataset", "view_id", "stream", "update", "before_db", "validate_answer"}
COMPONENTS |= {"progress", "on_load", "on_exit", "exclude", "config"}


def through_javascript(value):
    """Only JSON survives the trip, and every number is a double on the way."""
    text = json.dumps(value, allow_nan=False)
    return json.loads(text, parse_int=lambda digits: int(float(digits)))


def utf16_length(text):
    return len(text.encode("utf-16-le")) // 2


class Database(defaultdict):
    """Datasets only grow."""

    def get_dataset_examples(self, name):
        assert name in self
        return through_javascript(self[name])


class Server:
    """Runs the components that a recipe returned."""

    def __init__(self, components, db, clock, settings):
        assert set(components) <= COMPONENTS
        self.components, self.db, self.clock = components, db, clock
        self.dataset = components["dataset"]
        self.config = {"batch_size": 10, "history_size": 10, **components["config"], **settings}
        self.rows = db[self.dataset]
        self.served, self.progress = [], None
        self._lock = threading.Lock()

    def get_questions(self):
        with self._lock:
            key = f"_{self.config['exclude_by']}_hash"
            seen = {task[key] for task in [*self.rows, *self.served]}
            tasks = map(self._hashed, self.components["stream"])
            tasks = (task for task in tasks if task[key] not in seen and not seen.add(task[key]))
            batch = through_javascript(list(islice(tasks, self.config["batch_size"])))
            self.served += batch
            return through_javascript(batch)

    def give_answers(self, tasks):
        self.components["update"](through_javascript(tasks))
        self.rows += through_javascript(tasks)
        self.progress = self.components["progress"](self, None)

    def answered(self, task, sense=None, highlights=(), answer="accept"):
        """The task as a browser returns it. Its offsets count UTF-16 units, as they may."""
        task = {**task, "answer": answer, "accept": [sense] if sense else []}
        assert sense in [None, *(option["id"] for option in task["options"])]
        for phrase in highlights:
            start = task["text"].index(phrase)
            end = start + len(phrase)
            ids = [token["id"] for token in task["tokens"] if start <= token["start"] < end]
            span = {"token_start": ids[0], "token_end": ids[-1], "label": self.config["labels"][0]}
            span |= {"start": utf16_length(task["text"][:start])}
            span |= {"end": utf16_length(task["text"][:end])}
            task["spans"] = [*task.get("spans", []), span]
        return task | {"_timestamp": next(self.clock), "_annotator_id": "expert"}

    def annotate(self, expert, n=None):
        """Answer in a tab that fetches ahead and holds answers back for undo. Then save."""
        size = self.config["batch_size"]
        held = min(size, self.config["history_size"])
        queue, outbox, done = deque(), [], []
        while len(done) != n:
            if len(queue) < 2:
                queue += self.get_questions()
            if not queue:
                break
            task = queue.popleft()
            sense = expert(task)
            done.append(self.answered(task, sense, answer="accept" if sense else "ignore"))
            self.components["validate_answer"](done[-1])
            outbox.append(done[-1])
            if len(outbox) >= size + held:
                self.give_answers(outbox[:size])
                del outbox[:size]
        self.give_answers(outbox)
        return done

    def stop(self):
        self.components["on_exit"](self)

    def _hashed(self, task):
        for name, keys in ("_input_hash", ["text"]), ("_task_hash", ["text", "spans", "options"]):
            task.setdefault(name, zlib.crc32(repr([task.get(k) for k in keys]).encode()) - 2**31)
            assert -(2**31) <= task[name] < 2**31
        return task


class Prodigy:
    """The `prodigy` command. Keywords stand for the settings of a user's prodigy.json."""

    def __init__(self, folder):
        self.db, self.clock, self.folder = Database(list), count(1_700_000_000), folder
        self.servers = []
        self._cli = radicli.Radicli()

    def recipe(self, name, **arguments):
        return self._cli.command(name, **arguments)

    def __call__(self, name, *arguments, **settings):
        arguments = list(map(str, arguments))
        self._cli.commands.clear()
        if "-F" in arguments:
            runpy.run_path(arguments.pop())
            arguments.remove("-F")
        else:
            [point] = entry_points(group="prodigy_recipes", name=name)
            sys.modules.pop(point.module, None)
            assert point.load() is self._cli.commands[name].func
        command = self._cli.commands[name]
        if components := command.func(**self._cli.parse(arguments, command)):
            self.servers.append(Server(components, self.db, self.clock, settings))
            return self.servers[-1]

    def db_out(self, dataset):
        srsly.write_jsonl(path := self.folder / f"{dataset}.jsonl", self.db[dataset])
        return path


@pytest.fixture
def prodigy(monkeypatch, tmp_path):
    stand_in = Prodigy(tmp_path)
    modules = {
        "prodigy": SimpleNamespace(),
        "prodigy.core": SimpleNamespace(Arg=radicli.Arg, recipe=stand_in.recipe),
        "prodigy.components.db": SimpleNamespace(connect=lambda: stand_in.db),
    }
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    yield stand_in
    for server in stand_in.servers:
        server.stop()


@pytest.fixture
def learners(monkeypatch):
    """The learners that recipes have made, in order."""
    from spacy_wsd import ActiveLearner

    made, attach = [], ActiveLearner._attach
    monkeypatch.setattr(ActiveLearner, "_attach", lambda *a: (attach(*a), made.append(a[0])))
    return made


class Ward:
    """Writes notes about `RA` whose sense shows in their words, and knows the right answers."""

    AIR, ARTHRITIS = "room air", "rheumatoid arthritis"

    def __init__(self, folder):
        self.folder = folder
        self.senses = folder / "senses.csv"
        self.senses.write_text(f"term,sense\nRA,{self.AIR}\nRA,{self.ARTHRITIS}\n")

    def records(self, n):
        words = ["sats oxygen lungs breathing cannula", "joints swelling flare stiffness hands"]
        texts = (" ".join(words[i % 2].split()[i % 3 :]) + f" RA on day {i}." for i in range(n))
        return [{"id": f"n{i}", "patient": f"p{i}", "text": t} for i, t in enumerate(texts)]

    def notes(self, records, name="notes.jsonl"):
        records = self.records(records) if isinstance(records, int) else records
        srsly.write_jsonl(self.folder / name, records)
        return self.folder / name

    def expert(self, task):
        return self.AIR if re.search("cannula|Sats", task["text"]) else self.ARTHRITIS


@pytest.fixture
def ward(tmp_path):
    return Ward(tmp_path)


@pytest.fixture
def teach(prodigy, ward):
    """Start `wsd.teach` on some records, or on so many of the ward's."""

    def start(records, *arguments, **settings):
        given = "ra", ward.notes(records), "--senses", ward.senses
        return prodigy("wsd.teach", *given, *arguments, **settings)

    return start
