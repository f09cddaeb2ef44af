PYTHON ?= python3
BIN := .venv/bin
VSEG := $(BIN)/vseg
INSTALLED := .venv/.installed

.PHONY: install test lint demo

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -e '.[dev]'
	touch $@

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: $(INSTALLED)
	$(VSEG) data toy demo/data
	$(VSEG) fit --config toy/videosegmenter --data.root demo/data --out demo/runs/video
