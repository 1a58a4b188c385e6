"""What the side panel shows. Its size does not grow with the number of terms."""

from spacy_wsd.teaching.learner import ActiveLearner
from spacy_wsd.teaching.web import shapes
from spacy_wsd.teaching.web.shapes import Json

#: The most rows in a list of terms. A search reaches the others.
N_LISTED = 40


class Panel:
    """One expert's."""

    def __init__(self, learner: ActiveLearner, who: str) -> None:
        self._learner, self._who = learner, who

    def is_blind(self) -> bool:
        """Whether the expert has a part in an audit that is under way."""
        audit = self._learner.audit
        return audit.report().is_under_way and audit.is_taking_part(self._who)

    def overview(self, term: str | None = None, *, is_audit: bool = False) -> Json:
        """The terms that most need answers, one term in full, the audit and the latest action."""
        learner, is_blind = self._learner, is_audit or self.is_blind()
        latest = learner.history(who=self._who, limit=1)
        term = term or next((action.term for action in latest), None)
        overview: Json = {
            "is_blind": is_blind,
            "audits_only": learner.audits_only,
            "audit": shapes.audit(learner.audit.report()),
            "latest": next(
                (shapes.action(a) for a in latest if a.kind == "audit" or not is_blind), None
            ),
        }
        if is_blind or learner.audits_only:
            return {"overview": overview | {"term": term and shapes.blind_term(learner.term(term))}}
        n_terms, n_unfinished = learner.count_terms()
        overview |= {
            "term": term and shapes.term(learner.term(term), learner.progress([term])[term]),
            "terms": list(map(shapes.term_row, learner.find_terms(limit=N_LISTED))),
            "n_terms": n_terms,
            "n_unfinished": n_unfinished,
            "n_disputes": len(learner.disputes()),
        }
        return {"overview": overview}
