#!/usr/bin/env bats
# brim rightly runs fewer jobs when something else on the machine gets busy. So these check only what
# holds under any load: upper bounds, and what is measured. tests/sim/test_packing.c has the rest.
# shellcheck disable=SC2016
load helpers

@test "no more jobs run than max-jobs, cores or stated needs allow" {
    use_cpus 2
    brim run --joblog log --max-jobs 3 -- sleep ::: 0.2 0.2 0.2 0.2 0.2 0.2 0.2 0.2
    [ "$(most_at_once log)" -le 3 ]
    repeat 3 'work --threads 2 --seconds 0.2' >jobs.txt
    brim run --cpus 2 --joblog log jobs.txt
    [ "$(most_at_once log)" -eq 1 ]
    available=$(brim status --json | jq '.memory_available / 1048576 | floor')
    brim run --mem "$((available * 8 / 10))M" --joblog log -- sleep ::: 0.3 0.3
    [ "$(most_at_once log)" -eq 1 ]
    brim run --leave-mem "$((2 * available))M" --joblog log -- sleep ::: 0.3 0.3
    [ "$(most_at_once log)" -eq 1 ]
}

@test "CPU time and memory are measured truly on a crowded machine, with and without cgroups" {
    use_cpus 2
    in_background work --seconds 600 --threads 4
    for cgroup in on off; do
        export BRIM_CGROUP=$cgroup
        brim stop
        brim run -q --max-jobs 1 - <<'JOBS'
work --seconds 0.4 --mib 100
work --seconds 0.8 --duty 0.25
work --seconds 0.3 --threads 2
for i in {1..6}; do work --seconds 0.05; done
(work --seconds 0.3 &); true
JOBS
        brim ls --all --json | jq -c '.[-5:] | map([.cores, .cpu_time])'
        jobs_are '.[-5:] | [map(.cpu_time), [0.4, 0.2, 0.6, 0.3, 0.3]] | transpose | all(.[0] >= .[1] and .[0] < .[1] + 0.4)'
        jobs_are '.[-5] | .peak_memory / 1048576 | . > 100 and . < 150'
        # Use alone could not pass the 0.4 and 0.67 cores that these get beside four busy threads.
        jobs_are '.[-5].cores > 0.65 and .[-3].cores > 1'
    done
    gives '.measured_by == "proc"' status --json
}

@test "a background job runs at idle priority, is stopped for other work, and goes on after stop" {
    use_cpus 1
    brim submit --background --cpus 0.1 -- sh -c 'echo $$ >pid; exec work --seconds 600'
    eventually test -s pid
    chrt -p "$(<pid)" | grep SCHED_IDLE
    brim submit -- work --seconds 600
    eventually is_stopped "$(<pid)"
    why_says 1 'background job, paused'
    brim stop
    is_going() { ! is_stopped "$(<pid)"; }
    eventually is_going
}

@test "what overloads have taught outlasts the daemon, until history is erased" {
    use_cpus 1
    brim run -- sleep ::: 1.5
    brim stop
    [ "$(sqlite3 home/store.db "SELECT length(weights) FROM models WHERE name = 'calibration'")" = 24 ]
    # Version 1, a debt of 200 overloads, and no near misses.
    sqlite3 home/store.db "UPDATE models SET weights = x'010000000000000000000000000069400000000000000000'
        WHERE name = 'calibration'"
    for _ in 1 2; do brim submit --cpus 1 -- work --seconds 600; done
    eventually gives '.why | test("tightened to")' show 3 --json
    brim gc --forget
    eventually gives '.why | test("overload risk") and (test("tightened") | not)' show 3 --json
}

@test "a build's steps that each need over half of the memory are not killed, on a first build or a second" {
    unset MAKE MAKEFLAGS MAKELEVEL
    use_cpus 2
    make_cgroup memory memory.limit_in_bytes 500M
    printf 'all: a b\na b: ; perl -e '\''push @x, "x" x 1e6 and select undef, undef, undef, 0.004 for 1..290; sleep 1'\'' $@\n' >Makefile
    run -2 in_cgroup make -j2
    run -0 in_cgroup brim make
    [[ $output == *'up to 2 at once, 1 paused'* ]]
    run -0 in_cgroup brim make
    [[ $output == *'up to 1 at once;'* ]]
}
