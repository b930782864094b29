#!/usr/bin/env bats
# A daemon that starts by itself, for an ordinary user who logs in over ssh.
# shellcheck disable=SC2016,SC2154
load helpers

# Like a terminal on a desktop, this is a scope of the user's own manager.
terminal='systemd-run --user --scope --quiet'

is_in_scope() {
    [[ $cgroup == */app.slice/brim-*.scope/brim-job-* ]]
}

@test "each job gets a cgroup with controllers, is measured, and can be paused" {
    log_in
    linger
    start_job "" "" 'printf -v big %20000000s'
    is_in_scope
    has "$cgroup" cgroup.controllers "cpu memory pids"
    has "$cgroup" cpu.weight 100
    has "${cgroup%/*}" pids.max max
    (($(as_root "cat /sys/fs/cgroup$cgroup/memory.current") > 20000000))
    # Otherwise systemd would end every job when one runs out of memory.
    as_user "systemctl --user show -P OOMPolicy $(basename "${cgroup%/*}") | grep -x continue"
    gives '.measured_by == "cgroup"' status

    as_user "brim pause $job"
    eventually is_stopped "$pid"
    as_user "brim resume $job"
    finish_job
    gives '.peak_memory > 20e6 and .cpu_time > 0' "show $job"
    # The scope goes with the last job's spawner, and the next job gets a new one.
    eventually is_gone "/sys/fs/cgroup${cgroup%/*}"
    start_job
    is_in_scope
}

@test "a background job has the least weight, also in a scope that an earlier job's process has kept" {
    log_in
    linger
    start_job "" "" 'setsid -f sleep 9999 >/dev/null 2>&1'
    finish_job
    is_gone "/sys/fs/cgroup$cgroup"
    local scope=${cgroup%/*}
    eventually as_root "! pgrep -u $user -x brim-spawner"

    start_job "" --background
    [ "${cgroup%/*}" = "$scope" ]
    eventually has "$cgroup" cpu.weight 1
}

@test "a job stays under its caller's limit on memory, CPU or tasks" {
    log_in
    linger
    start_job "$terminal"
    is_in_scope
    has "${cgroup%/*}" pids.max "$(as_user 'systemctl --user show -P DefaultTasksMax')"
    finish_job
    for limit in CPUQuota=90% TasksMax=100 MemoryMax=100M; do
        start_job "$terminal --unit ${limit%=*} -p $limit"
        [[ $cgroup == */${limit%=*}.scope/brim-job-* ]]
        finish_job
    done

    as_user "echo 'exec dd if=/dev/zero of=/dev/null bs=150M count=1' >big; brim run big"
    run -1 as_user "$terminal -p MemoryMax=100M -p OOMPolicy=continue brim run big"
    gives '.[-1].signal == 9' "ls --all"
}

@test "a limit that is put on a session later holds for its next job" {
    log_in
    linger
    start_job
    is_in_scope
    as_root "systemctl set-property --runtime ${session##*/} AllowedCPUs=0-1"
    start_job
    [ "$cgroup" = "$session" ]
}

@test "there is no scope for a niced caller, without a bus, or with cgroup = off" {
    log_in
    linger
    local home=0
    for prefix in nice 'env -u XDG_RUNTIME_DIR' 'env BRIM_CGROUP=off'; do
        start_job "BRIM_HOME=\$PWD/home$((++home)) $prefix"
        [ "$cgroup" = "$session" ]
    done
}

@test "without lingering, a job stays in its session and outlives the logout" {
    log_in
    start_job
    [ "$cgroup" = "$session" ]
    [ -z "$warning" ]
    log_out
    log_in
    finish_job
}

@test "with lingering, jobs outlive a logout that kills their session, and the queue goes on" {
    log_in strict1
    start_job
    [[ $warning == *enable-linger* ]]
    linger
    start_job
    is_in_scope
    [ -z "$warning" ]
    as_user "brim submit --after $job touch next"
    log_out
    eventually is_gone "/sys/fs/cgroup$session"
    open_gate 1
    open_gate 2
    eventually as_root "test -e /home/$user/next"
}
