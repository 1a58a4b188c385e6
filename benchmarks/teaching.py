"""Measure the active learner. Each command prints one table of docs/teaching.md.

    python benchmarks/teaching.py refit    one answer, beside scikit-learn's refit
    python benchmarks/teaching.py terms    choosing the term, against taking terms in turn
    python benchmarks/teaching.py audit    how often the audit's interval holds the truth

WSD_CORPORA names the folder of corpora.
"""

import random
import time
from collections import defaultdict
from dataclasses import replace
from itertools import chain, cycle

import numpy as np
import spacy
import typer
from real_corpora import corpus_path

from spacy_wsd import ActiveLearner, read_notes
from spacy_wsd.experiments.tables import markdown
from spacy_wsd.model.informed import Informed
from spacy_wsd.teaching.audit.estimates import allocate, estimate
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

    def notes():
        rng = random.Random(0)
        for term, senses in halves.items():
            for i, sense in zip(range(n_mentions), cycle(senses)):
                (left, _), (_, right) = rng.choices(senses[sense], k=2)
                span = {"start": len(left), "end": len(left) + len(term), "term": term}
                yield {"id": f"{term} {i} {sense}", "text": left + term + right, "spans": [span]}

    return nlp, notes()


@app.command()
def refit(n_answers: int = 50):
    """CPU time from an answer to the next question, on pools of three sizes."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    rows = []
    for size in (1250, 2500, 5000):
        nlp, notes = spliced(1, size)
        learner = ActiveLearner(nlp, notes)
        question = learner.ask()
        term, ours, theirs, labels = question.term, [], [], {}
        texts = [context.text for context in learner.fit(term).learner.pool.contexts]
        features = TfidfVectorizer().fit_transform(texts)
        for _ in range(n_answers):
            labels[question.index] = question.note_id.split()[-1]
            start = time.thread_time()
            learner.answer(question, labels[question.index])
            question = learner.ask(term)
            ours.append(time.thread_time() - start)
            if len(set(labels.values())) > 1:
                start = time.thread_time()
                model = LogisticRegression().fit(features[list(labels)], list(labels.values()))
                np.diff(np.sort(model.predict_proba(features))[:, -2:]).argmin()
                theirs.append(time.thread_time() - start)
        rows.append([f"{size:,}", *spread(ours), spread(theirs)[0]])
    print(markdown(["pool", "median", "95th centile", "scikit-learn, median"], rows))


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
def audit(n_audits: int = 2000):
    """Audit models of three strengths many times, on notes like the held-out mentions."""
    data, rng, rows = Clinical(), np.random.default_rng(0), []
    frequencies = data.frequencies(0)
    learner = data.learner(frequencies)
    for n_answers in (2, 5, 20):
        strata = []
        for term, n_mentions in frequencies.items():
            for _ in range(n_answers - len(learner.answers(term))):
                data.teach(learner, term)
            tops, right = data.outcomes(learner, term)
            strata += [(n_mentions * np.mean(tops == t), right[tops == t]) for t in set(tops)]
        truth, weights = data.accuracy(learner, frequencies), [weight for weight, _ in strata]
        for size in (100, 400):
            counts = allocate(weights, [size] * len(strata), size)
            drawn = [(w / n, right, n) for (w, right), n in zip(strata, counts, strict=True) if n]
            unmeasured = sum(w for w, n in zip(weights, counts, strict=True) if not n)
            results = [
                estimate(
                    [(w, x) for w, right, n in drawn for x in rng.choice(right, n)], unmeasured
                )
                for _ in range(n_audits)
            ]
            held = np.mean([result.low <= truth <= result.high for result in results])
            width = np.mean([result.high - result.low for result in results])
            rows.append([n_answers, f"{truth:.3f}", size, f"{held:.1%}", f"{width:.3f}"])
    print(
        markdown(["answers a term", "true accuracy", "audited", "interval holds it", "width"], rows)
    )


if __name__ == "__main__":
    app()
