PYTHON ?= python3
BIN := .venv/bin
REFERENCE := $(HOME)/.cache/kube-reference

.PHONY: run test lint programs

run: .venv/.run
	$(BIN)/kubesim up --demo

test: .venv/.dev
	$(BIN)/pytest -n auto

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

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

.venv/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[dev]'
	touch $@ .venv/.run
