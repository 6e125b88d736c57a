# The generated parts of the manual. They are committed, and a test fails when one is stale.
.PHONY: docs docs-options docs-c
docs: docs-options docs-c

docs-options:
	@scripts/packages build
	@$(call compile,$(BUILD),,write_manual)
	$(BUILD)/write_manual markdown > docs/reference/options.md

docs-c:
	@scripts/packages python
	python3 scripts/c_reference.py > docs/reference/c-api.md
