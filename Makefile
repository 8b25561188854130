# Every target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test test-gpu lint kafka chaos install

demo: $(INSTALLED)
	$(BIN)/notesieve demo

test: $(INSTALLED)
	$(BIN)/pytest

test-gpu: $(INSTALLED)
	$(BIN)/pytest -m gpu tests/consumer/ner

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

kafka: $(INSTALLED)
	$(BIN)/python -m deploy.kafka

chaos: $(INSTALLED)
	$(BIN)/python -m tests.chaos

install: $(INSTALLED)

# uv installs torch in seconds, where pip takes minutes.
$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "notesieve needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[dev]' || $(BIN)/python -m pip install --editable '.[dev]'
	touch $@
