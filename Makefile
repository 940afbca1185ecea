PYTHON ?= python3
OUT ?= out
BIN := .venv/bin
BUILT_FROM := pyproject.toml setup.py CMakeLists.txt $(wildcard requirements/*.txt msg/* srv/* launch/*.py config/* scripts/*)

export ORT_DISABLE_TELEMETRY := 1
export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST
# The tests start hundreds of processes, each of which would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test suite lint pin

demo: .venv/installed
	$(BIN)/ocl $(if $(INPUT),run "$(INPUT)",demo) --out "$(OUT)"

test: lint suite

suite: .venv/installed-for-tests
	$(BIN)/ocl fetch
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	echo 'numpy<2' | $(BIN)/uv pip compile --quiet --python-version 3.10 requirements/core.txt - >/dev/null

pin: .venv/installed-for-tests
	echo 'torch==2.13.0' | $(BIN)/uv pip compile --quiet --universal --python-version 3.10 --all-extras \
		--no-annotate --no-header pyproject.toml - --output-file requirements/pinned.txt

.venv/installed: $(BUILT_FROM)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint requirements/pinned.txt --editable .
	touch $@

.venv/installed-for-tests: $(BUILT_FROM)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --no-compile --constraint requirements/pinned.txt --editable '.[train,test]'
	touch $@ .venv/installed
