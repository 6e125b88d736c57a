# The everyday commands. CMake does the building; each target first installs what it lacks.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
VENV := $(BUILD)/venv

# Tests run side by side, so no thread may spin while it waits, as OpenMP's and those of numpy's
# OpenBLAS would. Python keeps what it compiles, since uv installs no bytecode.
TESTING := OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE=
PYTEST := $(TESTING) $(VENV)/bin/pytest -q -p no:cacheprovider

# $(call compile,FOLDER,OPTIONS,TARGETS)
compile = cmake -S . -B $(1) -G Ninja --log-level=WARNING $(2) >/dev/null && \
	cmake --build $(1) -j $(JOBS) --target $(3)
unit-tests = $(TESTING) ctest --test-dir $(1) -j $(JOBS) --output-on-failure \
	$(if $(ONLY),-R '$(ONLY)')
cli-tests = KRIGO=$(abspath $(1))/krigo $(PYTEST) -n $(JOBS) --dist worksteal tests/cli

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
	$(VENV)/bin/pip install -q uv
	$(VENV)/bin/uv pip install -q --python $(VENV) -r $<
	@touch $@

test: $(VENV)/ready
	@scripts/packages build test
	@$(call compile,$(BUILD),-DKRIGO_TESTS=ON,all)
	@scripts/packages gis browser
	$(call unit-tests,$(BUILD))
	@grep 'Vector width covered' $(BUILD)/Testing/Temporary/LastTest.log
	$(call cli-tests,$(BUILD))

sanitize: $(VENV)/ready
	@scripts/packages build test
	@$(call compile,$(BUILD)/sanitize,-DKRIGO_TESTS=ON -DKRIGO_SANITIZE=ON,all)
	@scripts/packages gis browser
	$(call unit-tests,$(BUILD)/sanitize)
	$(call cli-tests,$(BUILD)/sanitize) $(if $(SLOW),,-m "not slow")

lint: $(VENV)/ready
	@scripts/packages build test lint package r
	@cmake -S . -B $(BUILD)/lint -G Ninja -DKRIGO_TESTS=ON >/dev/null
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
	@scripts/packages gis
	KRIGO_BUILD=$(BUILD) $(BUILD)/peers/bin/python bench/zone_sampling.py

format: $(VENV)/ready
	$(VENV)/bin/clang-format -i $$(git ls-files '*.[ch]' '*.cpp')
	$(VENV)/bin/ruff format -q
	$(VENV)/bin/air format r

clean:
	rm -rf $(BUILD)

include mk/docs.mk
include mk/fuzz.mk
include mk/package.mk
include mk/ports.mk
include mk/r.mk
