PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PYTEST := $(BIN)/pytest --numprocesses auto --dist worksteal

.PHONY: run test test-slow lint benchmark generated

run: $(VENV)/product
	$(BIN)/tourney run $(ARGS)

test: $(VENV)/tools
	$(PYTEST) -m 'not slow' $(ARGS)

test-slow: $(VENV)/tools
	$(PYTEST) -m slow $(ARGS)

lint: $(VENV)/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/tools
	$(BIN)/python -m benchmarks $(ARGS)

generated: $(VENV)/tools
	$(BIN)/python tests/orchestrator/authoring/test_protocol_reference.py
	$(BIN)/python -m orchestrator.cli.reference > docs/commands.md
	for game in gossip skittles mapset examples/games/*/; do \
		$(BIN)/tourney test-game $$game --update-golden || exit 1; done

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
		|| { echo "tourney needs Python 3.11 or later: make PYTHON=python3.11" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/product: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	$(BIN)/python -m compileall -q engines orchestrator sandbox
	touch $@

$(VENV)/tools: $(VENV)/product
	$(INSTALL) --editable '.[dev]'
	touch $@
