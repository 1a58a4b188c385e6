"""What a pipeline was made from and how it did, for a reviewer. No text of a note is in it."""

from collections.abc import Sequence
from datetime import datetime, timezone
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from spacy_wsd.teaching.audit.estimates import Estimate
from spacy_wsd.teaching.audit.report import AuditReport
from spacy_wsd.teaching.workspace.log import Log
from spacy_wsd.training.sampler import stable_hash

#: The key of a pipeline's `meta.json` that holds the facts.
META_KEY = "spacy_wsd"

_HEADING = "### How the senses were learnt"

Facts = dict[str, Any]


def id_of(*source: object) -> str:
    """A short name for the model that comes from some source."""
    return f"{stable_hash(*source):016x}"[-8:]


def made_from(log: Log) -> Facts:
    """Count what a workspace teaches with. Experts are counted, and not named."""
    states = log.states.values()
    answers = [answer.event for state in states for answer in state.answers.values()]
    return {
        "notes": log.store.n_notes(),
        "mentions": sum(state.n_mentions for state in states),
        "terms": len(states),
        "terms_in_notes": sum(state.n_mentions > 0 for state in states),
        "answers": sum(event.kind == "answer" and not event.is_given for event in answers),
        "reviewed": sum(event.kind == "review" for event in answers),
        "labels": sum(event.is_given for event in answers),
        "disputed": sum(len(state.taught.disputed) for state in states),
        "cues": sum(len(state.term.cues) for state in states),
        "experts": len({event.who for event in log.actions() if event.kind != "audit"}),
    }


def gather(
    model: str, settings: Facts, counts: Facts | None, audits: Sequence[AuditReport]
) -> Facts:
    """The facts, as JSON values. An audit that is under way has no figures yet.

    counts: From `made_from`, or None if that is not known.
    """
    return {
        "model": model,
        "date": datetime.now(timezone.utc).date().isoformat(),
        "versions": {name: version(name) for name in ("spacy-wsd", "spacy")},
        "settings": settings,
        "made_from": counts,
        "audits": [
            report.to_dict() | {"experts": len(report.experts)}
            for report in audits
            if not report.is_under_way
        ],
    }


def as_html(facts: Facts) -> str:
    """One page that loads nothing."""
    return _templates().get_template("report.html").render(facts)


def put_in_meta(meta: dict[str, Any], facts: Facts) -> None:
    """Keep the facts in a pipeline's meta. `spacy package` shows its `notes`."""
    own = _templates().get_template("notes.txt").render(facts)
    others = meta.get("notes", "").partition(_HEADING)[0].strip()
    meta.update({META_KEY: facts, "notes": f"{others}\n\n{_HEADING}\n\n{own}".strip()})


def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=lambda name: str(name).endswith(".html"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["share"] = lambda found: str(Estimate(**found)) if found else "not measured"
    environment.filters["number"] = "{:,}".format
    return environment
