#!/usr/bin/env bats
# brim make and brim build, with the real tools.
# shellcheck disable=SC2016

load helpers

# The tests may themselves run under make.
unset MAKE MAKEFLAGS MAKELEVEL MFLAGS

write_project() {
    mkdir -p project
    echo 'int part(void) { return 0; }' >project/part.c
    echo 'int part(void); int main(void) { return part(); }' >project/main.c
    printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(p C)' \
        'set(CMAKE_C_COMPILER_WORKS 1)' 'add_executable(program main.c part.c)' >project/CMakeLists.txt
}

learned() {
    sqlite3 home/store.db "SELECT count(*) FROM runs WHERE program = '$1'"
}

has_learned() {
    [ "$(learned "$1")" -eq "$2" ]
}

@test "a makefile does under brim just what it does without" {
    mkdir sub
    cat >Makefile <<'END'
SHELL = /bin/bash
-include made.mk
NOW := $(shell echo parsed $${BASH_VERSION:+by bash} [$$LD_PRELOAD] [$$BRIM_EXEC])
all: perl
	@cat <<<"$(NOW) $(MADE) $(SHELL) [$$LD_PRELOAD] $(WORDS) $(shell echo late)"
	@cd sub && $(MAKE) -s
	-@sh -c 'exit 3'
perl: SHELL = perl
perl: .SHELLFLAGS = -e
perl: ; @print "perl\n"
made.mk: ; @echo MADE = remade >$@
END
    printf '.ONESHELL:\nall:\n\t@x=one\n\t@cat <<END\n\t$$x shell $(WORDS)\n\tEND\n' >sub/Makefile
    for options in -s -n; do
        rm -f made.mk
        make $options 'WORDS=a -j9 b' >plain 2>&1
        rm -f made.mk
        brim make $options 'WORDS=a -j9 b' 2>&1 | sed '/^brim: /d; s|/[^ ]*/libexec/brim/make|make|' >gated
        diff plain gated
    done
    run -2 brim make nonesuch
}

@test "make starts more steps than run, in sub-makes and after remaking a makefile too" {
    use_cpus 1
    echo 'max-jobs = 1' >config
    printf -- '-include made.mk\nmade.mk: ; touch $@\nall: a b sub\nsub: ; $(MAKE) c\na b c: ; flock -s gate true\n' >Makefile
    in_background brim make all 2>said
    eventually jobs_are 'map(.state) | sort == ["queued", "queued", "running"]'
    open_gate
    finish
    [ "$status" -eq 0 ]
    grep -E '^brim: 3 steps of .* took .*, up to 1 at once; peak memory .*; heaviest: ' said
}

@test "other tools in a recipe get one job a core, and a -j of the user's is kept" {
    use_cpus 1
    printf 'all:\n\t+@printenv MAKEFLAGS\n\t@printenv MAKEFLAGS\n' >Makefile
    run -0 --separate-stderr brim make -s X=1
    [ "$output" = $'s -j1 -- X=1\ns -- X=1' ]
    run -0 --separate-stderr brim make -s -j3
    [[ $output == 's -j3 --jobserver-auth='* ]]
}

@test "a build with nothing to do needs no daemon, and says nothing" {
    printf 'X := $(shell uname)\nall: ; @$(MAKE) -s sub\nsub: ; @mkdir -p x && touch x/y\n' >Makefile
    run -0 brim make
    [ -z "$output" ]
    [ -e x/y ]
    [ ! -e home/socket ]
}

@test "CMake's builds go through brim once, with launchers or without, and with ccache" {
    export CCACHE_DIR=$PWD/cache
    write_project
    cmake -S project -B made -DCMAKE_C_COMPILER_LAUNCHER=ccache >/dev/null
    brim build cmake --build made 2>said
    grep 'main.c' said
    eventually has_learned 'C compiler' 2
    for _ in 1 2; do brim build cmake -S project -B made >/dev/null; done
    grep -E '^CMAKE_C_COMPILER_LAUNCHER.*=[^;]*/brim-exec;ccache$' made/CMakeCache.txt
    make -s -C made clean
    make -s -C made -j
    eventually has_learned 'C compiler' 4

    brim build cmake -S project -B ninja -G Ninja >/dev/null
    brim build ninja -C ninja 2>said
    grep '^brim: 3 steps' said
    eventually has_learned 'C compiler' 6
    ninja/program
    [ "$(sqlite3 home/store.db "SELECT count(DISTINCT like_settings) FROM runs WHERE program = 'C compiler'")" -eq 2 ]
    refused 2 "and not 'scons'" brim build scons
}

@test "ninja needs no launcher" {
    use_cpus 1
    echo 'max-jobs = 1' >config
    printf 'rule r\n  command = flock -s gate touch $out\nbuild a: r\nbuild b: r\n' >build.ninja
    in_background brim build ninja
    eventually jobs_are 'map(.state) | sort == ["queued", "running"]'
    open_gate
    finish
    [ "$status" -eq 0 ]
    [ -e a ]
    [ -e b ]
}

@test "Cargo's compiles go through brim, and through the user's own wrapper" {
    mkdir src
    printf '[package]\nname = "p"\nversion = "0.1.0"\n' >Cargo.toml
    echo 'pub fn f() {}' >src/lib.rs
    printf '#!/bin/sh\necho "$BRIM_EXEC $*" >>"%s/wrapped"; exec "$@"\n' "$PWD" >wrapper
    chmod +x wrapper
    RUSTC_WRAPPER=$PWD/wrapper brim build cargo build --offline -q
    grep -E '^[0-9]+ .*src/lib.rs' wrapped
    eventually has_learned 'Rust compiler' 1
}

@test "so they do through a wrapper that Cargo's configuration names" {
    mkdir src .cargo tools
    printf '[package]\nname = "p"\nversion = "0.1.0"\n' >Cargo.toml
    for name in file "option's"; do
        printf '#!/bin/sh\necho "${0##*/} $BRIM_EXEC $*" >>"%s/wrapped"; exec "$@"\n' "$PWD" >"tools/$name"
    done
    chmod +x tools/*
    printf '[build]\nrustc-wrapper = "tools/file"\n' >.cargo/config.toml
    # check NAME ARGUMENT...: that wrapper compiles, under brim, from a folder below the config.
    check() {
        echo "pub fn f$RANDOM() {}" >src/lib.rs
        env -C src -u RUSTC_WRAPPER brim build cargo check --offline -q "${@:2}"
        grep -E "^$1 [0-9]+ .*src/lib.rs" wrapped
        rm -r wrapped target
    }
    check file
    RUSTC_WORKSPACE_WRAPPER=/usr/bin/env check "option's" --config "build.rustc-wrapper = \"../tools/option's\""

    # A Cargo that does not answer keeps its wrapper.
    printf '#!/bin/sh\n[ "$1" != config ] && echo "${RUSTC_WRAPPER-unset}"\n' >tools/cargo
    chmod +x tools/cargo
    [[ $(env -u RUSTC_WRAPPER brim build tools/cargo build 2>&1) == *'runs without brim'*unset ]]
}

@test "Snakemake's rules run in the queue, fail there, and are cancelled with it" {
    # With this, Snakemake asks for its jobs' state each second and not every ten.
    export CI=true XDG_CACHE_HOME=$PWD/cache
    cat >Snakefile <<'END'
rule write:
    output: "{kind}.txt"
    threads: 64
    resources: mem_mb=10
    shell: "case {wildcards.kind} in bad) exit 1;; held) flock -s gate true;; esac; echo {threads} >{output}"
END
    run -1 brim build snakemake --keep-going good.txt bad.txt
    [[ $output == *'(write kind=bad) did not succeed'* ]]
    [ "$(cat good.txt)" -le "$(nproc)" ]
    jobs_are 'length == 2 and all(.memory == 1e7)'
    in_background env --default-signal=INT brim build snakemake held.txt 2>said
    eventually grep 'external jobid' said
    eventually state_is 3 running
    kill -INT "$pid"
    finish
    eventually jobs_are 'map(.state) | sort == ["cancelled", "done", "failed"]'
}
