PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint starter fertility-starter

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/luteal demo --force

test: install
	CUDA_VISIBLE_DEVICES= OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
		$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

starter: install
	$(BIN)/luteal simulate --users 100000 --prior wide --seed 1000 --out build/wide --force
	$(BIN)/luteal train build/wide --preset tiny --epochs 1 --out src/luteal/starters/events --force

fertility-starter: install
	$(BIN)/luteal simulate --users 25000 --prior wide --sensor mixed --seed 1000 --out build/measured --force
	$(BIN)/luteal fertility train build/measured --preset default --targets truth --set batch_size=32 \
		--epochs 4 --out src/luteal/starters/fertility --force
