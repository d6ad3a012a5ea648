PYTHON ?= python3
BIN := .venv/bin
# Most of the Kubernetes client is never imported, and compiling it is half of the wait.
INSTALLER := $(BIN)/pip install --no-compile --disable-pip-version-check
INSTALL := $(INSTALLER) --quiet --constraint constraints.txt
# So what is imported must be cached then.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo packets packet-tools kubelets kubelet-tools bench test test-live test-packets \
	test-kubelets test-slurm test-core lab-tools lint docs generate check-generated golden constraints

install: .venv/installed

demo: .venv/installed
	@$(BIN)/railwright demo

packets: .venv/installed packet-tools
	@$(BIN)/railwright lab packets $(OPTIONS)

packet-tools:
	@.ci/debian-packages packets

kubelets: .venv/installed kubelet-tools
	@$(BIN)/railwright lab kubelets

kubelet-tools:
	@.ci/debian-packages kubelets

bench: .venv/installed-dev
	$(BIN)/python -m bench.scale $(OPTIONS)

PYTEST := $(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --maxschedchunk 4
CORE_TESTS := $(addprefix tests/,compiler configdb counters design diagnose golden importers \
	isolation manifests planner predict topology verify workloads)

# Tests with servers often wait, and have deadlines. The core's have neither, so they fill the gaps.
test: .venv/installed-dev
	@$(MAKE) --no-print-directory --jobs 2 --keep-going test-live test-packets test-kubelets \
		test-slurm test-core

test-live: .venv/installed-dev
	$(PYTEST) $(addprefix --ignore ,$(CORE_TESTS) tests/lab/packets tests/lab/kubelets tests/lab/slurm)

# Each in one process, since its tests share their labs.
test-packets test-kubelets test-slurm: test-%: .venv/installed-dev lab-tools
	$(AS_ROOT) $(BIN)/pytest -q -rfEs tests/lab/$*

# It never asks for a password: the labs' tests skip.
lab-tools:
	-@! { [ "$$(id -u)" = 0 ] || sudo -n true 2>/dev/null; } || \
		.ci/debian-packages packets kubelets slurm

test-core: .venv/installed-dev
	nice $(PYTEST) $(CORE_TESTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# It fails on a broken link or anchor, and on a page that mkdocs.yml leaves out.
docs: .venv/installed-dev
	$(BIN)/mkdocs build

REFERENCE := $(BIN)/python docs/tools/generate.py
GENERATED_PAGES := assumptions chart-values commands metrics resources

generate: .venv/installed
	$(BIN)/railwright crds > deploy/crds.yaml
	for page in $(GENERATED_PAGES); do $(REFERENCE) $$page > docs/reference/$$page.md || exit 1; done
	for report in intents/*/design.txt; do \
		$(BIN)/$$(head -n 1 $$report) --force --out $$(dirname $$report) > /dev/null || exit 1; done

# A difference here means that `make generate` is due.
check-generated: .venv/installed
	$(BIN)/railwright crds | diff -u deploy/crds.yaml -
	for page in $(GENERATED_PAGES); do \
		$(REFERENCE) $$page | diff -u docs/reference/$$page.md - || exit 1; done

# Renews the pinned output of the commands. Review the difference before committing it.
golden: .venv/installed-dev
	rm -rf tests/golden/expected
	RAILWRIGHT_GOLDEN=renew $(PYTEST) tests/golden

constraints: .venv/installed-dev
	$(BIN)/uv pip compile --quiet --upgrade --extra dev --no-header --no-annotate \
		--output-file constraints.txt pyproject.toml

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Railwright needs Python 3.11 or later; try: make PYTHON=python3.11"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[dev]'
	@touch .venv/installed $@
