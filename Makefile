PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test lint

demo: $(VENV)/.sklearn
	$(BIN)/refcart verify sklearn

test: $(VENV)/.test
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal -q

lint: $(VENV)/.test $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/refcart golden --check

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# A stamp for each extra, so that the demo installs only what it needs.
$(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@
