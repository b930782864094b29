#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031,SC2154
load ../e2e/helpers
load helpers

light='sleep 10'
# On a loaded machine it gets only part of a core, so the tests' histories say what it would use.
busy='while :; do :; done'

weights_are() {
    [[ $(sinfo --noheader --Node --partition=main --format=%w | xargs) =~ ^$1$ ]]
}

# Makes sure that Slurm's history has three light jobs.
know_light_jobs() {
    [[ $(count_since 0 JobName light) -ge 3 ]] || make_history light "$light" --time=10
}

# Prints the milliseconds that twelve light jobs take.
time_batch() {
    local began=${EPOCHREALTIME/./}
    for _ in {1..12}; do submit light "$light" --time=10 || return; done >/dev/null
    patience=120 soon queue_is_empty >&2 || return
    echo $(((${EPOCHREALTIME/./} - began) / 1000))
}

# idle [OPTION...]: submits a job that sleeps until the test ends. After `remember idle`, nothing but
# its options speaks against sharing a node.
idle() {
    submit idle 'sleep 600' "$@"
}

# Starts an idle job on each node, and puts their ids into jobs.
fill_nodes() {
    for node in n1 n2 n3; do jobs+=("$(idle --nodelist=$node)"); done
    for job in "${jobs[@]}"; do soon shows "$job" State RUNNING; done
}

runs_moved_on() {
    shows "$1" Partition over && shows "$1" State RUNNING && shows "$1" NodeList "$2"
}

# brim has tried to move these jobs and no others. It goes by priority, so a job that is not among
# them was passed over for a later one that is.
has_moved_only() {
    gives "[.changes[] | select(.kind == \"move\").target] | unique == (\"$*\" | split(\" \") | sort)" \
        slurm report --json --last 1000
}

has_left() {
    ! squeue --all --noheader --format=%A | grep -qx "$1"
}

# The first reservation's name.
reservation() {
    scontrol --oneliner show reservation | grep -om 1 '^ReservationName=[^ ]*'
}

is_reserved_anew() {
    local name
    name=$(reservation) && [ "$name" != "$1" ]
}

# Sets first and moved, which share n1, while another job holds n2 and n3.
share_n1() {
    remember idle
    soon shows "$(submit wall 'sleep 600' --nodelist=n2,n3 --nodes=2)" State RUNNING
    first=$(idle)
    soon shows "$first" State RUNNING
    serve --overcommit main "$@"
    agent 1
    moved=$(idle)
    soon runs_moved_on "$moved" n1
}

# Slurm loads the script again when its time is newer, by the second.
set_script() {
    echo "$1" >"$CLUSTER/script"
    touch -d "@$(($(stat -c %Y "$CLUSTER/job_submit.lua") + 3600))" "$CLUSTER/script"
    mv "$CLUSTER/script" "$CLUSTER/job_submit.lua"
}

# check_fails TEXT: check blocks overcommit for that reason.
check_fails() {
    local status=0
    brim slurm check >check.out || status=$?
    cat check.out
    [ "$status" = 1 ] && grep -q '^overcommit  *cannot work' check.out && grep -q "needed: .*$1" check.out
}

@test "check says what can work, and fails on each thing that blocks overcommit" {
    gives '.features | .advice.works and .overcommit.works and .energy.works' slurm check --json
    has_soft_limits && soft=true status=0 || soft=false status=1
    run "-$status" brim slurm check --run-times
    SLURM_CLUSTERS=other gives ".features[\"run-times\"].works == $soft" slurm check --json
    run -1 brim slurm check --over-partition extra
    [[ $output == *"PartitionName=extra Nodes=n[1-3] OverSubscribe=FORCE:1 PriorityTier=9"$'\n'* ]]
    brim slurm check --over-partition extra --energy
    run -1 brim slurm check --munge-socket "$PWD/none"
    [[ $output == *"needed: agents' samples cannot be checked"* ]]
    refused 2 "30s or less" timeout 5 brim slurm serve --overcommit main --listen "$server" --interval 31

    afterwards soon brim slurm check
    afterwards scontrol update PartitionName=main MaxTime=UNLIMITED TRESBillingWeights= QoS= 'Nodes=n[1-3]'
    afterwards scontrol update PartitionName=over State=UP Hidden=NO 'Nodes=n[1-3]'
    scontrol update PartitionName=main MaxTime=600 TRESBillingWeights=CPU=2
    run -0 brim slurm check
    [[ $output == *"warning: a moved job would have TRESBillingWeights unset"* ]]
    scontrol update PartitionName=over State=DOWN
    check_fails 'State=DOWN'
    scontrol update PartitionName=over State=UP Hidden=YES Nodes=n3
    scontrol update PartitionName=main QoS=normal 'Nodes=n[1-2]'
    check_fails 'Hidden=YES'
    check_fails 'QoS unset, and not normal'
    check_fails 'over has 0 of the 2 nodes'
    afterwards sacctmgr -i delete user bob where partition=main
    sacctmgr -i add user bob account=biology partition=main
    soon check_fails 'associations for the partition main'
}

@test "the guard keeps users out beside a site's own script, and check knows whether it is in force" {
    guard=$(<"$CLUSTER/job_submit.lua")
    own='function slurm_job_submit(job) job.admin_comment = "ours" return slurm.SUCCESS end'
    own_modify='function slurm_job_modify() return slurm.SUCCESS end'
    afterwards set_script "$guard"
    set_script "$own $own_modify"
    check_fails 'no guard keeps users out of over'
    serve --overcommit main
    soon grep 'overcommit is only advised: no guard' serve.log
    stop_all
    job=$(idle --hold)
    as_user ann scontrol update JobId="$job" Partition=over
    set_script "$own $guard $own_modify"
    check_fails 'after it has defined slurm_job_modify'

    set_script "$own $own_modify $guard return slurm.SUCCESS"
    soon brim slurm check
    run -1 idle --partition=main,over
    [[ $output == *"Only brim"* ]]
    run -1 as_user ann scontrol update JobId="$job" ReqNodeList=n2
    run -1 as_user ann scontrol update JobId="$job" CPUsPerTask=2
    as_user ann scontrol update JobId="$job" Comment=mine
    as_user ann scontrol update JobId="$job" Partition=main CPUsPerTask=2
    run -1 as_user ann scontrol update JobId="$job" Partition=over
    # As if ann were SlurmUser.
    set_script "$own ${guard%)}, $(id -u ann))"
    soon as_user ann scontrol update JobId="$job" Partition=over

    # A moved job keeps the site's note, also once it is moved back.
    share_n1
    [[ $(squeue --noheader --jobs="$moved" --Format=admin_comment:) == "ours brim moved this job"* ]]
    scontrol requeue "$moved"
    soon shows "$moved" Partition main
    shows "$moved" admin_comment ours
}

@test "jobs that ask for one thread and are light run two to a core, and the batch ends at least 1.5 times sooner" {
    plain=$(time_batch)
    serve --overcommit main
    agents
    with_brim=$(time_batch)
    echo "# plain Slurm $plain ms, with brim $with_brim ms" >&3
    ((2 * plain >= 3 * with_brim))
    gives '.counts[1].made >= 4 and .overload == 0' slurm report --json
    [ "$(count_since 0 Partition over)" -ge 4 ]

    in_background brim serve --listen 8750 2>dashboard.log
    soon curl -sf --noproxy '*' 127.0.0.1:8750/healthz
    curl -sf --noproxy '*' -H "Authorization: Bearer $(<home/token)" 127.0.0.1:8750/v1/slurm |
        holds '.risk == 0.01 and .steps > 0 and ([.nodes[].name] | sort) == ["n1", "n2", "n3"]'
    curl -sf --noproxy '*' -H "Authorization: Bearer $(<home/token)" 127.0.0.1:8750/metrics >metrics
    grep -x 'brim_slurm_cpus 6' metrics
    grep -E '^brim_slurm_changes\{kind="move",state="ended"\} [1-9]' metrics
}

@test "busy jobs are not doubled up, though each uses only one thread of its core" {
    remember idle
    remember busy cpu_time=00:09.500
    # On one node, since the machine has too few cores to keep all of them busy.
    scontrol update NodeName=n2,n3 State=drain Reason=test
    serve --overcommit main
    soon shows "$(submit busy "$busy")" State RUNNING
    agent 1
    submit busy "$busy"
    soon grep 'no cgroup' agent.log
    cycles 4
    scancel --name=busy
    soon queue_is_empty
    soon shows "$(idle)" State RUNNING
    control=$(idle)
    soon runs_moved_on "$control" n1
    has_moved_only "$control"
}

@test "a job is moved only if it may be and has like jobs, and its owner can still see and change it" {
    uuid=0b5e7c1a-93d2-4f6e-8a10-5c2d9e7f4b31
    for name in idle wrap nf-ALIGN $uuid; do remember "$name"; done
    remember idle comment='please, no-brim'
    remember idle user=bob
    remember timed minutes=600
    make_history noted 'sleep 3' --comment='one "thing"'
    fill_nodes
    idle --comment='please, no-brim'
    idle --exclusive
    idle --exclusive=user
    owner=bob idle
    for name in never-seen '' nf-ALIGN $uuid; do submit "$name" 'sleep 600'; done
    submit noted 'sleep 600' --comment='another thing'
    submit timed 'sleep 600' --time=2-0
    noted=$(submit noted 'sleep 600' --comment='one "thing"' --exclude='n[1-2]')
    timed=$(submit timed 'sleep 600' --time=700 --exclude=n1,n3)
    tasks=$(idle --array=1-2 --exclude=n2,n3)
    serve --overcommit main --users nobody --accounts physics
    agents
    soon runs_moved_on "$noted" n3
    soon runs_moved_on "$timed" n2
    soon runs_moved_on "${tasks}_1" n1
    has_moved_only "$noted" "$timed" "${tasks}_1"

    as_user ann squeue --noheader --Format=JobID,admin_comment: | grep "^$timed  *brim moved this job"
    as_user ann scontrol update JobId="$timed" TimeLimit=500 JobName=mine
    shows "$timed" Name mine
    afterwards sacctmgr -i modify user bob set AdminLevel=None
    sacctmgr -i modify user bob set AdminLevel=Operator
    soon as_user bob scontrol update JobId="$timed" TimeLimit=900
}

@test "a job on several nodes is not moved, and its nodes are not shared" {
    remember idle
    remember idle cpus=2
    soon shows "$(idle --nodes=2 --nodelist=n1,n2)" State RUNNING
    soon shows "$(idle)" State RUNNING
    idle --nodes=2
    control=$(idle)
    idle
    serve --overcommit main
    agents
    soon runs_moved_on "$control" n3
    cycles 2
    has_moved_only "$control"
}

@test "a reservation keeps a job that opts out off a shared node, also while slurmdbd is stalled" {
    share_n1
    private=$(idle --comment=no-brim)
    cycles 2
    before=$(reservation) || true
    accounting=$(<"$CLUSTER/slurmdbd.pid")
    afterwards kill -CONT "$accounting"
    kill -STOP "$accounting"
    scancel "$first"
    soon has_left "$first"
    cycles 5
    shows "$private" State PENDING
    soon is_reserved_anew "$before"
    cycles 2
    shows "$private" State PENDING
    scancel "$moved"
    soon shows "$private" State RUNNING
}

@test "Slurm itself keeps an exclusive job off a shared node that is not reserved" {
    share_n1
    stop_all
    scancel "$first"
    soon has_left "$first"
    alone=$(idle --exclusive)
    soon shows "$alone" Reason Resources
    scancel "$alone"
    soon shows "$(idle)" NodeList n1
    runs_moved_on "$moved" n1
}

@test "all is undone after a hang-up, and by undo after a crash" {
    printf 'node,cores,memory_gb,speed,w0,w100\nn[1-2],1,4,1,100,300\nn3,1,4,1,20,90\n' >nodes.csv
    switches=(--energy --cluster nodes.csv)
    share_n1 "${switches[@]}"
    idle --comment=no-brim
    for signal in HUP KILL; do
        soon reservation
        soon weights_are '[0-9]{2} [0-9]{2} 1'
        kill -$signal "$serving"
        soon is_gone "$serving"
        if [ $signal = KILL ]; then
            scontrol requeue "$moved"
            soon shows "$moved" State PENDING
            shows "$moved" Partition over
            gives '.undone >= 4' slurm undo --json
        fi
        run ! reservation
        weights_are '1 1 1'
        [ $signal = KILL ] || serve --overcommit main "${switches[@]}"
    done
    shows "$moved" Partition main
    shows "$moved" ReqNodes ''
    shows "$moved" admin_comment ''
}

@test "a dry run shows moves before there is a second partition, and makes none" {
    remember idle
    fill_nodes
    waiting=$(idle)
    serve --over-partition none
    agents
    soon has_moved_only "$waiting"
    gives '.counts | all(.made == 0)' slurm report --json
    shows "$waiting" State PENDING
}

@test "a node that the cluster file does not name keeps its weight" {
    printf 'node,cores,memory_gb,speed,w0,w100\nn2,1,4,1,100,300\nn3,1,4,1,20,90\nn4,1,4,1,9,9\n' >nodes.csv
    afterwards scontrol update NodeName=n1 Weight=1
    scontrol update NodeName=n1 Weight=7
    serve --energy --cluster nodes.csv
    soon weights_are '7 [0-9]{2} 1'
    grep "no node 'n4'" serve.log
    grep "names 2 of Slurm's 3 nodes" serve.log
}

@test "an agent finds serve on a backup controller, and its samples keep jobs off a busy node" {
    remember idle
    # Like jobs share their samples, so the one that turns busy is of a kind of its own.
    remember changed
    remember heavy cpu_time=00:08.000
    soon shows "$(submit changed "$busy" --nodelist=n1)" State RUNNING
    soon shows "$(idle --nodelist=n2)" State RUNNING
    soon shows "$(submit wall 'sleep 600')" State RUNNING
    serve --overcommit main --risk 5%
    mkdir stub
    cat >stub/scontrol <<END
#!/bin/sh
$CLUSTER/bin/scontrol "\$@" | sed 's/^SlurmctldHost.0.\(.*\)/SlurmctldHost[0] = down(127.0.0.9)\nSlurmctldHost[1]\1/'
END
    chmod +x stub/scontrol
    for node in 1 2; do PATH=$PWD/stub:$PATH agent $node; done
    soon grep 'n1: its samples are being taken; some jobs have no cgroup' agent.log
    submit heavy 'sleep 600' --exclude=n2
    control=$(submit heavy 'sleep 600' --exclude=n1)
    soon runs_moved_on "$control" n2
    cycles 3
    has_moved_only "$control"
}

@test "without samples from the node itself, signed by root, jobs count at their requests" {
    remember idle
    serve --overcommit main
    fill_nodes
    waiting=$(idle)
    munge=(munge --socket "$CLUSTER/munge.socket" --string)
    text=$(printf 'brim samples 1 n1 30' && printf '\n%s 0' "${jobs[@]}")
    post() {
        curl -s --noproxy '*' --interface "$1" --data-binary "$2" --write-out '%{http_code}' "$server"/v1/slurm/samples
    }
    [[ $(post 127.0.0.11 "$text") == *"not signed"*403 ]]
    [[ $(post 127.0.0.11 "$(as_user ann "${munge[@]}" "$text")") == *"root or SlurmUser"*403 ]]
    [[ $(post 127.0.0.12 "$("${munge[@]}" "$text")") == *"its own address"*403 ]]
    cycles 2
    shows "$waiting" State PENDING
    signed=$("${munge[@]}" "$text")
    [ "$(post 127.0.0.11 "$signed")" = 200 ]
    [[ $(post 127.0.0.11 "$signed") == *eplayed*403 ]]
    soon shows "$waiting" NodeList n1
}

@test "a job that asked for far too long is backfilled where TimeMin is soft, and runs to its end" {
    know_light_jobs
    submit wall 'sleep 600' --time=10 --nodes=2
    wide=$(submit wide true --time=10 --nodes=3)
    soon shows "$wide" Reason Resources
    # It outlives both its like jobs and the minute that it is planned for.
    job=$(submit light 'sleep 100' --time=30)
    own=$(submit light true --time=30 --time-min=20 --nodes=3)
    remember timed minutes=30 cpus=3
    timed=$(submit timed true --time=30 --nodes=3)
    serve
    soon gives '.changes | any(.kind == "time-min" and .state == "advised" and .new == "1")' slurm report --json
    cycles 5
    shows "$job" State PENDING
    shows "$job" MinTime 0:00
    stop_all

    serve --run-times
    if ! has_soft_limits; then
        soon grep 'run-times is only advised' serve.log
        cycles 2
        shows "$job" MinTime 0:00
        gives '.counts[0].made == 0' slurm report --json
        return
    fi
    soon shows "$job" State RUNNING
    shows "$job" MinTime 1:00
    shows "$own" MinTime 20:00
    soon shows "$timed" MinTime 1:00
    stop_all
    shows "$timed" MinTime 0:00
    gives '.undone == 0' slurm undo --json
    patience=130 soon sh -c "sacct -X -n -P -j $job -o State,ElapsedRaw | grep -Ex 'COMPLETED\|10[0-9]'"
}

@test "work goes to the most efficient node, also after a reconfigure, until undo" {
    printf 'node,cores,memory_gb,speed,w0,w100\nn1,1,4,1,,\nn2,1,4,1,100,300\nn3,1,4,1,20,90\n' >nodes.csv
    serve --energy --cluster nodes.csv
    for round in 1 2; do
        soon weights_are '100 [0-9]{2} 1'
        job=$(submit first 'sleep 60' --time=5)
        soon shows "$job" NodeList n3
        scancel "$job"
        soon queue_is_empty
        ((round == 1)) || break
        scontrol reconfigure
        sleep 1
    done
    refused 1 "is running" brim slurm undo
    kill -9 "$serving"
    soon gives '.undone == 2' slurm undo --json
    weights_are '1 1 1'
}

@test "users see the ends of their own jobs, and hostile names stay text" {
    name=$'x\e[2J|\x1f\n1|$(touch /run/cluster/out/ran);\'"'
    first=$(submit "$name" 'sleep 1' --time=10)
    for _ in 1 2; do submit "$name" 'sleep 1' --time=10; done
    soon have_completed "$first" 3
    serve
    own=$(owner=bob submit own 'sleep 60' --time=5 --nodes=3)
    soon shows "$own" State RUNNING
    anns=$(submit "$name" true --time=10)
    NAME=$name soon gives '.name == env.NAME and .like_jobs == 3 and .remaining < 10' slurm eta "$anns" --json
    soon gives '.changes | any(.reason | contains("touch"))' slurm report --json
    for command in "eta $anns" report; do
        # shellcheck disable=SC2086
        run -0 brim slurm $command
        [[ $output == *'\x1b[2J'* && $output != *$'\e'* ]]
    done
    [ ! -e /run/cluster/out/ran ]

    soon as_user bob brim slurm eta "$own"
    refused 1 "no such job" as_user bob brim slurm eta "$anns"
}

@test "with brim, agents and the controller killed at random moments, every job completes" {
    know_light_jobs
    RANDOM=20170601
    first=$(submit light 'sleep 2' --time=10)
    for _ in {1..23}; do submit light 'sleep 2' --time=10; done >/dev/null
    for round in {1..14}; do
        serve --run-times --overcommit main
        agents
        sleep "$((RANDOM % 2)).$((RANDOM % 10))"
        if ((round == 7)); then
            controller=$(cat "$CLUSTER/slurmctld.pid")
            kill "$controller"
            soon is_gone "$controller"
            slurmctld 3>&- 8>&-
            sleep 2
            run ! is_gone "$serving"
        fi
        xargs kill -9 <started
        stop_all
    done
    patience=90 soon have_completed "$first" 24
    gives '.running == 0' slurm undo --json
    gives '.counts | all(.open == 0) and .[1].made > 0' slurm report --json
}
