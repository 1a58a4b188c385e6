"""What the page can ask of a learner. Each request takes JSON values, and returns them."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from spacy_wsd.errors import InputError
from spacy_wsd.teaching.asking.review import Line
from spacy_wsd.teaching.audit.facts import as_html
from spacy_wsd.teaching.learner import ActiveLearner
from spacy_wsd.teaching.questions import Question
from spacy_wsd.teaching.web import shapes
from spacy_wsd.teaching.web.panel import N_LISTED, Panel
from spacy_wsd.teaching.web.requests import REQUESTS, Count, Id, View, blind_request, request
from spacy_wsd.teaching.web.shapes import Json
from spacy_wsd.text.records import Pattern
from spacy_wsd.training.unknown import unknown_forms

_BLIND = "Finish or stop the audit first. Until then, nothing of the model is shown."
_FINAL = "This audit's result has been shown, so its answers are final."


class Page:
    """One expert's page. It keeps nothing of a tab, so tabs and restarts cannot disagree with it.

    A reply has `overview` if the side panel may have changed, and `card` if the question has.
    """

    def __init__(self, learner: ActiveLearner, workspace: Path, output: Path, who: str) -> None:
        self.learner = learner
        self._who = who
        self._output = output
        self._workspace = workspace.resolve()
        self._panel = Panel(learner, who)
        self._drawn: float | None = None

    def handle(self, name: str, arguments: Json) -> Json:
        """Carry out one of `REQUESTS`."""
        if not REQUESTS[name].is_blind and self._panel.is_blind():
            raise InputError(_BLIND)
        return REQUESTS[name].method(self, **arguments)

    @blind_request
    def ping(self) -> Json:
        """Who is teaching what, and how far an audit is drawn. This never waits for the learner."""
        return {
            "id": hashlib.sha256(repr((str(self._workspace), self._who)).encode()).hexdigest()[:16],
            "workspace": self._workspace.name,
            "who": self._who,
            "output": str(self._output),
            "drawn": self._drawn,
        }

    @blind_request
    def ask(self, view: View) -> Json:
        """The next card or screen or, if there is none, the reason. An audit goes on first."""
        learner = self.learner
        if view.audit or learner.audits_only or self._panel.is_blind():
            return self._showing(learner.audit.ask(), View(audit=True)) | {"is_audit": True}
        if view.review and (lines := learner.review.screen(view.term, size=view.n_lines)):
            term = lines[0].question.term
            screen = {"term": term, "lines": list(map(shapes.line, lines))}
            return {"card": None, "screen": screen, **self._panel.overview(term)}
        if not view.review and (question := learner.ask(view.term)):
            return self._showing(question)
        return self._showing(None, view) | {"end": learner.explain_end(view.term)}

    @blind_request
    def show(self, term: str, key: str) -> Json:
        """The card of a mention that the expert chose."""
        question = self._question(term, key)
        self._check_open(question.is_audit)
        return self._showing(question)

    @blind_request
    def whole_note(self, term: str, key: str) -> Json:
        return shapes.excerpt(self.learner.whole_note(self._question(term, key)))

    @blind_request
    def answer(
        self,
        id: Id,
        view: View,
        term: str,
        key: str,
        sense: str | None,
        highlights: list[tuple[int, int]],
        replaces: int | None,
        age: float = 0,
    ) -> Json:
        """Answer a card, or with no sense skip it, and give the next.

        replaces: The card's `seen`. Any later answer came from elsewhere.
        age: How many seconds ago it was given. It gives way to what the expert has said since.
        """
        question = self._question(term, key, seen=replaces or 0)
        if not question.is_audit and self._panel.is_blind():
            return self.ask(view) | {"unchanged": "audit"}
        before = self.learner.opinions(question)
        own = next((each for each in before if each.who == self._who and not each.is_given), None)
        is_late = bool(
            own and own.number > question.seen and own.at.timestamp() > time.time() - age
        )
        is_final = question.is_audit and not self.learner.audit.report().is_under_way
        if not (is_late or is_final):
            if sense is None:
                self.learner.skip(question, id=id)
            else:
                self.learner.answer(question, sense, highlights, id=id)
        now = self.learner.opinions(question)
        reply = self.ask(view)
        if [each.number for each in now] == [each.number for each in before]:
            # A request that is sent again finds its own answer, which its card had not shown.
            if not (own and own.sense == sense and own.number > question.seen):
                reply["unchanged"] = "late" if is_late else "final" if is_final else "same"
        elif own and own.number > question.seen and own.sense != sense:
            reply["overruled"] = shapes.action(own)
        elif sense and (
            others := [each for each in now if each.sense not in (None, now[-1].sense)]
        ):
            reply["disputed"] = shapes.action(others[-1])
        return reply

    @blind_request
    def confirm(
        self,
        id: Id,
        view: View,
        term: str,
        lines: list[tuple[str, str, str | None]],
        age: float = 0,
    ) -> Json:
        """Answer a screen, and give the next. Each line is a key, its prediction and its sense."""
        if self._panel.is_blind():
            return self.ask(view) | {"unchanged": "audit"}
        self.learner.review.confirm(
            ((Line(self._question(term, key), [shown], 0), sense) for key, shown, sense in lines),
            id=id,
        )
        return self.ask(view)

    @blind_request
    def undo(self, id: Id, number: int, view: View | None = None, age: float = 0) -> Json:
        """Take back one action. If it was an answer or a screen, that returns."""
        if target := self.learner.action(number):
            self._check_open(target.kind == "audit")
        undone = self.learner.undo(number, id=id)
        if undone and undone.kind == "review":
            reply = self.ask(
                (view or View()).model_copy(update={"review": True, "term": undone.term})
            )
        elif undone and undone.question:
            reply = self._showing(undone.question)
        else:
            reply = self._panel.overview(undone.term if undone else None)
        return reply | {"undone": undone and shapes.action(undone)}

    @blind_request
    def history(self, term: str | None, limit: Count) -> Json:
        """The actions that stand, the latest first. During an audit, the expert's own answers."""
        if self._panel.is_blind():
            standing = self.learner.standing(who=self._who, limit=limit + 1)
            standing = [each for each in standing if each.kind == "audit"]
        else:
            standing = self.learner.standing(term, limit=limit + 1)
        actions = list(map(shapes.action, standing[:limit]))
        return {"actions": actions, "has_more": len(standing) > limit}

    @request
    def disputes(self) -> Json:
        return {"disputes": [list(map(shapes.action, each)) for each in self.learner.disputes()]}

    @request
    def find_terms(self, query: str) -> Json:
        return {"terms": list(map(shapes.term_row, self.learner.find_terms(query, limit=N_LISTED)))}

    @request
    def unknown_forms(self) -> Json:
        found = unknown_forms(self.learner.kept_notes(), self.learner.lexicon)
        return {"forms": [shapes.unknown_form(*each) for each in found[:N_LISTED]]}

    @request
    def add_terms(self, senses: list[tuple[str, str]]) -> Json:
        self.learner.add_senses({"term": term, "sense": sense} for term, sense in senses)
        return self._panel.overview()

    @request
    def search(self, term: str, keyword: str, limit: Count) -> Json:
        hits = self.learner.search(term, keyword, limit=limit + 1)
        return {"hits": list(map(shapes.hit, hits[:limit])), "has_more": len(hits) > limit}

    @request
    def add_sense(self, term: str, sense: str, kb_id: str) -> Json:
        self.learner.add_sense(term, sense, kb_id)
        return self._panel.overview(term)

    @request
    def rename_sense(self, term: str, sense: str, name: str) -> Json:
        self.learner.rename_sense(term, sense, name)
        return self._panel.overview(term) | {"renamed": [sense, name]}

    @request
    def set_kb_id(self, term: str, sense: str, kb_id: str) -> Json:
        self.learner.set_kb_id(term, sense, kb_id)
        return self._panel.overview(term)

    @request
    def merge_senses(self, term: str, sense: str, into: str) -> Json:
        self.learner.merge_senses(term, sense, into)
        return self._panel.overview(term) | {"renamed": [sense, into]}

    @request
    def preview_cue(self, term: str, sense: str, pattern: Pattern) -> Json:
        return shapes.preview(self.learner.preview_cue(term, sense, pattern))

    @request
    def propose_cues(self, term: str) -> Json:
        return {"proposals": list(map(shapes.preview, self.learner.propose_cues(term, limit=4)))}

    @request
    def add_cue(self, term: str, sense: str, pattern: Pattern) -> Json:
        self.learner.add_cue(term, sense, pattern)
        return self._panel.overview(term)

    @request
    def remove_cue(self, term: str, sense: str, pattern: Pattern) -> Json:
        self.learner.remove_cue(term, sense, pattern)
        return self._panel.overview(term)

    @request
    def start_teaching(self) -> Json:
        self.learner.start_teaching()
        return self.ask(View()) | {"is_audit": False}

    @request
    def start_audit(self, size: Count | None) -> Json:
        """Draw an audit, and give its first card. Meanwhile `ping` tells how far that has come."""

        def note(done: int, total: int) -> None:
            self._drawn = done / total

        try:
            self.learner.audit.start(size, on_progress=note)
        finally:
            self._drawn = None
        return self.ask(View(audit=True))

    @blind_request
    def stop_audit(self) -> Json:
        self.learner.audit.stop()
        return self.ask(View(audit=True))

    @request
    def audit_result(self) -> Json:
        """Every audit, and the latest one's wrong mentions."""
        reports = self.learner.audit.reports()
        is_hidden = not reports or reports[-1].is_under_way
        return {
            "audits": [shapes.audit(each, in_full=each is reports[-1]) for each in reports],
            "mistakes": []
            if is_hidden
            else list(map(shapes.mistake, self.learner.audit.mistakes())),
        }

    @request
    def report(self) -> Json:
        """The page for a reviewer."""
        return {"html": as_html(self.learner.facts())}

    @request
    def highlighted(self) -> Json:
        """The cues that are words of a note. One that is saved only by its name has that `name`."""
        withheld, cues = self.learner.withheld_cues(), []
        for term in self.learner.lexicon:
            for cue in (cue for cue in term.cues if cue.from_highlight):
                name = str(cue) if str(cue) in withheld.get(term.name, ()) else None
                cues.append(shapes.cue(cue) | {"term": term.name, "name": name})
        return {"cues": cues}

    @request
    def save(self, keep: Sequence[str] = ()) -> Json:
        """Save the pipeline, with some withheld cues. The page has no say in where."""
        if self.learner.audits_only:
            raise InputError("This workspace audits a pipeline that is saved already.")
        # From a copy, so that other experts' answers need not wait for it.
        with ActiveLearner.open(self._workspace, read_only=True) as copy:
            copy.save(self._output, keep_cues=keep)
        return self._panel.overview()

    def _question(self, term: str, key: str, seen: int = 0) -> Question:
        if question := self.learner.question_for(term, key):
            return replace(question, seen=seen)
        raise InputError("New notes have taken this mention's place. Reload the page.")

    def _check_open(self, is_audit: bool) -> None:
        """Refuse to go back to an answer at a time when that would bias the audit."""
        if is_audit and not self.learner.audit.report().is_under_way:
            raise InputError(_FINAL)
        if not is_audit and self._panel.is_blind():
            raise InputError(_BLIND)

    def _showing(self, question: Question | None, view: View | None = None) -> Json:
        if question is None:
            return {"card": None, **self._panel.overview(view.term if view else None)}
        card = shapes.card(question, self.learner.opinions(question), self._who)
        return {"card": card, **self._panel.overview(question.term, is_audit=question.is_audit)}
