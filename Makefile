PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

PRETRAINED := .venv-pretrained

.PHONY: demo test test-pretrained install workflow

demo: $(INSTALLED)
	$(BIN)/kagglebot run practice-digits --ensemble --budget 45s

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q -n 2

# timm needs a torchvision that matches torch, so these tests have an environment of their own. They download weights.
test-pretrained: $(PRETRAINED)/.installed
	$(PRETRAINED)/bin/pytest -q -m pretrained tests/test_pretrained.py

$(PRETRAINED)/.installed: pyproject.toml
	$(PYTHON) -m venv $(PRETRAINED)
	$(PRETRAINED)/bin/python -m pip install --quiet torch==2.14.1 torchvision==0.29.1 hypothesis pytest --editable '.[pretrained]'
	touch $@

install: $(INSTALLED)

# Our own copy of the workflow that `kagglebot init` writes. It installs from the checkout.
workflow: $(INSTALLED)
	$(BIN)/python -c 'from kagglebot.scheduling.setup import *; WORKFLOW.write_text(workflow_text("."))'

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "kagglebot needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
