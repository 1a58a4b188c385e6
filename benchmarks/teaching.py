"""Measure the active learner. Each command prints one table of docs/results-teaching.md.

    python benchmarks/teaching.py grid     errors removed for each key, on the grid and on cards
    python benchmarks/teaching.py refit    from an answer to the next question, as answers pile up
    python benchmarks/teaching.py terms    choosing the term, against taking terms in turn
    python benchmarks/teaching.py audit    how often the audit's intervals hold the truth

WSD_CORPORA names the folder of corpora.
"""

import random
import time
from collections import defaultdict
from dataclasses import replace
from itertools import chain, cycle, groupby, islice

import numpy as np
import spacy
import typer
from glossary_sets import is_same, labelled, notes
from real_corpora import corpus_path

from spacy_wsd import ActiveLearner, read_glossary, read_notes
from spacy_wsd.experiments.tables import markdown
from spacy_wsd.model.informed import Informed
from spacy_wsd.teaching.audit.report import summarise
from spacy_wsd.training.background import learn_background
from spacy_wsd.training.sample import Pool, read_sample

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


def spread(seconds):
    return [f"{1000 * value:.0f} ms" for value in np.percentile(seconds, [50, 95])]


def spliced(n_terms, n_mentions):
    """A pipeline with senses, and many distinct notes made of the halves of two MSH abstracts.

    The halves share a sense, which the note's id ends with.
    """
    halves = defaultdict(lambda: defaultdict(list))
    for path in sorted(corpus_path("msh/MSHCorpus").glob("*.arff"))[::5][:n_terms]:
        for record in read_notes(path):
            [span], text = record["spans"], record["text"]
            pair = text[: span["start"]], text[span["end"] :]
            halves[span["term"]][span["label"]].append(pair)
    nlp = spacy.blank("en")
    rows = [{"term": term, "sense": sense} for term in halves for sense in halves[term]]
    nlp.add_pipe("informed_wsd").add_senses(rows)

    def spliced_notes():
        rng = random.Random(0)
        for term, senses in halves.items():
            for i, sense in zip(range(n_mentions), cycle(senses)):
                (left, _), (_, right) = rng.choices(senses[sense], k=2)
                span = {"start": len(left), "end": len(left) + len(term), "term": term}
                yield {"id": f"{term} {i} {sense}", "text": left + term + right, "spans": [span]}

    return nlp, spliced_notes()


@app.command()
def refit(size: int = 5000, n_timed: int = 30):
    """CPU time from an answer to the next question, with what the page's panel asks for."""
    learner, rows, medians = ActiveLearner(*spliced(1, size)), [], []
    term, unasked = learner.ask().term, iter(range(size))

    def answer(question):
        learner.answer(question, question.note_id.split()[-1])

    for n_answers in (20, 200, 2000):
        while learner.progress([term])[term].n_answers < n_answers:
            for index in islice(unasked, n_answers - len(learner.answers(term))):
                answer(learner.question_at(term, index))
        question, times = learner.ask(), []
        for _ in range(n_timed):
            start = time.thread_time()
            answer(question)
            question = learner.ask()
            learner.find_terms()
            times.append(time.thread_time() - start)
        medians.append(np.median(times))
        rows.append([f"{n_answers:,}", *spread(times), f"{medians[-1] / medians[0]:.1f}"])
    print(markdown(["answers so far", "median", "95th centile", "against 20"], rows))


class Site:
    """Labelled mentions of MTSamples, as the only pools, with the glossary's senses.

    A label that the glossary lacks is added as a sense beforehand. All notes serve the vectors.
    """

    def __init__(self, name):
        self.nlp, self.truth = spacy.blank("en"), {}
        wsd = self.nlp.add_pipe("informed_wsd")
        records, rows = [], []
        found = wsd.disambiguate(record["text"] for record in labelled(name))
        for record, mentions in zip(labelled(name), found, strict=True):
            spans, at = [], {mention["start"]: mention for mention in mentions}
            for span in (span for span in record["spans"] if span["start"] in at):
                mention, label = at[span["start"]], span["label"]
                sense = next((s for s in mention["scores"] if is_same(label, s)), label)
                spans.append({key: mention[key] for key in ("start", "end", "term")})
                rows.append({"term": mention["term"], "sense": sense})
                self.truth[record["id"], span["start"]] = sense
            records.append({"id": record["id"], "text": record["text"], "spans": spans})
        self.terms = sorted({row["term"] for row in rows})
        wsd.add_senses([*read_glossary(self.terms), *rows])
        ids = {record["id"] for record in records}
        others = [{**note, "spans": []} for note in notes() if note["id"] not in ids]
        self.sample = wsd.trainer().read(records + others, wsd.lexicon)
        self.background = wsd.trainer().learn_background(self.sample)
        self._learners = {}

    def learner(self):
        return ActiveLearner.from_sample(
            self.nlp, self.sample, self.background, learners=self._learners
        )

    def sense_of(self, context):
        return self.truth[context.note_id, context.offset + context.start]

    def errors(self, learner):
        """How many mentions have a wrong top sense."""
        fits = map(learner.fit, self.terms)
        return sum(
            fit.term.sense_names[top] != self.sense_of(context)
            for fit in fits
            for top, context in zip(
                fit.probabilities.argmax(axis=1), fit.learner.pool.contexts, strict=True
            )
        )


def digits(learner, term, sense):
    """The keys that pick a sense."""
    listed = [name for name in learner.term(term).sense_names if name != "NONE"]
    return 1 if sense == "NONE" else len(str(len(listed)))


def on_a_card(site, learner):
    """Answer once. Gives the keys pressed and the mentions read."""
    if question := learner.ask():
        learner.answer(question, sense := site.sense_of(question.context))
        return digits(learner, question.term, sense), 1


def on_the_grid(site, learner):
    """Correct and confirm a screen. Gives the keys pressed and the mentions read."""
    if lines := learner.review.screen():
        checked = [(line, site.sense_of(line.question.context)) for line in lines]
        learner.review.confirm(checked)
        groups = groupby(checked, key=lambda pair: pair[0].sense)
        return 1 + sum(keys_for(learner, list(group)) for _, group in groups), len(lines)


def keys_for(learner, group):
    """A wrong line takes its letter and, unless the next likeliest sense is right, digits too.

    Where it saves keys, one `=` gives a line's answer to the rest of the group.
    """

    def keys(line, shown, sense):
        is_next = line.senses.index(sense) == (line.senses.index(shown) + 1) % len(line.senses)
        return (
            0 if sense == shown else 1 + (not is_next) * digits(learner, line.question.term, sense)
        )

    alone = [keys(line, line.sense, sense) for line, sense in group]
    at_once = (
        sum(alone[: i + 1]) + 1 + sum(keys(line, given, sense) for line, sense in group[i + 1 :])
        for i, (_, given) in enumerate(group)
    )
    return min(sum(alone), *at_once)


@app.command()
def grid():
    """A scripted expert with true answers works until some share of the errors is gone."""
    rows = []
    for name in ("ambiguous", "running"):
        site = Site(name)
        n_errors = site.errors(site.learner())
        print(f"{name}: {len(site.truth)} mentions of {len(site.terms)} terms, {n_errors} wrong")
        costs = []
        for step in (on_a_card, on_the_grid):
            learner, spent, curve = site.learner(), np.zeros(2, int), []
            while cost := step(site, learner):
                spent += cost
                curve.append((n_errors - site.errors(learner), *spent))
            costs.append(curve)
        for share in (0.5, 0.75, 0.9):
            reached = [next((p for p in c if p[0] >= share * n_errors), c[-1]) for c in costs]
            rates = [removed / keys for removed, keys, _ in reached]
            rows.append(
                [
                    name,
                    f"{share:.0%}",
                    *(f"{rate:.2f}" for rate in rates),
                    f"{rates[1] / rates[0]:.1f}",
                    *(str(read) for _, _, read in reached),
                ]
            )
    header = ["spans", "errors removed", "for each key, cards", "for each key, grid", "ratio"]
    print(markdown([*header, "cards read", "lines read"], rows))


class Clinical:
    """CASI's windows, with names hidden: half of each term is its pool, and half is held out."""

    def __init__(self):
        by_term = defaultdict(list)
        for record in read_notes(corpus_path("casi/windows.jsonl")):
            by_term[record["spans"][0]["term"]].append(record)
        taught, held = [], []
        for records in by_term.values():
            senses = sorted({record["spans"][0]["label"] for record in records})
            if len(records) >= 60 and len(senses) > 1:
                for span in (record["spans"][0] for record in records):
                    span["label"] = f"sense{senses.index(span['label'])}x"
                random.Random(0).shuffle(records)
                taught += records[::2]
                held += records[1::2]
        self.nlp = spacy.blank("en")
        wsd = self.nlp.add_pipe("informed_wsd")
        spans = [record["spans"][0] for record in taught + held]
        wsd.add_senses({"term": span["term"], "sense": span["label"]} for span in spans)
        others = (
            {**note, "spans": []} for note in read_notes(corpus_path("mtsamples/notes.jsonl"))
        )
        self.sample = read_sample(chain(taught, others), wsd.lexicon, wsd.private_pipeline)
        self.held = read_sample(held, wsd.lexicon, wsd.private_pipeline).pools
        self.background = learn_background(self.sample, Informed())
        self.terms = list(self.held)
        self._learners, self._read = {}, {}

    def frequencies(self, seed):
        """By Zipf's law, in a random order of the terms."""
        ranks = np.random.default_rng(seed).permutation(len(self.terms)) + 1
        return dict(zip(self.terms, (100_000 // ranks).tolist(), strict=True))

    def learner(self, frequencies):
        pools = {t: Pool(self.sample.pools[t].contexts, {}, n) for t, n in frequencies.items()}
        sample = replace(self.sample, pools=pools)
        return ActiveLearner.from_sample(self.nlp, sample, self.background, learners=self._learners)

    def teach(self, learner, term=None):
        if question := learner.ask(term):
            learner.answer(question, self.sample.pools[question.term].labels[question.index])

    def outcomes(self, learner, term):
        """The top sense of each held-out mention, and whether it is right."""
        fit, pool = learner.fit(term), self.held[term]
        if term not in self._read:
            self._read[term] = fit.learner.site.read(pool.contexts)
        tops = fit.predict(self._read[term]).probabilities.argmax(axis=1)
        names = fit.term.sense_names
        return tops, np.array([names[top] == pool.labels[i] for i, top in enumerate(tops)])

    def accuracy(self, learner, frequencies):
        shares = [self.outcomes(learner, term)[1].mean() for term in frequencies]
        return np.average(shares, weights=list(frequencies.values()))


@app.command()
def terms(n_runs: int = 10):
    """Held-out accuracy over all mentions, when terms are unequally frequent."""
    data, budgets = Clinical(), (32, 64, 128, 256)

    def curve(turns, all_frequencies):
        learner = data.learner(all_frequencies[0])
        for n in range(1, budgets[-1] + 1):
            data.teach(learner, next(turns))
            if n in budgets:
                yield [data.accuracy(learner, each) for each in all_frequencies]

    runs = [data.frequencies(seed) for seed in range(n_runs)]
    in_turn = np.array(list(curve(cycle(data.terms), runs)))
    chosen = np.hstack([list(curve(cycle([None]), [each])) for each in runs])
    rows = [
        [n, f"{a.mean():.3f}", f"{b.mean():.3f}", f"{np.sum(b > a)} of {n_runs}"]
        for n, a, b in zip(budgets, in_turn, chosen, strict=True)
    ]
    print(markdown(["answers", "terms in turn", "term chosen", "runs ahead"], rows))


@app.command()
def audit(n_audits: int = 100):
    """Audit the glossary's pipeline on MTSamples many times, with all its terms.

    No label is needed: each mention is made right or wrong once, by chance. An `ok` one is right
    at a rate between 0.85 and 1 that is drawn for its term, and any other half of the time.
    """
    nlp, rng = spacy.blank("en"), np.random.default_rng(0)
    wsd = nlp.add_pipe("informed_wsd")
    rates, outcomes = defaultdict(lambda: rng.uniform(0.85, 1)), {}
    for note, mentions in zip(notes(), wsd.disambiguate(notes()), strict=True):
        for mention in mentions:
            is_answered = mention["status"] in ("ok", "not_term")
            is_right = rng.random() < (rates[mention["term"]] if is_answered else 0.5)
            outcomes[note["id"], mention["start"]] = is_answered, is_right
    answered, right = np.array(list(outcomes.values())).T
    truths = {
        "answered": answered.mean(),
        "answered_accuracy": right[answered].mean(),
        "accuracy": right.mean(),
    }
    learner, reports = ActiveLearner.for_audit(nlp, notes()), []
    for seed in range(n_audits):
        n_drawn, told = learner.audit.start(seed=seed), []
        for question, pick in learner.audit.drawn():
            is_right = outcomes[question.note_id, question.context.offset + question.start][1]
            told.append((question.term, pick, pick.predicted if is_right else "OTHER"))
        reports.append(summarise(told, n_drawn, learner.audit.weight))
    print(f"{len(outcomes):,} mentions of {learner.count_terms()[0]:,} terms, {n_drawn} drawn")
    rows = []
    for name, truth in truths.items():
        found = [getattr(report, name) for report in reports]
        held = np.mean([each.low <= truth <= each.high for each in found])
        mean, width = np.mean([(each.value, each.high - each.low) for each in found], axis=0)
        rows.append([f"`{name}`", f"{truth:.3f}", f"{mean:.3f}", f"{held:.1%}", f"{width:.3f}"])
    print(markdown(["figure", "truth", "mean estimate", "interval holds it", "width"], rows))


if __name__ == "__main__":
    app()
