PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint starter

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/luteal demo --force

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

starter: install
	$(BIN)/luteal simulate --users 100000 --prior wide --seed 1000 --out build/wide --force
	$(BIN)/luteal train build/wide --preset tiny --epochs 1 --out src/luteal/starters/events --force
