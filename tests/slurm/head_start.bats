#!/usr/bin/env bats
# shellcheck disable=SC2154
# The head start and predicted starts, on the cluster that ./cluster starts.
load ../e2e/helpers
load helpers

# factor JOB: its SiteFactor.
factor() {
    sprio --noheader --jobs="$1" --format=%S | sort -u | xargs
}

has_head_start() {
    [ "$(factor "$1")" -gt 0 ]
}

has_factor() {
    [ "$(factor "$1")" = "$2" ]
}

# Sets wall to a job that holds all nodes.
fill_cluster() {
    wall=$(submit wall 'sleep 600' --time=10 --nodes=3)
    soon shows "$wall" State RUNNING
}

@test "a short job gets a head start within the bound, and passes an older one" {
    fill_cluster
    long=$(owner=bob submit long 'sleep 600' --time=2-0 --nodes=3)
    short=$(submit short 'sleep 600' --time=2 --nodes=3)
    serve
    soon gives '.changes | any(.kind == "head-start" and .state == "advised")' slurm report --json
    has_factor "$short" 0
    [ "$(squeue --noheader --states=PD --sort=-p,i --format=%i | xargs)" = "$long $short" ]
    stop_all

    serve --head-start --max-head-start 10h
    soon has_head_start "$short"
    [ "$(factor "$short")" -le 600 ]
    scancel "$wall"
    soon shows "$short" State RUNNING
    shows "$long" State PENDING
    shows "$short" TimeLimit 2:00

    stop_all
    scontrol requeuehold "$short"
    soon shows "$short" State PENDING
    soon shows "$long" State RUNNING
    scontrol update JobId="$short" StartTime=now
    scontrol release "$short"
    soon has_factor "$short" 0
}

@test "head starts are undone after a crash, and a site's own factor stays" {
    fill_cluster
    plain=$(submit short true --time=2)
    array=$(submit short true --time=2 --array=1-5)
    held=$(submit short true --time=2)
    changed=$(submit short true --time=2)
    sites=$(submit short true --time=2)
    shy=$(submit short true --time=2 --comment=no-brim)
    scontrol update JobId="$sites" SiteFactor=7
    serve --head-start
    for job in "$plain" "$array" "$held" "$changed"; do soon has_head_start "$job"; done
    scontrol update JobId="$changed" SiteFactor=9
    as_user ann scontrol hold "$held"
    cycles 1
    kill -KILL "$serving"
    soon is_gone "$serving"
    has_head_start "$plain"

    gives '.undone == 3' slurm undo --json
    shows "$held" Reason JobHeldUser
    as_user ann scontrol release "$held"
    for job in "$plain" "$array" "$held" "$shy"; do soon has_factor "$job" 0; done
    has_factor "$sites" 7
    has_factor "$changed" 9
    gives '.counts[] | select(.kind == "head-start") | .open == 0' slurm report --json
}

@test "the head start of an array is undone though some of its tasks have ended" {
    fill_cluster
    array=$(submit short 'sleep 600' --time=2 --nodes=3 --array=1-4%1)
    serve --head-start
    soon has_head_start "$array"
    scancel "$wall"
    soon shows "${array}_1" State RUNNING
    scancel "${array}_1"
    soon shows "${array}_2" State RUNNING
    stop_all
    grep 'undid 1 change' serve.log
    # With no limit on its tasks, sprio shows it again. Slurm complains of the task that has ended.
    scontrol update JobId="$array" ArrayTaskThrottle=0 || true
    soon has_factor "$array" 0
}

@test "an ordinary user gets starts with no serve, and with one also behind private jobs" {
    make_history turn 'sleep 1' --time=60
    fill_cluster
    array=$(submit turn true --time=60 --array=1-9)
    parts=$(as_user ann sbatch --parsable --output=/dev/null --chdir=/ -t 5 : -t 5 --wrap=true)
    held=$(submit held true --hold)
    bobs=$(owner=bob submit late true --time=60)

    as_user ann brim slurm eta --json "${array}_1" "${array}_7" "$parts+1" "$held" | tee eta.json
    holds '(.[0:3] | all(.start_basis == "queue" and .start_low <= .start and .start < .start_high))
        and .[0].start < .[1].start and .[1].start < .[0].start + 3600 and .[1].like_jobs == 3
        and .[3].start == null and .[3].reason == "JobHeldUser"' <eta.json
    run -0 as_user ann brim slurm eta
    [[ ${#lines[@]} = 6 && $output == *"${array}_[1-9] "* && $output == *"$parts+1 "* ]]
    refused 1 'no such job' as_user ann brim slurm eta "$bobs"
    refused 1 'no such job' as_user ann brim slurm eta "${array}_10"

    as_user bob brim slurm eta --json | holds 'length == 1 and .[0].start_basis != "queue"'
    serve
    as_user bob brim slurm eta --json --server "$server" |
        holds 'length == 1 and .[0].start_basis == "queue"'
    refused 1 'no such job' as_user bob brim slurm eta --server "$server" "$wall"
}
