PYTHON ?= python3
VENV ?= .venv
PROCESSES ?= 2
INSTALL ?= $(VENV)/bin/python -m pip install --quiet

.PHONY: demo test lint

demo: $(VENV)/.installed
	$(VENV)/bin/python -m spacy project run demo

test: $(VENV)/.installed-dev
	$(VENV)/bin/python -m pytest --numprocesses $(PROCESSES) --dist loadfile

lint: $(VENV)/.installed-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(VENV)/pyvenv.cfg
	$(INSTALL) -e .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(VENV)/pyvenv.cfg
	$(INSTALL) -e ".[dev]"
	touch $@ $(VENV)/.installed
