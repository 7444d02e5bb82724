# docs/building.md describes the targets.
BUILD ?= build
BUNDLE ?= build/bundle
CMAKE_OPTIONS ?=

VENV := $(BUILD)/venv
PROGRAM := $(abspath $(BUILD))/bin/raymill

.PHONY: program demo everything test lint bundle configure-tests
.NOTPARALLEL:

program:
	@tools/install-packages.sh build
	@test -f $(BUILD)/build.ninja -a -z '$(CMAKE_OPTIONS)' || cmake -B $(BUILD) -G Ninja -DRAYMILL_TESTS=OFF $(CMAKE_OPTIONS)
	cmake --build $(BUILD) --target raymill

demo: program
	"$(PROGRAM)" demo

configure-tests:
	@tools/install-packages.sh build test
	@test -f $(BUILD)/build.ninja -a -z '$(CMAKE_OPTIONS)' && grep -qx RAYMILL_TESTS:BOOL=ON $(BUILD)/CMakeCache.txt \
	  || cmake -B $(BUILD) -G Ninja -DRAYMILL_TESTS=ON $(CMAKE_OPTIONS)

everything: configure-tests
	cmake --build $(BUILD)

test: everything $(VENV)/test-packages
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error
	RAYMILL_PROGRAM="$(PROGRAM)" $(VENV)/bin/python -m pytest

lint: configure-tests $(VENV)/lint-packages
	@tools/install-packages.sh lint
	cmake --build $(BUILD) --target build.ninja
	tools/lint.sh $(BUILD)

bundle: everything
	tools/bundle.sh $(BUILD) $(BUNDLE)

$(VENV)/test-packages: tests/cli/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@

$(VENV)/lint-packages: tools/lint-requirements.txt $(VENV)/test-packages
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@
