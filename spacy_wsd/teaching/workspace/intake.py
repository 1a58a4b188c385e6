"""Taking in notes, senses and cues, at the start or later."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from spacy_wsd.errors import InputError
from spacy_wsd.formats.lexicon import with_rows
from spacy_wsd.teaching.workspace.doubts import prior_doubts
from spacy_wsd.teaching.workspace.log import AUDIT_MARK, Log, Writer
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.finder import MentionFinder
from spacy_wsd.text.records import Record
from spacy_wsd.text.terms import Lexicon, Term
from spacy_wsd.training.background import Background
from spacy_wsd.training.fitting import Trainer, check_terms
from spacy_wsd.training.sample import (
    SAMPLE_SIZE,
    Pool,
    Sample,
    SampledNote,
    pool_sizes,
    read_sample,
)
from spacy_wsd.training.sampler import Sampler


def begin(log: Log, trainer: Trainer, sample: Sample, background: Background | None) -> None:
    """Write the first events of a log. Labels in the pools become answers."""
    check_terms(sample.lexicon)
    doubts = _doubts(trainer, sample, background)
    with log.writing(is_given=True) as writer:
        _list(writer, Lexicon(), sample.lexicon)
        _put_sample(log, writer, sample, background, doubts)
        _take_labels(log, writer, sample)


def add_notes(log: Log, trainer: Trainer, records: Iterable[Record]) -> bool:
    """Merge more notes into the sample, and tell whether any was new."""
    with log.reading():
        lexicon, pool_numbers = log.lexicon(), _pool_numbers(log)
        old = log.sample()
        pools = old.pools
        asked = {name: list(state.asked().values()) for name, state in log.states.items()}
    new = read_sample(_with_present_names(records, log, lexicon), lexicon, trainer.pipeline)
    for name in pools.keys() & new.pools.keys():
        _recognise(new.pools[name], [*pools[name].contexts, *asked[name]])
    merged = _merge(old, new)
    is_new = _keys(merged) != _keys(old)
    background = trainer.learn_background(merged) if is_new and not log.audits_only else None
    doubts = _doubts(trainer, merged, background)
    with _unless_overtaken(log, pool_numbers) as writer:
        _list(writer, lexicon, new.lexicon)
        if is_new:
            _put_sample(log, writer, merged, background, doubts)
        _take_labels(log, writer, new)
    return is_new


def start_teaching(log: Log, trainer: Trainer) -> None:
    """Learn the words of the notes that a pipeline was audited on, so that it can be taught."""
    with log.reading():
        sample, pool_numbers = log.sample(), _pool_numbers(log)
    if not sample.notes:
        raise InputError(
            "This workspace is from before audits kept their notes. Add the notes to it again."
        )
    background = trainer.learn_background(sample)
    doubts = _doubts(trainer, sample, background)
    with _unless_overtaken(log, pool_numbers) as writer:
        log.store.put(AUDIT_MARK, b"taught")
        _put_sample(log, writer, sample, background, doubts)


def add_rows(log: Log, trainer: Trainer, senses: Iterable[Any], cues: Iterable[Any]) -> None:
    """Add rows of a senses table and cues. A new spelling is looked for in the kept notes."""
    log.check_teachable()
    with log.writing(is_given=True) as writer:
        before, assigned = log.lexicon(), trainer.pipeline.assigned
        after = with_rows(
            _recoded(log, before.copy(), is_blank=True),
            senses,
            cues,
            assigned=assigned,
            present_name=partial(_row_name, log),
        )
        after = _recoded(log, after, is_blank=False)
        _list(writer, before, after)
        notes = log.store.notes() if _spellings(before) != _spellings(after) else []
    if notes:
        add_notes(log, trainer, (note.record() for note in notes if not note.has_spans))


def _recoded(log: Log, lexicon: Lexicon, *, is_blank: bool) -> Lexicon:
    """Take out the `kb_id`s that experts have set, or put them back. They outlast a table's."""
    for name, state in log.states.items():
        for i, sense in enumerate(state.term.senses):
            if sense.name in state.recoded:
                senses = lexicon[name].senses
                senses[i] = replace(senses[i], kb_id="" if is_blank else sense.kb_id)
    return lexicon


def _list(writer: Writer, before: Lexicon, after: Lexicon) -> None:
    """List only what is new, or else a highlight's cue would outlive its answer."""
    for term in after:
        known = before[term.name] if term.name in before else Term(term.name)
        if term != known:
            senses = [sense for sense in term.senses if sense not in known.senses]
            cues = [cue for cue in term.cues if cue not in known.cues]
            writer.add(term.name, "listing", term=replace(term.copy(), senses=senses, cues=cues))


@contextmanager
def _unless_overtaken(log: Log, pool_numbers: dict[str, int]) -> Iterator[Writer]:
    with log.writing(is_given=True) as writer:
        if _pool_numbers(log) != pool_numbers:
            raise InputError("Other notes were added in the meantime. Try again.")
        yield writer


def _doubts(trainer: Trainer, sample: Sample, background: Background | None) -> dict[str, float]:
    if background is None or len(sample.lexicon) == 1:  # there is nothing to rank
        return {}
    return dict(prior_doubts(sample, trainer.site(background)))


def _put_sample(
    log: Log,
    writer: Writer,
    sample: Sample,
    background: Background | None,
    doubts: dict[str, float],
) -> None:
    log.store.put_sample(sample, background)
    for name in (term.name for term in sample.lexicon):
        n_mentions = sample.pools.get(name, Pool()).n_mentions
        writer.add(name, "notes", n_mentions=n_mentions, doubt=doubts.get(name))


def _take_labels(log: Log, writer: Writer, sample: Sample) -> None:
    """What an expert has said of a mention stands against a label in the notes."""
    for name, pool in sample.pools.items():
        state = log.states.get(name)
        taken = state.asked() if state else {}
        for index, sense in pool.labels.items():
            if (context := pool.contexts[index]).key not in taken:
                writer.add(name, "answer", context=context, sense=sense, highlights=[], patterns=[])


def _recognise(pool: Pool, known: Collection[Context]) -> None:
    """Put the known mention in the place of one that has come again under another id.

    Notes without an id are named after their file, and next month's file may hold them again.
    """

    def place(context: Context) -> tuple:
        return context.text, context.start, context.end, context.offset, context.patient

    keys, by_place = {each.key for each in known}, {place(each): each for each in known}
    pool.contexts = [c if c.key in keys else by_place.get(place(c), c) for c in pool.contexts]


def _merge(old: Sample, new: Sample) -> Sample:
    """The sample of both sets of notes: the smallest keys of either."""
    sizes, pools = pool_sizes(new.lexicon), {}
    for name, pool in new.pools.items():
        known, size = old.pools.get(name, Pool()), sizes[name]
        contexts: Sampler[Context] = Sampler(size)
        for context in (*pool.contexts, *known.contexts):
            contexts.add(context.key, context)
        old_keys, new_keys = (sorted({c.key for c in each.contexts}) for each in (known, pool))
        share = _new_share(old_keys[:size], new_keys, is_whole=len(old_keys) < size)
        spellings = known.spellings.copy()
        spellings.update({text: round(share * n) for text, n in pool.spellings.items()})
        n_mentions = known.n_mentions + round(share * pool.n_mentions)
        pools[name] = Pool(contexts.items(), {}, n_mentions, +spellings)

    kept: Sampler[SampledNote] = Sampler(SAMPLE_SIZE)
    for note in (*new.notes, *old.notes):
        kept.add(note.key, note, note.size)
    notes = kept.items()
    old_keys, new_keys = ([note.key for note in each.notes] for each in (old, new))
    share = _new_share(old_keys, new_keys, is_whole=kept.is_whole and old.n_notes <= len(notes))
    n_notes = old.n_notes + round(share * new.n_notes)
    return Sample(new.lexicon, pools, notes, n_notes, new.language, new.copies)


def _new_share(old: Collection[int], new: Collection[int], *, is_whole: bool) -> float:
    """The share of some keys that was not seen before. Only the smallest old ones may be known."""
    largest = max(old, default=0)
    judged = {key for key in new if is_whole or key <= largest}
    return len(judged.difference(old)) / len(judged) if judged else 1.0


def _keys(sample: Sample) -> tuple[set[int], dict[str, list[int]]]:
    sizes = pool_sizes(sample.lexicon)
    pools = {t: sorted({c.key for c in p.contexts})[: sizes[t]] for t, p in sample.pools.items()}
    return {note.key for note in sample.notes}, pools


def _pool_numbers(log: Log) -> dict[str, int]:
    return {name: state.pool_number for name, state in log.states.items()}


def _spellings(lexicon: Lexicon) -> list[tuple[list[str], bool | None]]:
    return [(term.spellings, term.match_case) for term in lexicon]


def _row_name(log: Log, term: str, sense: str) -> str:
    return log.states[term].name_of_row(sense) if term in log.states else sense


def _with_present_names(records: Iterable[Record], log: Log, lexicon: Lexicon) -> Iterator[Record]:
    """Labels in a file may be older than a renaming."""
    finder = MentionFinder(lexicon)
    for record in records:
        for span in record.get("spans", []):
            if "label" in span:
                term = span.get("term") or finder.term_of(
                    record["text"][span["start"] : span["end"]]
                )
                if term in log.states:
                    span["label"] = log.states[term].name_of(span["label"])
        yield record
