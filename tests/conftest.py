import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def corpora():
    """The folder of real corpora, which are licensed and so are not in the repository."""
    if not os.environ.get("WSD_CORPORA"):
        pytest.skip("WSD_CORPORA is not set")
    return Path(os.environ["WSD_CORPORA"])


@pytest.fixture(scope="session")
def demo():
    """The folder of the demo corpus."""
    return Path(__file__).parents[1] / "corpora" / "demo"
