#!/usr/bin/env bats
# On the cluster that ./cluster starts: three nodes of one CPU each.
load ../e2e/helpers

as_nobody=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
server=127.0.0.1:6820
pid=

teardown() {
    stop_all
    brim slurm undo || true
    scontrol update NodeName=n2,n3 State=resume 2>/dev/null || true
    scancel --user=root
    scancel --user=nobody
    soon queue_is_empty
    cat "$BATS_TEST_TMPDIR"/*.log 2>/dev/null || true
}

stop_all() {
    local pids
    mapfile -t pids < <(cat "$BATS_TEST_TMPDIR/started" 2>/dev/null)
    kill "${pids[@]}" 2>/dev/null || true
    soon is_gone "${pids[@]}"
    : >"$BATS_TEST_TMPDIR/started"
}

soon() {
    local deadline=$((SECONDS + ${patience:-45}))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || { echo "never true: $*" && squeue --all && brim slurm report && return 1; }
        sleep 0.25
    done
}

has_soft_limits() {
    [[ $(sinfo --version) != *' 22.'* ]]
}

queue_is_empty() {
    local jobs
    jobs=$(squeue --all --noheader) && [ -z "$jobs" ]
}

# submit NAME COMMAND OPTION...
submit() {
    sbatch --parsable --job-name="$1" --wrap="$2" --output=/dev/null --chdir=/ "${@:3}"
}

# shows JOB FIELD VALUE
shows() {
    [ "$(squeue --all --noheader --jobs="$1" --Format="$2:" | xargs)" = "$3" ]
}

weights_are() {
    [[ $(sinfo --noheader --Node --partition=main --format=%w | xargs) =~ ^$1$ ]]
}

serve() {
    in_background brim slurm serve --interval 0.4 --history 1h --listen $server "$@" 2>>serve.log
    serving=$pid
    soon curl -sf --noproxy '*' $server/healthz
}

agent() {
    in_background brim agent --server $server --node "n$1" --from "127.0.0.1$1" --interval 0.5 2>>agent.log
}

agents() {
    for node in 1 2 3; do agent $node; done
}

# Counts the jobs from this id on that sacct shows with the value. No job at all gives no number.
count_since() {
    sacct --allusers --allocations --noheader --parsable2 --format="JobIDRaw,$2" |
        awk -F '|' -v first="$1" -v value="$3" '$1 >= first && $2 == value { n++ } END { if (NR) print n + 0 }'
}

have_completed() {
    [ "$(count_since "$1" State COMPLETED)" -eq "$2" ]
}

light='sleep 10'
# shellcheck disable=SC2016
busy='timeout 2 sh -c "while :; do :; done"; true'

# Makes sure that Slurm's history has three light jobs.
know_light_jobs() {
    local first
    [[ $(count_since 0 JobName light) -lt 3 ]] || return 0
    first=$(submit light "$light" --time=10)
    for _ in 1 2; do submit light "$light" --time=10; done
    soon have_completed "$first" 3
}

# Prints the milliseconds that twelve light jobs take.
time_batch() {
    local began=${EPOCHREALTIME/./}
    for _ in {1..12}; do submit light "$light" --time=10 || return; done >/dev/null
    patience=120 soon queue_is_empty >&2 || return
    echo $(((${EPOCHREALTIME/./} - began) / 1000))
}

@test "check says what can work and what to add, and the guard keeps users out" {
    gives '.features | .advice.works and .overcommit.works and .energy.works' slurm check --json
    has_soft_limits && soft=true || soft=false
    gives ".features[\"run-times\"].works == $soft" slurm check --json
    run -0 brim slurm check --over-partition extra
    [[ $output == *"PartitionName=extra Nodes=n[1-3] OverSubscribe=FORCE:1 PriorityTier=9 Hidden=YES"* ]]
    scontrol update PartitionName=main MaxTime=600 TRESBillingWeights=CPU=2
    run -0 brim slurm check
    scontrol update PartitionName=main MaxTime=UNLIMITED TRESBillingWeights=
    [[ $output == *"warning: a moved job would have TRESBillingWeights unset"* ]]
    refused 2 "30s or less" timeout 5 brim slurm serve --overcommit main --listen $server --interval 31

    run -1 env AS_UID=65534 sbatch --partition=main,over --wrap=true --output=/dev/null --chdir=/
    [[ $output == *"Only brim"* ]]
    job=$(env AS_UID=65534 sbatch --parsable --hold --wrap=true --output=/dev/null --chdir=/)
    run -1 env AS_UID=65534 scontrol update JobId="$job" Partition=over
}

@test "light jobs run two to a node, and the batch ends at least 1.5 times sooner" {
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
}

@test "busy jobs are not doubled up" {
    # On one node, since the machine has too few cores to keep all of them busy.
    scontrol update NodeName=n2,n3 State=drain Reason=test
    first=$(submit busy "$busy" --time=10)
    for _ in 1 2; do submit busy "$busy" --time=10; done
    soon have_completed "$first" 3
    serve --overcommit main
    agents
    for _ in 1 2 3; do submit busy "$busy" --time=10; done
    soon have_completed "$first" 6
    [ "$(count_since "$first" Partition over)" -eq 0 ]
}

@test "exclusive jobs and those that opt out are not moved, and do not refill a shared node" {
    know_light_jobs
    for _ in 1 2 3; do first=$(submit light 'sleep 60' --time=10); done
    soon shows "$first" State RUNNING
    serve --overcommit main
    agents
    submit light true --time=10 --comment='please, no-brim'
    submit light true --time=10 --exclusive
    submit light true --time=10 --nodes=2
    submit never-seen true --time=10
    last=$(submit light "$light" --time=10 --array=1-2 --hold)
    sleep 2.5
    [ "$(count_since "$first" Partition over)" -eq 0 ]
    scontrol release "$last"
    soon gives '.changes | any(.kind == "shut") and any(.kind == "move" and (.target | endswith("_1")))' slurm report --json
    stop_all
    [[ $(scontrol show reservation) == "No reservations"* ]]
}

@test "without samples from the node itself, signed by root, jobs count at their requests" {
    know_light_jobs
    serve --overcommit main
    for _ in 1 2 3; do jobs+=("$(submit light 'sleep 60' --time=10)"); done
    waiting=$(submit light 'sleep 60' --time=10)
    text=$(printf 'brim samples 1 n1 30' && printf '\n%s 0' "${jobs[@]}")
    post() {
        curl -s --noproxy '*' --interface "$1" --data-binary "$2" --write-out '%{http_code}' $server/v1/slurm/samples
    }
    soon shows "${jobs[2]}" State RUNNING
    [[ $(post 127.0.0.11 "$text") == *"not signed"*403 ]]
    [[ $(post 127.0.0.11 "$("${as_nobody[@]}" munge -s "$text")") == *"root or SlurmUser"*403 ]]
    [[ $(post 127.0.0.12 "$(munge -s "$text")") == *"its own address"*403 ]]
    sleep 1.5
    shows "$waiting" State PENDING
    signed=$(munge -s "$text")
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
    serve
    soon gives '.changes | any(.kind == "time-min" and .state == "advised" and .new == "1")' slurm report --json
    sleep 3
    shows "$job" State PENDING
    shows "$job" MinTime 0:00
    stop_all

    serve --run-times
    if ! has_soft_limits; then
        soon grep 'run-times is only advised' serve.log
        sleep 2
        shows "$job" MinTime 0:00
        gives '.counts[0].made == 0' slurm report --json
        return
    fi
    soon shows "$job" State RUNNING
    shows "$job" MinTime 1:00
    shows "$own" MinTime 20:00
    stop_all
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
    own=$(AS_UID=65534 submit own 'sleep 60' --time=5 --nodes=3)
    soon shows "$own" State RUNNING
    roots=$(submit "$name" true --time=10)
    NAME=$name soon gives '.name == env.NAME and .like_jobs == 3 and .remaining < 10' slurm eta "$roots" --json
    soon gives '.changes | any(.reason | contains("touch"))' slurm report --json
    for command in "eta $roots" report; do
        # shellcheck disable=SC2086
        run -0 brim slurm $command
        [[ $output == *'\x1b[2J'* && $output != *$'\e'* ]]
    done
    [ ! -e /run/cluster/out/ran ]

    # The build may lie where other users cannot reach it.
    mkdir -p /run/cluster/out/brim
    cp -r "$BUILD/bin" "$BUILD/libexec" /run/cluster/out/brim
    ask=("${as_nobody[@]}" env BRIM_CONFIG=/dev/null /run/cluster/out/brim/bin/brim slurm eta --server "$server")
    soon "${ask[@]}" "$own"
    refused 1 "no such job" "${ask[@]}" "$roots"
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
