PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test test-full lint

demo: $(INSTALLED)
	$(BIN)/nyc3dgeo demo --out out/demo

test: $(INSTALLED)
	$(BIN)/pytest -m "not slow"

# What `make test` leaves out: fresh installs, kills, QGIS, Chromium, training, whole scenes, videos.
test-full: $(INSTALLED)
	$(BIN)/pytest -m slow

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
