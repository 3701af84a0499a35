# The build itself is CMake's. See docs/install.md.
PREFIX ?= /usr/local
DEMO := scenarios/cassandra/stuck-decommission.yaml
export PATH := $(CURDIR)/build/tools/bin:$(PATH)

.PHONY: settle configure demo test bench conformance lint install package clean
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
	@scripts/install-missing test $(if $(wildcard go/go.mod),go)
	cmake --build build
	ctest --test-dir build --output-on-failure --no-tests=error
	$(if $(wildcard go/go.mod),cd go && SETTLE=$(CURDIR)/build/settle PATH="$(CURDIR)/build:$$PATH" go test -count=1 ./...)
	build/settle test scenarios

bench: configure
	@scripts/install-missing bench
	cmake --build build --target settle bench/all
	python3 bench/run.py

conformance: settle
	@scripts/install-missing test
	python3 conformance/run.py build/settle

lint: configure
	@scripts/install-missing lint $(if $(wildcard go/go.mod),go)
	scripts/lint

install: settle
	cmake --install build --prefix "$(PREFIX)" --strip

package: settle
	@scripts/install-missing package
	cd build && cpack

clean:
	rm -rf build
