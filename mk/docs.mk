# The generated parts of the manual. They are committed, and a test fails when one is stale.
.PHONY: docs docs-options docs-c docs-python docs-r
docs: docs-options docs-c docs-python docs-r

docs-options:
	@scripts/packages build
	@$(call compile,$(BUILD),,write_manual)
	$(BUILD)/write_manual markdown > docs/reference/options.md

docs-c:
	@scripts/packages python
	python3 scripts/c_reference.py > docs/reference/c-api.md

docs-python:
	@scripts/packages python
	python3 scripts/python_reference.py > docs/reference/python-api.md

docs-r:
	@scripts/packages r
	Rscript r/tools/listing.R docs/reference/r.md > $(BUILD)/r.md
	mv $(BUILD)/r.md docs/reference/r.md

# Runs each page that shows a picture, and keeps what its examples draw. A test cannot tell when one
# is stale, since fonts differ between machines.
.PHONY: pictures
pictures: wheel
	@scripts/packages gis
	python3 -m venv --clear $(BUILD)/pictures
	$(BUILD)/pictures/bin/pip install -q "$$(echo $(DIST)/krigo-*.whl)[all]" matplotlib scipy
	PATH="$(abspath $(BUILD)):$$PATH" $(BUILD)/pictures/bin/python scripts/run_page.py \
		--keep-pictures $$(grep -rl --include='*.md' 'pictures/.*\.png)' README.md docs)
