PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
DEV := .venv/installed-dev

.PHONY: demo test test-all lint format generate bench

demo: $(INSTALLED)
	$(BIN)/hive demo

test: $(DEV)
	$(BIN)/pytest -q -n auto -m "not full"

test-all: $(DEV)
	tests/install-tools
	$(BIN)/pytest -q -n auto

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

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(DEV): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@ $(INSTALLED)
