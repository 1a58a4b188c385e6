"""What the page can ask of a learner. Each request takes JSON values, and returns them."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, validate_call

from spacy_wsd.errors import InputError
from spacy_wsd.teaching.learner import ActiveLearner
from spacy_wsd.teaching.questions import Question
from spacy_wsd.teaching.web import shapes
from spacy_wsd.teaching.web.shapes import Json
from spacy_wsd.teaching.workspace.actions import Action
from spacy_wsd.text.records import Pattern

#: The methods of `Page` that a browser may call, by name. They check their arguments' types.
REQUESTS: dict[str, Callable[..., Json]] = {}

_Method = TypeVar("_Method", bound=Callable[..., Json])
_Count = Annotated[int, Field(ge=1, le=100_000)]
_Id = Annotated[str, Field(min_length=1, max_length=100)]


def _request(method: _Method) -> _Method:
    REQUESTS[method.__name__] = validate_call(method)
    return method


class View(BaseModel):
    """What a tab is working on: the audit, one term, or whichever term needs answers most."""

    audit: bool = False
    term: str | None = None


class Page:
    """One expert's page. It keeps nothing of a tab, so tabs and restarts cannot disagree with it.

    A reply has `overview` if the side panel may have changed, and `card` if the question has.
    """

    def __init__(self, learner: ActiveLearner, workspace: Path, output: Path, who: str) -> None:
        self.learner = learner
        self._who = who
        self._output = output
        self._workspace = workspace.resolve()
        self._drawn: float | None = None

    @_request
    def ping(self) -> Json:
        """Who is teaching what, and how far an audit is drawn. This never waits for the learner."""
        return {
            "id": hashlib.sha256(repr((str(self._workspace), self._who)).encode()).hexdigest()[:16],
            "workspace": self._workspace.name,
            "who": self._who,
            "output": str(self._output),
            "audits_only": self.learner.audits_only,
            "drawn": self._drawn,
        }

    @_request
    def first_view(self) -> Json:
        """What a new tab works on. An audit that is under way goes on, since teaching spoils it."""
        report = self.learner.audit.report()
        is_under_way = report.n_open > 0 and not report.stale
        return View(audit=is_under_way or self.learner.audits_only).model_dump()

    @_request
    def ask(self, view: View) -> Json:
        """The next card or, if there is none, the reason."""
        if view.audit:
            return self._showing(self.learner.audit.ask())
        if question := self.learner.ask(view.term):
            return self._showing(question)
        return self._showing(None) | {"end": self.learner.explain_end(view.term)}

    @_request
    def show(self, term: str, key: str) -> Json:
        """The card of a mention that the expert chose."""
        return self._showing(self._question(term, key))

    @_request
    def answer(
        self,
        id: _Id,
        view: View,
        term: str,
        key: str,
        sense: str | None,
        highlights: list[tuple[int, int]],
        replaces: int | None,
    ) -> Json:
        """Answer a card, or with no sense skip it, and give the next.

        replaces: The number of the answer that the card showed. Any other came from elsewhere.
        """
        question = self._question(term, key)
        earlier = self.learner.answer_to(question)
        if sense is None:
            self.learner.skip(question, id=id)
        else:
            self.learner.answer(question, sense, highlights, id=id)
        now = self.learner.answer_to(question)
        reply = self.ask(view)
        if earlier and now and earlier.number != replaces and earlier.sense != now.sense:
            reply["overruled"] = shapes.action(earlier)
        return reply

    @_request
    def undo(self, id: _Id, number: int) -> Json:
        """Take back one action. If it was an answer, its card returns."""
        undone = self.learner.undo(number, id=id)
        reply = self._showing(undone.question) if undone and undone.question else self._overview()
        return reply | {"undone": undone and shapes.action(undone)}

    @_request
    def history(self, term: str | None, limit: _Count) -> Json:
        """The answers that stand and the other actions, the latest first."""
        done, standing = self.learner.history(term), dict[int, Action]()
        for name in [term] if term else [each.name for each in self.learner.lexicon]:
            standing |= {answer.number: answer for answer in self.learner.answers(name)}
        for each in done:
            if each.question is None:
                standing[each.number] = each
            elif each.kind == "audit" and (answer := self.learner.answer_to(each.question)):
                standing[answer.number] = answer
        undoable = {each.number for each in done}
        actions = [
            shapes.action(standing[number]) | {"can_undo": number in undoable}
            for number in sorted(standing, reverse=True)[:limit]
        ]
        return {"actions": actions, "has_more": len(standing) > limit}

    @_request
    def search(self, term: str, keyword: str, limit: _Count) -> Json:
        hits = self.learner.search(term, keyword, limit=limit + 1)
        return {"hits": list(map(shapes.hit, hits[:limit])), "has_more": len(hits) > limit}

    @_request
    def add_sense(self, term: str, sense: str, kb_id: str) -> Json:
        self.learner.add_sense(term, sense, kb_id)
        return self._overview()

    @_request
    def rename_sense(self, term: str, sense: str, name: str) -> Json:
        self.learner.rename_sense(term, sense, name)
        return self._overview()

    @_request
    def merge_senses(self, term: str, sense: str, into: str) -> Json:
        self.learner.merge_senses(term, sense, into)
        return self._overview()

    @_request
    def preview_cue(self, term: str, sense: str, pattern: Pattern) -> Json:
        return shapes.preview(self.learner.preview_cue(term, sense, pattern))

    @_request
    def propose_cues(self, term: str) -> Json:
        return {"proposals": list(map(shapes.preview, self.learner.propose_cues(term, limit=4)))}

    @_request
    def add_cue(self, term: str, sense: str, pattern: Pattern) -> Json:
        self.learner.add_cue(term, sense, pattern)
        return self._overview()

    @_request
    def remove_cue(self, term: str, sense: str, pattern: Pattern) -> Json:
        self.learner.remove_cue(term, sense, pattern)
        return self._overview()

    @_request
    def start_audit(self, size: _Count | None) -> Json:
        """Draw an audit, and give its first card. Meanwhile `ping` tells how far that has come."""

        def note(done: int, total: int) -> None:
            self._drawn = done / total

        try:
            self.learner.audit.start(size, on_progress=note)
        finally:
            self._drawn = None
        return self.ask(View(audit=True))

    @_request
    def save(self) -> Json:
        """Save the pipeline. The page has no say in where."""
        if self.learner.audits_only:
            raise InputError("This workspace audits a pipeline that is saved already.")
        self.learner.save(self._output)
        return self._overview()

    def _question(self, term: str, key: str) -> Question:
        if question := self.learner.question_for(term, key):
            return question
        raise InputError("New notes have taken this mention's place. Reload the page.")

    def _showing(self, question: Question | None) -> Json:
        card = question and shapes.card(question, self.learner.answer_to(question))
        return {"card": card, **self._overview()}

    def _overview(self) -> Json:
        lexicon, progress = self.learner.lexicon, self.learner.progress()
        latest = self.learner.history(who=self._who, limit=1)
        overview: dict[str, Any] = {
            "terms": [shapes.term(term, progress[term.name]) for term in lexicon],
            "audit": shapes.audit(self.learner.audit.report()),
            "latest": shapes.action(latest[0]) if latest else None,
        }
        return {"overview": overview}
