#!/usr/bin/env bats
load helpers

# brim rightly runs fewer jobs when something else on the machine gets busy.
BATS_TEST_RETRIES=2

@test "jobs that wait are packed many to a core, up to max-jobs" {
    use_cpus 1
    repeat 40 'sleep 0.4' >jobs.txt
    brim run --joblog log --max-jobs 9 jobs.txt
    [ "$(most_at_once log)" -eq 9 ]
}

@test "busy jobs run one to a core, also across two runs" {
    use_cpus 2
    repeat 4 'work --seconds 0.4' >jobs.txt
    in_background brim run --joblog first jobs.txt
    brim run --joblog second jobs.txt
    wait "$pid"
    [ "$(most_at_once first second)" -eq 2 ]
}

@test "a multi-threaded job gets room once seen, and cpus speaks for it before" {
    use_cpus 2
    repeat 3 'work --threads 2 --seconds 0.4' >jobs.txt
    brim run --cpus 2 --joblog log jobs.txt
    [ "$(most_at_once log)" -eq 1 ]
    brim stop
    brim run --joblog log jobs.txt
    [ "$(most_at_once log)" -eq 1 ]
}

@test "other people's load counts, as do cores left for them" {
    use_cpus 2
    repeat 3 'work --seconds 0.4' >jobs.txt
    brim run --leave-cpus 1 --joblog log jobs.txt
    [ "$(most_at_once log)" -eq 1 ]
    in_background work --seconds 600
    brim run --joblog log jobs.txt
    [ "$(most_at_once log)" -eq 1 ]
}

@test "two daemons share the machine" {
    use_cpus 2
    repeat 8 'work --seconds 0.5' >jobs.txt
    in_background env BRIM_HOME="$PWD/home2" brim run --joblog first jobs.txt
    brim run --joblog second jobs.txt
    wait "$pid"
    sed -i 2,4d first second
    [ "$(most_at_once first second)" -eq 2 ]
}

@test "demand is measured truly on a crowded machine, with and without cgroups" {
    use_cpus 2
    in_background work --seconds 600 --threads 4
    for cgroup in on off; do
        export BRIM_CGROUP=$cgroup
        brim stop
        brim run -q --max-jobs 1 - <<'JOBS'
work --seconds 0.6
work --seconds 0.8 --duty 0.25
work --seconds 0.5 --threads 2
work --seconds 0.03
for i in {1..12}; do work --seconds 0.05; done
(work --seconds 0.5 &); true
JOBS
        brim ls --all --json | jq -c '.[-6:] | map([.cores, .cpu_time])'
        jobs_are '.[-6:] | [map(.cores), [1, 0.25, 2, 1, 1, 1]] | transpose | all(.[0] / .[1] | . > 0.65 and . < 1.5)'
        jobs_are '.[-6:] | [map(.cpu_time), [0.6, 0.2, 1, 0.03, 0.6, 0.5]] | transpose | all(.[0] >= .[1] and .[0] < .[1] + 0.4)'
    done
    gives '.measured_by == "proc"' status --json
}

@test "no job starts that the memory is not expected to hold" {
    available=$(brim status --json | jq '.memory_available / 1048576 | floor')
    brim run --mem "$((available * 6 / 10))M" --joblog log -- sleep ::: 0.4 0.4 0.4
    [ "$(most_at_once log)" -eq 1 ]

    brim run --leave-mem "$((2 * available))M" --joblog log -- sleep ::: 0.4 0.4
    [ "$(most_at_once log)" -eq 1 ]

    # work ignores the last number, but brim cannot know that.
    job=(work --duty 0.01 --seconds 0.5 --mib 100)
    brim run -- "${job[@]}" ::: 10
    job_is 6 '.peak_memory / 1048576 | . > 100 and . < 150'
    brim run --joblog log -- "${job[@]}" ::: 5 10
    [ "$(most_at_once log)" -eq 2 ]
    brim run --joblog log -- "${job[@]}" ::: 1000000 1000000
    [ "$(most_at_once log)" -eq 1 ]
}

@test "jobs that slow each other down stop being added" {
    use_cpus 2
    repeat 70 'flock service sleep 0.1' >jobs.txt
    brim run --joblog log jobs.txt
    [ "$(most_at_once log)" -le 8 ]
    sed -i 2,50d log
    [ "$(most_at_once log)" -le 4 ]
}

@test "a wide job is not starved by narrow ones, and a short one may pass it" {
    use_cpus 2
    brim run -q -- work --seconds ::: 0.1
    first=$(brim submit --limit 100 -- sh -c 'work --seconds 600 & flock -s gate true; kill $!')
    ln -s "$(command -v work)" wide
    ln -s "$(command -v work)" narrow
    wide=$(brim submit --cpus 2 -- ./wide --threads 2 --seconds 0.2)
    narrow=$(brim submit -- ./narrow --seconds 0.2)
    short=$(brim submit -- work --seconds 0.1)
    brim wait "$short"
    why_says "$wide" 'raise the overload risk to [0-9]+% \(limit 1%'
    eventually why_says "$narrow" "could delay job $wide, which holds the reservation"
    open_gate
    brim wait
    jobs_are '.[1].ended <= .[2].started and .[2].started < .[3].started'
}

@test "background jobs give way, youngest first, and resume after" {
    use_cpus 2
    older=$(brim submit --background -- sh -c 'echo $$ >older; exec work --seconds 600')
    younger=$(brim submit --background -- sh -c 'echo $$ >younger; exec work --seconds 600')
    eventually test -s younger
    chrt -p "$(<older)" | grep SCHED_IDLE
    front=$(brim submit -- work --seconds 600 --duty 1)
    eventually is_stopped "$(<younger)"
    state_is "$older" running
    why_says "$younger" 'background job, paused'
    brim cancel "$front"
    eventually state_is "$younger" running
    in_background work --seconds 600 --threads 2
    eventually is_stopped "$(<older)"
    kill "$pid"
    eventually jobs_are '.[:2] | all(.state == "running")'
    brim submit -- work --seconds 600 --threads 2
    eventually is_stopped "$(<younger)"
    brim stop
    sleep 0.5
    run -1 is_stopped "$(<younger)"
}

@test "a number that only means time does not hold the queue for memory" {
    brim wait "$(brim submit sleep 0.001)"
    brim submit sleep 6000
    brim submit sleep 6000
    why_says 3 'may need .* of memory'
    eventually state_is 3 running
}
