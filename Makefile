PYTHON ?= python3
BIN := .venv/bin
# Most of the Kubernetes client is never imported, and compiling it is half of the wait.
PIP := $(BIN)/pip install --no-compile --quiet --disable-pip-version-check --constraint constraints.txt
# So what is imported must be cached then.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test lint generate check-generated constraints

install: .venv/installed

demo: .venv/installed
	@$(BIN)/railwright demo

test: .venv/installed-dev
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --maxschedchunk 4

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

REFERENCE := $(BIN)/python -m railwright.api.reference

generate: .venv/installed
	$(BIN)/railwright crds > deploy/crds.yaml
	$(REFERENCE) > docs/resources.md

# A difference here means that `make generate` is due.
check-generated: .venv/installed
	$(BIN)/railwright crds | diff -u deploy/crds.yaml -
	$(REFERENCE) | diff -u docs/resources.md -

constraints: .venv/installed
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet --upgrade --extra dev --no-header --no-annotate \
		--output-file constraints.txt pyproject.toml

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Railwright needs Python 3.11 or later; try: make PYTHON=python3.11"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[dev]'
	@touch .venv/installed $@
