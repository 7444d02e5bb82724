# docs/building.md describes the targets.
BUILD ?= build
BUNDLE ?= build/bundle
CMAKE_OPTIONS ?=
BENCH_OPTIONS ?=
FUZZ_SECONDS ?= 300
HARNESSES ?=

VENV := $(BUILD)/venv
SANITIZED := $(BUILD)/sanitize
PROGRAM := $(abspath $(BUILD))/bin/raymill
PIP := $(VENV)/bin/python -m pip --quiet --disable-pip-version-check
PYTEST := RAYMILL_PROGRAM="$(PROGRAM)" RAYMILL_BUILD="$(abspath $(BUILD))" $(VENV)/bin/python -m pytest

# Runs CMake only where that would change something. Its argument is the option to turn on.
configure = test -f $(BUILD)/build.ninja -a -z '$(CMAKE_OPTIONS)' && grep -qx $(1):BOOL=ON $(BUILD)/CMakeCache.txt \
  || cmake -B $(BUILD) -G Ninja -D$(1)=ON $(2) $(CMAKE_OPTIONS)

.PHONY: program demo python wheel deb everything test lint bench bundle sanitize fuzz fuzzer
.PHONY: configure configure-python configure-tests
.NOTPARALLEL:

program: configure
	cmake --build $(BUILD) --target raymill

demo: program
	"$(PROGRAM)" demo

python: configure-python
	cmake --build $(BUILD) --target raymill raymill_python

wheel: python
	rm -f $(BUILD)/dist/*.whl
	$(PIP) wheel . --no-deps --wheel-dir $(BUILD)/dist --config-settings cmake.source-dir=cmake/prebuilt \
	  --config-settings cmake.define.RAYMILL_BUILD="$(abspath $(BUILD))"
	@ls $(BUILD)/dist/*.whl

deb: program
	@tools/install-packages.sh deb
	cpack --config $(BUILD)/CPackConfig.cmake

everything: configure-tests
	cmake --build $(BUILD)

test: everything wheel $(VENV)/test-packages
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel 2
	$(PYTEST) tests/cli --numprocesses 2 --dist loadfile
	PYTHONPATH="$(abspath $(BUILD))/python" $(PYTEST) tests/python
	$(PYTEST) tests/install

lint: configure-tests $(VENV)/lint-packages
	@tools/install-packages.sh lint
	cmake --build $(BUILD) --target build.ninja
	tools/lint.sh $(BUILD)

bench: configure-tests $(VENV)/test-packages
	cmake --build $(BUILD) --target raymill raymill_bench raymill_python
	PYTHONPATH="bench:$(BUILD)/python$${PYTHONPATH:+:$$PYTHONPATH}" $(VENV)/bin/python -m suite "$(PROGRAM)" \
	  -o $(BUILD)/bench-results $(BENCH_OPTIONS)

sanitize: fuzzer
	cmake --build $(SANITIZED) --target test_programs
	ctest --test-dir $(SANITIZED) --output-on-failure --no-tests=error --parallel $$(nproc)
	tests/fuzz/run.sh $(SANITIZED) 0

fuzz: fuzzer
	tests/fuzz/run.sh $(SANITIZED) $(FUZZ_SECONDS) $(HARNESSES)

fuzzer: $(VENV)/test-packages
	@tools/install-packages.sh build test sanitize
	@test -f $(SANITIZED)/build.ninja || CC=clang-22 CXX=clang++-22 cmake -B $(SANITIZED) -G Ninja \
	  -DRAYMILL_SANITIZE=ON -DRAYMILL_CUDA=OFF -DRAYMILL_OPENCL=OFF -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON
	cmake --build $(SANITIZED) --target raymill_fuzz
	PYTHONPATH=tests/cli $(VENV)/bin/python tests/fuzz/seeds.py $(SANITIZED)/fuzz/seeds

bundle: everything
	tools/bundle.sh $(BUILD) $(BUNDLE)

configure:
	@tools/install-packages.sh build
	@test -f $(BUILD)/build.ninja -a -z '$(CMAKE_OPTIONS)' || cmake -B $(BUILD) -G Ninja -DRAYMILL_TESTS=OFF $(CMAKE_OPTIONS)

configure-python: configure $(VENV)/python-packages
	@$(call configure,RAYMILL_PYTHON,-DPython_EXECUTABLE="$(abspath $(VENV))/bin/python")

configure-tests: configure-python
	@tools/install-packages.sh deb test
	@$(call configure,RAYMILL_TESTS)

$(VENV)/python-packages: tools/wheel/requirements.txt
	@tools/install-packages.sh python
	python3 -m venv $(VENV)
	$(PIP) install -r $<
	@touch $@

$(VENV)/test-packages: $(wildcard tests/*/requirements.txt) $(VENV)/python-packages
	$(PIP) install $(addprefix -r ,$(filter %.txt,$^))
	@touch $@

$(VENV)/lint-packages: tools/lint-requirements.txt $(VENV)/test-packages
	$(PIP) install -r $<
	@touch $@
