# Every target sets up what it needs in .venv. `demo`, `kafka` and `light` need only the light install.
PYTHON ?= python3
BIN := .venv/bin
LIGHT := .venv/.light
INSTALLED := .venv/.installed
LOWEST := .venv/lowest

# uv installs torch in seconds, where pip takes minutes. pip is the fallback, as only it reads a site's pip.conf.
install = $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python $(1) || $(BIN)/python -m pip install $(1)

.PHONY: demo test test-gpu test-lowest lint kafka chaos light install

demo: $(LIGHT)
	$(BIN)/notesieve demo

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(TESTS)

test-gpu: $(INSTALLED)
	$(BIN)/pytest -m gpu tests/consumer/ner

# The libraries are held at the lowest versions that pyproject.toml allows, and the tools of `dev` are not.
test-lowest: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) --no-deps --resolution lowest-direct pyproject.toml -o $(LOWEST)/pins.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --requirements $(LOWEST)/pins.txt --editable '.[dev]'
	$(LOWEST)/bin/pytest $(TESTS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

kafka: $(LIGHT)
	$(BIN)/python -m deploy.kafka

chaos: $(INSTALLED)
	$(BIN)/python -m tests.chaos

light: $(LIGHT)

install: $(INSTALLED)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "notesieve needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

$(LIGHT): pyproject.toml shared/light.py | $(BIN)/uv
	$(BIN)/python -m deploy.light --list > .venv/light.txt
	$(call install,-r .venv/light.txt)
	$(call install,--no-deps --editable .)
	touch $@

$(INSTALLED): pyproject.toml | $(BIN)/uv
	$(call install,--editable '.[dev]')
	touch $@ $(LIGHT)
