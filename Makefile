# The build itself is CMake's. See docs/install.md.
PREFIX ?= /usr/local
DEMO := scenarios/cassandra/stuck-decommission.yaml
GO_MODULES := $(dir $(wildcard go/go.mod go/*/go.mod go/*/*/go.mod))
export PATH := $(CURDIR)/build/tools/bin:$(PATH)

.PHONY: settle configure demo test bench conformance lint sanitize fuzz install package clean
.NOTPARALLEL:

settle: configure
	cmake --build build --target settle

configure:
	@scripts/install-missing build
	@test -f build/build.ninja || cmake --preset default -DCMAKE_CXX_COMPILER_LAUNCHER="$$(command -v ccache)"

demo: settle
	@printf '\n== The bug, as it was reported ==\n'
	build/settle check $(DEMO); test $$? -eq 1
	@printf '\n== The fix ==\n'
	build/settle check $(DEMO) --variant fixed

test: configure
	@scripts/install-missing test $(if $(GO_MODULES),go)
	cmake --build build
	ctest --test-dir build --output-on-failure --no-tests=error
	for module in $(GO_MODULES); do SETTLE_BIN="$$PWD/build/settle" go test -C $$module -count=1 ./... || exit; done
	build/settle test scenarios

bench: configure
	@scripts/install-missing bench
	cmake --build build --target settle bench/all
	python3 bench/run.py $(addprefix --operator-model ,$(wildcard ../shared/spin/operator.pml))

conformance: settle
	@scripts/install-missing test
	python3 conformance/run.py build/settle

lint: configure
	@scripts/install-missing lint $(if $(GO_MODULES),go)
	scripts/lint

# See docs/fuzzing.md.
FUZZ_TARGETS ?= $$(build-sanitize/fuzz/settle_fuzz 2>/dev/null)
FUZZ_SECONDS ?= 60
sanitize fuzz: export UBSAN_OPTIONS := halt_on_error=1:print_stacktrace=1
sanitize: export TSAN_OPTIONS := suppressions=$(CURDIR)/fuzz/thread-suppressions.txt

sanitize:
	@scripts/install-missing build sanitize
	for preset in sanitize sanitize-threads; do \
	  cmake --preset $$preset && cmake --build build-$$preset && \
	  ctest --test-dir build-$$preset --output-on-failure --no-tests=error -E package && \
	  { build-$$preset/settle test scenarios --threads 2 --max-states 20000 || test $$? -eq 3; } || exit; \
	done

fuzz:
	@scripts/install-missing build sanitize
	cmake --preset sanitize && cmake --build build-sanitize --target settle_fuzz
	for target in $(FUZZ_TARGETS); do \
	  corpus=build-sanitize/corpus/$$target && mkdir -p $$corpus && \
	  SETTLE_FUZZ=$$target SETTLE_FUZZ_SECONDS=$(FUZZ_SECONDS) build-sanitize/fuzz/settle_fuzz $$corpus -timeout=60 \
	    -entropic_scale_per_exec_time=1 -artifact_prefix=build-sanitize/$$target- || exit; \
	done

install: settle
	cmake --install build --prefix "$(PREFIX)" --strip

package: settle
	@scripts/install-missing package
	cd build && cpack

clean:
	rm -rf build build-sanitize build-sanitize-threads
