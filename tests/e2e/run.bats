#!/usr/bin/env bats
load helpers

@test "a job file may have CRLF, blank lines and comments" {
    printf '# title\r\necho one\r\n\r\n  echo two | tr a-z A-Z\r\n' >jobs.txt
    run -0 --separate-stderr brim run --keep-order jobs.txt
    [ "$output" = $'one\nTWO' ]
    [[ $stderr == *"2 jobs in"*"2 succeeded"*utilization* ]]
    [ "$(brim run -qk - <jobs.txt)" = $'one\nTWO' ]
}

@test "arguments stay one literal word" {
    words=('a  b' "it's" '"q"' '$(touch ran)' '*' '' $'new\nline' $'\xff' '--json')
    printf '<%s>' "${words[@]}" >expected
    brim run -qk -- printf '<%s>' '{}' ::: "${words[@]}" | cmp - expected
    brim run -qk -- "printf '<%s>' {} | cat" ::: "${words[@]}" | cmp - expected
    printf '%s\0' "${words[@]}" | brim run -qk0 -- printf '<%s>' | cmp - expected
    [ "$(printf 'a b\r\n\nc\n' | brim run -qk -- printf '<%s>')" = '<a b><c>' ]
    [ ! -e ran ]
}

@test "jobs get the caller's surroundings, not the daemon's" {
    LEAK=1 brim status
    mkdir 'a dir'
    cd 'a dir'
    umask 027
    ulimit -Sn 222
    run -0 env MINE=$'x\xff' nice -n 3 taskset -c "$(cpus 1)" brim run -q - <<<'echo "$PWD $MINE ${LEAK-none} $(umask) $(ulimit -n) $(nproc) $(cat /proc/self/oom_score_adj) $(nice)"; cat'
    [ "$output" = "$PWD "$'x\xff'" none 0027 222 1 1000 $(nice -n 3 nice)" ]
}

@test "a plain line means what it would to the shell" {
    printf 'echo "${BASH_VERSION:+bash}"\n' >no-shebang
    chmod +x no-shebang
    # shellcheck disable=SC2317
    cat() { echo function; }
    export -f cat
    run -0 brim run -qk - <<<$'./no-shebang\ncat config\nA=1 printenv A\ncd /'
    [ "$output" = $'bash\nfunction\n1' ]
    unset -f cat
}

@test "output is grouped by job, with the two streams apart" {
    brim run -q -- 'for i in 1 2 3; do echo {}; echo e{} >&2; sleep 0.1; done' ::: a b c d >out 2>err
    [ "$(uniq -c out | awk '$1 == 3' | wc -l)" -eq 4 ]
    [ "$(sort -u err | paste -sd ' ')" = "ea eb ec ed" ]
    [ -z "$(ls home/jobs)" ]
}

@test "large output does not pass through memory" {
    [ "$(brim run -q -- head -c 300M ::: /dev/zero | wc -c)" -eq $((300 << 20)) ]
    [ "$(awk '/VmHWM/ { print $2 }' "/proc/$(daemon_pid)/status")" -lt 100000 ]
}

@test "keep-order holds back later jobs' output" {
    [ "$(brim run -qk -- 'sleep {}; echo {}' ::: 0.5 0 0.1 | paste -sd ' ')" = "0.5 0 0.1" ]
}

@test "failures get a line each, and the other jobs go on" {
    printf '%s\n' 'exit 3' 'no-such-program' 'kill -9 $$' 'touch last' >jobs.txt
    run -1 --separate-stderr brim run --json jobs.txt
    [ -e last ]
    jq -e '.failed == 3 and ([.failures[].exit] | sort) == [3, 127, 137]' <<<"$output"
    [[ $stderr == *"job 1 failed with exit status 3: exit 3"* ]]
    run -1 brim run -- no-such-program ::: a
    [[ ${lines[0]} == *"cannot run no-such-program: no such program"* ]]
}

@test "wrong usage gets one line and status 2, and runs nothing" {
    echo 'touch ran' >jobs.txt
    refused 2 'cannot read missing' brim run missing
    refused 2 'Is a directory' brim run .
    refused 2 'unknown option --bogus' brim run --bogus jobs.txt
    refused 2 '--risk' brim run --risk 5 jobs.txt
    refused 2 '--mem' brim run --mem 2 jobs.txt
    refused 2 '--cpus' brim run --cpus 0 jobs.txt
    refused 2 '--halt' brim run --halt=later jobs.txt
    refused 2 'BRIM_RISK' env BRIM_RISK=x brim run jobs.txt
    refused 2 'overwritten' brim run --joblog jobs.txt jobs.txt
    # shellcheck disable=SC2094
    for form in - '-- touch'; do
        # shellcheck disable=SC2086
        refused 2 'overwritten' brim run --joblog jobs.txt $form <jobs.txt
    done
    refused 2 '-- jobs.txt \.\.\. {} :::' brim run jobs.txt jobs.txt
    refused 2 '-- jobs.txt \.\.\. {} :::' brim run jobs.txt -- touch
    refused 2 'needs a job file' brim run </dev/null
    refused 2 'cannot read touch' brim run touch -k </dev/null
    refused 2 'overwritten' brim run --joblog jobs.txt -a jobs.txt touch
    for flags in '-n 2' -n2 -kn2; do
        # shellcheck disable=SC2086
        refused 2 'use -N 2' brim run $flags touch ::: ran
    done
    refused 2 'no --load' brim run --load 1 jobs.txt
    refused 2 '--tag takes no value' brim run --tag=x jobs.txt
    refused 2 'go before a command' brim run jobs.txt --link
    refused 2 '--retries' brim run --lb --retries 1 jobs.txt
    refused 2 'blocks of --pipe' brim run --pipe --resume touch ran <jobs.txt
    refused 2 'needs --pipe' brim run --block 1M touch ::: ran
    refused 2 'takes a folder' brim run --results all.csv jobs.txt
    refused 1 'cannot write results' brim run --results jobs.txt/out jobs.txt
    refused 2 'no command' brim fly
    refused 2 'more than 1000000' brim run -- true ::: {1..101} ::: {1..100} ::: {1..100}
    refused 1 'cannot write' brim run --joblog no/log jobs.txt
    [ ! -e ran ]
}

@test "dry-run prints commands that a shell can run, and needs no daemon" {
    brim run --dry-run -- touch '{.}.out' ::: 'a b.in' >script
    [ ! -e home ]
    bash script
    [ -e 'a b.out' ]
}

@test "a command needs no -- unless it could be a job file" {
    echo 'echo file' | tee jobs.txt 2 ./touch
    [ "$(brim run jobs.txt -n <<<a)" = 'echo file' ]
    [ "$(brim run -n 2)" = 'echo file' ]
    [ "$(brim run -n gzip -k -n ::: a)" = 'gzip -k -n a' ]
    [ "$(echo a | brim run -n gzip -k)" = 'gzip -k a' ]
    [ "$(echo a | brim run -nN1 touch)" = 'touch a' ]
    run -0 --separate-stderr brim run -n touch < <(echo a)
    [ "$output" = 'echo file' ]
    [[ $stderr == *'touch is read as a job file'* ]]
}

@test "line-buffer prints whole lines while jobs run, and each line once" {
    in_background brim run -q --lb --tag \
        'printf "one\ntw"; echo {} >&2; flock -s gate true; echo o' ::: a >out 2>err
    eventually test -s out -a -s err
    [ "$(<out)" = $'a\tone' ]
    open_gate
    finish
    [ "$status" -eq 0 ]
    [ "$(cat out err)" = $'a\tone\na\ttwo\na\ta' ]
}

@test "results stay in their folder, and one that cannot be saved is kept" {
    brim run -qk --results out/in echo ::: .. ../x '' "$(printf '%0300d' 0)"
    [ "$(find out -name stdout | grep -c '^out/in/1/[^/]*/stdout$')" -eq 4 ]
    # Once they are known to be brief, jobs that print nothing have no files in the home.
    brim run -q true ::: {1..30}
    brim run -q --results silent true ::: {1..30}
    [ "$(find silent -name stdout -empty | wc -l)" -eq 30 ]
    echo data >a
    run -1 brim run --results '{}' 'echo >>ran; echo {}' ::: a
    [[ $output == *'would be overwritten'* ]]
    brim run --resume --results '{}.out' 'echo >>ran; echo {}' ::: a
    [ "$(cat a a.out)" = $'data\na' ]
    has_lines ran 1
}

@test "a job that never started leaves an earlier result alone" {
    echo earlier >a.out
    brim pause
    in_background brim run --results '{}.out' echo ::: a
    eventually state_is 1 queued
    brim cancel 1
    finish
    [ "$(<a.out)" = earlier ]
}

@test "each job and each try gets all of a block or of a process substitution" {
    printf 'a\r\n\0\xff\n\nlast' >input
    mkdir tmp
    TMPDIR=$PWD/tmp brim run -qk --pipe -N3 --retries 1 \
        'cat; test -e tried{#} || ! touch tried{#}' <input >out
    cmp input out
    rmdir tmp
    [ "$(brim run -qk grep -c {} <(seq 11) ::: 1 2 | xargs)" = '3 1' ]
}

@test "pipe reads no further ahead than its blocks allow" {
    seq 100000 >input
    use_cpus 1
    in_background bash -c 'exec brim run --pipe --block 100 "touch ran; flock -s gate true" <input'
    eventually test -e ran
    [ "$(find "/proc/$pid/fd" -lname '*/brim-* (deleted)' | wc -l)" -eq 256 ]
    kill "$pid"
    finish
    ulimit -Sn 40
    seq 50 | brim run -qk --pipe -N1 cat | cmp - <(seq 50)
    [ "$(seq 50 | brim run -n --pipe -N1 cat | wc -l)" -eq 50 ]
}

@test "halt starts no more jobs, and halt now ends the running ones" {
    printf '%s\n' false 'touch ran' >jobs.txt
    run -1 brim run --max-jobs 1 --halt jobs.txt
    [[ $output == *"1 not run; halted after 1 failure"* ]]
    [ ! -e ran ]
    printf '%s\n' 'sleep 600' 'sleep 0.3; false' >jobs.txt
    run -1 brim run --halt now,fail=1 jobs.txt
    [[ $output == *"1 cancelled"* ]]
}

@test "retries run a failed job again, and show the last try" {
    run -0 brim run -q --retries 2 - <<<'echo >>tries; wc -l <tries; [ $(wc -l <tries) = 3 ]'
    [ "$output" = 3 ]
    run -1 brim run --retries 1 - <<<'echo >>more; false'
    has_lines more 2
}

@test "a time limit ends the whole tree" {
    run -1 brim run --limit 0.5 --joblog log - <<<'sleep 600 & echo $! >pid; wait'
    [[ $output == *"time limit"* ]]
    is_gone "$(<pid)"
    [ "$(tail -n 1 log | cut -f 7)" = 124 ]
}

@test "resume skips what succeeded, by the store or by a joblog" {
    for flags in --quiet --joblog=log; do
        rm -f ran fixed
        printf '%s\n' 'echo a >>ran' 'echo b >>ran; test -e fixed' 'echo a >>ran' >jobs.txt
        run -1 brim run "$flags" jobs.txt
        touch fixed
        sed -i '1i echo c >>ran' jobs.txt
        brim run "$flags" --resume jobs.txt
        brim run "$flags" --resume jobs.txt
        [ "$(sort ran | paste -sd ' ')" = "a a b b c" ]
    done
    has_lines log 6
    refused 2 'jobs.txt:1: not a joblog' brim run --resume --joblog jobs.txt - <<<true
}

@test "a joblog has no controls, and resume knows such commands and quoted ones" {
    printf '%s\n' '"true"' $'true\t"\e[2J"' >jobs.txt
    brim run --joblog log jobs.txt
    [ "$(awk -F '\t' 'NF == 9 && !/\033/' log | wc -l)" -eq 3 ]
    gives '. == []' run --json --dry-run --resume --joblog log jobs.txt
    gives '. == []' run --json --dry-run --resume jobs.txt
    { head -n 1 log && printf '1\t:\t9\t1\t0\t0\t0\t0\t%s\n' "$(tail -n 1 jobs.txt)"; } >parallel.log
    [ "$(brim run --dry-run --resume --joblog parallel.log jobs.txt)" = '"true"' ]
}

@test "a joblog on a descriptor keeps the file behind it" {
    echo earlier >err
    brim run -q --joblog /dev/stderr - <<<true 2>>err
    [ "$(cut -f 1 err | xargs)" = "earlier Seq 1" ]
}

@test "output that cannot be read is an error, not an empty log" {
    brim submit -- echo lost
    brim wait
    file=$(grep -rlx lost home/jobs)
    rm "$file"
    mkdir "$file"
    refused 1 "Is a directory" brim log 1
}

@test "an interrupt ends every process, however it hides" {
    echo '(setsid sleep 600 & echo $! >>pids); (trap "" TERM; echo $BASHPID >>pids; exec sleep 600) & echo $$ >>pids; wait' >jobs.txt
    in_background brim run jobs.txt
    eventually has_lines pids 3
    kill -INT "$pid"
    finish
    [ "$status" -eq 130 ]
    mapfile -t pids <pids
    is_gone "${pids[@]}"
}

@test "jobs end when their client is killed" {
    in_background brim run --max-jobs 1 -- 'echo $$ >pid; exec sleep {}' ::: 600 601
    eventually test -s pid
    kill -9 "$pid"
    eventually is_gone "$(<pid)"
    eventually jobs_are 'map(.state) == ["cancelled", "cancelled"]'
}

@test "a closed pipe ends the run quietly, and a full one keeps the output" {
    brim run --max-jobs 1 -- 'seq 100000; sleep {}' ::: 0 600 2>err | head -n 1
    [ ! -s err ]
    run -1 bash -c 'brim run -- echo ::: kept also >/dev/full'
    [ "$(grep -c 'No space left' <<<"$output")" -eq 1 ]
    [ "$(brim log 3)" = kept ]
}

@test "on a terminal there is a bar with an ETA range, and Ctrl-Z and Ctrl-C reach the jobs" {
    brim run -q -- 'echo $$ >pid; exec sleep {}' ::: 1
    terminal new-session -d -x 80 -y 24 'bash --norc'
    terminal send-keys "rm pid; seq 600 620 | brim run --max-jobs 1 -- 'echo \$\$ >pid; exec sleep {}'" Enter
    eventually screen_shows '^\[-+\] 0/21 +1 running.*ETA [0-9a-z.]+ to [0-9]'
    terminal send-keys C-z
    eventually is_stopped "$(<pid)"
    terminal send-keys fg Enter
    eventually state_is 2 running
    terminal send-keys C-c
    eventually screen_shows '1 cancelled, 20 not run; interrupted'
    is_gone "$(<pid)"
}

@test "every command has help, and a failed write to stdout is an error" {
    for command in $(brim --help | awk '/^  [a-z]/ { print $1 }'); do
        brim "$command" --help | grep -q "^Usage: brim $command"
    done
    run -1 bash -c 'brim --help >/dev/full'
}
