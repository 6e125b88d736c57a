# Checking the R package as its tarball, which compiles the library from the sources that it carries.
R_BUILD := $(abspath $(BUILD))/r

.PHONY: test-r lint-r
test-r: all
	@scripts/packages r gis
	@rm -rf $(R_BUILD) && mkdir -p $(R_BUILD)/src/contrib
	@# The check would ask CRAN what depends on the package. An empty repository answers instead.
	@touch $(R_BUILD)/src/contrib/PACKAGES
	@echo 'options(repos = sapply(c("CRAN", "BioCsoft", "BioCann", "BioCexp"),' \
		'function(name) "file://$(R_BUILD)"))' > $(R_BUILD)/profile.R
	cd $(R_BUILD) && R CMD build $(CURDIR)/r >/dev/null
	cd $(R_BUILD) && R_PROFILE_USER=$(R_BUILD)/profile.R OMP_WAIT_POLICY=passive \
		CMAKE_GENERATOR=Ninja CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) _R_CHECK_TESTS_NLINES_=0 \
		KRIGO=$(abspath $(BUILD))/krigo KRIGO_CHECKOUT=$(CURDIR) \
		R CMD check --no-manual krigo_*.tar.gz || { tail -n 30 krigo.Rcheck/00install.out; exit 1; }
	@! grep -E '^Status:.*WARNING|possible problems ... NOTE' $(R_BUILD)/krigo.Rcheck/00check.log
	@grep -m 1 'WARN 0 | SKIP 0' $(R_BUILD)/krigo.Rcheck/tests/testthat.Rout

lint: lint-r
lint-r:
	@scripts/packages r
	Rscript -e 'found <- lintr::lint_package("r"); print(found); quit(status = length(found) > 0)'
