#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
load helpers
load http
load browser

hostile='<script>window.hit=1</script><img src=x onerror="window.hit=1">'

stays_text() {
    page_has '!window.hit && $$("script").length == 1 && !$("img")'
}

# report NAME TITLES ARGUMENT...: the page has the command's finding first, and charts of these titles.
report() {
    brim "${@:3}" --html "$1.html" --json >"$1.json"
    visit "file://$PWD/$1.html"
    page_has "$(jq .finding "$1.json").startsWith(\$('main').firstElementChild.querySelector('h1').innerText)"
    page '$$("figcaption strong").map((title) => title.innerText).join("; ")' | tee /dev/stderr | grep -qiE "$2"
    page_has "\$('#command').innerText.startsWith('brim $3 $4') && \$('#settings dd') &&
        \$('#input').innerText.includes('${5##*/}')"
    look "$1" 360 dark
    page_has '$$(".results td").every((cell) => (cell.offsetWidth || !cell.textContent) && cell.getBoundingClientRect().right <= innerWidth)'
    look "$1" 1280 light
    kept_to "file://$PWD/$1.html"
}

made_up_log() {
    awk -v jobs="$1" 'BEGIN { srand(1); print "job,user,name,submit,run,limit,cpus"
        for (i = 0; i < jobs; i++) { kind = int(9 * rand())
            print i ",u" kind % 4 ",sim" kind "," 1.7e9 + 400 * i "," int(30 * 2 ^ kind * (1 + rand())) ",20000," 1 + kind % 3 } }'
}

made_up_trace() {
    awk 'BEGIN { srand(1); print "task,time,cpu,request,machine"
        for (task = 0; task < 24; task++) for (step = 0; step < 60; step++)
            print "t" task "," 300 * (step + 2 * task) "," (1 + task % 3) * rand() / 2 ",2,m" task % 2 }'
}

@test "each study of a log writes a page that stands alone" {
    made_up_log 600 >log.csv
    report runtime 'against actual.*kept' eval runtime log.csv
    look_all_ways runtime
    report backfill 'against capacity' replay backfill log.csv --cpus 8
}

@test "waste writes a page that stands alone, where names stay text" {
    made_up_log 200 | awk -v name="${hostile//\"/}" -F, -v OFS=, 'NR == 1 { print $0, "cpu_time,memory,memory_request" }
        NR > 1 { if ($2 == "u3") $2 = name; print $0, $5 * 0.6, 2e8 + 1e4 * $5, "8G" }' >log.csv
    report waste 'core-hours.*GB-hours' waste --top=9 log.csv
    page_shows '(was 8G)'
    page_shows '<script>'
    stays_text
    report memory 'against jobs killed.*against used' eval memory log.csv
}

@test "each study of a trace writes a page that stands alone" {
    made_up_trace >trace.csv
    report usage 'forecast.*against actual.*kept' eval usage trace.csv --predictor brim
    report peak 'against capacity.*against overload.*against actual.*kept' eval peak trace.csv --horizon 1h
    report unscored '^"load against capacity"$' eval peak trace.csv
    page_shows 'a shorter --horizon'
    report admit 'against capacity.*busy against overload.*kept' replay admit trace.csv --cores 8
    report reclaim 'reclaimed against overload' replay reclaim trace.csv --horizon 1h
    report place 'against capacity.*power curves' replay place trace.csv --cluster "$samples/clusters/plain.csv"
}

@test "a report on 100,000 jobs stays small, and one on a single job draws" {
    made_up_log 1 >one.csv
    report one 'against actual' eval runtime one.csv
    made_up_log 100000 >many.csv
    report long 'against actual' eval runtime many.csv --predictor last2
    page_shows 100,000
    [ "$(stat -c %s long.html)" -lt 600000 ]
}

@test "a page changes no figure, replaces no input, and is not left half written" {
    made_up_log 50 >log.csv
    diff <(brim eval runtime log.csv --json) <(brim eval runtime log.csv --json --html page.html)
    cp page.html before.html
    refused 2 input brim eval runtime log.csv --html log.csv
    refused 2 . brim eval runtime log.csv --predictor last --out page.html --html page.html
    echo nonsense >bad.csv
    refused 2 bad.csv brim eval runtime bad.csv --html page.html
    cmp page.html before.html
    brim eval runtime log.csv --html - >piped.html
    [ "$(head -n 1 piped.html) $(tail -n 1 piped.html)" = '<!doctype html> </html>' ]
}

@test "names stay text in a report" {
    made_up_trace >"${hostile//\//}.csv"
    printf 'node,cores,memory_gb,speed,w0,w100,model\n"%s",8,9,1,50,100,"%s"\n' "${hostile//\"/\"\"}"{,} >cluster.csv
    brim replay place ./*img*.csv --cluster cluster.csv --html page.html >/dev/null
    visit "file://$PWD/page.html"
    page_shows '<script>window.hit=1<script><img src=x'
    page_has '$("#charts").dataset.charts.includes("</script><img")'
    stays_text
    kept_to "file://$PWD/page.html"
}

@test "the dashboard asks for the token, keeps it out of sight, and says when brim is gone" {
    serve
    visit "$url/"
    page_has '$("#token").offsetParent && !$("#tiles").children.length'
    look door 360 light
    type_into '#token' wrong
    click '#door button'
    eventually page_shows 'That is not the token'
    type_into '#token' "the dashboard is at $url/?token=$token"
    click '#door button'
    eventually page_shows 'The queue is empty'

    visit "$url/?token=$token"
    eventually page_shows 'No job yet'
    page_has '!location.search && $("#slurm").hidden'
    look_all_ways empty
    kept_to "$url/"
    driver /refresh '{}'
    eventually page_shows 'No job yet'
    # The page's clock is put forward, as when a hidden tab has not been woken.
    page_has '(polling.answeredAt -= 600000, drawAge(), document.title.startsWith("Stale for 10m"))'
    refreshed
    page_has '!$(".stale") && document.title == "Idle · brim"'
    brim stop
    refreshed
    page_shows "Start it with brim serve --listen $port"
    page_has '$(".stale") && /^These figures are \d+\w+ old/.test($("#age").innerText) && /^Stale/.test(document.title)'
}

@test "the dashboard shows load, risk, ETAs, reasons and nodes, and names stay text" {
    serve
    echo 'flock -s gate true' >job.sh
    printf 'Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand\n1\t:\t%s\t600\t0\t0\t0\t0\tsh job.sh\n' \
        "$(($(date +%s) - 900))" >joblog
    brim import joblog
    brim submit --risk 2% --name "$hostile" -- sh job.sh
    brim submit --after 1 -- echo "$hostile" $'\e[31m\xe2\x80\xae'
    brim submit --risk 2% -- flock -s gate true
    brim slurm undo
    sqlite3 home/slurm.db "INSERT INTO scoreboard (cycled, shared_steps, overloaded_steps, risk)
        VALUES (unixepoch(), 400, 2, 0.01); INSERT INTO nodes VALUES ('$hostile', 'mixed', 64, 80, 41.5, 9, 2, 10)"
    visit "$url/?token=$token"
    eventually page_has '/Risk asked\s+2%/.test($("#tiles").innerText) && /Risk seen\s+\d/.test($("#tiles").innerText)'
    eventually page_has 'Chart.getChart($("canvas")).data.datasets.some((set) => set.fill && set.data.length > 3)'
    page_shows '2 jobs running, 1 queued'
    page_has '/^in \d+m/.test($("#job1 .end").innerText)'
    page_shows 'it runs after job 1'
    page_shows 'asked for a risk of 1%, and has seen 0.5%'
    page_has "\$\$('td.code').filter((cell) => cell.innerText.includes('<script>window.hit=1</script>')).length == 3"
    page_has '!/[\x1b\u202e]/.test(document.body.innerText)'
    stays_text
    look_all_ways busy
    brim pause 3
    refreshed
    page_shows '1 job running, 1 paused, 1 queued'
    brim resume 3
    open_gate
    eventually page_shows 'The queue is empty'
    kept_to "$url/"
}

@test "the dashboard and /metrics show the nodes that brim slurm serve reads, and say when it has stopped" {
    # Stand-ins for Slurm's commands: 30 nodes, of which n7 runs a job and n9 is drained.
    mkdir slurm
    cat >slurm/sinfo <<'END'
#!/bin/bash
mark=${*: -1} && mark=${mark##*:}
for node in n{1..30}; do
    case $node in n7) state='mixed|6/2/0/8' ;; n9) state='idle+drain|0/0/8/8' ;; *) state='idle|0/8/0/8' ;; esac
    row="$node|$node|main|$state|4000|0|10|1:4:2|" && echo "${row//|/$mark}"
done
END
    chmod +x slurm/sinfo
    for name in scontrol squeue sacct; do ln -s /bin/true slurm/$name; done
    serve
    visit "$url/?token=$token"
    eventually page_shows 'No job yet'
    page_has '$("#slurm").hidden'
    api /metrics
    run ! grep slurm_ answer

    PATH=$PWD/slurm:$PATH in_background brim slurm serve --history 1h 2>slurm.log
    eventually answers '.total == 30' /v1/slurm
    refreshed
    page '$$("#nodes tbody tr").map((row) => [...row.cells].map((cell) => cell.textContent).join(" "))' |
        holds '.[6] == "n7 mixed 8 6 ? 0 0 10" and .[8] == "n9 idle+drain 8 0 0 0 0 10"'
    page_has '/^Last read/.test($("#cluster").innerText) && !$("#cluster.alarm") && !/risk/.test($("#cluster").innerText)'
    look slurm 360 light
    look slurm 1280 dark
    click '#nodes-Last'
    eventually page_shows '26 to 30 of 30'
    api /metrics
    promtool check metrics <answer
    [ "$(grep -cE '^brim_slurm_(nodes 30|unsampled_nodes 1|cpus 240|allocated_cpus 6|journal_readable 1)$' answer)" = 5 ]
    run ! grep slurm_stated_risk answer

    kill "$pid"
    finish
    sqlite3 home/slurm.db 'UPDATE scoreboard SET cycled = cycled - 3600'
    refreshed
    page_has '/Is brim slurm serve running/.test($("#cluster.alarm").innerText)'
    kept_to "$url/"
}

@test "the dashboard shows the nodes of brim kube serve, in place of a queue that has had no job" {
    serve
    # It only makes the store, since this server is no cluster. tests/kube has a real one.
    echo "{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: '$url'}}]}" >cluster
    in_background brim kube serve --dry-run --kubeconfig cluster 2>kube.log
    eventually grep -q following kube.log
    kill "$pid"
    finish
    sqlite3 home/kube.db "UPDATE summary SET mode = 'publishing', judged = 400, violated = 2, waiting_pods = 7;
        INSERT INTO nodes VALUES ('n1', 8, 8, 1, 3.2, 4.8, 4.8, 3, 2.1, 5, 2, 1, 0), ('$hostile', 8, 8, NULL, 8, 0, NULL, 0, NULL, 1, 0, 0, 1)"
    visit "$url/?token=$token"
    eventually page_shows '4.8 of 16 cores are offered'
    page_has '$("#machine").hidden && /seen is 0.5%, in 400 .* 3 cores, with 7 waiting/.test($("#kube-summary").innerText)'
    page '$$("#kube-nodes tbody tr").map((row) => [...row.cells].map((cell) => cell.textContent).join(" "))' |
        holds '(.[0] | endswith(" stale 8 8 ? 8 0 – 0 0 ?")) and .[1] == "n1 warming 8 8 1 3.2 4.8 4.8 2 3 2.1"'
    stays_text
    look kube 360 dark
    look kube 1280 light
    api /metrics
    promtool check metrics <answer
    sqlite3 home/kube.db 'UPDATE summary SET seen = seen - 3600'
    brim submit -- true
    refreshed
    page_has '!$("#machine").hidden && /Is brim kube serve running/.test($("#kube-summary.alarm").innerText)'
}

@test "the dashboard shows failures, folds batches, and opens a job to its output, which stays text" {
    serve
    run -1 brim run - <<<$'true\nexit 3\ntrue'
    printf '%s\n\e[31mred\e[0m\n10%%\r99%%\n' "$hostile" >words
    brim submit -- sh -c "cat words; work --seconds 0.05; exit 7 # $(printf 'x%.0s' {1..300})end"
    brim submit -- true
    run -1 brim wait
    visit "$url/?token=$token"
    eventually page_has 'document.title == "2 jobs failed · Idle · brim" && /2 jobs failed/.test($("h1").innerText)'
    page_has '$$("#jobs .opens").map((row) => row.id + row.matches(".failed")).join() == "job5false,job4true,batch1true"'
    page_has '/2 done, 1 failed/.test($("#batch1").innerText)'
    click '#stage-failed'
    eventually page_has '!$("#job5")'
    page '$("#open-batch1").click(), $("#job4").click()'
    driver /refresh '{}'
    eventually page_has '$$("#jobs .opens").map((row) => row.id).join() == "job4,batch1,job2"'
    page_has '/#2 .*exit 3/.test($("#job2").innerText) && /xend[^]*exit status 7[^]*Ended/.test($("#details4").innerText)'
    [ "$(page '$(".tail").innerText' | jq -r .)" = "$hostile"$'\nred\n99%' ]
    eventually page_has 'Chart.getChart($("#details4 canvas")).data.datasets[0].data.length'
    stays_text
    for width in 360 1000; do look failed "$width" light; done
}

@test "the dashboard names a submitted batch as the reasons of other jobs do" {
    serve
    brim submit --at +1h -- echo ::: a b
    brim submit --after b1 -- true
    visit "$url/?token=$token"
    eventually page_has '/after b1/.test($("#job3")?.innerText)'
    page_has '$("#open-batch1").innerText == "b1"'
    look named 360 light
}

@test "a refresh of the dashboard keeps the scroll, the selection, the focus and a click in progress" {
    serve
    brim pause
    for job in 1 2 3; do brim submit -- echo "job $job"; done
    visit "$url/?token=$token#job1=open&job2=open&job3=open"
    eventually page_has '$("#details3")'
    look opened 360 light
    page '$("#open-job2").focus(), getSelection().selectAllChildren($("#job2 .code")),
        $("#job2").scrollIntoView(), window.before = $("#job2").getBoundingClientRect().top'
    brim submit --priority 1 -- true
    brim cancel 1
    refreshed
    page_has '$$("#jobs .opens").map((row) => row.id).join() == "job4,job2,job3,job1"'
    page_has 'document.activeElement.id == "open-job2" && String(getSelection()).includes("job 2") &&
        scrollY > 0 && Math.abs($("#job2").getBoundingClientRect().top - before) < 2'

    page 'getSelection().empty()'
    read -r x y < <(page '$("#job3 .state").getBoundingClientRect().toJSON()' | jq -r '"\(.x + 5) \(.y + 5)"')
    mouse Pressed "$x" "$y"
    brim submit -- true
    brim cancel 3
    page '(polling.delay = 0, refresh(), 0)'
    eventually page_has 'polling.delay > 0'
    mouse Released "$x" "$y"
    eventually page_has '/cancelled/.test($("#job3").innerText) && !$("#details3") && $("#details1")'
}

# The dashboard, the API, /metrics and top all put overload in the next step above a half.
all_expect_overload() {
    eventually page_has '/Risk now\s+(100|[5-9]\d)[.%]/.test($("#tiles").innerText)'
    answers '.forecast[0].risk > 0.5' /v1/load
    api /metrics
    awk '$1 == "brim_forecast_risk_ratio" { risk = $2 } END { exit !(risk > 0.5) }' answer
    gives '.forecast[0].risk > 0.5' top --json
}

@test "the risk now counts other work that wants more than the machine has" {
    [ "$(nproc)" -eq "$(getconf _NPROCESSORS_ONLN)" ] || skip "needs all CPUs"
    serve
    visit "$url/?token=$token"
    for ((i = 0; i < 2 * $(nproc); i++)); do in_background work --seconds 100 --mib 1; done
    all_expect_overload
}

@test "the risk now counts other work on the CPU that jobs are confined to" {
    serve
    visit "$url/?token=$token"
    in_background taskset -c "$(cpus 1)" work --seconds 100 --mib 1
    taskset -c "$(cpus 1)" brim submit -- work --seconds 100 --mib 1
    eventually gives '.overloaded_steps >= 6' status --json
    all_expect_overload
}

@test "the dashboard pages through 100,000 jobs" {
    serve
    brim pause
    seq -f 'true %.0f' 100000 >commands
    in_background brim run commands 2>/dev/null
    eventually gives '.queued == 100000' status --json
    visit "$url/?token=$token"
    eventually page_shows '100,000 jobs'
    click '#batch1'
    eventually page_shows '1 to 25 of 100,000'
    look_all_ways many
    click '#jobs1-Last'
    eventually page_shows '#100000 true 100000'
    kept_to "$url/"
    driver /refresh '{}'
    eventually page_shows '#100000 true 100000'
    page_has '$$("#jobs .member.opens").length == 25'
    click '#stage-ended'
    eventually page_has '$("#jobs").innerText.trim() == "None."'
}
