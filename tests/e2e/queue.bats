#!/usr/bin/env bats
load helpers

@test "submit prints the id alone, and the job's end and log are kept" {
    run -0 brim submit --name mine -- sh -c 'echo out; echo err >&2; exit 7'
    [ "$output" = 1 ]
    run -1 brim wait 1
    [ "$(brim log 1)" = $'out\nerr' ]
    [ "$(brim ls --json)" = "[]" ]
    jobs_are 'length == 1 and (.[0] | .id == 1 and .state == "failed" and .exit == 7 and .name == "mine")'
    brim show 1 | grep -E '^Exit: +7'
    brim wait "$(brim submit 'echo a | tr a b')" "$(brim submit printf -- '-%s' -x)"
    [ "$(brim log 2)$(brim log 3)" = 'b--x' ]
}

@test "wait with no id tells of each failure once" {
    brim submit false
    eventually state_is 1 failed
    brim submit sleep 0.3
    run -1 brim wait
    state_is 2 "done"
    brim wait
    run -1 brim wait 1
}

@test "wrong ids and flags get one line" {
    for command in show why log wait cancel retry pause resume gc; do
        refused 2 'there is no job 9' brim "$command" 9
        refused 2 'not a job id' brim "$command" x
    done
    refused 2 'not a job id' brim wait ''
    refused 2 'needs a command' brim submit
    refused 2 'there is no job 1' brim submit --after 1 -- true
    refused 2 "there is no 'gpu'" brim submit --resource gpu=1 -- true
    echo 'risk = high' >config
    refused 2 'config:1: risk' brim submit -- true
    jobs_are '. == []'
}

@test "a job that cannot start fails with the reason" {
    mkdir gone
    brim pause
    (cd gone && brim submit true)
    brim submit no-such-program
    brim submit ./config
    rmdir gone
    brim resume
    run -1 brim wait
    jobs_are 'map(.exit) == [126, 127, 126]'
    why_says 1 'cannot enter'
}

@test "a job has the scheduling policy and disk priority of its submitter, not the daemon's" {
    chrt --batch 0 ionice -c idle choom -n 1000 brim status
    report='chrt -p $$ | grep -o "SCHED_.*"; ionice'
    brim submit "$report"
    chrt --idle 0 ionice -c best-effort -n 6 brim submit "$report"
    brim wait
    [ "$(brim log 1)" = "$(sh -c "$report")" ]
    [ "$(brim log 2)" = $'SCHED_IDLE\nbest-effort: prio 6' ]
    [ "$(ionice -p "$(daemon_pid)")" != idle ]
    [ "$(<"/proc/$(daemon_pid)/oom_score_adj")" -lt 1000 ]
}

@test "higher priority starts first, even from far back" {
    export BRIM_MAX_JOBS=1
    brim submit flock -s gate true
    for i in {1..40}; do brim submit "echo $i >>order"; done
    brim submit --priority -1 'echo last >>order'
    brim submit --priority 5 'echo first >>order'
    why_says 41 '40 jobs are ahead of it; for the first, .*max-jobs is 1'
    open_gate
    brim wait
    [ "$(<order)" = "$(echo first && seq 40 && echo last)" ]
}

@test "a run starts its biggest file first, from any page, unless it is to keep its order" {
    echo 'gpu = 1' >config
    truncate -s 10K small
    truncate -s 5M big
    { repeat 1200 small && echo big; } | sed 's/.*/echo & >>order; flock -s gate true/' >list
    goes_first() {
        rm -f order
        brim pause
        in_background brim run -q --resource gpu "${@:2}" list
        eventually gives '.queued == 1201' status --json
        brim resume
        eventually test -s order
        kill "$pid"
        finish
        [ "$(<order)" = "$1" ]
    }
    goes_first big
    goes_first small --in-order
    echo 'max-jobs = 1' >>config
    goes_first small
}

@test "a failed job backs off while others go on, also under a new daemon or an earlier clock" {
    export BRIM_MAX_JOBS=1
    brim pause
    brim submit --retries 9 'echo 1 >>order; test -e fixed'
    brim submit 'echo 2 >>order'
    brim stop
    # The next failure is its ninth, and earns the longest wait.
    sqlite3 home/store.db 'UPDATE jobs SET tries = 8 WHERE id = 1'
    brim resume
    brim wait 2
    touch fixed
    brim stop
    brim wait "$(brim submit 'echo 3 >>order')"
    job_is 1 '.state == "queued" and .tries == 9'
    why_says 1 'try 9 failed, and the next is due in .*up to 30s'
    brim stop
    sqlite3 home/store.db 'UPDATE jobs SET retry_at = retry_at + 86400 WHERE id = 1'
    timeout 10 brim wait 1
    [ "$(xargs <order)" = '1 2 3 1' ]
}

@test "dependants wait, and those of a failed job end with the reason" {
    brim submit 'flock -s gate test -e fixed'
    brim submit true
    brim submit --after 1,2 true
    brim submit --after 3 touch ran
    eventually why_says 3 'runs after job 1, which has not ended'
    open_gate
    run -1 brim wait 4
    job_is 3 '.state == "cancelled" and (.reason | test("job 1, which failed"))'
    run -0 brim submit --after 1 touch ran
    [[ $output == *"will not run"* ]]
    [ ! -e ran ]
    refused 1 'retry that too' brim retry 3
    touch fixed
    brim retry 1 3-4
    brim wait 4
    [ -e ran ]
}

@test "a retry brings back the dependants, but none that the user cancelled or another failure holds" {
    brim submit test -e fixed
    brim submit false
    for after in 1 3 1 1,2 3,4; do brim submit --after "$after" 'echo $BRIM_JOB_ID >>ran'; done
    run -1 brim wait
    brim cancel 5
    touch fixed
    [ "$(brim retry 1)" = 1 ]
    brim wait
    [ "$(xargs <ran)" = '3 4 7' ]
    jobs_are 'map(select(.state == "cancelled").id) == [5, 6]'
}

@test "wait inside a job waits for the others, also one at a time and in generations" {
    export BRIM_MAX_JOBS=1
    echo "brim submit 'sleep 0.2; echo 3 >>order'; brim wait; echo 2 >>order" >child
    brim pause
    brim submit 'brim submit sh child; env -u BRIM_JOB_ID brim wait; echo 1 >>order'
    brim submit --after 1 'echo last >>order'
    brim resume
    timeout 30 brim wait
    [ "$(xargs <order)" = '3 2 1 last' ]
    run -1 timeout 30 brim wait "$(brim submit 'brim wait $BRIM_JOB_ID')"
    brim log 5 | grep 'job 5 cannot end before this wait'
}

@test "more jobs than a page holds can be listed, paused, cancelled, waited for and removed" {
    brim pause
    in_background brim run -- true ::: {1..2500}
    eventually gives '.queued == 2500' status --json
    brim ls >table
    has_lines table 2501
    [ "$(awk '{ print index($0, "queued") }' table | sed 1d | sort -u | wc -l)" -eq 1 ]
    refused 2 'no job 2501' brim cancel 1-2501
    brim pause 1-2500
    brim cancel 2-2500
    brim resume
    finish
    run -1 --separate-stderr brim wait --json 1-2500
    holds 'map(.id) == [range(1; 2501)] and .[0].state == "done"' <<<"$output"
    gives '.jobs == 2500' gc --all --json
    gives '.done + .cancelled == 0' status --json
}

@test "jobs that are retried keep their order" {
    brim submit 'test ! -e again || flock -s gate false'
    brim submit --after 1 true
    brim wait
    touch again
    brim retry 2 1
    why_says 2 'runs after job 1'
    open_gate
    run -1 brim wait
    state_is 2 cancelled
    refused 1 'retry that too' brim retry 2
    state_is 2 cancelled
}

@test "cancel waits for its own jobs only, and a new daemon does not take it for a second one" {
    brim submit 'trap "touch told; flock -s gate true; exit 9" TERM; touch ready; sleep 600'
    eventually test -e ready
    in_background brim cancel --all
    eventually test -e told
    brim submit sleep 600
    brim stop
    eventually state_is 2 running
    open_gate
    eventually is_gone "$pid"
    job_is 1 '.state == "cancelled" and .exit == 9'
    state_is 2 running
}

@test "cancel ends grandchildren, paused jobs and waiting ones" {
    brim submit '(setsid sleep 600 & echo $! >>pids); sh -c "sleep 600 & echo \$! >>pids; wait"'
    brim submit --after 1 true
    brim submit --max-jobs 1 touch ran
    eventually has_lines pids 2
    refused 1 'is running' brim retry 1
    brim pause 1 3
    brim cancel 1 3
    mapfile -t pids <pids
    is_gone "${pids[@]}"
    jobs_are 'length == 3 and all(.state == "cancelled")'
    [ ! -e ran ]
}

@test "cancel lets every process clean up, also one whose parent ends at once" {
    echo 'trap "echo >>cleaned; exit" TERM; echo >>ready; sleep 600 & wait' >child
    brim submit 'for i in {1..30}; do sh -c "sh child; :" & done; wait'
    eventually has_lines ready 30
    brim cancel 1
    has_lines cleaned 30
}

@test "a pause outlasts the daemon, and counts neither against the time limit nor as run time" {
    # The job pauses the queue itself, and so is stopped within its limit however slow this test is.
    brim submit --limit 3 'echo $$ >pid; brim pause; exec flock -s gate true'
    eventually test -s pid
    eventually is_stopped "$(<pid)"
    brim submit touch ran
    brim stop
    sleep 3.1
    jobs_are 'map(.state) == ["paused", "queued"]'
    why_says 2 'queue is paused'
    open_gate
    brim resume
    brim wait
    [ -e ran ]
    sqlite3 home/store.db 'SELECT max(seconds) FROM runs' >longest
    job_is 1 ".ended - .started - 3 > $(<longest)"
}

@test "log -f follows a job from before its start to its end" {
    brim pause
    brim submit 'echo first; flock -s gate echo second'
    in_background brim log -f 1 >out
    brim resume
    eventually has_lines out 1
    open_gate
    finish
    [ "$status" -eq 0 ]
    [ "$(<out)" = $'first\nsecond' ]
}

@test "jobs never share a counted resource, and are told which they have" {
    printf 'gpu = 2\n[resources]\nlicence = 1\n' >config
    job='mkdir card$CUDA_VISIBLE_DEVICES && flock -s gate sleep 0.1 && rmdir card$CUDA_VISIBLE_DEVICES'
    for i in 1 2 3; do brim submit --mem 10M --resource gpu=1 "$job"; done
    eventually test -d card0 -a -d card1
    brim stop
    eventually why_says 3 'needs 1 gpu, and 0 of 2 are free'
    # With a limit it can pass the reservation on a busy machine too.
    brim wait "$(brim submit --mem 10M --limit 2 true)"
    open_gate
    repeat 6 "$job" | brim run --resource gpu -
    brim wait
    run -0 env CUDA_VISIBLE_DEVICES=4,6 brim run -q --resource gpu=2,licence=1 - <<<'echo $CUDA_VISIBLE_DEVICES $BRIM_RESOURCE_LICENCE'
    [ "$output" = "4,6 0" ]
    refused 2 'only 2 gpu' brim submit --resource gpu=3 true
}

@test "a 17th kind of resource is refused by name" {
    brim pause
    for kinds in '1 16' '17 17'; do
        # shellcheck disable=SC2086
        seq -f 'r%g = 1' $kinds | sed '1i [resources]' >config
        brim submit --resource "$(sed -n 's/ = 1//p' config | paste -sd ,)" true
        brim stop
    done
    brim resume
    run -1 brim wait
    jobs_are 'map(.reason | values) == ["over 16 kinds of resource were in use at once"]'
    seq -f 'r%g = 1' 16 >>config
    refused 2 'config:18: r16: .*at most 16 kinds' brim submit true
}

@test "a job is not held by the settings of a like one ahead of it" {
    brim wait "$(brim submit true)"
    brim submit --limit 1h flock -s gate true
    brim submit --leave-mem 100T true
    timeout 20 brim wait "$(brim submit true)"
    why_says 3 'of memory'
}

@test "ls predicts starts and ends from like jobs, and admits when it has none" {
    export BRIM_MAX_JOBS=1
    brim submit flock -s gate sleep 1
    eventually state_is 1 running
    job_is 1 '.predicted_end == null'
    open_gate
    brim wait
    like=$(brim show 1 --json | jq .seconds)
    flock 8
    for i in 2 3 4; do brim submit flock -s gate sleep 1; done
    brim submit --after 4 flock -s gate sleep 1
    eventually state_is 2 running
    jobs_are '.[1].predicted_end > .[1].started and .[2].predicted_start == .[1].predicted_end'
    jobs_are "(.[3].predicted_start - .[2].predicted_start) / $like | . > 0.5 and . < 2"
    jobs_are '.[4].predicted_start == .[3].predicted_end'
    brim ls | grep -E '^ *4 +queued +~[0-9]'
}

@test "names and commands cannot control the terminal" {
    brim submit --name $'\e[2J\xff' -- $'\e]0;mark\a' argument
    for command in wait 'ls --all' 'show 1' 'why 1' $'run --name \e[2J -- false ::: \e]0;mark\a'; do
        read -ra words <<<"$command"
        run brim "${words[@]}"
        [[ $output == *mark* && $output != *[$'\e\a']* ]]
    done
    job_is 1 '.name | startswith("\u001b[2J")'
}

@test "an environment is private, and erased with its job" {
    umask 000
    SECRET=hunter2hunter2 brim submit true
    SECRET=swordfish brim run -q -- true ::: a
    run -1 grep -rla swordfish home
    brim wait
    [ -z "$(find home -perm /077)" ]
    run -1 grep -a hunter2 "/proc/$(daemon_pid)/environ"
    grep -rqa hunter2 home
    brim gc 1
    run -1 grep -rla hunter2 home
    [ "$(brim submit true)" = 3 ]
}

@test "the history keeps two digits of a number" {
    brim run -q -- sh -c 'sleep 0.1' pin ::: 4721
    brim gc --all
    # The doubles 4700 and 4721, as they lie in memory.
    sqlite3 home/store.db 'SELECT hex(sizes) FROM runs' | grep 5CB240
    run -1 env LC_ALL=C grep -rlaP '\x00\x00\x71\xb2\x40' home
}

@test "gc keeps to the retention limits, and spares unfinished jobs" {
    for i in 1 2 3; do brim wait "$(brim submit head -c 1M /dev/zero)"; done
    brim submit flock -s gate true
    gives '.jobs == 0 and .logs == 0' gc --json
    BRIM_KEEP_LOGS=0 gives '.jobs == 0 and .logs == 3' gc --json
    refused 1 'log of job 1 is gone' brim log 1
    refused 1 'cancel it first' brim gc 4
    brim gc --all
    jobs_are 'map(.id) == [4]'
    gives '.learned_runs == 3' status --json
    gives '.learned_runs == 3' gc --forget --json
}

@test "keep-history spares imports and the trained model, which only forget erases" {
    brim import "$samples/logs/jobs.swf"
    touch home/usage.model
    brim wait "$(brim submit true)"
    BRIM_KEEP_HISTORY=0 gives '.learned_runs == 1' gc --json
    [ -e home/usage.model ]
    gives '.learned_runs > 0' gc --forget --json
    [ ! -e home/usage.model ]
}

@test "a very long home works" {
    printf -v part 'long name %0180d' 0
    export BRIM_HOME=$PWD/$part/$part/$part/$part
    brim wait "$(brim submit echo fine)"
    [ "$(brim log 1)" = fine ]
}

@test "a job survives its terminal" {
    terminal new-session -d "brim submit flock -s gate echo alive; brim wait"
    eventually test -e home/jobs/1.out
    terminal kill-server
    open_gate
    brim wait 1
    [ "$(brim log 1)" = alive ]
}

@test "the daemon tidies up and leaves when idle, unless it was started by serve" {
    export BRIM_IDLE_EXIT=0.1 BRIM_KEEP_JOBS=0
    brim submit flock -s gate true
    daemon=$(daemon_pid)
    head -c 2M /dev/zero >>home/daemon.log
    open_gate
    eventually is_gone "$daemon"
    [ ! -s home/daemon.log ]
    [ -z "$(ls home/jobs)" ]
    in_background brim serve
    eventually bash -c 'socat -u /dev/null UNIX-CONNECT:home/socket'
    sleep 4.5
    [ "$(daemon_pid)" -eq "$pid" ]
    refused 1 'running already' brim serve
    brim stop
    finish
    [ "$status" -eq 0 ]
}

@test "serve takes over from a daemon that started by itself, with its jobs and clients" {
    brim submit 'flock -s gate true; exit 3'
    in_background brim wait 1
    waiter=$pid
    in_background brim run -q -- flock -s gate echo ::: once >out
    runner=$pid
    eventually jobs_are 'map(.state) == ["running", "running"]'
    old=$(daemon_pid)
    in_background brim serve
    eventually is_gone "$old"
    eventually gives ".pid == $pid and .running == 2" status --json
    open_gate
    wait "$runner"
    [ "$(<out)" = once ]
    pid=$waiter finish
    jobs_are 'map([.exit, .tries]) == [[3, 1], [0, 1]]'
    [ "$status" -eq 1 ]
}

@test "status gives the share of steps in overload, beside the stated risk" {
    gives '.steps == 0 and .overloaded_steps == 0 and .risk == null' status --json
    run -0 brim status
    [[ $output != *Overload* ]]
    use_cpus 1
    brim submit --risk 5% work --threads 4 --seconds 600
    eventually gives '.overloaded_steps > 0' status --json
    gives '.steps >= .overloaded_steps and (.risk * 100 | round) == 5' status --json
    brim status | grep -E '^Overload: +in [0-9.]+% of [0-9]+ steps?, at a stated risk of 5'
}
