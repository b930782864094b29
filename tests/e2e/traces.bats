#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
load helpers

# made_up_trace TASKS STEP: tasks of 40 steps whose use flips between a tenth and a half of a core.
made_up_trace() {
    awk -v tasks="$1" -v step="$2" 'BEGIN {
        srand(1)
        print "task,time,cpu,request,name,machine"
        for (task = 0; task < tasks; task++)
            for (age = 0; age < 40; age++)
                printf "t%d,%d,%.3f,1,n%d,m%d\n", task, step * (task + age),
                    0.1 + 0.4 * (age % 2) + 0.02 * rand(), task % 3, task % 2
    }'
}

@test "eval usage compares all predictors, and writes one's forecasts" {
    made_up_trace 40 300 >trace.csv
    gives '(.predictors | length) == 12 and (.distributions | map(.predictor)) == ["net", "brim"] and
           (.predictors | map({(.predictor + .inputs): .r2}) | add | .brimown > 0.9 and .lastcpu < 0.2)' \
        eval usage trace.csv --train trace.csv --json
    brim eval usage "$samples/traces/usage.csv" --predictor LAST --out out.csv
    has_lines out.csv 16
    grep -x 'j2,1,1.25,1.25,1.25,1.25' out.csv
}

@test "a sweep sets utilization against overload, and says where it cannot judge" {
    made_up_trace 25 300 >trace.csv
    gives '.policies | map(select(.policy == "borg")) | .[0].overload == 0 and .[-1].overload > 0
           and .[0].utilization < .[-1].utilization' replay admit trace.csv --cores 3 --sweep --json
    gives '.policies | map(.promise) == ["too short", "too short"]' \
        replay admit trace.csv --cores 3 --policy verin --risk 1e-4,1e-5 --json
    BRIM_RISK=5% gives '.setting == 0.05' replay admit trace.csv --cores 3 --policy brim --json
    sweep=(replay admit trace.csv --cores 3 --sweep --policy brim --json)
    gives '.policies | map(.setting) == [0.02]' "${sweep[@]}" --risk 2%
    BRIM_RISK=2% gives '(.policies | length) == 6 and (.finding | contains("brim at risk 2% gets"))' "${sweep[@]}"
}

@test "with --pause, tasks that rise together are taken back, and each pause is written" {
    awk 'BEGIN {
        print "task,time,cpu,request"
        for (task = 0; task < 300; task++)
            for (age = 0; age < 30; age++)
                printf "t%d,%d,%s,2\n", task, 300 * age, (task < 200 || age < 10 ? 0.1 : 2)
    }' >trace.csv
    admit=(replay admit trace.csv --cores 16 --policy brim --json)
    gives '.paused == 0 and .longest_overload > 3600' "${admit[@]}"
    gives '.paused > 0 and .longest_overload == 300' \
        "${admit[@]}" --pause --out starts.csv --pauses pauses.csv
    awk -F, 'FNR == 1 { next } FILENAME == "starts.csv" { free[$1] = $2 + 1; next }
        { rows++; if ($2 < free[$1] || $3 <= $2) bad = 1; free[$1] = $3 + 1 } END { exit bad || !rows }' \
        starts.csv pauses.csv
    [ "$(head -n 1 pauses.csv)" = task,from,to ]
    refused 2 "only the policy brim" brim replay admit trace.csv --cores 16 --policy verin --pause
    refused 2 "goes with --pause" brim "${admit[@]}" --out starts.csv --pauses pauses.csv
    refused 2 "of its own" brim "${admit[@]}" --pause --out starts.csv --pauses starts.csv
    refused 2 overwritten brim "${admit[@]}" --pause --out starts.csv --pauses trace.csv
}

@test "wrong usage is refused before any work" {
    trace=$samples/traces/usage.csv
    refused 2 --cores brim replay admit "$trace"
    refused 2 verin brim replay admit "$trace" --cores 4 --policy best
    refused 2 --risk brim eval peak "$trace" --risk 2
    refused 2 "single --risk" brim eval peak "$trace" --risk 1%,2% --predictor brim --out out.csv
    refused 2 "not a model" brim eval usage "$trace" --model "$trace"
    refused 2 --inputs brim eval usage "$trace" --predictor last --inputs all
    cp "$trace" train.csv
    refused 2 overwritten brim eval usage "$trace" --train train.csv --predictor last --out train.csv
    refused 1 "needs 1,000" brim train "$trace"
    refused 1 "no job" brim export
}

@test "eval peak tells the planner about cores, memory and the worst overload" {
    run -0 brim eval peak "$samples/traces/usage.csv" --horizon 5m --predictor borg --phi 0.2
    [[ ${output//$'\n'/ } == "borg frees 80% of a machine's requested cores, with overload in "*"9.6 of the 12 cores"*"Memory would not run out"*"on m1 lasted 5m00s and was 0.9 cores deep"* ]]
    gives '.savings == null and (.finding | contains("--horizon"))' \
        eval peak "$samples/traces/usage.csv" --predictor brim --json
}

# rising_trace STEPS: one task that uses one of its two cores, and from step 300 more in each step.
rising_trace() {
    awk -v steps="$1" 'BEGIN { print "task,time,cpu,request"
        for (i = 0; i < steps; i++) print "a," 300 * i "," (i < 300 ? 1 : 1.05 ^ (i - 300)) ",2" }'
}

@test "a finding's first sentence says that its risk was broken, or how much data would judge it" {
    rising_trace 400 >rising.csv
    gives '.promise == "broken" and (.finding | startswith("The risk of 1% was broken"))' \
        eval peak rising.csv --horizon 1h --predictor brim --json --html page.html
    grep '<h1>The risk of 1% was broken' page.html
    rising_trace 300 >steady.csv
    gives '.promise == "too short" and .needed_seconds == 3624 * 300 and
           (.finding | test("^brim at risk 1% frees \\d+% .*, but the risk of 1% cannot be judged.*13 days"))' \
        eval peak steady.csv --horizon 1h --predictor brim --json
    gives '.promise == "kept" and (.finding | test("^brim at risk 20%.*was kept"))' \
        eval peak steady.csv --horizon 1h --predictor brim --risk 20% --json
    made_up_trace 25 300 >trace.csv
    gives '.finding | split(". ")[0] | test("% (more|less) .* overload in .* cannot be judged")' replay admit trace.csv --cores 3 --json
    gives '.finding | split(". ")[0] | test("% (more|less) .* overload in .* cannot be judged")' \
        replay place trace.csv --cluster "$samples/clusters/plain.csv" --json
}

@test "eval peak says when the warm-up leaves nothing to free" {
    rising_trace 20 >short.csv
    gives '.finding | contains("shorter than the warm-up") and (contains("frees") | not)' \
        eval peak short.csv --horizon 10m --json
    gives '.finding | contains("frees 1 of")' eval peak short.csv --horizon 10m --predictor oracle --json
    made_up_trace 40 300 >trace.csv
    gives '.finding | contains("still in their warm-up")' eval peak trace.csv --horizon 10m --json
}

@test "replay reclaim offers what a steady task leaves, beside the rules that it is measured against" {
    rising_trace 300 >steady.csv
    gives '(.policies | map({(.policy): .reclaimed}) | add) as $by | $by.brim > 0.15 and $by.brim < 0.5 and
           ($by.koordinator * 100 | round) == 10 and $by.oracle == 0.5 and
           (.policies | map(.violation_rate)) == [0, 0, 1, 0]' replay reclaim steady.csv --horizon 1h --json
    gives '.policies[3] | .offered_cores == 7 and .reclaimed_cores == 1' replay reclaim steady.csv --horizon 1h --cores 8 --json
    gives '.finding | contains("a shorter --horizon")' replay reclaim steady.csv --json
    rising_trace 400 >rising.csv
    gives '.policies[0].violation_rate > 0' replay reclaim rising.csv --horizon 1h --json
    refused 2 'one value' brim replay reclaim steady.csv --risk 1%,2%
    awk -F , -v OFS=, 'NR > 1 { $2 -= 600000 } 1' steady.csv >early.csv
    gives '.policies[0].reclaimed > 0.15' replay reclaim early.csv --horizon 1h --json
    refused 2 'above 0' brim replay reclaim steady.csv --cores 0
    refused 2 '7 days' brim replay reclaim steady.csv --horizon 8d
}

@test "every command passes on a warning about its trace" {
    made_up_trace 40 300 | awk -F , -v OFS=, 'NR > 1 { $3 *= 10 } 1' >percent.csv
    for command in 'eval peak' 'replay reclaim' 'eval usage --predictor last' 'replay admit --cores 64 --policy request' \
        "replay place --cluster $samples/clusters/plain.csv --policy rank" train; do
        # shellcheck disable=SC2086
        gives '.warnings[0] as $warning | ($warning | contains("in percent")) and (.finding | endswith($warning))' \
            $command percent.csv --json 2>stderr
        grep 'warning: CPU use is 3.1 times the request' stderr
    done
}

within_memory() (
    ulimit -v "$1"
    exec brim "${@:2}"
)

@test "a command that runs out of memory says so, and leaves no file" {
    if ldd "$build/bin/brim" | grep -q asan; then skip "a sanitizer cannot run under ulimit -v"; fi
    made_up_trace 40 300 >trace.csv
    mkdir made
    for command in 'train --out made/model' 'eval usage --predictor ridge --out made/csv --html made/html'; do
        # Each limit, in KiB, stops it at another allocation: GLib's, a thread's stack, or OpenBLAS's.
        for ((limit = 20000; ; limit += 6000)); do
            # shellcheck disable=SC2086
            within_memory $limit $command trace.csv >out 2>err && break || status=$?
            [ -z "$(ls made)" ]
            grep -q 'error while loading shared libraries' err && continue
            tail -n 1 err | grep '^brim: .*out of memory'
            [ "$status" -eq 1 ]
        done
        rm made/*
    done
    endless() { awk 'BEGIN { print ARGV[1]; for (i = 1; ; i++) print i "," i ",1,1" }' "$1"; }
    refused 1 'out of memory' within_memory 100000 eval peak - < <(endless task,time,cpu,request)
    refused 1 'out of memory' within_memory 100000 replay backfill - < <(endless job,submit,run,cpus)
}

@test "a task that moves counts on each machine for eval peak, and as one elsewhere" {
    printf '%s\n' task,time,cpu,request,machine a,300,1,2,m1 a,600,1,2,m1 a,900,2,2,m2 a,1200,2,2,m2 >moves.csv
    cat >moves.json <<'END'
{"status": "success", "data": {"resultType": "matrix", "result": [
  {"metric": {"pod": "a", "node": "m2"}, "values": [[900, "2"], [1200, "2"]]},
  {"metric": {"pod": "a", "node": "m1"}, "values": [[300, "1"], [600, "1"]]}]}}
END
    for trace in moves.csv moves.json; do
        [ "$(brim eval peak $trace --request 2 --predictor oracle --out - | xargs)" = \
            "machine,time,peak m1,300,1 m1,600,0 m2,900,2 m2,1200,0" ]
        gives '.tasks == 1 and .rows == 4' eval usage $trace --request 2 --predictor last --json
    done
}

@test "a gap is reported in words that hold for every command" {
    printf '%s\n' task,time,cpu,request a,0,1,2 a,300,1,2 a,1200,1,2 >gap.csv
    run -0 brim eval usage gap.csv --predictor last
    [[ $output == *"1 gap of 2 steps in all, in which a task has no sample"* ]]
}

@test "training repeats, and its model serves studies" {
    made_up_trace 40 300 >trace.csv
    run -0 --separate-stderr brim train trace.csv --out one.model
    [[ $stderr == *"examples shown"* ]]
    brim train trace.csv --out two.model
    cmp one.model two.model
    gives '.r2 > 0.9' eval usage trace.csv --model one.model --predictor brim --json
    gives '.model == null' status --json
}

@test "the daemon uses a trained model where it is better, and outlives a damaged one" {
    # The first forecaster is slow to believe that a busy job has gone idle.
    made_up_trace 40 1 | awk -F , -v OFS=, 'NR > 1 { $3 = 0.001 } 1' >trace.csv
    brim submit -- flock -s gate true
    brim train trace.csv
    gives '.model | contains("examples")' status --json
    brim submit -- bash -c 'work --seconds 2 --mib 1; flock -s gate true'
    eventually job_is 2 '.basis == "the trained model" and .predicted_cores < 0.1'
    echo damage >>"$BRIM_HOME/usage.model"
    gives '.model | contains("damaged")' status --json
    open_gate
    brim wait
    brim gc --forget
    gives '.model == null' status --json
}

@test "recorded jobs can be exported, studied and trained on" {
    repeat 6 'work --seconds 0.3 --mib 1' | brim run --cpus 2 -
    brim export --step 0.1 >jobs.csv
    awk -F , 'NR > 1 && $4 == 2 && $5 ~ /^work-/ { rows++; sum += $3 } END { exit !(rows >= 6 && sum / rows > 0.5) }' jobs.csv
    gives '.tasks == 6' eval usage jobs.csv --predictor last --json
    repeat 16 'sleep 1' | brim run --cpus 0.1 -
    gives '.tasks == 22 and .examples > 1000' train --json --step 0.01
}

# Four hours of a pod whose container uses half of its 2 cores and restarts once.
made_up_metrics() {
    awk -v start="$START" 'function series(name, labels, first, slope, reset, time) {
        for (time = 0; time <= 14400; time += 60)
            printf "%s{namespace=\"shop\",pod=\"web-0\",node=\"n1\"%s} %d %d\n", name, labels,
                first + slope * (time > reset ? time - reset : time), start + time
    }
    BEGIN {
        series("container_cpu_usage_seconds_total", ",id=\"/pod\"", 0, 1, 1e9)
        series("container_cpu_usage_seconds_total", ",id=\"/pod/app\",container=\"app\"", 0, 1, 7200)
        series("container_memory_working_set_bytes", ",container=\"app\"", 800, 0, 1e9)
        series("kube_pod_container_resource_requests", ",container=\"app\",resource=\"cpu\"", 2, 0, 1e9)
        series("kube_pod_container_resource_requests", ",container=\"app\",resource=\"memory\"", 1000, 0, 1e9)
        print "# EOF"
    }'
}

@test "the manual's queries work against a real Prometheus" {
    START=$((EPOCHSECONDS / 3600 * 3600 - 86400))
    END=$((START + 14400))
    made_up_metrics >metrics.txt
    promtool tsdb create-blocks-from openmetrics metrics.txt data
    : >prometheus.yml
    in_background prometheus --config.file=prometheus.yml --storage.tsdb.path=data \
        --web.listen-address=127.0.0.1:0 2>prometheus.log
    eventually grep -q 'ready to receive' prometheus.log
    PROMETHEUS=http://$(sed -n 's/.*"Listening on" address=//p' prometheus.log)
    export START END PROMETHEUS no_proxy=127.0.0.1
    sed -n '/^fetch()/,/^brim /p' "$BATS_TEST_DIRNAME/../../docs/formats.md" >manual.sh
    # shellcheck source=/dev/null
    . ./manual.sh
    ask=(eval peak --horizon 1h --predictor oracle --json)
    holds='.tasks == 1 and .rows == 48 and .savings == 0.5'
    gives "$holds and .memory_factor == 1.25 and (.finding | contains(\"memory would run out\"))" \
        "${ask[@]}" cpu.json requests.json memory.json

    END=$((START + 9000)) fetch container_cpu_usage_seconds_total >early.json
    START=$((START + 6000)) fetch container_cpu_usage_seconds_total >late.json
    gives "$holds" "${ask[@]}" late.json early.json requests.json

    fetch 'sum by (pod) (container_cpu_usage_seconds_total{container!=""})' >summed.json
    fetch 'sum by (pod) (kube_pod_container_resource_requests{resource="cpu"})' >asked.json
    gives "$holds" "${ask[@]}" summed.json --requests asked.json
    fetch 'sum by (pod) (rate(container_cpu_usage_seconds_total{container!=""}[5m]))' >rate.json
    gives '.savings > 0.49 and .savings < 0.51' "${ask[@]}" rate.json --requests asked.json
    fetch 'sum(' >wrong.json
    refused 2 "wrong.json:1: is an error from Prometheus" brim "${ask[@]}" wrong.json
}

@test "on the SURF trace, brim keeps its risk above the tuned rule's utilization" {
    needs_data usage
    gives '.overload <= 0.01 and .utilization > 0.82' replay admit "$DATA/usage/surf-test.csv.gz" \
        --cores 256 --policy brim --json
}

@test "a trace whose tasks all start at once gets no verdict on admission" {
    seq 40 | awk 'BEGIN { print "task,time,cpu,request" } { print "a," 300 * $1 ",5,2\nb," 300 * $1 ",5,2" }' >few.csv
    gives '.finding | startswith("The trace has too few tasks")' replay admit few.csv --cores 4 --json
}
