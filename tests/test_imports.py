"""Imports point one way, and running a pipeline needs no training code."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

#: A part may import the parts beside it and those after it.
LAYERS = [
    {"__main__"},
    {"cli", "recipes"},
    {"experiments", "discovery", "batch"},
    {"teaching"},
    {"pipeline"},
    {"training"},
    {"glossary"},
    {"prediction", "formats"},
    {"text", "model"},
    {"errors"},
]
DEPTHS = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}


def name_of(file):
    parts = file.relative_to(ROOT).with_suffix("").parts
    return ".".join(part for part in parts if part not in ("spacy_wsd", "__init__"))


FILES = {name_of(f): f for part in ("spacy_wsd", "recipes") for f in (ROOT / part).rglob("*.py")}


def imports_of(file):
    """Our modules that a file imports anywhere, in functions and for annotations too."""
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{file} has a relative import"
            for alias in node.names:
                package, *parts = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(
                    "."
                )
                if package == "spacy_wsd":
                    name = ".".join(parts)
                    yield name if name in FILES else name.rpartition(".")[0]


IMPORTS = {name: set(imports_of(file)) for name, file in FILES.items()}


def depth(module):
    """The package's own exports lie above all of its parts."""
    return DEPTHS[module.partition(".")[0]] if module else 0


def test_imports_point_one_way():
    assert {"pipeline.component", "errors"} <= IMPORTS["pipeline.loading"]
    upward = [(a, b) for a, imported in IMPORTS.items() for b in imported if depth(b) < depth(a)]
    assert upward == []


def test_no_modules_import_each_other_in_a_circle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == set(FILES)  # or it names the circle


def test_no_parts_import_each_other_in_a_circle():
    parts = TopologicalSorter()
    for module, imported in IMPORTS.items():
        part = module.partition(".")[0]
        parts.add(part, *({each.partition(".")[0] for each in imported} - {part}))
    assert set(parts.static_order()) == {"", *DEPTHS}


RUN = """
import sys, spacy
if sys.argv[1:]:
    nlp = spacy.load(sys.argv[1])
else:
    nlp = spacy.blank("en")
    nlp.add_pipe("informed_wsd")
doc = nlp("Sats 97% on RA.")
assert doc._.mentions[-1]["sense"] == "room air"
assert nlp.get_pipe("informed_wsd").explain(doc.spans["wsd"][-1])
print(*sys.modules)
"""


@pytest.mark.parametrize("pipeline", ["the glossary", "trained", "format 1"])
def test_running_imports_no_training_code(pipeline, demo, tmp_path, spacy_wsd_command):
    folder = tmp_path / "model"
    if pipeline == "trained":
        given = "--senses", demo / "senses.csv", "--cues", demo / "cues.jsonl"
        spacy_wsd_command("train", demo / "notes.jsonl", *given, "-o", folder)
    released = ROOT / "tests" / "released" / "format-1" / "informed"
    arguments = {"the glossary": [], "trained": [folder], "format 1": [released]}[pipeline]
    modules = subprocess.check_output([sys.executable, "-c", RUN, *arguments], text=True).split()
    assert "spacy_wsd.pipeline.component" in modules
    assert {"spacy_wsd.training", "spacy_wsd.teaching", "sklearn"}.isdisjoint(modules)
