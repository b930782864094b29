# shellcheck shell=bash
# For tests on the cluster that ./cluster starts. Load it after ../e2e/helpers. All files share the
# cluster and its accounting, so a test gives its jobs names of its own.

server=127.0.0.1:8751
pid=

teardown() {
    stop_all
    brim slurm undo || true
    # What the test gave to afterwards, last first.
    eval "$(tac "$BATS_TEST_TMPDIR/afterwards" 2>/dev/null)" || true
    scontrol update NodeName=n2,n3 State=resume 2>/dev/null || true
    for user in root ann bob; do scancel --user=$user; done
    soon queue_is_empty
    cat "$BATS_TEST_TMPDIR"/*.log 2>/dev/null || true
}

# afterwards COMMAND...: runs it when the test has ended, to put the cluster back.
afterwards() {
    echo "${*@Q} || true" >>"$BATS_TEST_TMPDIR/afterwards"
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
        ((SECONDS < deadline)) || { echo "never true: $*" && squeue --all && brim slurm report; return 1; }
        sleep 0.25
    done
}

# as_user ann|bob COMMAND...: with a home of brim that is the user's own. It may read and write in
# the test's folder. Slurm's commands need the one capability, to enter their release's folder.
as_user() {
    chmod a+x "$BATS_RUN_TMPDIR" "${BATS_TEST_TMPDIR%/*}"
    chmod 1777 "$BATS_TEST_TMPDIR"
    setpriv --reuid="$1" --regid="$1" --clear-groups --inh-caps=+sys_chroot --ambient-caps=+sys_chroot \
        env USER="$1" LOGNAME="$1" HOME="$BATS_TEST_TMPDIR" BRIM_HOME="$BATS_TEST_TMPDIR/home-$1" \
        PATH="$CLUSTER/brim/bin:$CLUSTER/bin:/usr/bin:/bin" "${@:2}"
}

# submit NAME COMMAND OPTION...: as ann, or as $owner. It prints the job's id.
submit() {
    as_user "${owner:-ann}" sbatch --parsable ${1:+--job-name="$1"} --wrap="$2" --output=/dev/null --chdir=/ "${@:3}"
}

has_soft_limits() {
    [[ $(sinfo --version) != *' 22.'* ]]
}

queue_is_empty() {
    local jobs
    jobs=$(squeue --all --noheader) && [ -z "$jobs" ]
}

# shows JOB FIELD VALUE
shows() {
    [ "$(squeue --all --noheader --jobs="$1" --Format="$2:" | xargs)" = "$3" ]
}

# Sets serving to its pid.
serve() {
    in_background brim slurm serve --interval 0.4 --history 1h --listen $server "$@" 2>>serve.log
    # shellcheck disable=SC2034
    serving=$pid
    soon curl -sf --noproxy '*' $server/healthz
}

last_cycle() {
    brim slurm report --json | jq '.last_cycle // 0'
}

has_cycled_since() {
    gives ".last_cycle > $1" slurm report --json
}

# cycles N: returns when serve has decided that many cycles that began after now. The commands of the
# last may still be running.
cycles() {
    local i
    for ((i = 0; i <= $1; i++)); do soon has_cycled_since "$(last_cycle)" || return; done
}

agent() {
    in_background brim agent --node "n$1" --from "127.0.0.1$1" --interval 0.5 2>>agent.log
}

agents() {
    for node in 1 2 3; do agent $node; done
}

# count_since FIRST FIELD VALUE: counts the jobs from that id on that sacct shows with the value. No
# job at all gives no number.
count_since() {
    sacct --allusers --allocations --noheader --parsable2 --format="JobIDRaw,$2" |
        awk -F '|' -v first="$1" -v value="$3" '$1 >= first && $2 == value { n++ } END { if (NR) print n + 0 }'
}

# have_completed FIRST COUNT
have_completed() {
    [ "$(count_since "$1" State COMPLETED)" -eq "$2" ]
}

# make_history NAME COMMAND OPTION...: runs three such jobs, and returns when sacct has them.
make_history() {
    local first
    first=$(submit "$@")
    for _ in 1 2; do submit "$@"; done
    soon have_completed "$first" 3
}

# remember NAME [KEY=VALUE...]: gives brim three such jobs of ten seconds, without running them. The
# keys are user, comment, minutes (of the limit), cpus (asked for) and cpu_time.
remember() {
    local user=ann comment='' minutes=UNLIMITED cpus=1 cpu_time=00:00.050 start=$((EPOCHSECONDS - 9000))
    (($# == 1)) || local "${@:2}"
    echo "$1" >>remembered
    local id=$((10 ** 7 + 3 * $(wc -l <remembered)))
    {
        echo 'JobIDRaw|User|JobName|Comment|State|Submit|Start|End|TimelimitRaw|ReqCPUS|NCPUS|TotalCPU'
        for id in $id $((id + 1)) $((id + 2)); do
            echo "$id|$user|$1|$comment|COMPLETED|$start|$start|$((start + 10))|$minutes|$cpus|$((cpus > 2 ? 2 * cpus : 2))|$cpu_time"
        done
    } >remembered.txt
    brim import remembered.txt >/dev/null
}
