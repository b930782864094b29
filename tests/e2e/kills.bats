#!/usr/bin/env bats
# KILLS sets how many processes are killed, and SEED which.
load helpers
export BATS_TEST_TIMEOUT=$((180 + ${KILLS:-0}))

# Half of the callers are niced, so that their spawners are started by clients.
submit_until_told() {
    local n id
    for ((n = 0; ; n++)); do
        [ ! -e enough ] || return 0
        if id=$(nice -n $((n % 2)) brim submit -- sh -c "echo \$BRIM_JOB_ID s$n >>ran; echo $n; sleep 0.$((n % 3))"); then
            echo "$id $n" >>acknowledged
        fi
        sleep 0.05
    done
}

# Resumes each list until it has succeeded. Half of the lists have jobs brief enough to share
# supervisors and commits.
run_until_told() {
    local list flags count pause
    for ((list = 0; ; list++)); do
        [ ! -e enough ] || return 0
        count=40 pause='sleep 0.05;'
        if ((list % 4 == 0 || list % 4 == 3)); then count=300 pause=; fi
        seq -f "r$list-%g" "$count" | tee -a wanted |
            sed "s/.*/echo \$BRIM_JOB_ID & >>ran; $pause echo &/" >"jobs$list"
        flags=(--quiet "--joblog=log$list")
        until nice -n $((list % 3)) brim run -k "${flags[list % 2]}" --resume "jobs$list" >>delivered; do :; done
    done
}

@test "seeded kills of daemons, spawners, supervisors and clients lose nothing" {
    # The check for leaks at exit reports an error of its own when its process is killed meanwhile.
    ASAN_OPTIONS+=:detect_leaks=0
    RANDOM=${SEED:-20261229}
    in_background submit_until_told 2>submit.err
    submitter=$pid
    in_background run_until_told 2>run.err
    names=(brimd brim-spawner brim-supervisor brim)
    for ((kills = 0; kills < ${KILLS:-100}; )); do
        sleep "$(printf '0.%03d' $((RANDOM % 120)))"
        name=${names[RANDOM % 4]}
        mapfile -t pids < <(processes_named "$name")
        if ((${#pids[@]})) && kill -9 "${pids[RANDOM % ${#pids[@]}]}" 2>/dev/null; then
            echo "$name" >>killed
            kills=$((kills + 1))
        fi
    done
    touch enough
    wait "$submitter" "$pid"
    brim wait || true
    brim ls --all --json | jq -r '.[] | "\(.id) \(.state) \(.run != null)"' >states
    twice=$(comm -23 <(sort delivered | uniq -d) <(cut -d ' ' -f 2 ran | sort | uniq -d) | wc -l)
    echo "# $(sort killed | uniq -c | xargs); $(wc -l <ran) commands began; $twice outputs came twice" >&3

    # No job began twice, and no command that had succeeded began again.
    [ -z "$(cut -d ' ' -f 1 ran | sort | uniq -d)" ]
    sort -n ran | awk 'NR == FNR { state[$1] = $2; next }
        done[$2] { print "again: " $0; exit 1 } state[$1] == "done" { done[$2] = 1 }' states -
    # Only a killed client cancels jobs. Any other job began, and is done unless it was lost.
    awk 'NR == FNR { began[$1] = 1; next }
        !($2 == "cancelled" && $3 == "true") && !(began[$1] && $2 ~ /done|lost/) { print; exit 1 }' ran states
    while read -r id n; do
        grep -qx "$id lost false" states || [ "$(<"home/jobs/$id.out")" = "$n" ]
        grep -qx "$id s$n" ran
    done <acknowledged
    diff <(sort -u delivered) <(sort wanted)
    [ "$(sort -u killed | wc -l)" -eq 4 ]
    [ "$(sqlite3 home/store.db 'PRAGMA integrity_check')" = ok ]
    gives ".done == $(grep -c ' done' states) and .queued + .running == 0" status --json
}
