"""Run the examples of the README and of every page under docs/.

A page's blocks run in order, in one namespace, in a folder with a copy of the demo corpus. What a
statement prints is compared with the `# Output:` lines after it. In `bash` blocks, the commands
that start with `spacy-wsd` run. `<!-- not run -->` or `<!-- needs: module -->` may precede a block.
"""

import ast
import re
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FEWEST_BLOCKS = 15

BLOCK = re.compile(
    r"^(?:<!-- (?P<mark>[^\n]*?) -->\n+)?```(?P<language>\w*)\n(?P<code>.*?)^```", re.S | re.M
)
OUTPUT = re.compile(r"# Output: ?(.*)")
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]+)")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(code):
    lines = code.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("spacy-wsd")]


def runnable_blocks(page):
    return [
        block
        for block in BLOCK.finditer(page.read_text("utf-8"))
        if block["mark"] != "not run"
        and (
            block["language"] == "python" or commands(block["code"]) * (block["language"] == "bash")
        )
    ]


def has_its_libraries(block):
    needs = (block["mark"] or "").partition("needs:")[2]
    return all(map(find_spec, needs.replace(",", " ").split()))


def run_python(code, page, namespace, capsys):
    lines, statements = code.splitlines(), ast.parse(code).body
    stops = [*(statement.lineno - 1 for statement in statements[1:]), len(lines)]
    for statement, stop in zip(statements, stops, strict=True):
        capsys.readouterr()
        exec(compile(ast.Module([statement], []), str(page), "exec"), namespace)
        printed = [line.rstrip() for line in capsys.readouterr().out.splitlines()]
        if shown := OUTPUT.findall("\n".join(lines[statement.lineno - 1 : stop])):
            assert printed == shown, f"{page.name}, line {statement.lineno}"


@each_page
def test_examples_run_and_print_what_they_show(
    page, demo, tmp_path, monkeypatch, capsys, spacy_wsd_command
):
    blocks = list(filter(has_its_libraries, runnable_blocks(page)))
    if not blocks:
        pytest.skip("the page has no example that can run here")
    shutil.copytree(demo, tmp_path / "corpora" / "demo")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for block in blocks:
        if block["language"] == "python":
            lines_before = "\n" * block.string.count("\n", 0, block.start("code"))
            run_python(lines_before + block["code"], page, namespace, capsys)
        else:
            for arguments in commands(block["code"]):
                spacy_wsd_command(*arguments)


def test_the_examples_are_found():
    assert sum(len(runnable_blocks(page)) for page in PAGES) >= FEWEST_BLOCKS


@each_page
def test_links_lead_to_files(page):
    links = LINK.findall(BLOCK.sub("", page.read_text("utf-8")))
    assert [link for link in links if not (page.parent / link).exists()] == []
