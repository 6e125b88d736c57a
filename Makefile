# The everyday commands. CMake does the building; each target first installs what it lacks.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
VENV := $(BUILD)/venv
PYTEST := $(VENV)/bin/pytest -q -p no:cacheprovider

# $(call compile,FOLDER,OPTIONS,TARGETS)
compile = cmake -S . -B $(1) -G Ninja --log-level=WARNING $(2) >/dev/null && \
	cmake --build $(1) -j $(JOBS) --target $(3)
unit-tests = ctest --test-dir $(1) -j $(JOBS) --output-on-failure $(if $(ONLY),-R '$(ONLY)')

.PHONY: all demo test sanitize lint bench league alarms sampling accuracy format clean
all:
	@scripts/packages build
	@$(call compile,$(BUILD),,krigo)

demo: all
	@scripts/packages gis
	@PATH="$(abspath $(BUILD)):$$PATH" examples/demo.sh $(BUILD)/demo

$(VENV)/ready: tests/requirements.txt
	@scripts/packages python
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install -q -r tests/requirements.txt
	@touch $@

test: $(VENV)/ready
	@scripts/packages build gis test
	@$(call compile,$(BUILD),-DKRIGO_TESTS=ON,all)
	OMP_WAIT_POLICY=passive $(call unit-tests,$(BUILD))
	@grep 'Vector width covered' $(BUILD)/Testing/Temporary/LastTest.log
	OMP_WAIT_POLICY=passive KRIGO=$(abspath $(BUILD))/krigo $(PYTEST) -n $(JOBS) tests/cli

sanitize: $(VENV)/ready
	@scripts/packages build gis test
	@$(call compile,$(BUILD)/sanitize,-DKRIGO_TESTS=ON -DKRIGO_SANITIZE=ON,all)
	OMP_WAIT_POLICY=passive $(call unit-tests,$(BUILD)/sanitize)
	OMP_WAIT_POLICY=passive KRIGO=$(abspath $(BUILD))/sanitize/krigo $(PYTEST) -n $(JOBS) \
		$(if $(SLOW),,-m "not slow") tests/cli

lint: $(VENV)/ready
	@scripts/packages build test lint package
	@cmake -S . -B $(BUILD) -G Ninja -DKRIGO_TESTS=ON >/dev/null
	scripts/lint $(BUILD)

$(BUILD)/peers/ready: bench/requirements.txt
	@scripts/packages python bench
	python3 -m venv $(BUILD)/peers
	$(BUILD)/peers/bin/pip install -q -r bench/requirements.txt
	@touch $@

bench: $(BUILD)/peers/ready
	@scripts/packages build test
	@$(call compile,$(BUILD),-DKRIGO_TESTS=ON,krigo bench_stages)
	KRIGO_BUILD=$(BUILD) $(BUILD)/peers/bin/python bench/run.py $(BENCH)

league: all $(BUILD)/peers/ready
	@scripts/packages league
	KRIGO_BUILD=$(BUILD) $(BUILD)/peers/bin/python bench/league.py $(LEAGUE)

alarms: all $(BUILD)/peers/ready
	KRIGO_BUILD=$(BUILD) $(BUILD)/peers/bin/python bench/alarms.py
	KRIGO_BUILD=$(BUILD) $(BUILD)/peers/bin/python bench/variogram_alarms.py

accuracy: all $(BUILD)/peers/ready
	KRIGO_BUILD=$(BUILD) $(BUILD)/peers/bin/python bench/accuracy.py

sampling: all $(BUILD)/peers/ready
	KRIGO_BUILD=$(BUILD) $(BUILD)/peers/bin/python bench/sampling.py

format: $(VENV)/ready
	$(VENV)/bin/clang-format -i $$(git ls-files '*.[ch]' '*.cpp')
	$(VENV)/bin/ruff format -q

clean:
	rm -rf $(BUILD)

include mk/docs.mk
include mk/fuzz.mk
include mk/package.mk
include mk/ports.mk
include mk/r.mk
