# Another compiler, and another processor. ONLY=regex picks among the unit tests.
.PHONY: test-clang test-aarch64

# With the portable forms of the calls that only Linux has, and with LLVM's OpenMP.
test-clang: $(VENV)/ready
	@scripts/packages build test clang gis browser
	@$(call compile,$(BUILD)/clang,-DKRIGO_TESTS=ON -DKRIGO_PORTABLE=ON \
		-DCMAKE_C_COMPILER=clang -DCMAKE_C_FLAGS=-Werror,all)
	$(call unit-tests,$(BUILD)/clang)
	$(call cli-tests,$(BUILD)/clang)

ARM_ROOT := $(abspath $(BUILD))/aarch64/root

$(ARM_ROOT)/ready:
	scripts/sysroot $(ARM_ROOT) arm64 libc6-dev libgomp1 libopenblas-serial-dev liblapacke-dev \
		libsleef-dev libjansson-dev libcsv-dev zlib1g-dev libcairo2-dev libcmocka-dev libflint-arb-dev
	@touch $@

test-aarch64: $(ARM_ROOT)/ready
	@scripts/packages build aarch64
	@$(call compile,$(BUILD)/aarch64,-DKRIGO_TESTS=ON --toolchain $(abspath cmake/aarch64.cmake) \
		-DCMAKE_SYSROOT=$(ARM_ROOT) -DCMAKE_C_FLAGS=-Werror,all)
	$(call unit-tests,$(BUILD)/aarch64)
