PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
DEV := .venv/installed-dev
.PHONY: demo test test-all lint format generate bench

demo: $(INSTALLED)
	$(BIN)/hive demo

test: $(DEV)
	$(BIN)/pytest -q -n auto -m "not full"

test-all: test
	tests/install-tools
	tests/install-postgresql
	$(BIN)/pytest -q -n auto -m "full and not isolated"
	tests/isolated $(BIN)/pytest -q -n auto -m "isolated and not as_root"
	tests/isolated --root $(BIN)/pytest -q -n auto -m "isolated and as_root"

lint: $(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(DEV)
	$(BIN)/ruff format -q .
	$(BIN)/ruff check -q --fix .

generate: $(DEV)
	$(BIN)/python -m tests.generate

bench: $(DEV)
	$(BIN)/python -m tests.benchmarks $(ONLY)

# pip comes last, so a set-up that failed halfway is tried again.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Hive needs Python 3.11 or newer. Name one: make demo PYTHON=python3.12" >&2; exit 1; }
	@$(PYTHON) -m venv --clear .venv || \
		{ echo "Python's venv module failed. On Debian or Ubuntu, install python3-venv." >&2; exit 1; }

$(INSTALLED): pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install -q -e .
	touch $@

$(DEV): pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@ $(INSTALLED)
