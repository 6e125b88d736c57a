# Installing the C library and the program, and building and testing the Python wheel.
PREFIX ?= /usr/local
DIST ?= dist
WHEEL_BUILD := $(BUILD)-wheel
WHEEL_TOOLS := $(abspath $(BUILD))/wheel-tools
CLEAN_ENV := $(abspath $(BUILD))/wheel-env

.PHONY: installable install wheel test-package test-source-package
installable:
	@scripts/packages build
	@$(call compile,$(BUILD),,installable)

install: installable
	DESTDIR="$(DESTDIR)" cmake --install $(BUILD) --prefix "$(PREFIX)"
	@if [ -z "$(DESTDIR)" ] && [ -w /etc/ld.so.cache ]; then ldconfig; fi

$(WHEEL_TOOLS)/ready: python/requirements-build.txt
	@scripts/packages python
	python3 -m venv $(WHEEL_TOOLS)
	$(WHEEL_TOOLS)/bin/pip install -q --no-compile -r $<
	@touch $@

# The wheel's build starts from a copy of the ordinary one. Ninja recompiles whatever differs.
# The copy lies beside it, since under ccache the paths to the sources are relative.
wheel: installable $(WHEEL_TOOLS)/ready
	@rm -rf $(WHEEL_BUILD) $(DIST)/krigo-*.whl && mkdir -p $(WHEEL_BUILD)
	@cp -a $(addprefix $(BUILD)/,.ninja_log .ninja_deps src cli) $(WHEEL_BUILD)
	CC="$${CC:-cc}" $(WHEEL_TOOLS)/bin/pip wheel -q --no-deps \
		--no-build-isolation -C build-dir=$(WHEEL_BUILD) -w $(WHEEL_BUILD)/plain .
	PATH="$(WHEEL_TOOLS)/bin:$$PATH" python scripts/repair_wheel.py \
		$(WHEEL_BUILD) $(WHEEL_BUILD)/plain/*.whl $(DIST)
	@rm -rf $(WHEEL_BUILD)

# The package is tested as installed, with the checkout on nobody's path.
test-package: wheel $(VENV)/ready
	@scripts/packages gis package
	@rm -rf $(CLEAN_ENV) && python3 -m venv --without-pip $(CLEAN_ENV)
	$(VENV)/bin/uv pip install -q --python $(CLEAN_ENV) \
		"$$(echo $(DIST)/krigo-*.whl)[all]" pykrige -r tests/requirements.txt
	$(TESTING) BUILD=$(BUILD) $(CLEAN_ENV)/bin/pytest -q -p no:cacheprovider \
		-n $(JOBS) --dist loadfile python/tests tests/install/test_c.py tests/install/test_wheel.py

# Compiles everything twice more: from the sdist, and from the last commit through git.
test-source-package: $(WHEEL_TOOLS)/ready $(VENV)/ready
	@scripts/packages build package
	$(WHEEL_TOOLS)/bin/python -m build --sdist --no-isolation -o $(DIST) . >/dev/null
	SDIST="$$(ls -t $(abspath $(DIST))/krigo-*.tar.gz | head -1)" \
		$(PYTEST) tests/install/test_source.py
