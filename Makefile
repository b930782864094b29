BUILD ?= build
PREFIX ?= /usr/local
# Optional: the folder with the reference cases, risk/hosts.csv and risk/tails.csv.
DATA ?= ../shared/data
JOBS := $(shell nproc)
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)
MAKEFLAGS += --no-print-directory

.PHONY: build demo test test-sanitized test-slurm test-kube test-vm test-packaging test-upgrade \
	fuzz lint format bench install uninstall deb image clean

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
	@DATA="$(abspath $(DATA))" ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure \
		$(if $(ONLY),-R $(ONLY))

test-sanitized:
	@$(MAKE) test BUILD=$(BUILD)/sanitized CMAKE_FLAGS=-DBRIM_SANITIZE=ON

test-slurm: build
	@scripts/setup slurm
	@$(SUDO) tests/slurm/run $(BUILD) $(if $(ONLY),--filter '$(ONLY)')

KUBE ?= $(BUILD)/kube
test-kube: ALSO = kube-follow
test-kube: build
	@scripts/setup kube
	@scripts/setup-kube $(KUBE)
	@$(SUDO) env PATH="$$PATH" KUBE="$(KUBE)" FILE="$(FILE)" tests/kube/run $(BUILD) \
		$(if $(ONLY),--filter '$(ONLY)')

GUEST ?= $(BUILD)/guest
test-vm: deb image
	@scripts/setup vm
	@scripts/setup-kube $(KUBE)
	@$(SUDO) env PATH="$(abspath $(KUBE))/bin:$$PATH" FILE="$(FILE)" tests/vm/run $(GUEST) \
		$(BUILD)/brim_*.deb $(BUILD)/brim-image.tar $(if $(ONLY),--filter '$(ONLY)')

test-packaging:
	@scripts/setup build deb image packaging
	@tests/packaging/run

test-upgrade: build
	@scripts/setup test
	@scripts/build-release $(BUILD)/release
	@RELEASE="$(abspath $(BUILD))/release" ctest --test-dir $(BUILD) --output-on-failure -R upgrade

RUNS ?= 30000
FUZZ_SECONDS ?= 20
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

uninstall: ROOT = $(DESTDIR)$(PREFIX)
uninstall:
	rm -f "$(ROOT)/bin/brim" "$(ROOT)/bin/brim-exec"
	rm -f "$(ROOT)"/share/man/man1/brim.1 "$(ROOT)"/share/man/man1/brim-*.1
	rm -rf "$(ROOT)/libexec/brim" "$(ROOT)/share/doc/brim" "$(ROOT)/share/brim"
	rm -f "$(ROOT)"/lib/systemd/system/brim-*.service
	rm -f "$(ROOT)/lib/systemd/user/brim.service" "$(ROOT)/share/systemd/user/brim.service"
	rm -f "$(ROOT)/share/bash-completion/completions/brim" "$(ROOT)"/share/zsh/*/_brim

deb: build
	@scripts/setup deb
	@scripts/make-deb $(BUILD)

image: build
	@scripts/setup image
	@scripts/make-image $(BUILD)

clean:
	@# test-slurm and test-vm made these as root.
	@for folder in $(BUILD)/trixie $(BUILD)/guest; do \
		test ! -d $$folder || $(SUDO) rm -rf --one-file-system $$folder; done
	rm -rf $(BUILD)
