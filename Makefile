PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

KAGGLE_PYTHON ?= python3.13
KAGGLE := $(CURDIR)/.venv-kaggle

.PHONY: demo test test-kaggle-image install docs workflow

demo: $(INSTALLED)
	$(BIN)/kagglebot run practice-digits --ensemble --budget 45s

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q -n 2

# Runs pushed notebooks, and the pretrained models, on the libraries of Kaggle's image. It downloads several GB.
test-kaggle-image: $(INSTALLED) $(KAGGLE)/.installed
	$(KAGGLE)/bin/pytest -q -m pretrained tests/test_pretrained.py
	NOTEBOOK_PYTHON=$(KAGGLE)/bin/python $(BIN)/pytest -q -n 2 tests/notebooks

$(KAGGLE)/.installed: tests/kaggle-image.txt
	$(KAGGLE_PYTHON) -m venv $(KAGGLE)
	$(KAGGLE)/bin/python -m pip install --quiet --requirement $<
	touch $@

install: $(INSTALLED)

docs: $(INSTALLED)
	$(BIN)/python -m tests.test_reference

# Our own copy of the workflow that `kagglebot init` writes. It installs from the checkout.
workflow: $(INSTALLED)
	$(BIN)/python -c 'from kagglebot.scheduling.setup import *; WORKFLOW.write_text(workflow_text("."))'

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "kagglebot needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
