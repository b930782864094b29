#!/usr/bin/env bats
# brim exec: commands that another program starts.
# shellcheck disable=SC2016

load helpers

# Starts a command that notes its PID in a file, and blocks at the gate.
hold() {
    in_background brim exec "${@:2}" -- sh -c 'echo $$ >"$0"; flock -s gate true' "$1"
}

nothing_is_left() {
    eventually jobs_are 'length == 0'
}

# Each command fails if it finds another running.
alone='mkdir busy && sleep 0.05 && rmdir busy && echo >>ran'

@test "a command keeps its caller's input, descriptors, signals and exit status" {
    run -3 --separate-stderr brim exec -- sh -c 'cat; echo err >&2; echo five >&5; exit 3' <<<in 5>five
    [ "$output" = in ]
    [ "$stderr" = err ]
    [ "$(cat five)" = five ]
    [ "$(brim-exec ls /proc/self/fd)" = "$(ls /proc/self/fd)" ]
    signals=(env --ignore-signal=HUP --ignore-signal=CHLD --block-signal=USR2)
    [ "$("${signals[@]}" brim-exec grep '^Sig[BI]' /proc/self/status)" = \
        "$("${signals[@]}" grep '^Sig[BI]' /proc/self/status)" ]
    [ "$(brim-exec printf '%s,' -- --help '{}' ::: '')" = '--,--help,{},:::,,' ]
    run -0 perl -e 'system "brim-exec", "sh", "-c", "kill -USR1 \$\$"; print $?'
    [ "$output" = 10 ]
    refused 127 'cannot run nonesuch' brim-exec nonesuch
    refused 126 'cannot run' brim-exec ./config
    refused 2 'needs a command' brim exec
    nothing_is_left
}

@test "it is listed, learned from, paused and cancelled as any job is" {
    mkdir sub
    in_background env -C sub brim exec --name step -- sh -c 'echo $$ >../pid; flock -s ../gate true'
    eventually test -s pid
    job_is 1 ".state == \"running\" and .name == \"step\" and .directory == \"$PWD/sub\" and .log == null"
    brim pause 1
    eventually is_stopped "$(cat pid)"
    brim resume 1
    brim log 1 2>&1 | grep "has no log"
    brim cancel 1
    finish
    [ "$status" -eq 143 ]
    brim exec -- sleep 0.1
    eventually gives '.seconds > 0.05' predict --json -- sleep 0.1
    nothing_is_left
}

@test "a command waits for memory, and can be cancelled or killed meanwhile" {
    most=$(brim status --json | jq '.memory_available * 0.7 | floor')
    hold first --mem "$most"
    eventually test -s first
    hold second --mem "$most"
    eventually why_says 2 'memory|may need'
    brim cancel 2
    finish
    [ "$status" -eq 143 ]
    hold third --mem "$most"
    eventually state_is 3 queued
    kill -9 "$pid"
    eventually jobs_are 'map(.id) == [1]'
    hold fourth --mem "$most"
    eventually state_is 4 queued
    open_gate
    finish
    [ "$status" -eq 0 ]
    [ ! -e second ]
    [ ! -e third ]
    [ -e fourth ]
}

@test "among the commands that wait, the longest goes first" {
    printf '#!/bin/sh\necho "$1" >>order; [ "$1" != long ] || sleep 0.5\n' >step
    chmod +x step
    for kind in short long; do brim exec --max-jobs 1 -- ./step $kind; done
    rm order
    hold first --max-jobs 1
    eventually test -s first
    in_background brim exec --max-jobs 1 -- ./step short
    short=$pid
    eventually jobs_are 'length == 2'
    in_background brim exec --max-jobs 1 -- ./step long
    eventually jobs_are 'length == 3'
    open_gate
    wait "$short"
    [ "$(paste -s order)" = $'long\tshort' ]
}

@test "commands within commands and within jobs do not wait for each other" {
    use_cpus 1
    echo 'max-jobs = 1' >config
    nested=(brim-exec sh -c 'brim-exec sh -c "brim-exec true"; brim-exec true')
    "${nested[@]}"
    brim wait "$(brim submit --mem 1T -- "${nested[@]}")"
    brim run -q -- "${nested[@]}" ::: 1 2
    id=$(brim submit -- brim-exec flock -s gate true)
    next=$(brim submit true)
    eventually why_says "$id" 'count in its place'
    state_is "$next" queued
    open_gate
    brim wait
}

@test "a job is learned with the memory and CPU of the commands within it" {
    brim wait "$(brim submit -- brim-exec work --seconds 0.6 --mib 100)"
    job_is 1 '.peak_memory > 100e6 and .cores > 0.1'
}

@test "Ctrl-C and a killed client leave nothing paused or counted" {
    terminal new-session -d "brim exec -- sh -c 'flock -s gate true & echo \$\$ >pid; wait'"
    eventually test -s pid
    brim pause 1
    eventually is_stopped "$(cat pid)"
    terminal send-keys C-c
    eventually is_gone "$(cat pid)"
    nothing_is_left

    in_background brim exec -- sh -c '(flock -s gate true; echo >went-on) & echo $$ $! >pids; wait'
    eventually test -s pids
    read -r child grandchild <pids
    brim pause 2
    eventually is_stopped "$grandchild"
    kill -9 "$pid"
    eventually is_gone "$child"
    nothing_is_left
    open_gate
    eventually test -e went-on
}

@test "a killed daemon leaves nothing paused, and the next one counts what runs" {
    hold first --max-jobs 1
    eventually test -s first
    hold second --max-jobs 1
    eventually state_is 2 queued
    # The second must neither take the paused one's place, nor ask the next daemon before it.
    kill -STOP "$pid"
    brim pause 1
    eventually is_stopped "$(cat first)"
    kill -9 "$(daemon_pid)"
    eventually jobs_are 'map(.state) == ["running"] and .[0].id > 2'
    run ! is_stopped "$(cat first)"
    kill -CONT "$pid"
    eventually jobs_are 'map(.state) == ["running", "queued"]'
    open_gate
    finish
    [ "$status" -eq 0 ]
    nothing_is_left
}

@test "a client that is stopped holds no place" {
    hold first --max-jobs 1
    first=$pid
    eventually test -s first
    hold second --max-jobs 1
    second=$pid
    eventually state_is 2 queued
    kill -STOP "$second" "$first"
    brim exec --max-jobs 1 -- true
    why_says 2 Ctrl-Z
    kill -CONT "$first" "$second"
    open_gate
    wait "$first"
    wait "$second"
}

@test "with a daemon that hangs, paused commands go on and new ones run one a core" {
    use_cpus 1
    hold first
    eventually test -s first
    brim pause 1
    eventually is_stopped "$(cat first)"
    daemon=$(daemon_pid)
    kill -STOP "$daemon"
    open_gate
    seq 4 | timeout 60 xargs -P0 -n1 brim-exec sh -c "$alone" 2>said || true
    kill -CONT "$daemon"
    finish
    [ "$status" -eq 0 ]
    has_lines ran 4
    [ "$(grep -c 'one a core' said)" -le 1 ]
    [ -e home/silent ]
    eventually sh -c 'brim-exec true && [ ! -e home/silent ]'
    nothing_is_left
}

@test "with no daemon to be had, commands run one a core, also within each other" {
    use_cpus 1
    mkdir -m 700 home2
    echo junk >home2/store.db
    for home in "$PWD/home2" /dev/null/home; do
        seq 4 | BRIM_HOME=$home xargs -P0 -n1 brim-exec sh -c "seq 2 | xargs -P0 -n1 brim-exec sh -c '$alone'" 2>>said
    done
    has_lines ran 16
    has_lines said 1
    rm -r home2
}
