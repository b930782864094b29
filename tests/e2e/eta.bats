#!/usr/bin/env bats
load helpers

watch_closely() {
    brim watch --interval 0.1 --min-cpu 0.3 >/dev/null
}

# is_listed PID FILTER
is_listed() {
    gives "map(select(.pid == $1)) | length == 1 and (.[0] | $2)" eta --json
}

@test "with no history it says so, and leaves no store of processes" {
    in_background work --seconds 20
    gives ".[0] | .pid == $pid and .remaining == null and .low == null and .high == null and .cores > 0.3" eta --json "$pid"
    run -0 brim eta "$pid"
    [[ $output == *"unknown: no history"*"brim watch"* ]]
    [ ! -e home/watched.db ]
    refused 1 "no process 4194305" brim eta 4194305
    refused 2 "not a PID" brim eta xz
    refused 2 "interval must be" brim watch --interval 0
}

@test "it learns how long a process takes, also across a restart, until it is turned off" {
    export BRIM_IDLE_EXIT=0.1
    watch_closely
    work --seconds 1.5 &
    work --seconds 1.5
    wait $!
    eventually gives '.learned_runs >= 2' top --json
    kill -9 "$(daemon_pid)"
    gives .watching status --json
    in_background work --seconds 1.5
    sleep 0.6
    brim eta --json "$pid" >answer
    finish
    jq -en --argjson ended "$EPOCHREALTIME" 'input[0] | ($ended - .time) as $left |
        .low <= .remaining and .remaining <= .high and .remaining > $left / 2 and .remaining < $left * 2
        and (.basis | test("runs of the same command"))' answer
    daemon=$(daemon_pid)
    sleep 3
    run ! is_gone "$daemon"
    brim watch --off
    eventually is_gone "$daemon"
    gives '.learned_runs >= 3' gc --forget --json
    gives '.learned_runs == 0 and (.watching | not)' top --json
}

@test "its place in a file, also behind pipes, tells the end of a process that was never seen" {
    head -c 40M /dev/urandom >data
    in_background xz -T1 -0 --keep data
    eventually gives '.[0] | .remaining > 0 and (.basis | test("of a 40 MiB file read"))' eta --json "$pid"
    kill "$pid"
    ln data more
    mkfifo first second
    in_background sh -c 'exec cat data more >first'
    reader=$pid
    in_background sh -c 'exec tr a b <first >second'
    in_background sh -c 'exec xz -T1 -0 <second >/dev/null'
    eventually is_listed "$pid" ".remaining > 0 and (.basis | test(\"read by process $reader, and 40 MiB to come\"))"
}

@test "a thread stands for its process, and a stopped one has no end" {
    watch_closely
    in_background work --threads 2 --seconds 20
    eventually is_listed "$pid" '.name == "work"'
    thread=$(find "/proc/$pid/task" -mindepth 1 -maxdepth 1 ! -name "$pid" -printf '%f\n' | tail -n 1)
    gives ".[0].pid == $pid" eta --json "$thread"
    kill -STOP "$pid"
    eventually is_listed "$pid" '.remaining == null and .basis == "it is stopped"'
    kill -CONT "$pid"
}

# What follows from that on a machine with room is in tests/sim/test_neighbours.c. The queue names
# only processes that are confined to its CPUs, so on the last CPU alone it names no stranger.
@test "the queue counts a watched process, and knows when it will end" {
    taskset -cp "$(cpus "$(nproc)" | sed 's/.*,//')" "$BASHPID" >/dev/null
    watch_closely
    work --seconds 0.8
    in_background work --seconds 100
    eventually is_listed "$pid" '.remaining > 0'
    brim submit -- work --seconds 100 --period 0.01
    brim submit -- work --seconds 100 --period 0.01
    eventually why_says 2 "work \(pid $pid\) uses .* and should end in"
    eventually gives 'map(select(.job == 1)) | length == 1' eta --all --json
    kill "$pid"
    eventually job_is 2 ".why | test(\"pid $pid\") | not"
}

@test "top fits its screen, follows a resize, and keeps odd names as text" {
    watch_closely
    ln -s "$(command -v work)" $'w\e[2Jk'
    in_background ./$'w\e[2Jk' --seconds 30
    brim pause
    for _ in {1..30}; do brim submit --limit 1m -- true; done
    terminal new-session -d -x 80 -y 24 'brim top --delay 0.3; echo left with $?; sleep 30'
    eventually screen_shows "^ +$pid .*w.*2Jk"
    screen_shows '^brim .* q quits$'
    screen_shows '^Risk '
    terminal capture-pane -p | sed -n 24p | grep -E 'and [0-9]+ more'
    terminal resize-window -x 50 -y 12
    eventually screen_shows 'LEFT COMMAND'
    terminal capture-pane -p | sed -n 12p | grep -E 'and 2[0-9] more'
    terminal resize-window -x 5 -y 2
    terminal resize-window -x 100 -y 50
    eventually screen_shows '^ +30 queued'
    terminal send-keys q
    eventually screen_shows 'left with 0'
    run -0 brim top
    [[ $output == *Forecast* && $output != *$'\e'* ]]
}

beside_a_dead_mount() {
    set -e
    # Nobody answers on this descriptor, as if the server were down.
    exec 7<>/dev/fuse
    mount -i -t fuse -o fd=7,rootmode=40000,user_id=0,group_id=0 none dead || exit 77
    work --seconds 20 dead/file 7>&- &
    trap 'kill $!' EXIT
    until grep -q dead/file /proc/$!/cmdline; do sleep 0.05; done
    timeout 10 brim eta --json $! 7>&-
}

@test "a file on a dead mount among a process's arguments holds nothing up" {
    [ -w /dev/fuse ] && unshare -rm true || skip "needs FUSE and user namespaces"
    mkdir dead
    export -f beside_a_dead_mount
    status=0
    unshare -rm bash -c beside_a_dead_mount >answer 3>&- 8>&- || status=$?
    [ "$status" -ne 77 ] || skip "cannot mount FUSE"
    holds '.[0].command | test("dead/file")' <answer
}

@test "under hidepid it sees only its user's processes" {
    [ "$(id -u)" = 0 ] && unshare --mount --pid --fork --mount-proc true || skip "needs root"
    as_nobody=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
    "${as_nobody[@]}" "$build/bin/brim" --version || skip "the build is private"
    shared=$(mktemp -d)
    chown nobody "$shared"
    # shellcheck disable=SC2016
    BRIM_HOME=$shared/home BRIM_CONFIG=/dev/null run -0 unshare --mount --pid --fork --mount-proc bash -ec '
        mount -o remount,hidepid=1 /proc
        cd /
        work --seconds 9 &
        "$@" work --seconds 8 &
        # A process is listed from half a second of CPU time.
        until (($(ps -o cputimes= -p $!) >= 1)); do sleep 0.1; done
        "$@" brim eta --all --json | jq -c "map(.command)"
        "$@" brim stop' - "${as_nobody[@]}"
    rm -r "$shared"
    [ "$output" = '["work --seconds 8"]' ]
}
