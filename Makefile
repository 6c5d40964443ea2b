PYTHON ?= python3
BARK_PYTHON ?= python3.9
CLANG ?= $(if $(shell command -v clang++-16),clang++-16,clang++)
JOBS ?= 2
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
CPP := $(shell find cpp -name '*.?pp')
SOURCES := pyproject.toml CMakeLists.txt $(CPP) $(shell find src -type f ! -name '*.pyc')
PARALLEL := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PYTEST_ADDOPTS='-n auto --maxprocesses 8 --dist worksteal --durations 10'
STUBS := $(BIN)/pybind11-stubgen lanewise._core --exit-code

.PHONY: setup bark commonroad demo test test-slow test-oldest test-native test-vectorised test-clang
.PHONY: test-arm test-sanitized test-thorough lint format stubs docs perf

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

# BARK's wheels stop at Python 3.9. Most of what they require, such as TensorFlow, is not needed.
bark: .venv-bark/.built

.venv-bark/.built: requirements-bark.txt
	$(BARK_PYTHON) -m venv --clear .venv-bark
	.venv-bark/bin/python -m pip install --quiet --no-deps --requirement requirements-bark.txt
	touch $@

# CommonRoad's own checker, as the tests' oracle. It needs an older protobuf than lanewise does.
commonroad: .venv-commonroad/.built

.venv-commonroad/.built: requirements-commonroad.txt
	$(PYTHON) -m venv --clear .venv-commonroad
	.venv-commonroad/bin/python -m pip install --quiet --requirement requirements-commonroad.txt
	touch $@

demo: setup
	rm -rf runs/demo
	$(BIN)/lanewise train merging --preset clean --seconds 60 --out runs/demo
	$(BIN)/lanewise benchmark --scenario merging --episodes 1000 --out runs/demo/benchmark \
		--behavior runs/demo/agent.safetensors --behavior generalist --behavior careful \
		--behavior gap-merge --behavior idm --behavior random
	$(BIN)/lanewise drive merging --behavior runs/demo/agent.safetensors --video runs/demo/merging.gif

test: setup
	$(PARALLEL) $(BIN)/pytest -m 'not slow and not spawning'

test-slow: .venv/.tools
	$(PARALLEL) $(BIN)/pytest -m 'slow or spawning'

# Past the cap on memory, in kB, a reader fails its test instead of the machine.
test-thorough: setup
	ulimit -v 8000000 && $(BIN)/pytest --thorough tests/test_fuzzing.py tests/test_soak.py

build/oldest/.built: $(SOURCES)
	rm -rf build/oldest
	$(PYTHON) -m venv build/oldest
	sed -n 's/^    "\(.*\)>=\(.*\)",$$/\1==\2/p' pyproject.toml > build/oldest/constraints.txt
	echo 'pyparsing<3.3' >> build/oldest/constraints.txt  # newer ones warn of that matplotlib
	build/oldest/bin/pip install --quiet --constraint build/oldest/constraints.txt '.[test]'
	touch $@

# The tests again, with every dependency at the lower bound that pyproject.toml gives it. Those of
# how well the core drives are left out, since no dependency has a part in that.
test-oldest: build/oldest/.built
	$(PARALLEL) build/oldest/bin/pytest -m 'not slow' -W 'ignore::DeprecationWarning' \
		--ignore tests/driving --ignore tests/scenarios/test_hard_and_fair.py \
		--ignore-glob 'tests/behaviors/test_careful*' --ignore tests/behaviors/test_smooth.py \
		--ignore tests/behaviors/test_planners.py --ignore-glob 'tests/observers/test_scene*' \
		--ignore tests/rewards/test_score_reward.py --ignore tests/scenarios/test_town_and_motorway.py \
		-k 'not through_an_encoder and not needs_them_again'

# The second build is Clang's with libc++, as on a Mac, under ThreadSanitizer. It is the portable
# one, since that sanitizer does not see vectors of more than 16 bytes. The sanitizer is linked as
# a shared library, so that batch_test can replace `new`.
RELEASE := -DCMAKE_BUILD_TYPE=Release -DLANEWISE_WERROR=ON
build/native/.built: OPTIONS := $(RELEASE) $(CMAKE_ARGS)
build/threads/.built: OPTIONS := -DCMAKE_CXX_COMPILER=$(CLANG) -DLANEWISE_WERROR=ON \
	-DLANEWISE_SANITIZE=thread -DLANEWISE_PORTABLE=ON -DCMAKE_CXX_FLAGS='-O2 -stdlib=libc++' \
	-DCMAKE_EXE_LINKER_FLAGS="-shared-libsan -Wl,-rpath,$$($(CLANG) -print-runtime-dir)"
build/arm/.built: OPTIONS := $(RELEASE) -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
	-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_EXE_LINKER_FLAGS=-static

build/native/.built build/threads/.built build/arm/.built: CMakeLists.txt $(CPP)
	cmake -S . -B $(@D) $(OPTIONS)
	cmake --build $(@D) --parallel $(JOBS)
	touch $@

# Runs every native test of the build in the folder $1, in the emulator $2 if one is given, and
# keeps what each prints.
NATIVE_TESTS := $(basename $(notdir $(wildcard cpp/tests/*_test.cpp)))
run_native = for test in $(NATIVE_TESTS); do \
	$2 $1/$$test > $1/$$test.txt || { cat $1/$$test.txt; exit 1; }; done

test-native: build/native/.built build/threads/.built
	$(call run_native,build/native)
	$(call run_native,build/threads)
	diff build/native/batch_test.txt build/threads/batch_test.txt

# Needs GCC. Valgrind's processor has no AVX-512, so there the loader picks the loops for AVX2.
test-vectorised: build/native/.built
	$(PYTHON) tests/vectorised.py build/native
	build/native/batch_test > build/native/batch_test.txt
	valgrind --quiet --tool=none build/native/batch_test | diff build/native/batch_test.txt -

# What test-native leaves out: the bindings, and the vector code that is not portable. As one file,
# so that pybind11 is read once.
test-clang: .venv/.tools
	printf '#include "%s"\n' cpp/math/gather.hpp cpp/bindings/*.cpp | $(CLANG) -x c++ - -fsyntax-only \
		-std=c++20 -stdlib=libc++ -Icpp $$($(BIN)/python -m pybind11 --includes | sed 's/-I/-isystem /g') \
		-Wall -Wextra -Wshadow -Wfloat-conversion -Werror \
		-Wno-bitwise-instead-of-logical -Wno-bitwise-conditional-parentheses

# Needs Debian's g++-aarch64-linux-gnu and qemu-user.
test-arm: build/native/.built build/arm/.built
	$(call run_native,build/arm,qemu-aarch64)
	build/native/batch_test | diff - build/arm/batch_test.txt
	$(PYTHON) tests/vectorised.py build/arm

# The portable build under AddressSanitizer and UBSan, beside the packages of .venv. Needs GCC.
SANITIZED := LD_PRELOAD='$(foreach name,asan stdc++,$(shell $(CXX) -print-file-name=lib$(name).so))' \
	ASAN_OPTIONS=detect_leaks=0 build/sanitized/bin/python
PACKAGES := -c 'import site; print(site.getsitepackages()[0])'

build/sanitized/.built: $(SOURCES) | $(BIN)/python
	$(BIN)/python -m venv --without-pip build/sanitized
	$(BIN)/python -m pip --python build/sanitized/bin/python install --quiet --no-deps . \
		-Cbuild-dir=build/sanitized/cmake -Cinstall.strip=false -Ccmake.build-type=None \
		-Ccmake.define.LANEWISE_SANITIZE=address,undefined,float-cast-overflow \
		-Ccmake.define.LANEWISE_PORTABLE=ON -Ccmake.define.CMAKE_CXX_FLAGS=-O1
	touch $@

test-sanitized: setup build/sanitized/.built
	$(BIN)/python $(PACKAGES) > "$$(build/sanitized/bin/python $(PACKAGES))/dependencies.pth"
	$(BIN)/python tests/fingerprint.py > build/sanitized/expected
	$(SANITIZED) tests/fingerprint.py | diff build/sanitized/expected -
	$(PARALLEL) $(SANITIZED) -m pytest --capture=sys -m 'not slow' \
		-k 'not hard_and_fair and not memory_stays_flat' tests/test_interruption.py \
		$(addprefix tests/,behaviors driving envs maps observers recordings scenarios world) \
		tests/benchmark/test_metrics.py
	$(PARALLEL) $(SANITIZED) -m pytest --capture=sys tests/test_fuzzing.py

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

docs: setup
	$(BIN)/python docs/write_api.py

perf: setup
	$(PIP) --editable '.[peers]'
	$(BIN)/python perf/compare.py
	$(BIN)/python perf/trainers.py
