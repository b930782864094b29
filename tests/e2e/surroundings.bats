#!/usr/bin/env bats
# A job gets what its own caller has, whoever started the daemon.
load helpers

needs_root() {
    [ "$(id -u)" = 0 ] || skip "needs root"
}

in_group() {
    setpriv --regid "$1" --groups "$1,77" "${@:2}"
}

# Leaves no brim process, as a reboot does.
end_all_processes() {
    brim stop
    mapfile -t pids < <(processes_named brim-spawner)
    kill -9 "${pids[@]}"
    eventually is_gone "${pids[@]}"
}

@test "a job has its caller's groups, not those of the daemon's starter" {
    needs_root
    in_group 55 brim ls
    brim submit id -G
    in_group 66 brim submit id -G
    brim wait
    [ "$(brim log 1)" = "$(id -G)" ]
    [ "$(brim log 2)" = '66 77' ]
    [ "$(in_group 44 brim run -q - <<<'id -G')" = '44 77' ]
}

@test "a job has its caller's hard limits and nice value, also under serve" {
    in_background bash -c 'ulimit -f 20000 -n 500 && exec nice -n 5 brim serve'
    eventually socat -u /dev/null UNIX-CONNECT:home/socket
    report='ulimit -Hf; ulimit -Hn; nice'
    brim submit "$report"
    (ulimit -n 300 && nice -n 9 brim submit "$report")
    brim wait
    [ "$(brim log 1)" = "$(bash -c "$report")" ]
    [ "$(brim log 2 | xargs)" = "$(ulimit -Hf) 300 $(nice -n 9 nice)" ]
    [ "$(daemon_pid)" = "$pid" ]
}

@test "a daemon with its starter's tight limits makes way, once" {
    (ulimit -f 2000 && brim ls)
    brim wait "$(brim submit 'head -c 5M /dev/zero | tee big')"
    [ "$(wc -c <big) $(brim log 1 | wc -c)" = "$((5 << 20)) $((5 << 20))" ]
    daemon=$(daemon_pid)
    grep -E 'file size +unlimited' "/proc/$daemon/limits"
    (ulimit -f 2000 && brim ls)
    [ "$(daemon_pid)" = "$daemon" ]
}

@test "a job lands in its caller's cgroup, and is admitted by that one's memory" {
    make_cgroup memory memory.limit_in_bytes $((1 << 30))
    in_cgroup brim ls
    brim submit --mem 2G 'grep memory /proc/self/cgroup; flock -s gate true'
    for i in 2 3; do
        in_cgroup brim submit --mem 600M 'grep memory /proc/self/cgroup; flock -s gate true'
    done
    eventually state_is 2 running
    eventually why_says 3 'of memory'
    open_gate
    brim wait
    [ "$(brim log 1)" = "$(grep memory /proc/self/cgroup)" ]
    [[ $(brim log 3) == */brim-test-$$ ]]
}

@test "a job has its caller's mounts, also from a PID namespace" {
    unshare -rmpf --mount-proc true || skip "needs user namespaces"
    brim status
    mkdir private
    run -0 unshare -rmpf --mount-proc sh -c \
        'mount -t tmpfs none private && echo mine >private/file && brim run -q --limit 9 -- cat ::: private/file'
    [ "$output" = mine ]
}

@test "queued jobs keep their surroundings through stop, and their spawner then goes" {
    brim pause
    nice -n 4 brim submit 'nice; ps -o ppid= -p $PPID'
    spawner=$(processes_named brim-spawner)
    brim stop
    nice -n 9 brim resume
    brim wait
    [ "$(brim log 1 | xargs)" = "$(nice -n 4 nice) $spawner" ]
    eventually is_gone "$spawner"
}

@test "after a reboot a job runs where nothing that matters differs" {
    brim pause
    (ulimit -f 3000 && nice -n 4 brim submit 'ulimit -Hf; nice')
    end_all_processes
    brim resume
    brim wait
    [ "$(brim log 1 | xargs)" = "3000 $(nice -n 4 nice)" ]
}

@test "after a reboot a job waits for its own groups, unless it is moved" {
    needs_root
    brim pause
    in_group 55 brim submit id -g
    in_group 66 brim submit id -g
    end_all_processes
    brim resume
    brim wait "$(brim submit true)" 2>err
    grep 'resume --here' err
    why_says 1 'other groups'
    in_group 55 brim ls
    brim wait 1
    [ "$(brim log 1)" = 55 ]
    state_is 2 queued
    brim resume --here
    brim wait 2
    [ "$(brim log 2)" = "$(id -g)" ]
}

@test "a job whose surroundings were not kept does not run in a group that sg gave the daemon" {
    needs_root
    brim pause
    brim submit id -g
    end_all_processes
    sqlite3 home/store.db 'UPDATE batches SET surroundings = 0'
    in_group 55 brim resume
    in_group 55 brim why 1 | grep 'other groups'
    setpriv --init-groups --reuid 0 --regid 0 brim wait
    [ "$(brim log 1)" = 0 ]
}

@test "a run's client replaces its spawner" {
    brim status
    in_background nice -n 3 brim run -q --max-jobs 1 -- 'flock -s gate nice; : {}' ::: a b >out
    eventually test -e home/jobs/1.out
    eventually job_is 1 '.pid != null'
    kill -9 "$(processes_named brim-spawner)"
    open_gate
    finish
    [ "$(xargs <out)" = "$(nice -n 3 nice) $(nice -n 3 nice)" ]
}

@test "jobs stay within pids.max" {
    make_cgroup pids pids.max 60
    brim status
    repeat 60 'sleep 0.6 | cat' >jobs.txt
    in_cgroup brim run jobs.txt
    grep -x 'max 0' "$cgroup/pids.events"
}

@test "jobs stay within ulimit -u" {
    [ "$(id -u)" != 0 ] || skip "root has no such limit"
    repeat 60 'sleep 0.6 | cat' >jobs.txt
    limit=$(($(ps -L -U "$(id -u)" --no-headers | wc -l) + 60))
    run -0 bash -c "ulimit -u $limit && exec brim run -q jobs.txt"
    [ -z "$output" ]
}

@test "a job that cannot be forked goes back to the queue" {
    make_cgroup pids pids.max max
    brim pause
    in_cgroup brim submit echo ran
    # The spawner alone, and then with a supervisor.
    for most in 1 2; do
        echo "$most" >"$cgroup/pids.max"
        brim resume
        eventually why_says 1 'pids.max is reached'
    done
    echo max >"$cgroup/pids.max"
    brim wait
    job_is 1 '.tries == 1'
}

@test "a run's jobs are in its session without its terminal, and other jobs in their own" {
    own_session() { ps -o sid= -p "$$" | tr -d ' '; }
    job='ps -o sid=,tty= -p $$ | xargs'
    setsid -w brim run -q - <<<true
    [ "$(brim run -q - <<<"$job")" = "$(own_session) ?" ]
    brim wait "$(brim submit "$job >out" </dev/null)"
    [ "$(cut -d ' ' -f 1 out)" != "$(own_session)" ]
    echo "$job >terminal" >jobs.txt
    terminal new-session -d 'brim run jobs.txt'
    eventually grep -x '[0-9]* ?' terminal
}

@test "cancelling a run's job whose supervisor was killed spares the rest of the session" {
    echo '(env -i sleep 600 & echo $! >child); exec sleep 600' >jobs.txt
    in_background brim run jobs.txt
    eventually test -s child
    in_background sleep 600
    kill -9 "$(brim show 1 --json | jq .pid)"
    brim cancel 1
    eventually is_gone "$(<child)"
    eventually state_is 1 cancelled
    run ! is_gone "$pid"
}
