PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --system-certs --compile-bytecode --python $(BIN)/python --editable

.PHONY: desk demo test lint broker bench chaos schemas wheels

desk: .venv/installed
	$(BIN)/streamproc serve --open

demo: .venv/installed
	$(BIN)/streamproc demo

test: .venv/installed-dev
	$(BIN)/python -m compileall -q streamproc
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist worksteal $(PYTEST_OPTIONS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

broker: .venv/installed
	$(BIN)/python deploy/kafka/broker.py

bench: .venv/installed-dev
	$(BIN)/python -m compileall -q streamproc
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.features

chaos: .venv/installed-dev
	$(BIN)/python -m chaos $(CHAOS_OPTIONS)

wheels: | $(BIN)/uv
	$(BIN)/python deploy/check_wheels.py

schemas: .venv/installed
	$(BIN)/python -m streamproc.schemas schemas

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: pyproject.toml | $(BIN)/uv
	$(INSTALL) .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/uv
	$(INSTALL) ".[$*]"
	touch $@
