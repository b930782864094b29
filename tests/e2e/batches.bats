#!/usr/bin/env bats
# Exact numbers of jobs, batches in the queue, and what steers them. Jobs that must run together
# have -j, so that no test depends on the load.
# shellcheck disable=SC2016
load helpers

count_is() {
    brim ls --state "$1" --json | holds "length == $2"
}

@test "-j runs exactly that many jobs of unknown need, each in a slot of its own" {
    use_cpus 1
    in_background brim run --json -j 5 -- 'echo {%} $BRIM_SLOT {cpus} >{}; flock -s gate true' ::: {1..7} >summary
    eventually count_is running 5
    why_says 7 '5 jobs are running, and -j is 5'
    open_gate
    finish
    holds '.most_running == 5 and .succeeded == 7' <summary
    [ "$(sort -u 1 2 3 4 5 6 7 | xargs)" = "1 1 1 2 2 1 3 3 1 4 4 1 5 5 1" ]
}

@test "-j leaves the memory guard, and refuses what is no number of jobs" {
    brim submit -j 3 --mem 1000T -- flock -s gate true ::: a b
    eventually state_is 1 running
    why_says 2 'of memory'
    refused 2 'not a number of jobs' brim run -j many true ::: a
    refused 2 'either -j' brim run -j2 --max-jobs 2 true ::: a
}

@test "{%} and {cpus} leave a command the same for --resume, and an argument stays text" {
    [ "$(brim run -q --cpus 2.5 -- echo 'n={cpus}' {} ::: '{%}')" = 'n=3 {%}' ]
    brim run -q -j2 -- 'echo {%} {} >>ran' ::: a b
    brim run -q -j1 --resume -- 'echo {%} {} >>ran' ::: b a c
    has_lines ran 3
    refused 2 'would be taken for' brim run echo '{%}' {} ::: @BRIM_SLOT@
    refused 2 'only in the command' brim run --tagstring '{%}' echo ::: a
    [ "$(brim run -q --header : echo '{cpus}' ::: cpus many)" = many ]
}

@test "--delay spaces the starts" {
    began=$EPOCHREALTIME
    brim run -q -j3 --delay 0.2 true ::: 1 2 3
    jobs_are "map(.started) | max - $began >= 0.4"
    brim submit -j2 --delay 1h true ::: a b
    brim wait 4
    brim stop
    why_says 5 'delay is 1h'
}

@test "the output of a run's failed job is kept with its earlier tries, until the job goes" {
    run -1 --separate-stderr brim run --retries 1 -- 'echo >>{}; echo try $(wc -l <{}); echo oh >&2; [ {} = a ]' ::: a b
    [[ $stderr == *'brim log --all b1.2'* ]]
    [ "$(brim log b1.2 2>&1 | xargs)" = 'try 2 oh' ]
    [ "$(brim log --all b1.2 2>/dev/null | xargs)" = 'try 1 try 2' ]
    refused 1 'printed it' brim log b1.1
    refused 2 'batch b1 has no job 3' brim log b1.3
    refused 2 'no batch b9' brim wait b9
    refused 2 'no job 9' brim ls 1 9
    gives '.log_bytes == 18' gc --all --json
    [ -z "$(find home -name '[12].*')" ]
}

@test "a submitted batch is one line and one id" {
    [ "$(brim submit -j2 --name fit -- 'flock -s gate test -e {}' ::: config missing gate)" = b1 ]
    brim submit --after b1 touch after
    brim submit --after-any b1 touch any
    eventually count_is running 2
    brim ls >listing
    has_lines listing 4
    grep -E '^ *b1 +running .* 0/3 done, 2 running: \[fit\] flock' listing
    why_says 4 'runs after b1'
    open_gate
    run -1 brim wait b1
    brim wait 5
    job_is 4 '.reason == "it was to run after batch b1, which failed"'
    brim ls --all | grep -E '^ *b1 +failed .* 2/3 done, 1 failed'
    touch missing
    [ "$(brim retry b1)" = 2 ]
    brim wait b1 4
    [ -e after ]
    [ -e any ]
}

@test "an array has its numbers, its files and several pages" {
    brim submit -j2 --array 0-4:2,9 -o 'out-{}' -- 'echo $# $BRIM_ARRAY_INDEX; echo e >&2'
    brim wait b1
    [ "$(cat out-* | xargs)" = '0 0 e 0 2 e 0 4 e 0 9 e' ]
    [ "$(brim log b1.4 | xargs)" = '0 9 e' ]
    brim pause
    gives '.id == "b2" and .jobs == 2100' submit --json --array 1-2100 --on-end 'echo $BRIM_ENDED_CANCELLED >>ended' echo {}
    job_is b2.2100 '.command == "echo 2100"'
    brim ls | has_lines /dev/stdin 2
    brim cancel b2
    brim resume
    brim wait
    [ "$(<ended)" = 2100 ]
}

@test "submit keeps braces and another runner's ::: literal, and refuses what would not last" {
    brim pause
    brim submit find . -exec ls {} +
    brim submit parallel echo ::: a b
    brim submit --literal echo ::: a
    jobs_are 'map(.command) == ["find . -exec ls '\''{}'\'' +", "parallel echo ::: a b", "echo ::: a"]'
    refused 2 'would be gone' brim submit cat ::: <(echo)
    refused 2 'would be gone' brim submit --pipe cat
    refused 2 'a file of its own' brim submit -o out echo ::: a b
    refused 2 'not such as 1-100' brim submit --array 5-1 true
    refused 2 'no client' brim run --detach --tag echo ::: a
    jobs_are 'length == 3'
}

@test "attach prints a detached batch in order, and leaving it ends nothing" {
    printf '%s\n' 'echo one' 'flock -s gate echo two' 'exit 3' >jobs.txt
    [ "$(brim run --detach -j3 jobs.txt)" = b1 ]
    in_background brim attach b1 >first
    eventually test -s first
    kill "$pid"
    terminal new-session -d 'brim attach b1'
    eventually screen_shows '2/3  1 running  ETA'
    terminal kill-server
    eventually state_is 2 running
    open_gate
    run -1 --separate-stderr brim attach b1
    [ "$output" = $'one\ntwo' ]
    [[ $stderr == *'job 3 failed with exit status 3'*'2 succeeded, 1 failed'* ]]
}

@test "edit changes what waits, and nothing else" {
    echo 'gpu = 2' >config
    brim pause
    brim submit 'echo old >>order'
    brim submit 'echo $CUDA_VISIBLE_DEVICES >>order'
    brim submit -j1 -- sleep ::: 600
    brim edit 1 -- 'echo new'
    brim edit 2 --priority 5 --resource gpu=2
    refused 2 'edit b3' brim edit 3 --limit 1
    brim edit b3 --limit 0.1
    brim resume
    run -1 brim wait
    [ "$(brim log 1) $(<order)" = 'new 0,1' ]
    jobs_are '.[1].priority == 5 and .[2].exit == 124'
    refused 1 'only a submitted job that waits' brim edit 1 --priority 1
}

@test "--at holds a job over a restart and a retry, and -o says why it cannot write" {
    brim submit --at +1h touch early
    brim submit --at +0.3s -o no/such true
    brim stop
    brim cancel 1
    brim retry 1
    run -1 brim wait 2
    job_is 2 '.started >= .not_before and (.reason | startswith("cannot write no/such"))'
    why_says 1 'time of --at comes in'
    job_is 1 '.predicted_start == .not_before'
    refused 2 'has passed' brim submit --at '2001-01-01 06:00' true
    refused 2 'not a time' brim submit --at 25:00 true
}

@test "a group has its own limit and pause, which outlast the daemon" {
    brim group slow --max-jobs 1
    brim stop
    brim submit -j9 --group slow --name s1 -- 'echo $$ >{}; exec flock -s gate true' ::: a b
    brim submit -j9 true
    brim wait 3
    why_says 2 'group slow .* limit of 1'
    eventually test -s a
    brim pause --group slow
    eventually is_stopped "$(<a)"
    gives '. == [{name: "slow", max_jobs: 1, state: "paused"}]' group --json
    brim group slow -j0
    why_says 2 'group is paused'
    brim resume --group slow
    eventually count_is running 2
    brim submit -j9 --name other flock -s gate true
    brim cancel --name 's*'
    gives 'map(.id) == [1, 2]' ls --state cancelled --group slow --json
    brim cancel --group none
    [ "$(brim retry --group slow | xargs)" = '1 2' ]
    job_is 4 '.ended == null'
}

@test "drain lets running jobs end, and starts no more until resume" {
    brim submit -j1 -- flock -s gate touch ::: a b
    eventually state_is 1 running
    in_background brim drain
    eventually gives .draining status --json
    open_gate
    finish
    jobs_are 'map(.state) == ["done", "queued"]'
    why_says 2 'queue is draining'
    brim resume
    brim wait b1
}

@test "hooks run once for each end, with its facts, also if no daemon saw it" {
    brim submit -j2 --name pair --on-job-end 'echo $BRIM_ENDED_NUMBER $BRIM_ENDED_EXIT >>each' \
        --on-end 'echo $BRIM_ENDED_{ID,NAME,STATE,DONE,FAILED} >>all' -- 'flock -s gate true; exit {}' ::: 0 3
    eventually count_is running 2
    brim stop
    open_gate
    run -1 brim wait
    [ "$(sort each | xargs) / $(<all)" = '1 0 2 3 / b1 pair failed 1 1' ]
    brim retry b1
    run -1 brim wait
    has_lines each 3
    has_lines all 2
    brim submit --after 2 --on-end 'printf %s "$BRIM_ENDED_STATE $BRIM_ENDED_COMMAND" >one' 'echo $(touch ran)'
    brim wait
    [ "$(<one)" = 'cancelled echo $(touch ran)' ]
    [ ! -e ran ]
}

@test "shares of a GPU fill one unit first, and never add up across units" {
    echo 'gpu = 2' >config
    for share in 0.5 0.75 0.5; do brim submit -j9 --resource "gpu=$share" flock -s gate true; done
    eventually count_is running 3
    jobs_are 'map(.units[0]) == ["gpu=0", "gpu=1", "gpu=0"]'
    brim cancel 3
    brim submit -j9 --resource gpu=0.75 true
    why_says 4 'needs 0.75 gpu, and 0.5 of 2 are free in one unit'
    refused 2 'share of one unit' brim submit --resource gpu=1.5 true
    open_gate
    brim wait 4
}

@test "salvage saves the rows around a damaged page, and leaves the damaged file alone" {
    brim pause
    brim submit --array 1-300 echo {}
    refused 1 'brim stop' brim salvage new.db
    brim stop
    sqlite3 home/store.db 'PRAGMA wal_checkpoint(TRUNCATE)'
    read -r page cells size < <(sqlite3 -separator ' ' home/store.db \
        "SELECT pageno, ncell, pgsize FROM dbstat WHERE name = 'jobs' AND pagetype = 'leaf' LIMIT 1 OFFSET 2")
    dd if=/dev/zero of=home/store.db bs="$size" seek=$((page - 1)) count=1 conv=notrunc
    cp home/store.db damaged
    refused 1 'brim salvage' brim ls
    brim salvage new.db | grep -E "^jobs +$((300 - cells)) +damaged"
    cmp home/store.db damaged
    refused 1 'cannot make' brim salvage home/store.db
    rm home/store.db*
    mv new.db home/store.db
    gives ".paused and .queued == $((300 - cells))" status --json
    [ "$(brim submit true)" = 301 ]
}
