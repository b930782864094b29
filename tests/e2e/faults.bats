#!/usr/bin/env bats
load helpers

submit_until_told() {
    local n
    for ((n = $1; ; n += 2)); do
        [ ! -e enough ] || return 0
        echo "$(brim submit -- sh -c "echo $n >>ran; echo $n; sleep 0.0$((n % 5)); exit $((n % 7))") $n" >>acknowledged
        sleep 0.01
    done
}

@test "100 kills of the daemon: every acknowledged job runs once, with its exit status" {
    RANDOM=20170601
    in_background submit_until_told 0
    first=$pid
    in_background submit_until_told 1
    for ((kills = 0; kills < 100; kills++)); do
        daemon=$(daemon_pid)
        sleep "$(printf '0.%03d' $((RANDOM % 120)))"
        kill -9 "$daemon"
        # Some daemons also die while they take over.
        if ((RANDOM % 3 == 0)); then
            timeout -s KILL "$(printf '0.%03d' $((RANDOM % 15 + 1)))" brim serve 2>/dev/null || true
        fi
    done
    touch enough
    wait "$first"
    wait "$pid"
    run -1 brim wait
    [ "$(wc -l <acknowledged)" -gt 100 ]
    diff <(cut -d ' ' -f 2 acknowledged | sort -n) <(sort -n ran)
    diff <(sort -n acknowledged | awk '{ print $1, $2 % 7, ($2 % 7 ? "failed" : "done") }') \
        <(brim ls --all --json | jq -r '.[] | "\(.id) \(.exit) \(.state)"')
    while read -r id n; do [ "$(<"home/jobs/$id.out")" = "$n" ]; done <acknowledged
    [ "$(sqlite3 home/store.db 'PRAGMA integrity_check')" = ok ]
}

@test "a run outlasts kills of the daemon, and prints each output once" {
    RANDOM=7
    in_background brim run -k --joblog log -- 'echo {} >>ran; sleep 0.02; echo {}' ::: {1..300} >out
    until is_gone "$pid"; do
        sleep "0.$((RANDOM % 2))$((RANDOM % 10))"
        kill -9 "$(daemon_pid)"
    done
    finish
    [ "$status" -eq 0 ]
    diff out <(seq 300)
    diff <(sort -n ran) <(seq 300)
    has_lines log 301
}

@test "brief jobs whose starts a killed daemon had yet to store run once" {
    daemon=$(daemon_pid)
    brim run -q --max-jobs 1 -- "echo {} >>ran; test {} != 45 || kill -9 $daemon; echo {}" ::: {1..50} >out
    diff ran <(seq 50)
    diff out <(seq 50)
    jobs_are 'length == 50 and all(.state == "done" and .tries == 1)'
}

@test "a run's job that has a record has begun, though the store has it as queued" {
    in_background brim run -q -- 'echo {} >>ran; flock -s gate echo {}' ::: once >out
    eventually test -s ran
    daemon=$(daemon_pid)
    sqlite3 -cmd '.timeout 30000' home/store.db 'UPDATE jobs SET state = 0, tries = 0, boot = NULL'
    kill -9 "$daemon"
    eventually job_is 1 '.state == "running" and .tries == 1 and .pid != null'
    open_gate
    finish
    [ "$status" -eq 0 ]
    [ "$(cat ran out)" = $'once\nonce' ]
}

@test "a record of another job, as a power cut can leave it, gives no result" {
    for job in 1 2; do
        flock 8
        brim submit "touch began$job; flock -s gate true"
        eventually test -e "began$job"
        brim stop
        open_gate
        timeout 30 flock "home/jobs/$job.record" true
        [ -e first ] || cp home/jobs/1.record first
    done
    cp first home/jobs/2.record
    jobs_are 'map(.state) == ["done", "lost"]'
}

@test "a retry that is said again, for want of an answer, runs the job once" {
    brim wait "$(brim submit 'echo >>ran')"
    mkdir relay
    in_background socat -r said UNIX-LISTEN:relay/socket UNIX-CONNECT:home/socket
    eventually test -S relay/socket
    BRIM_HOME=$PWD/relay brim retry 1
    brim wait
    socat - UNIX-CONNECT:home/socket <said >answer
    grep -a ok answer
    brim wait
    has_lines ran 2
}

@test "20 racing clients give one daemon" {
    racers=()
    for i in {1..20}; do
        in_background flock -s gate brim status --json >"status$i"
        racers+=("$pid")
    done
    open_gate
    wait "${racers[@]}"
    [ "$(jq .pid status* | sort | uniq -c | awk '{ print $1 }')" = 20 ]
    has_one_daemon() {
        [ "$(processes_named brimd | wc -l)" -eq 1 ]
    }
    eventually has_one_daemon
}

@test "jobs outlive stop and an upgrade, with their true status and output" {
    mkdir prefix
    cp -r "$build/bin" "$build/libexec" prefix
    prefix/bin/brim submit 'echo before; flock -s gate echo after; exit 5'
    eventually test -s home/jobs/1.out
    rm -r prefix
    brim wait "$(brim submit true)"
    old=$(daemon_pid)
    # A client with a higher protocol number: the header alone.
    { printf 'brim\377\377\377\177\040' && head -c 23 /dev/zero; } | socat - UNIX-CONNECT:home/socket >/dev/null
    eventually is_gone "$old"
    state_is 1 running
    supervisor=$(brim show 1 --json | jq .pid)
    brim stop
    open_gate
    eventually is_gone "$supervisor"
    job_is 1 '.state == "failed" and .exit == 5 and .tries == 1'
    [ "$(brim log 1)" = $'before\nafter' ]
}

@test "a daemon that a job starts is no part of that job" {
    brim submit "brim stop; brim submit 'echo \$\$ >inner; exec flock -s gate true'; echo \$\$ >outer; exec sleep 600"
    eventually test -s outer -a -s inner
    daemon=$(daemon_pid)
    timeout 10 brim pause 1
    eventually is_stopped "$(<outer)"
    run -1 is_stopped "$daemon"
    run -1 grep brim-job "/proc/$daemon/cgroup"
    # This leaves the second job's supervisor a child of the first one's.
    brim stop
    timeout 10 brim cancel 1
    open_gate
    brim wait 2
}

# Ends job 1 and the daemon as a power cut would, leaving a record that says it runs.
cut_power() {
    brim submit 'echo >>ran; echo $$ >pid; exec sleep 600'
    eventually test -s pid
    supervisor=$(brim show 1 --json | jq .pid)
    kill -9 "$(daemon_pid)" "$(processes_named brim-spawner)" "$supervisor" "$(<pid)"
    eventually is_gone "$supervisor" "$(<pid)"
}

@test "after a reboot a running job is lost, and queued ones run" {
    cut_power
    sqlite3 home/store.db "UPDATE jobs SET boot = 'earlier'"
    # Even the record of its start may not have reached the disk.
    head -c "$(wc -c <home/jobs/1.record)" /dev/zero >blank
    mv blank home/jobs/1.record
    brim wait "$(brim submit true)"
    job_is 1 '.state == "lost" and .exit == null and (.reason | test("restarted"))'
    has_lines ran 1
    run -1 brim wait
}

@test "a reused PID is never signalled" {
    cut_power
    sleep 0.05
    in_background sleep 600
    printf -v bytes '\\x%02x' $((pid & 255)) $((pid >> 8 & 255)) $((pid >> 16)) 0
    printf %b "$bytes$bytes" | dd of=home/jobs/1.record bs=1 seek=4 conv=notrunc
    brim cancel 1
    state_is 1 lost
    run -1 is_gone "$pid"
}

@test "a job whose supervisor is killed holds its place until it ends" {
    brim submit flock -s gate touch ran
    eventually job_is 1 '.cpu_time != null'
    kill -9 "$(brim show 1 --json | jq .pid)"
    sleep 0.2
    state_is 1 running
    open_gate
    run -1 brim wait 1
    job_is 1 '.state == "lost" and (.reason | test("supervisor"))'
    [ -e ran ]
}

@test "a job whose supervisor is killed still has its time limit" {
    brim submit --limit 1.5 'kill -9 $PPID; for i in {1..30}; do sh -c "sleep 600 & echo \$! >>pids; wait" & done; wait'
    run -1 timeout 20 brim wait 1
    job_is 1 '.state == "failed" and .exit == 124 and .signal == null'
    mapfile -t pids <pids
    eventually is_gone "${pids[@]}"
}

@test "a jobs folder that cannot be used is not taken for a full disk" {
    mkdir home
    touch home/jobs
    brim submit true
    eventually gives '.trouble | test("Not a directory")' status --json
    rm home/jobs
    brim wait 1
}

@test "a killed spawner and a deleted jobs folder are replaced" {
    brim wait "$(brim submit true)"
    brim pause
    brim submit true
    spawner=$(processes_named brim-spawner)
    kill -9 "$spawner"
    rm -r home/jobs
    eventually is_gone "$spawner"
    brim resume
    brim wait 2
}

@test "a job that a killed spawner had yet to start goes back to the queue" {
    brim pause
    brim submit 'echo >>ran'
    spawner=$(processes_named brim-spawner)
    kill -STOP "$spawner"
    timeout 10 brim resume
    eventually state_is 1 running
    kill -9 "$spawner"
    brim wait 1
    job_is 1 '.tries == 1'
    has_lines ran 1
}

@test "one start that failed does not end a run that then waits for another reason" {
    brim pause
    in_background brim run -- touch ::: ran
    eventually state_is 1 queued
    spawner=$(processes_named brim-spawner)
    kill -STOP "$spawner"
    brim resume
    eventually state_is 1 running
    brim pause
    kill -9 "$spawner"
    sleep 3.6
    brim resume
    finish
    [ "$status" -eq 0 ]
}

@test "queued jobs go on by themselves after a kill, and not after stop" {
    export BRIM_MAX_JOBS=1
    for victims in brimd 'brimd brim-spawner'; do
        flock 8
        rm -f began ran
        brim submit 'touch began; flock -s gate true'
        brim submit touch ran
        eventually test -e began
        mapfile -t pids < <(for name in $victims; do processes_named "$name"; done)
        kill -9 "${pids[@]}"
        open_gate
        eventually test -e ran
    done
    flock 8
    brim submit flock -s gate true
    brim submit touch late
    brim stop
    open_gate
    # A daemon that a spawner had started just before the stop.
    timeout 10 "$build/libexec/brim/brimd" --if-wanted
    sleep 1
    [ ! -e late ]
}

@test "queued jobs go on when a job ends while a dying daemon still has its lock" {
    export BRIM_MAX_JOBS=1
    for round in started adopted; do
        flock 8
        rm -f began ran
        id=$(brim submit 'touch began; flock -s gate true')
        brim submit touch ran
        eventually test -e began
        [ "$round" = started ] || brim stop
        # A stopped daemon is as one that is slow to die.
        daemon=$(daemon_pid)
        kill -STOP "$daemon"
        eventually is_stopped "$daemon"
        open_gate
        timeout 30 flock "home/jobs/$id.record" true || true
        mapfile -t pids < <(processes_named brim-spawner)
        kill -9 "${pids[@]}" "$daemon"
        eventually test -e ran
    done
}

@test "cancel finds a job's detached children after its supervisor was killed" {
    brim submit '(setsid sleep 600 & echo $! >>pids); (env -i setsid sleep 600 >&- 2>&- & echo $! >>pids)
        (env -i sleep 600 & echo $! >>pids); exec sleep 600'
    eventually has_lines pids 3
    # A pause makes the daemon look at the job's processes.
    brim pause 1
    brim resume 1
    kill -9 "$(brim show 1 --json | jq .pid)"
    brim cancel 1
    mapfile -t pids <pids
    is_gone "${pids[@]}"
}

@test "a new daemon finds them too" {
    export BRIM_CGROUP=off
    brim submit '(setsid sleep 600 & echo $! >pid); exec sleep 600'
    eventually test -s pid
    supervisor=$(brim show 1 --json | jq .pid)
    brim stop
    kill -9 "$supervisor"
    brim cancel 1
    is_gone "$(<pid)"
}

# A client keeps the lock file open once it has reached a daemon.
has_reached_daemon() {
    readlink "/proc/$1/fd/"* | grep -q /home/lock
}

@test "clients whose home is removed say so and end, with their jobs" {
    in_background brim run -- 'echo $$ >pid; exec sleep {}' ::: 600 2>err
    eventually test -s pid
    runner=$pid
    in_background brim wait 1 2>>err
    eventually has_reached_daemon "$pid"
    rm -r home
    eventually is_gone "$runner" "$pid" "$(<pid)"
    [ "$(grep -c 'home has been removed' err)" -ge 1 ]
}

@test "wait does not take an emptied home for success, and a removed socket comes back" {
    brim submit 'touch began; flock -s gate false'
    eventually test -e began
    rm home/socket
    timeout 20 brim ls
    in_background brim wait 2>err
    eventually has_reached_daemon "$pid"
    rm -r home/*
    finish
    [ "$status" -eq 1 ]
    grep 'has been removed' err
}

@test "SIGTERM ends a client whose daemon hangs" {
    in_background brim run -- sleep ::: 600
    eventually state_is 1 running
    daemon=$(daemon_pid)
    kill -STOP "$daemon"
    kill "$pid"
    eventually is_gone "$pid" || true
    kill -CONT "$daemon"
    is_gone "$pid"
}

@test "bad records fail alone" {
    brim pause
    for i in 1 2 3 4 5; do brim submit true; done
    brim stop
    sqlite3 home/store.db "UPDATE jobs SET argv = x'ff' WHERE id = 1; DELETE FROM batches WHERE id = 2;
        UPDATE batches SET environment = 99 WHERE id = 3; UPDATE jobs SET state = 1, sizes = x'00' WHERE id = 4"
    brim ls
    brim resume
    run -1 brim wait
    jobs_are 'map(.state) == ["failed", "failed", "failed", "lost", "done"]'
}

@test "a newer, foreign or damaged store is refused with advice, and left as it is" {
    brim wait "$(brim submit true)"
    brim stop
    cp home/store.db good.db
    refuses() {
        cp home/store.db before.db
        refused 1 "$1" brim submit true
        cmp home/store.db before.db
        cp good.db home/store.db
    }
    sqlite3 home/store.db 'PRAGMA user_version = 999'
    refuses 'newer brim.*upgrade'
    sqlite3 home/store.db 'PRAGMA application_id = 1'
    refuses 'not a store'
    seq 10000 >home/store.db
    refuses 'damaged.*move it'
    seq 10000 | dd of=home/store.db bs=4096 seek=5 conv=notrunc
    refuses 'damaged.*move it'
    state_is 1 "done"
}

@test "clients that hang or send junk block nobody" {
    daemon=$(daemon_pid)
    printf 'brim\1\0\0\0\0\0\0\1\0\0\0\0' >half
    for i in {1..10}; do
        in_background socat -u /dev/null,ignoreeof UNIX-CONNECT:home/socket
        in_background socat -u OPEN:half,ignoreeof UNIX-CONNECT:home/socket
    done
    seq 1000000 | socat -u - UNIX-CONNECT:home/socket 2>/dev/null || true
    for verb in add list stop; do
        { printf 'brim\1\0\0\0\100\0\0\0\0\0\0\0%s' "$verb" && head -c 20 /dev/zero && seq 99; } |
            socat - UNIX-CONNECT:home/socket >/dev/null 2>&1 || true
    done
    in_background brim run -- seq ::: {1..200} >/dev/null
    eventually jobs_are 'length > 0'
    kill -STOP "$pid" || true
    brim wait "$(brim submit true)"
    eventually jobs_are 'all(.state == "done")'
    kill -CONT "$pid" || true
    [ "$(daemon_pid)" -eq "$daemon" ]
}

@test "a run stays suspended under a new daemon" {
    in_background brim run -q --max-jobs 1 -- 'echo $$ >pid; exec flock -s gate echo {}' ::: a b >out
    eventually test -s pid
    kill -TSTP "$pid"
    eventually is_stopped "$(<pid)"
    eventually is_stopped "$pid"
    brim stop
    states=$(brim ls --json | jq -c 'map(.state)')
    kill -CONT "$pid"
    open_gate
    finish
    [ "$states" = '["paused","queued"]' ]
    [ "$(<out)" = $'a\nb' ]
}

@test "a stalled run costs the daemon no memory, and then gets every job" {
    held_kib() {
        awk '/^RssAnon/ { print $2 }' "/proc/$(daemon_pid)/status"
    }
    has_jobs() {
        gives ".$1 == 150" status --json
    }
    printf -v long %0100000d 0
    brim pause
    in_background brim run -qk -- sh -c 'echo $1' "$long" ::: {1..150} >out
    eventually has_jobs queued
    kill -STOP "$pid"
    before=$(held_kib)
    brim resume
    eventually has_jobs "done"
    after=$(held_kib)
    kill -CONT "$pid"
    finish
    [ "$status" -eq 0 ]
    diff out <(seq 150)
    # The 150 messages would take 30 MB. ASan keeps what is freed.
    ((after - before < 15000)) || ldd "$build/bin/brim" | grep libasan
}

@test "another user is turned away, whatever the permissions" {
    [ "$(id -u)" = 0 ] || skip "needs root"
    brim status
    chmod 711 home
    chmod 777 home/socket
    ask() {
        (cd home && { printf 'brim\1\0\0\0\040' && head -c 23 /dev/zero; } | "$@" socat -d -d - UNIX-CONNECT:socket)
    }
    ask env 2>/dev/null | grep -a 'makes no sense'
    ask setpriv --reuid=nobody >answer 2>log || true
    grep 'successfully connected' log
    [ ! -s answer ]
}

on_a_full_disk() {
    set -ex
    mount -t tmpfs -o size=4m,mode=700 none home
    trap 'rm -f home/filler; brim cancel --all; brim stop' EXIT
    export BRIM_MAX_JOBS=1
    brim submit 'flock -s inner true; echo 0 >>ran; exit 3' >acknowledged
    until [ -e home/jobs/1.out ]; do sleep 0.05; done
    cat /dev/zero >home/filler || true
    for ((n = 1; n < 2000; n++)); do
        brim submit "echo $n >>ran" >>acknowledged 2>>errors || failures=$((failures + 1))
        ((failures < 5)) || break
    done
    flock -u 9
    kill -9 "$(brim status --json | jq .pid)"
    brim run -- touch ::: never 2>run-errors || echo $? >run-status
    rm home/filler
    brim wait || true
    brim ls --all --json >jobs.json
}

@test "a full disk loses nothing that was acknowledged" {
    unshare -rm true || skip "needs user namespaces"
    mkdir home
    exec 9>inner
    flock 9
    export -f on_a_full_disk
    failures=0 unshare -rm bash -c on_a_full_disk 3>&-
    has_lines errors 5
    run -1 grep -viE '^brim: .*(disk is full|no space)' errors
    [ "$(<run-status)" = 1 ]
    grep -iE 'disk is full|no space' run-errors
    diff acknowledged <(jq '.[] | select(.run == null) | .id' jobs.json)
    holds '.[0].exit == 3 and (.[1:] | all(.exit == 0 or .run))' <jobs.json
    [ "$(sort -u ran | wc -l)" -eq "$(wc -l <acknowledged)" ]
    has_lines ran "$(wc -l <acknowledged)"
}

@test "a record that a killed daemon left empty loses no job of a run" {
    in_background brim run -q -j1 -- flock -s gate echo ::: a b >out
    eventually state_is 1 running
    : >home/jobs/2.record
    kill -9 "$(daemon_pid)"
    state_is 2 queued
    open_gate
    finish
    [ "$status $(xargs <out)" = '0 a b' ]
}
