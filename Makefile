BUILD ?= build
PREFIX ?= /usr/local
# Optional: the folder with the reference cases, risk/hosts.csv and risk/tails.csv.
DATA ?= ../shared/data
JOBS := $(shell nproc)
MAKEFLAGS += --no-print-directory

.PHONY: build demo test test-sanitized test-slurm fuzz lint format bench install uninstall clean

build:
	@scripts/setup build
	@test -f $(BUILD)/Makefile || cmake -S . -B $(BUILD) -G "Unix Makefiles" $(CMAKE_FLAGS) >/dev/null
	@cmake --build $(BUILD) --parallel $(JOBS) --target all $(ALSO)

demo: build
	@scripts/setup demo
	@PATH="$(abspath $(BUILD))/bin:$$PATH" examples/demo

test: ALSO = test-programs
test: build
	@scripts/setup test
	@DATA="$(abspath $(DATA))" ctest --test-dir $(BUILD) --output-on-failure $(if $(ONLY),-R $(ONLY))

test-sanitized:
	@$(MAKE) test BUILD=$(BUILD)/sanitized CMAKE_FLAGS=-DBRIM_SANITIZE=ON

test-slurm: build
	@scripts/setup slurm
	@$$([ "$$(id -u)" = 0 ] || echo sudo) tests/slurm/run $(BUILD) $(if $(ONLY),--filter '$(ONLY)')

RUNS ?= 30000
FUZZ_SECONDS ?= 25
fuzz:
	@scripts/setup build fuzz
	@cmake -S . -B $(BUILD)/fuzz -DCMAKE_C_COMPILER=clang -DBRIM_SANITIZE=ON -DBRIM_FUZZ=ON >/dev/null
	@cmake --build $(BUILD)/fuzz --parallel $(JOBS) --target fuzzers >/dev/null
	@scripts/fuzz $(BUILD)/fuzz $(RUNS) $(FUZZ_SECONDS)

lint:
	@scripts/setup build lint
	@scripts/lint $(BUILD)/lint

format:
	@scripts/setup lint
	@find src tests bench web \( -name '*.[ch]' -o -name '*.js' \) -exec clang-format -i {} +

bench: ALSO = bench-programs
bench: build
	@scripts/setup bench
	@BUILD="$(abspath $(BUILD))" DATA="$(abspath $(DATA))" bench/run $(ONLY)

install: build
	@DESTDIR="$(DESTDIR)" cmake --install $(BUILD) --prefix "$(PREFIX)"
	@# After sudo it would be root's, and stop the next install.
	@rm -f $(BUILD)/install_manifest.txt

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/brim"
	rm -rf "$(DESTDIR)$(PREFIX)/libexec/brim" "$(DESTDIR)$(PREFIX)/share/doc/brim" "$(DESTDIR)$(PREFIX)/share/brim"
	rm -f "$(DESTDIR)$(PREFIX)"/lib/systemd/system/brim-*.service

clean:
	rm -rf $(BUILD)
