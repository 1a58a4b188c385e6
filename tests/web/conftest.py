import hmac
import re
import shutil
import subprocess
import sys
import threading

import pytest
import spacy
from werkzeug.serving import make_server

from spacy_wsd import ActiveLearner
from spacy_wsd.teaching.web.address import LOOPBACK, listen
from spacy_wsd.teaching.web.page import Page
from spacy_wsd.teaching.web.server import make_app

WHO = "expert"
SENSES = {"RA": ["room air", "rheumatoid arthritis"], "PT": ["physical therapy", "clotting time"]}
PLACES = ["clinic", "ward", "rounds", "triage", "discharge", "transfer", "admission", "review"]
NOTES = [
    *(f"Sats good with oxygen off, on RA at {place}." for place in PLACES),
    *(f"Swollen joints and synovitis from RA at {place}." for place in PLACES),
    "🙂 RA on methotrexate",
    "Gait training with PT today.",
    "Warfarin held for a long PT today.",
]


def make_workspace(path, notes, senses):
    nlp = spacy.blank("en")
    rows = [{"term": term, "sense": sense} for term in senses for sense in senses[term]]
    nlp.add_pipe("informed_wsd", config={"glossary": False}).add_senses(rows)
    ActiveLearner(nlp, notes, path).close()
    return path


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    return make_workspace(tmp_path_factory.mktemp("template") / "notes.db", NOTES, SENSES)


@pytest.fixture
def workspace(template, tmp_path):
    return shutil.copy(template, tmp_path / "notes.db")


@pytest.fixture
def workspace_of(tmp_path):
    return lambda notes, senses: make_workspace(tmp_path / "own.db", notes, senses)


@pytest.fixture(scope="session")
def credentials():
    """The headers with which the page at an address calls an application."""

    def make(app, url):
        host, token = url.removeprefix("http://").split("/?token=")
        run = app.test_client().get("/run", headers={"Host": host}).data
        key = hmac.new(token.encode(), run, "sha256").hexdigest()
        return {"Host": host, "Authorization": f"Bearer {key}"}

    return make


@pytest.fixture
def site(tmp_path):
    """Serve a workspace from this process. Gives its learner and its address."""
    started = []

    def start(path, who=WHO):
        learner = ActiveLearner.open(path, who=who)
        listener, address = listen(path, who, None)
        app = make_app(Page(learner, path, tmp_path / "model", who), address)
        with listener:
            server = make_server(LOOPBACK, address.port, app, threaded=True, fd=listener.fileno())
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        started.append((server, learner))
        return learner, address.url

    yield start
    for server, learner in started:
        server.shutdown()
        learner.close()


@pytest.fixture
def teach():
    """Start `spacy-wsd teach` in a new process. Gives the process and the address it printed."""
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "spacy_wsd", "teach", *map(str, arguments), "--no-browser"]
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        processes.append(process)
        return process, next(m[0] for line in process.stdout if (m := re.search(r"http\S+", line)))

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    names = ["chromium", "chromium-browser", "google-chrome"]
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


class Tab:
    """The page, worked as an expert would work it."""

    def __init__(self, page):
        self.page = page
        self.dialog = page.locator("dialog")

    def ready(self):
        # Playwright's own waits poll too slowly for as many cards as these.
        self.page.evaluate("""async () => {
            const deadline = Date.now() + 60000;
            while (!document.body.hasAttribute("data-ready")) {
                if (Date.now() > deadline) throw new Error("The page takes no answer.");
                await new Promise((resolve) => setTimeout(resolve, 10));
            }
        }""")

    def press(self, *keys):
        """Read the card, and then press keys."""
        self.ready()
        for key in keys:
            self.page.keyboard.press(key)

    def answer(self, *keys):
        self.press(*keys)
        self.ready()

    def enter(self, text):
        self.page.keyboard.type(text)
        self.page.keyboard.press("Enter")

    def click(self, name):
        self.dialog.get_by_role("button", name=name, exact=True).first.click()

    def shows(self, selector, text):
        from playwright.sync_api import expect

        expect(self.page.locator(selector)).to_contain_text(text, timeout=15_000)

    def is_in_view(self, selector):
        box = self.page.locator(selector).bounding_box()
        return 0 <= box["y"] < box["y"] + box["height"] <= self.page.viewport_size["height"]

    def text(self, selector):
        return self.page.locator(selector).text_content()

    @property
    def key(self):
        return int(self.page.locator("#card").get_attribute("data-key"))

    def find(self, keyword):
        """Put the first hit of a search on the card."""
        self.press("s")
        self.enter(keyword)
        self.dialog.locator("button.line").first.press("Enter")
        self.dialog.wait_for(state="hidden")
        self.ready()

    def drag(self, first, last):
        """Drag from the middle of one word of the note to the middle of another."""
        middle = """word => {
            const nodes = document.createTreeWalker(note, NodeFilter.SHOW_TEXT);
            const range = new Range();
            while (!nodes.nextNode().data.includes(word));
            const at = nodes.currentNode.data.indexOf(word);
            range.setStart(nodes.currentNode, at);
            range.setEnd(nodes.currentNode, at + word.length);
            const box = range.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);
        }"""
        (x, y), (to_x, to_y) = (self.page.evaluate(middle, word) for word in (first, last))
        self.page.mouse.move(x - 10, y)
        self.page.mouse.down()
        self.page.mouse.move(to_x + 10, to_y, steps=3)
        self.page.mouse.up()


@pytest.fixture
def visit(browser, site):
    """Open an address in a new tab. No tab may fail, break its policy or reach another host."""
    context, faults = browser.new_context(), []
    context.on("weberror", lambda error: faults.append(str(error.error)))
    context.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
    context.on("request", lambda sent: f"//{LOOPBACK}:" in sent.url or faults.append(sent.url))

    def open_tab(url, height=720):
        tab = Tab(context.new_page())
        tab.page.set_viewport_size({"width": 1280, "height": height})
        tab.page.goto(url)
        tab.ready()
        return tab

    yield open_tab
    context.close()
    assert faults == []


@pytest.fixture
def session(site, visit, workspace):
    learner, url = site(workspace)
    return learner, visit(url)
