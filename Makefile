PYTHON ?= python3
BIN := .venv/bin
REFERENCE := $(HOME)/.cache/kube-reference
PAGE := $(shell find web/src -type f) web/build.mjs web/package-lock.json
PAGE_TOOLS := web/node_modules/axe-core/package.json

.PHONY: run test lint programs

run: .venv/.run
	$(BIN)/kubesim up --demo

# Without npm, the page's accessibility tests skip.
test: .venv/.dev $(if $(shell command -v npm),$(PAGE_TOOLS))
	$(BIN)/pytest -n auto

lint: .venv/.dev $(PAGE_TOOLS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd web && npm run --silent lint

# The real Kubernetes programs that some tests drive. Needs micromamba.
programs: $(REFERENCE)/bin/kube-apiserver $(REFERENCE)-1.25/bin/kube-scheduler

$(REFERENCE)/bin/kube-apiserver:
	micromamba create -y -q -p $(REFERENCE) -c conda-forge \
		kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd kubernetes-helm

$(REFERENCE)-1.25/bin/kube-scheduler:
	micromamba create -y -q -p $(REFERENCE)-1.25 -c conda-forge kubernetes-server=1.25.3 kubernetes-client=1.25.3

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "kubesim needs Python 3.11 or later")'
	$(PYTHON) -m venv .venv

$(PAGE_TOOLS): web/package-lock.json | .venv/.dev
	cd web && npm ci
	touch $@

# Installing also bundles the page.
.venv/.run: pyproject.toml $(PAGE) | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/.dev: pyproject.toml $(PAGE) | $(BIN)/pip
	$(BIN)/pip install -q -e '.[dev]'
	touch $@ .venv/.run
