# Needs only Python 3.11+ and make. Inside the conda environment, that is used instead of .venv.
PYTHON ?= python3

ifeq ($(CONDA_DEFAULT_ENV),dicelab)
PY := python
else
PY := .venv/bin/python
READY := .venv/.ready
endif
# The pinned versions have wheels for Python 3.11 to 3.14, except on an Intel Mac.
# There pip must prefer an older numba with a wheel to a newer one that does not build.
HAS_WHEELS := import platform as p, sys; print(sys.version_info < (3, 15) and (p.system(), p.machine()) != ("Darwin", "x86_64"))
PINS = $(if $(filter True,$(shell $(PYTHON) -c '$(HAS_WHEELS)')),--constraint constraints.txt)
PYTEST := $(PY) -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder --nbval --nbval-current-env

.PHONY: run test test-slow lab data

run: $(READY)  # both studies; pass options as ARGS="orchard -p raven 5"
	$(PY) -m dicelab run $(ARGS)

test: $(READY)
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: $(READY)  # browsers, Dask, killed processes, and the other notebooks and their repeats
	$(PYTEST) -m slow $(ARGS)

lab: $(READY)
	$(PY) -m dicelab lab . $(ARGS)

data: $(READY)  # refresh data/ and the notebooks' stored outputs
	$(PY) tools/refresh.py

.venv/.ready: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "dicelab needs Python 3.11 or later. Try: make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --prefer-binary $(PINS) --editable ".[test]"
	touch $@
