"""From a sample of the records to a folded model."""

from tqdm import tqdm

from spacy_wsd.model.recipe import Recipe
from spacy_wsd.prediction.folded import FoldedModel
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.training.background import learn_background
from spacy_wsd.training.learner import TermLearner
from spacy_wsd.training.sample import Sample


def fit_model(sample: Sample, recipe: Recipe, pipeline: PrivatePipeline) -> FoldedModel:
    """Learn every term. A terminal shows progress once that has taken a few seconds."""
    tables = {}
    with tqdm(
        total=1 + len(sample.lexicon), desc="Learning", disable=None, leave=False, delay=2
    ) as bar:
        background = learn_background(sample, recipe)
        for term in sample.lexicon:
            bar.update()
            pool = sample.pools[term.name]
            learner = TermLearner(pool.contexts, background, recipe, pipeline)
            tables[term.name] = learner.fit(term, pool.labels).fold()
    return FoldedModel(sample.lexicon, background.vocabulary, tables, recipe)
