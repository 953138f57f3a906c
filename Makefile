# Every target builds what it needs in .venv/. To choose the interpreter: make PYTHON=python3.12
# onnxruntime has no build for Python 3.15.
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' 2>/dev/null \
	&& echo $$python && break; done)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --disable-pip-version-check --quiet
INSTALL := $(PIP) --no-compile --constraint requirements.txt --editable

.PHONY: install demo test lint bench requirements
.NOTPARALLEL:

install: .venv/.installed

demo: install
	$(BIN)/desk demo

test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses=3 --dist=worksteal $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The peers get their own environment: one of them also has a package called `agents`.
DATA ?= $(wildcard ../shared/data)
PEERS := bench/out/peers
ifneq ($(filter bench,$(MAKECMDGOALS)),)
$(if $(DATA),,$(error Name the folder of public sets that docs/speed.md describes: make bench DATA=FOLDER))
endif

bench: .venv/.installed-dev $(PEERS)/.installed
	$(BIN)/python -m bench.speed '$(DATA)' $(ARGS)

$(PEERS)/.installed: bench/peers/requirements.txt | $(BIN)/pip
	$(PIP) uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(PEERS)
	$(BIN)/uv pip sync --quiet --python $(PEERS)/bin/python $<
	@touch $@

# Keeps the pins that still fit pyproject.toml. To move them all: make requirements ARGS=--upgrade
requirements: | $(BIN)/pip
	$(PIP) uv
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --quiet \
		--no-annotate --custom-compile-command 'make requirements' -o requirements.txt $(ARGS)

$(BIN)/pip:
	$(or $(PYTHON),$(error Deskhand needs Python 3.11 to 3.14 on the PATH)) -m venv .venv

.venv/.installed: pyproject.toml requirements.txt | $(BIN)/pip
	@echo 'Installing Deskhand into .venv/. The first time takes a minute or two.'
	$(INSTALL) .
	@touch $@

.venv/.installed-dev: pyproject.toml requirements.txt | $(BIN)/pip
	@echo 'Installing Deskhand and its test tools into .venv/. The first time takes a minute or two.'
	$(INSTALL) '.[dev]'
	@touch .venv/.installed $@
