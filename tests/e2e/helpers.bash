# shellcheck shell=bash
# Every test has a folder, a home and a daemon of its own. Tests order events with gates, which
# cost no CPU, and assert no speeds.

bats_require_minimum_version 1.5.0
export BATS_TEST_TIMEOUT=180
build=${BUILD:-$BATS_TEST_DIRNAME/../../build}

setup() {
    unset "${!BRIM_@}" CUDA_VISIBLE_DEVICES BASH_ENV
    cd "$BATS_TEST_TMPDIR" || return
    export PATH=$build/bin:$build/bench:$PATH SHELL=/bin/bash
    export BRIM_HOME=$PWD/home BRIM_CONFIG=$PWD/config
    export ASAN_OPTIONS=log_path=$PWD/sanitizer UBSAN_OPTIONS=log_path=$PWD/sanitizer
    export G_SLICE=always-malloc G_DEBUG=fatal-criticals
    : >config
    exec 8>gate
    flock 8
}

teardown() {
    open_gate
    cd "$BATS_TEST_TMPDIR" || return
    [ ! -S tmux ] || terminal kill-server || true
    while read -r pid; do kill "$pid" 2>/dev/null || true; done < <(cat started 2>/dev/null)
    for home in "$BRIM_HOME" "$PWD"/home?; do
        [ -d "$home" ] || continue
        BRIM_HOME=$home brim cancel --all 2>/dev/null || true
        BRIM_HOME=$home brim stop
    done
    while read -r cgroup; do eventually rmdir "$cgroup"; done < <(cat cgroups 2>/dev/null)
    ! grep -s . sanitizer.* && ! grep -s -e GLib -e 'runtime error' "$BRIM_HOME/daemon.log"
}

# A job blocks at `flock -s gate true` until this is called.
open_gate() {
    flock -u 8
}

# Starts a process that teardown ends, and sets pid.
in_background() {
    "$@" 3>&- 8>&- &
    pid=$!
    echo "$pid" >>"$BATS_TEST_TMPDIR/started"
}

# Sets status to that of the last process put in the background.
finish() {
    status=0
    wait "$pid" || status=$?
}

# Slows down as it goes, since brim would count eager polling as other work.
eventually() {
    local deadline=$((SECONDS + 30)) tries=0
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || { echo "never true: $*"; "$@"; brim ls --all; return 1; }
        if ((tries++ < 5)); then sleep 0.05; else sleep 0.6; fi
    done
}

# The jq filter holds for standard input. Plain `jq -e` would pass with none.
holds() {
    jq -en "input | ($1)" >/dev/null
}

# job_is ID FILTER: the jq filter holds for the job.
job_is() {
    brim show "$1" --json | holds "$2" || { brim show "$1" --json && return 1; }
}

state_is() {
    job_is "$1" ".state == \"$2\""
}

jobs_are() {
    brim ls --all --json | holds "$1" || { brim ls --all && return 1; }
}

why_says() {
    brim why "$1" | tee /dev/stderr | grep -qE "$2"
}

daemon_pid() {
    brim status --json | jq .pid
}

# The PIDs of this home's processes with that name. A supervisor's child has its parent's name for a
# moment, and is left out.
processes_named() {
    ps -C "$1" -o pid=,ppid= | awk '{ parent[$1] = $2 }
        END { for (pid in parent) if (!(parent[pid] in parent)) print "/proc/" pid "/environ" }' |
        xargs -r grep -lzsxF "BRIM_HOME=$BRIM_HOME" | cut -d / -f 3
}

is_gone() {
    local pid
    for pid in "$@"; do
        [[ $(ps -o stat= -p "$pid") =~ ^(Z.*)?$ ]] || return 1
    done
}

is_stopped() {
    [[ $(ps -o stat= -p "$1") == T* ]]
}

has_lines() {
    [ "$(wc -l <"$1")" -eq "$2" ]
}

repeat() {
    local i
    for ((i = 0; i < $1; i++)); do echo "$2"; done
}

# The most jobs of the joblogs that ran at once, overlaps of a moment aside.
most_at_once() {
    awk -F '\t' 'FNR > 1 { printf "%.3f 1\n%.3f -1\n", $3 + 0.005, $3 + $4 - 0.005 }' "$@" | sort -g |
        awk '{ now += $2; if (now > most) most = now } END { print most }'
}

# The first N CPUs that the test may use, for taskset.
cpus() {
    [ "$(nproc)" -ge "$1" ] || return 1
    awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status | tr , '\n' |
        awk -F - '{ for (cpu = $1; cpu <= $NF; cpu++) print cpu }' | head -n "$1" | paste -sd ,
}

# Confines the rest of the test to N CPUs.
use_cpus() {
    local list
    list=$(cpus "$1") || skip "needs $1 CPUs"
    taskset -cp "$list" "$BASHPID" >/dev/null
}

terminal() {
    tmux -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@" 3>&- 8>&-
}

screen_shows() {
    terminal capture-pane -p | grep -E "$1"
}

# refused STATUS TEXT COMMAND...: it fails with one line on stderr, and prints nothing else.
refused() {
    local status=0
    "${@:3}" >refused.out 2>refused.err || status=$?
    cat refused.err
    [ "$status" -eq "$1" ] && [ ! -s refused.out ] && has_lines refused.err 1 &&
        grep -q "^brim: .*$2" refused.err
}

# shellcheck disable=SC2034
samples=$BATS_TEST_DIRNAME/../samples

# gives FILTER ARGUMENT...: the jq filter holds for what brim prints as JSON.
gives() {
    brim "${@:2}" >gives.out || return
    holds "$1" <gives.out || { cat gives.out && return 1; }
}

needs_data() {
    [ -d "${DATA:-}/$1" ] || skip "needs DATA"
}

# make_cgroup CONTROLLER FILE VALUE: sets cgroup to a new one with that limit.
make_cgroup() {
    local own
    own=$(awk -F : -v name="$1" '$2 == name { print $3 }' /proc/self/cgroup)
    cgroup=/sys/fs/cgroup/$1$own/brim-test-$$
    { [ -n "$own" ] && mkdir "$cgroup"; } || skip "needs a writable $1 cgroup of version 1"
    echo "$cgroup" >>cgroups
    echo "$3" >"$cgroup/$2"
}

in_cgroup() {
    sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$cgroup" "$@"
}
