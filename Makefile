# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
DEMO := build/demo
PARALLEL := --numprocesses auto --dist loadgroup

.PHONY: demo test test-fast test-cluster lint bench

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/test: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[spark,neo4j,draw,formats,test]'
	touch $@ .venv/base

.venv/bench: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[spark,neo4j,bench]'
	touch $@ .venv/base

demo: .venv/base
	$(BIN)/invoke square data/kite.txt --stages lines --output $(DEMO)/kite.square --overwrite
	$(BIN)/invoke diff $(DEMO)/kite.square data/kite.square
	$(BIN)/invoke pagerank data/kite.txt --stages lines --damping 0.8 --output-format nodes --output $(DEMO)/kite.ranks --overwrite
	$(BIN)/invoke diff $(DEMO)/kite.ranks data/kite.ranks-float32 --tolerance 1e-6
	$(BIN)/invoke pagerank data/imports.txt --stages lines --output $(DEMO)/imports.ranks --overwrite
	$(BIN)/invoke diff $(DEMO)/imports.ranks data/imports.ranks

# Needs no Java.
test-fast: .venv/test
	$(BIN)/pytest $(PARALLEL) -m 'not slow and not cluster'

# Adds short runs on real Hadoop, Spark, Neo4j and a browser.
test: .venv/test
	$(BIN)/pytest $(PARALLEL) -m 'not cluster'

# Every reference on YARN, several nodes, old Hadoops and faults. docs/development.md says what it needs.
test-cluster: .venv/test
	$(BIN)/pytest -m cluster

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# All groups and all uses, or only the groups in GROUPS.
bench: .venv/bench
	$(BIN)/invoke cluster.start
	$(BIN)/python benchmarks/run.py $(GROUPS)
	$(if $(GROUPS),,$(BIN)/python benchmarks/uses.py)
