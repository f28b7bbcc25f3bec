PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTORCH := torch==2.13.0+cpu

.PHONY: demo marking test lint benchmark rehearsal pytorch

# The sample is our own code, so --trust lets this run where there is no confinement, as on a Mac.
demo: $(VENV)/.installed
	$(BIN)/autograder grade hw2_svm examples/svm.py --out results.json --trust

# Grades 24 made-up submissions and opens the marking site. Their plots need matplotlib.
marking: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet matplotlib
	$(BIN)/python -m scripts.sample_class sample/submissions
	$(BIN)/autograder grade-class examples/overfitting sample/submissions --out sample/graded --trust
	$(BIN)/autograder mark sample/graded --open

test: $(VENV)/.installed-dev
	$(BIN)/pytest --numprocesses auto

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The CPU build, for Linux. Without it, the tests that need PyTorch are skipped. If pip's own sources lack
# that build, set PIP_EXTRA_INDEX_URL to the CPU index that PyTorch's installation page names.
pytorch: $(VENV)/.installed-dev
	$(BIN)/python -m pip install --quiet '$(PYTORCH)'

benchmark: pytorch
	$(BIN)/python -m benchmarks

# As root, with debootstrap: the real bundle in a clean Debian root.
# For the PyTorch example: make pytorch rehearsal ASSIGNMENT=examples/attention
rehearsal: $(VENV)/.installed
	$(BIN)/python -m scripts.rehearse $(ASSIGNMENT)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q autograder
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	$(BIN)/python -m compileall -q autograder
	touch $@ $(VENV)/.installed
