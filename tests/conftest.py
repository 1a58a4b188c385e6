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


@pytest.fixture
def en_core_web_sm():
    """A trained English pipeline, which is no dependency of this package."""
    return pytest.importorskip("en_core_web_sm").load()


@pytest.fixture
def spacy_wsd_command(capsys, monkeypatch):
    """Run `spacy-wsd` in this process, and return what it printed. A failure raises SystemExit."""
    from spacy_wsd.cli import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["spacy-wsd", *map(str, arguments)])
        try:
            main()
        except SystemExit as stop:
            if stop.code:
                raise
        return capsys.readouterr().out

    return run
