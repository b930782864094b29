#!/usr/bin/env bats
# What version 0.1.0 stored and started. RELEASE names a build of it; see `make test-upgrade`.
load helpers

old_home=$BATS_TEST_DIRNAME/../samples/home-0.1.0

# Numbers may differ by a thousandth, since the runs age while the test goes on.
answers_as_before() {
    "$old_home/ask" >answers.json
    jq -en --slurpfile old "$old_home/answers.json" --slurpfile new answers.json '
        [[$old, $new] | map([.. | scalars]) | transpose[] |
            if all(type == "number") then (.[0] - .[1] | fabs) <= (.[0] | fabs) / 1000 else .[0] == .[1] end] |
        all' >/dev/null || { diff "$old_home/answers.json" answers.json; return 1; }
}

learner_of() {
    sqlite3 "home/$1.db" 'SELECT hex(weights) FROM models'
}

warns_of() {
    gives ".warnings | any(test(\"$1\"))" status --json && grep -E "$1" home/daemon.log
}

@test "a home of 0.1.0 opens whole, gives the same answers, and its queue goes on" {
    "$old_home/restore"
    answers_as_before
    brim resume
    brim wait 26 27
    [ "$(brim log 26)" = "first in /" ]
    [ "$(brim log 27)" = second ]
    in_background env -C / sha256sum /dev/zero
    eventually gives '.[0] | .remaining != null and (.basis | test("4 runs of the same"))' eta --json "$pid"
    kill "$pid"
    brim run -- sleep ::: 0.1 0.2
    gives '.warnings == []' status --json
    run ! grep -e damaged -e newer home/daemon.log
    gives '.jobs == 0' import "$samples"/logs/{jobs.csv,joblog.tsv,sacct.txt} --json
}

@test "a learner from a newer brim is refused with advice, and left as it is" {
    "$old_home/restore"
    for store in store accounting watched; do
        sqlite3 "home/$store.db" "UPDATE models SET weights = x'0200000000000000ff'"
    done
    run -0 --separate-stderr brim predict -- sleep 0.2
    [[ $stderr == *"store.db has a run-time model from a newer brim"*"upgrade brim" ]]
    run -0 --separate-stderr brim import "$samples/logs/jobs.swf"
    [[ $stderr == *"accounting.db has a run-time model from a newer brim"* ]]
    brim resume
    brim run -- sleep ::: 0.1 0.2
    warns_of '/store.db .* newer brim.*upgrade'
    warns_of '/watched.db .* newer brim.*upgrade'
    brim stop
    for store in store accounting watched; do [ "$(learner_of $store)" = 0200000000000000FF ]; done
}

@test "a damaged learner is reported, and a new one is learned" {
    "$old_home/restore"
    length=$(learner_of store | wc -c)
    sqlite3 home/store.db "UPDATE models SET weights = substr(weights, 1, 999)"
    # This also shows that the answers depend on the learner.
    run ! answers_as_before
    [[ $output == *"store.db had a damaged run-time model"* ]]
    brim resume
    brim run -- sleep ::: 0.1 0.2
    warns_of 'damaged run-time model'
    brim stop
    [ "$(learner_of store | wc -c)" = "$length" ]
    gives '.warnings == []' status --json
}

@test "damaged rows are reported once, and the others are still used" {
    "$old_home/restore"
    sqlite3 home/store.db "UPDATE runs SET core_seconds = x'00' WHERE id = 3;
        UPDATE runs SET bin_seconds = -1 WHERE id = 4; UPDATE crowding SET levels = x'00';
        UPDATE jobs SET sizes = NULL WHERE id = 26"
    sqlite3 home/accounting.db "UPDATE timings SET sizes = x'00' WHERE rowid = 1"
    run -0 --separate-stderr brim predict -- sleep 0.5
    [[ $output == *"22 runs"* && $stderr == *"store.db has a damaged row in its table \`runs\`"* ]]
    [[ $stderr != *$'\n'* ]]
    run -0 --separate-stderr brim predict -- render --frames 250
    [[ $output == *"3 runs"* && $stderr == *"accounting.db has a damaged row"*timings* ]]
    brim resume
    brim wait 26 27
    brim run -- sleep ::: 0.1 0.2
    for table in jobs runs crowding; do warns_of "damaged row.*$table"; done
    brim status | grep '^Warning: .*damaged row'
    brim gc --forget
    gives '.warnings | any(test("runs")) | not' status --json
}

@test "imports and models from a newer brim are refused with advice, and left as they are" {
    "$old_home/restore"
    sqlite3 home/accounting.db 'PRAGMA user_version = 999'
    echo 'brim usage model 12' >home/usage.model
    cp home/{accounting.db,usage.model} .
    brim resume
    brim wait 26 27
    warns_of 'accounting.db .* newer brim.*upgrade'
    gives '.model | test("newer brim.*upgrade")' status --json
    grep 'usage.model is from a newer brim' home/daemon.log
    refused 1 'newer brim.*upgrade' brim train "$old_home/trace.csv.gz"
    cmp accounting.db home/accounting.db
    cmp usage.model home/usage.model
}

@test "jobs that run under the supervisor of 0.1.0 end, or are cancelled, under the new daemon" {
    [ -n "${RELEASE:-}" ] || skip "needs RELEASE"
    old=$RELEASE/bin/brim
    "$old" submit --cpus 0.1 -- sh -c 'echo 1 >>ran; echo before; flock -s gate true; echo after; exit 7'
    "$old" submit --cpus 0.1 -- sh -c 'echo 2 >>ran; echo $$ >second; exec flock -s gate true'
    "$old" submit --cpus 0.1 -- sh -c 'echo 3 >>ran; flock -s gate true'
    "$old" submit --after 3 -- sh -c 'echo 4 >>ran'
    # Only the old brim may ask, since the new one would replace the daemon.
    for _ in {1..600}; do
        if [ -s second ] && has_lines ran 3; then break; fi
        sleep 0.1
    done
    has_lines ran 3
    old_daemon=$("$old" status --json | jq .pid)

    jobs_are 'sort_by(.id) | map(.state) == ["running", "running", "running", "queued"]'
    eventually is_gone "$old_daemon"
    mapfile -t supervisors < <(processes_named brim-supervisor)
    [ "${#supervisors[@]}" = 3 ]
    for supervisor in "${supervisors[@]}"; do
        [ "/proc/$supervisor/exe" -ef "$RELEASE/libexec/brim/brim-supervisor" ]
    done
    brim cancel 2
    eventually is_gone "$(<second)"
    open_gate
    run ! brim wait
    jobs_are 'sort_by(.id) | map(.state) == ["failed", "cancelled", "done", "done"] and .[0].exit == 7'
    [ "$(brim log 1)" = $'before\nafter' ]
    [ "$(sort ran | paste -sd ' ')" = "1 2 3 4" ]
    gives '.warnings == []' status --json
}
