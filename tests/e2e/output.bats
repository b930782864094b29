#!/usr/bin/env bats
# Nothing that a job writes, or is given to read, gets lost.
load helpers

# Each job notes that it ran, and prints its number.
counting_jobs() {
    rm -f ran log
    seq -f 'echo %g | tee -a ran' "$1" >jobs.txt
}

@test "resume delivers what a full output never got, and runs nothing again" {
    for flags in --quiet --joblog=log; do
        counting_jobs 20
        run -1 bash -c "brim run $flags jobs.txt >/dev/full"
        run -1 bash -c "brim run $flags --resume jobs.txt >/dev/full"
        diff <(brim run -k "$flags" --resume jobs.txt) <(seq 20)
        [ -z "$(brim run "$flags" --resume jobs.txt)" ]
        has_lines ran 20
    done
    has_lines log 21
    [ -z "$(ls home/jobs)" ]
}

@test "resume delivers what a killed client held back, in order" {
    for flags in --quiet --joblog=log; do
        counting_jobs 30
        rm -f go
        sed -i '2s/^/test -e go || sleep 600; /' jobs.txt
        in_background brim run -k "$flags" jobs.txt >out
        eventually gives 'length == 1' ls --json
        eventually has_lines out 1
        kill -9 "$pid"
        finish
        touch go
        brim run -k "$flags" --resume jobs.txt >>out
        diff out <(seq 30)
        has_lines ran 30
    done
}

@test "resume logs and delivers the jobs that ended unheard" {
    counting_jobs 5
    brim pause
    in_background brim run --joblog log jobs.txt
    eventually gives '.queued == 5' status --json
    kill -STOP "$pid"
    brim resume
    eventually gives '.done == 5' status --json
    kill -9 "$pid"
    finish
    diff <(brim run -k --joblog log --resume jobs.txt) <(seq 5)
    has_lines ran 5
    diff <(cut -f 1,7 log | sed 1d) <(seq -f $'%g\t0' 5)
}

@test "a joblog does not call a job done whose output has been removed undelivered" {
    counting_jobs 3
    run -1 bash -c "brim run --joblog log jobs.txt >/dev/full"
    brim gc --all
    diff <(brim run -k --joblog log --resume jobs.txt) <(seq 3)
}

@test "removing the joblog starts afresh, whatever is owed" {
    counting_jobs 3
    run -1 bash -c "brim run --joblog log jobs.txt >/dev/full"
    rm log
    diff <(brim run -k --joblog log --resume jobs.txt) <(seq 3)
    [ -z "$(brim run --joblog log --resume jobs.txt)" ]
    has_lines ran 6
}

@test "resume delivers what a pipe took and its reader never read" {
    counting_jobs 6
    sed -i '6s/^/flock -s gate true; /' jobs.txt
    mkfifo pipe
    exec 7<>pipe
    in_background bash -c 'exec brim run -k jobs.txt >pipe 7>&-'
    read -r first <&7
    eventually gives '.done == 5' status --json
    exec 7>&-
    open_gate
    finish
    diff <(echo "$first" && brim run -k --resume jobs.txt) <(seq 6)
    has_lines ran 6
}

@test "opening /dev/stdout or /dev/stderr anew erases nothing" {
    job='echo 1; echo 2 >/dev/stdout; echo 3 | sort -o /dev/stdout; echo a >&2; echo b >/dev/stderr; echo c | tee /dev/stderr'
    run -0 --separate-stderr brim run -q - <<<"$job"
    [ "$(xargs <<<"$output")/$(xargs <<<"$stderr")" = '1 2 3 c/a b c' ]
    brim wait "$(brim submit "$job")"
    [ "$(brim log 2 | xargs)" = '1 2 3 a b c c' ]
}

@test "output outlives the supervisor, and comes from a process that outlives its job" {
    brim submit 'echo before; flock -s gate seq 100000'
    brim submit 'setsid flock -s gate echo late & sleep 0.2'
    brim wait 2
    eventually test -s home/jobs/1.out
    kill -9 "$(brim show 1 --json | jq .pid)"
    open_gate
    run -1 brim wait 1
    diff <(brim log 1) <(echo before && seq 100000)
    eventually grep late home/jobs/2.out
}

fill_for_a_moment() {
    set -ex
    mount -t tmpfs -o size=8m,mode=700 none home
    trap 'rm -f home/filler; brim cancel --all; brim stop' EXIT
    brim submit 'echo first; flock -s inner seq 200000; true'
    brim submit --after 1 true
    brim submit --cpus 0.01 --limit 100 sleep 600
    eventually test -s home/jobs/1.out -a -e home/jobs/3.out
    cat /dev/zero >home/filler || true
    flock -u 9
    eventually why_says 1 'disk is full'
    brim status | grep 'disk is full'
    timeout 20 brim cancel 3
    rm home/filler
    brim wait 1 2
    brim log 1 >kept
}

@test "a job waits out a disk that is full for a moment" {
    unshare -rm true || skip "needs user namespaces"
    mkdir home
    exec 9>inner
    flock 9
    export -f fill_for_a_moment eventually why_says
    unshare -rm bash -c fill_for_a_moment 3>&-
    diff kept <(echo first && seq 200000)
}

@test "a job whose output cannot be stored fails, and so do its dependants" {
    brim status
    (ulimit -f 100 && brim submit 'trap "" XFSZ; head -c 1M /dev/zero; true')
    brim submit --after 1 true
    run -1 brim wait 1
    [[ $output == *"output is cut short: File too large"* ]]
    state_is 2 cancelled
}

@test "keep-logs trims the biggest log first, and keeps its start and end" {
    brim submit seq 1000
    brim wait
    brim submit seq 1000000
    brim wait
    BRIM_KEEP_LOGS=1M gives '.logs == 0 and .trimmed_logs == 1' gc --json
    diff <(brim log 1) <(seq 1000)
    brim log 2 >kept
    [ "$(sed -n '1p;$p' kept | xargs)" = '1 1000000' ]
    grep 'middle of this log was removed' kept
    [ "$(cat home/jobs/* | wc -c)" -le $((1 << 20)) ]
    BRIM_KEEP_LOGS=1M gives '.log_bytes == 0' gc --json
    BRIM_KEEP_LOGS=5K gives '.logs == 1' gc --json
    refused 1 'log of job 1 is gone' brim log 1
    [ "$(brim log 2 | sed -n '1p;$p' | xargs)" = '1 1000000' ]
}

@test "--stdin stores the input for each try, until the job is removed" {
    head -c 3M /dev/urandom >data
    brim pause
    # shellcheck disable=SC2002
    cat data | brim submit --stdin --retries 1 'cat >>copy; test -e again || ! touch again'
    brim stop
    brim resume
    brim wait
    cmp copy <(cat data data)
    refused 2 'no job 9' brim submit --stdin --after 9 cat <data
    brim gc --all
    [ -z "$(ls home/inputs)" ]
}

@test "submit says that input is not passed on, and leaves a loop its lines" {
    echo data | brim submit 'cat >copy' 2>err
    grep 'not passed on.*--stdin' err
    seq 3 >lines
    brim submit true <lines 2>err
    grep 'not passed on' err
    while read -r n; do brim submit "echo $n >>ran"; done <lines 2>err
    brim submit true </dev/null 2>>err
    [ ! -s err ]
    seq 4 6 | while read -r n; do brim submit "echo $n >>ran"; done 2>err
    [ "$(wc -l <err)" -le 1 ]
    brim wait
    diff <(sort ran) <(seq 6)
}

@test "jobs start while a slow pipe still has more to say" {
    slowly() {
        echo "$1a" && eventually test -e a && brim stop && echo "$1b"
    }
    slowly '' | brim run -- touch
    rm a b
    slowly 'touch ' | brim run -
    rm a b
}

@test "piped input that turns out bad ends the run with its line, and a bad file runs nothing" {
    bad_later() {
        { echo 'touch a' && eventually test -e a && printf 'touch \0b\ntouch c\n'; } | brim run -
    }
    run -1 bad_later
    [[ $output == *"standard input:2: has a NUL"*"1 succeeded"* ]]
    [ ! -e c ]
    { repeat 3000 'touch d' && printf '\0\n'; } >jobs.txt
    refused 2 'jobs.txt:3001: has a NUL' brim run jobs.txt
    [ ! -e d ]
}

@test "brief jobs that share a supervisor keep their own output, result and memory" {
    cat >step <<'END'
case $1 in
20) echo out ;;
21) echo err >&2 ;;
22) exit 3 ;;
23 | 27 | 30 | 34 | 37) exec dd if=/dev/zero of=/dev/null bs=5M count=1 status=none ;;
25) setsid sh -c 'touch detached; exec flock -s gate true' >&- 2>&- &
    until [ -e detached ]; do :; done ;;
45) kill -9 $PPID; echo orphan
    until [ -s home/jobs/45.out ]; do sleep 0.01; done ;;
55) touch last; exec sleep 600 ;;
esac
END
    in_background brim run -q --max-jobs 1 -- sh step ::: {1..55} >out 2>err
    eventually test -e last
    brim cancel 55
    finish
    [ "$(<out)" = $'out\norphan' ]
    [ "$(grep -c '^err$' err)" = 1 ]
    jobs_are 'map(select(.state != "done") | [.id, .state]) == [[22, "failed"], [45, "lost"], [55, "cancelled"]]'
    # Under ASan, each job begins as large as its supervisor.
    ldd "$build/bin/brim" | grep libasan ||
        jobs_are '[(23, 27, 30, 34, 37) as $id | .[$id - 1].peak_memory > .[$id].peak_memory] | all'
    brim stop
    [ "$(cd home/jobs && echo *)" = '45.err.1 45.out.1' ]
}
