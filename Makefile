PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
CPP := $(shell find cpp -name '*.?pp')
STUBS := $(BIN)/pybind11-stubgen lanewise._core --exit-code

.PHONY: setup demo test test-slow test-oldest test-native lint format stubs perf

setup: .venv/.built

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.built: pyproject.toml constraints.txt CMakeLists.txt $(CPP) | $(BIN)/python
	@echo "Installing the dependencies and building the core; the first time takes a few minutes."
	$(PIP) --editable '.[test]'
	touch $@

.venv/.tools: requirements-dev.txt constraints.txt | setup
	$(PIP) --requirement requirements-dev.txt
	touch $@

demo: setup
	rm -rf runs/demo
	$(BIN)/lanewise train merging --seconds 60 --out runs/demo
	$(BIN)/lanewise benchmark --scenario merging --episodes 1000 --out runs/demo/benchmark \
		--behavior runs/demo/agent.safetensors --behavior gap-merge --behavior mobil \
		--behavior idm --behavior constant --behavior random
	$(BIN)/lanewise drive merging --behavior runs/demo/agent.safetensors --video runs/demo/merging.gif

test: setup
	$(BIN)/pytest -m 'not slow'

test-slow: .venv/.tools
	$(BIN)/pytest -m slow

# The tests again, with every dependency at the lower bound that pyproject.toml gives it.
test-oldest:
	rm -rf build/oldest
	$(PYTHON) -m venv build/oldest
	sed -n 's/^    "\(.*\)>=\(.*\)",$$/\1==\2/p' pyproject.toml > build/oldest/constraints.txt
	build/oldest/bin/pip install --quiet --constraint build/oldest/constraints.txt '.[test]'
	build/oldest/bin/pytest -m 'not slow' -W 'ignore::DeprecationWarning'

test-native:
	cmake -S . -B build/native -DCMAKE_BUILD_TYPE=Release -DLANEWISE_WERROR=ON
	cmake --build build/native --parallel 2
	build/native/batch_test

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CPP)
	$(STUBS) --output-dir build/stubs
	diff build/stubs/lanewise/_core.pyi src/lanewise/_core.pyi

format: .venv/.tools
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(CPP)

stubs: .venv/.tools
	$(STUBS) --output-dir src

perf: setup
	$(PIP) --editable '.[peers]'
	$(BIN)/python perf/compare.py
