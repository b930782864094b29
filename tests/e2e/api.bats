#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
load helpers
load http

conforms() {
    /usr/bin/python3 "$BATS_TEST_DIRNAME/conforms.py" openapi.json "$@"
}

listening_sockets() {
    find "/proc/$1/fd" -type l -printf '%l\n' | tr -dc '0-9\n' |
        awk 'NR == FNR { own[$1]; next } $4 == "0A" && $10 in own { print $2 }' - /proc/net/tcp*
}

# steady COUNT REQUEST CORES: tasks that have always used so much.
steady() {
    jq -nc "[range($1) | {request: $2, cpu: [range(60) | $3]}]"
}

@test "HTTP is off unless asked for, and then on loopback" {
    [ -z "$(listening_sockets "$(daemon_pid)")" ]
    [ ! -e home/token ]
    serve
    [ "$(daemon_pid)" -eq "$pid" ]
    [[ $(listening_sockets "$pid") == 0100007F:* ]]
    [ "$(stat -c %a home/token)" = 600 ]
    run -1 grep -F "$token" serve.log
    BRIM_HOME=$PWD/home2 refused 1 'cannot listen.*in use' brim serve --listen "$port"
    refused 1 'running already' brim serve --listen 0
    refused 2 'not an address' brim serve --listen localhost
    refused 2 'needs --listen' brim serve --allow-host a
    refused 2 'not a name' brim serve --listen 0 --allow-host http://a/
    brim stop
    finish
    [ "$status" -eq 0 ]
}

@test "all but /healthz needs the token, which lasts and can be replaced" {
    serve
    answers .paths /v1/openapi.json
    for path in $(jq -r '.paths | keys[] | sub("{id}"; "1")' answer) /nothing; do
        wanted=$([ "$path" = /healthz ] && echo 200 || echo 401)
        [ "$(http "$path")" = "$wanted" ]
        [ "$(http "$path" -H "Authorization: Bearer ${token%?}x")" = "$wanted" ]
        [ "$(http "$path" -H "Authorization: Bearer ${token%?}")" = "$wanted" ]
    done
    [ "$(http "/v1/status?token=$token")" = 401 ]
    [ "$(http "/?token=$token")" = 200 ]
    [ "$(http /v1/status -H "authorization: bearer $token")" = 200 ]
    first=$token
    brim stop
    serve
    [ "$token" = "$first" ]
    brim stop
    echo short >home/token
    refused 2 'token:1: a token is' brim serve --listen 0
    rm home/token
    serve
    [ "$token" != "$first" ]

    refused 1 given brim serve --listen 0 --token-file given
    echo "$first" >given
    brim stop
    serve --token-file given
    [ "$(api /v1/status)" = 401 ]
    [ "$(token=$first api /v1/status)" = 200 ]
}

@test "only this machine's names pass as Host" {
    serve --allow-host Brim.Example.org
    for host in localhost LOCALHOST:1 127.0.0.1:9 '[::1]:80' brim.example.org:443 brim.example.org.; do
        [ "$(api /v1/status -H "Host: $host")" = 200 ]
    done
    for host in example.org localhost.example.org 127.0.0.1.example.org 192.0.2.1 localhost:x \
        localhost@example.org '[::1' :80; do
        rejects 403 'Host header' /v1/status -H "Host: $host"
    done
    rejects 403 'Host header' /healthz --http1.0 -H Host:
}

@test "every route is in the description, and answers as that says" {
    brim submit --name first -- true
    brim wait
    brim submit -- flock -s gate true
    brim submit --after 2 -- true
    serve
    answers '.openapi == "3.1.0"' /v1/openapi.json
    cp answer openapi.json
    eventually answers '.samples | length > 1' /v1/load
    for path in $(jq -r '.paths | keys[] | select(startswith("/v1"))' openapi.json); do
        example=$(jq -c ".paths[\"$path\"].post.requestBody.content[]?.example" openapi.json)
        [ -z "$example" ] || conforms "$path" request <<<"$example"
        answers . "${path/\{id\}/3}" "$example"
        conforms "$path" response <answer
    done
    diff <(jq -r '.paths | keys[]' openapi.json) \
        <(sed -n 's/^ *{"[A-Z]*", "\([^"]*\)".*/\1/p' \
            "$BATS_TEST_DIRNAME/../../src/drivers/api/routes.c" | LC_ALL=C sort)
}

@test "the load forecast does not fall while jobs wait to take the place of those that end" {
    use_cpus 1
    serve
    for _ in {1..40}; do brim submit -- work --seconds 0.5; done
    eventually state_is 3 "done"
    eventually answers '.samples[-1].cores > 0.8 and .forecast[0].cores > 0.8' /v1/load
    holds '.forecast[-1].cores > .forecast[0].cores - 0.4' <answer
}

@test "no route changes a job or starts a command" {
    serve
    for path in /v1/jobs /v1/jobs/1 /v1/status /; do
        for method in POST PUT DELETE; do
            rejects 405 'takes GET' "$path" -X "$method" -d '{"argv": ["touch", "ran"]}'
        done
    done
    rejects 400 'command is none of the keys' /v1/run-time -d '{"command": "touch ran"}'
    rejects 404 'no such route' /v2/run-time -d '{}'
    rejects 404 'no such route' /../token --path-as-is
    jobs_are 'length == 0'
}

@test "a wrong request is refused with its place, and changes nothing" {
    serve
    rejects 400 'line 1, column' /v1/run-time -d '{"user": '
    rejects 400 'must be a JSON object' /v1/run-time -d '[]'
    rejects 400 'duplicate' /v1/run-time -d '{"cpus": 1, "cpus": 2}'
    rejects 400 'cpus must be a number' /v1/run-time -d '{"cpus": "4"}'
    rejects 400 'tasks[1].cpu[2] must be a number from 0' /v1/forecast \
        -d '{"tasks": [{"request": 1}, {"request": 1, "cpu": [1, 1, -1]}]}'
    rejects 400 'node.tasks[0].request is required' /v1/admission \
        -d '{"node": {"cores": 4, "tasks": [{"id": "unheard of"}]}, "tasks": []}'
    rejects 400 'nodes[1] needs a name of its own' /v1/placement \
        -d '{"nodes": [{"name": "a", "cores": 1}, {"name": "a", "cores": 1}], "tasks": []}'
    rejects 400 'jobs[1].seconds is required' /v1/ended \
        -d '{"jobs": [{"id": 1, "user": "u", "submitted": 1, "seconds": 9}, {"id": 2, "submitted": 1}]}'
    rejects 400 'jobs[0].submitted must be' /v1/ended \
        -d '{"jobs": [{"id": 1, "submitted": 1767225600000, "seconds": 9}]}'
    answers '.seconds == null' /v1/run-time '{"user": "u"}'
    rejects 400 'nodes[0].tasks[1] needs an id of its own' /v1/usage -d "$(jq -n \
        '{nodes: [{name: "n", cores: 1, tasks: [range(2) | {id: "a", request: 1, cpu: 1}]}]}')"
    answers '.nodes == 0' /v1/usage '{"nodes": []}'
    rejects 400 'limit: ' '/v1/jobs?limit=1001'
    rejects 400 'state must be' '/v1/jobs?state=over'
    rejects 404 'no such job' /v1/jobs/7
}

@test "bodies, nesting, lists and connections have their limits" {
    serve
    { printf '{}' && head -c $(((4 << 20) - 2)) /dev/zero | tr '\0' ' '; } >body
    answers . /v1/run-time @body
    echo >>body
    rejects 413 'over the limit' /v1/run-time --data-binary @body
    rejects 413 'over the limit' /v1/run-time --data-binary @body -H 'Transfer-Encoding: chunked'
    [ "$(http /v1/run-time --data-binary @body -w '%{http_code} %{size_upload}')" = '401 0' ]
    head -c 1000000 /dev/zero | tr '\0' '[' >body
    rejects 400 'depth' /v1/run-time --data-binary @body
    jq -n '{tasks: [range(1001) | {request: 1}]}' >body
    rejects 400 'at most 1000 items' /v1/forecast --data-binary @body

    for _ in {1..512}; do exec {held}<>"/dev/tcp/127.0.0.1/$port"; done
    run -28 http /healthz --max-time 0.5
    brim submit -- true
    brim wait
    exec {held}>&-
    [ "$(http /healthz)" = 200 ]
}

@test "brim predict and the API answer as eval runtime does, from imported or reported jobs" {
    # Jobs wait and overlap, so some are open at each submission. Each user has over 512.
    seq 1500 | awk 'BEGIN { srand(1); print "job,user,name,submit,start,run,limit,cpus" }
        { submit = 1e9 + 50 * $1; kind = int(5 * rand())
          print $1 ",u" $1 % 2 ",sim" kind "," submit "," submit + int(400 * rand()) "," \
              int(60 * (kind + 1) * (1 + 2 * rand())) "," 1800 * (kind % 2 + 1) "," kind + 1 }' >log.csv
    brim eval runtime log.csv --predictor brim --out eval.csv
    # ended_between JOB JOB: the log's jobs that ended between the submissions of two.
    ended_between() {
        awk -F, -v from="$1" -v to="$2" \
            'NR == 1 || ($5 + $6 > 1e9 + 50 * from && $5 + $6 <= 1e9 + 50 * to)' log.csv
    }
    agrees() {
        local user name submit limit cpus same
        IFS=, read -r _ user name submit _ _ limit cpus < <(grep "^$1," log.csv)
        same="[[.seconds, .low, .high], [$(grep "^$1," eval.csv | cut -d, -f2-)]] | transpose
            | all(.[0] / .[1] - 1 | fabs < 1e-5)"
        gives "$same" predict --json --user "$user" --name "$name" --limit "$limit" --cpus "$cpus" \
            --submitted "$submit"
        answers "$same" /v1/run-time "{\"user\": \"$user\", \"name\": \"$name\", \"limit\": $limit,
            \"cpus\": $cpus, \"submitted\": $submit}"
    }
    serve
    ended_between 0 1200 | brim import -
    agrees 1200
    for job in 1301 1402; do
        ended_between $((job - 101)) "$job" | jq -Rn '{jobs: [inputs / ","][1:] | map({id: .[0],
            user: .[1], name: .[2]} + (.[3:] | map(tonumber) |
            {submitted: .[0], started: .[1], seconds: .[2], limit: .[3], cpus: .[4]}))}' >ended
        answers '.jobs > 50' /v1/ended @ended
        agrees "$job"
    done
}

@test "run times are those of brim predict, and follow imports and reports" {
    serve
    answers '.seconds == null' /v1/run-time '{"user": "ada"}'
    seq 300 | awk 'BEGIN { print "job,user,name,submit,run,limit" }
        { print $1 ",u" $1 % 3 ",sim" $1 % 7 "," 1e9 + 500 * $1 "," 60 * ($1 % 7 + 1) + $1 % 11 ",3600" }' >log.csv
    brim import log.csv
    agrees() {
        answers ". == $(brim predict --json "${@:2}" | jq -c '{seconds, low, high, remaining, basis}')
            and .seconds > 0" /v1/run-time "$1"
    }
    agrees '{"user": "u1", "name": "sim3"}' --user u1 --name sim3
    agrees '{"name": "sim3", "elapsed": 900}' --name sim3 --elapsed 900
    agrees '{"user": "ada", "name": "sim2", "limit": 600}' --user ada --name sim2 --limit 600

    jq -n '{jobs: [range(21) | {id: ., user: "ada", name: "sim2", submitted: (1.1e9 + 9000 * .),
        seconds: (if . == 0 then 0 else 5000 end)}]}' >ended
    answers '. == {jobs: 20, duplicates: 0, skipped: 1}' /v1/ended @ended
    answers '. == {jobs: 0, duplicates: 20, skipped: 1}' /v1/ended @ended
    agrees '{"user": "ada", "name": "sim2"}' --user ada --name sim2
    holds '.seconds == 5000' <answer
    agrees '{"user": "bob", "name": "sim2"}' --user bob --name sim2
    kill -9 "$pid"
    gives '.seconds == 5000' predict --json --user ada --name sim2
}

@test "forecasts, admission and placement go by use, within the risk" {
    serve
    answers '.tasks | (.[0].steps[0] | .low <= 1 and 1 <= .high and .high < 1.5) and .[1].steps[3].cores == 4' \
        /v1/forecast "{\"tasks\": $(steady 1 4 1 | jq -c '. + [{request: 4}]')}"
    waiting='[{"request": 3}, {"request": 3}, {"request": 0.5, "memory": 2e9}, {"request": 0.5}]'
    answers '[.tasks[].admitted] == [true, false, false, true] and (.tasks[2].why | test("memory"))' \
        /v1/admission "{\"node\": {\"cores\": 8, \"memory\": 1e9, \"tasks\": $(steady 2 4 1.5)}, \"tasks\": $waiting}"
    answers '.tasks[0] | (.why | test("chance of overload")) and .risk > 0.5' \
        /v1/admission "{\"node\": {\"cores\": 8, \"tasks\": $(steady 2 4 3.9)}, \"tasks\": $waiting}"
    answers '[.tasks[] | [.id, .admitted]] == [[7, false], ["8", true]] and (.tasks[0].why | test("more cores"))' \
        /v1/admission '{"node": {"cores": 2}, "tasks": [{"id": 7, "request": 3}, {"id": "8", "request": 2}]}'

    nodes='[{"name": "fast", "cores": 4, "speed": 2, "power": [{"load": 0, "watts": 400}, {"load": 1, "watts": 900}]},
        {"name": "frugal", "cores": 4, "power": [{"load": 0, "watts": 20}, {"load": 1, "watts": 60}]}]'
    place() { answers "$1" /v1/placement "{\"nodes\": $nodes, \"energy_weight\": $2, \"tasks\": $3}"; }
    place '.tasks[0].node == "fast"' 0 '[{"request": 1}]'
    place '.tasks[0].node == "fast"' 1 '[{"request": 1, "seconds": 100, "deadline": 60}]'
    place '[.tasks[].node] == ["frugal", "fast", null, null] and (.tasks[2].why | test("now"))
        and (.tasks[3].why | test("large enough"))' 1 '[{"request": 3}, {"request": 3}, {"request": 3}, {"request": 5}]'
}

@test "reported use follows tasks, and overloads tighten the risk" {
    serve
    report() {
        answers "$1" /v1/usage "$(jq -nc "{nodes: [{name: \"n\", cores: 4,
            tasks: [$2 | {id: ., request: 3, memory: 4e8, cpu: $3}]}]}")"
    }
    question='{"node": {"name": "n", "cores": 4, "tasks": [{"id": "a"}, {"id": "b"}]}, "tasks": [{"request": 0.5}]}'
    for _ in {1..12}; do report '.tasks == 2' '("a", "b")' 0.5; done
    answers '.tasks[0].steps[0].cores < 0.6' /v1/forecast '{"tasks": [{"id": "a"}]}'
    # Nothing shows yet that such tasks stay idle, until many have done so for life.
    answers '.tasks[0].why | test("like tasks may all")' /v1/admission "$question"
    jq -n '{nodes: [{name: "m", cores: 2000, tasks: [range(400) | {id: ., request: 3, cpu: 0.5}]}]}' >step
    for _ in {1..14}; do answers . /v1/usage @step; done
    answers '.tasks == 2' /v1/usage '{"nodes": [{"name": "m", "cores": 2000, "tasks": []}]}'
    answers '.tasks[0].admitted and .most_risk == 0.01' /v1/admission "$question"
    answers '[.tasks[].admitted] == [false, false, true]' /v1/admission '{"node": {"name": "n", "cores": 4, "memory": 1e9},
        "tasks": [{"request": 3.5}, {"request": 1, "memory": 3e8}, {"request": 1, "memory": 1e8}]}'
    rejects 400 'cpu must be a number from 0 to 8' /v1/usage \
        -d '{"nodes": [{"name": "n", "cores": 4, "tasks": [{"id": "a", "request": 3, "cpu": 500}]}]}'
    for _ in {1..3}; do report . '("a", "b")' 2; done
    answers '(.tasks[0].why | test("was full")) and .most_risk < 0.01' /v1/admission "$question"
    report '.tasks == 1' '"b"' 1
    rejects 400 'request is required' /v1/forecast -d '{"tasks": [{"id": "a"}]}'
    [ "$(api /metrics)" = 200 ]
    grep -x 'brim_reported_full_steps_total 3' answer
    brim stop
    serve
    answers '.most_risk < 0.01' /v1/admission '{"node": {"cores": 4}, "tasks": []}'
    report '.tasks == 1' '"b"' 1
    brim gc --forget
    rejects 400 'request is required' /v1/forecast -d '{"tasks": [{"id": "b"}]}'
    answers '.most_risk == 0.01' /v1/admission '{"node": {"name": "n", "cores": 4}, "tasks": []}'
}

@test "what reports have taught outlasts the daemon, until history is erased" {
    serve
    jq -n '{nodes: [{name: "n", cores: 2000, tasks: [range(300) | {id: ., name: "web", request: 4, cpu: 1}]}]}' >step
    for _ in {1..12}; do answers . /v1/usage @step; done
    brim stop
    serve
    new='{"tasks": [{"name": "web", "request": 4}]}'
    answers '.tasks[0] | .basis == "the trained model" and .steps[0].cores < 2' /v1/forecast "$new"
    brim gc --forget
    answers '.tasks[0] | .basis == "its request"' /v1/forecast "$new"
}

@test "what reports have taught a newer brim is not replaced" {
    mkdir -m 700 home
    echo 'brim usage model 2' | tee newer >home/reported.model
    serve
    jq -n '{nodes: [{name: "n", cores: 2000, tasks: [range(300) | {id: ., name: "web", request: 4, cpu: 1}]}]}' >step
    for _ in {1..12}; do answers . /v1/usage @step; done
    gives '.warnings | any(test("reported.model is from a newer brim"))' status --json
    brim stop
    cmp newer home/reported.model
}

@test "jobs come in pages with their reasons, and the metrics pass promtool" {
    serve
    brim submit -- false
    run -1 brim wait
    brim submit --max-jobs 1 -- flock -s gate true
    eventually state_is 2 running
    brim submit --max-jobs 1 -- true
    brim submit --max-jobs 1 --priority 5 -- true
    brim submit --after 2 -- true
    answers '.total == 5 and [.jobs[].id] == [2, 4, 3, 5, 1]' /v1/jobs
    holds '(.jobs[1].why | test("max-jobs")) and (.jobs[3].why | test("after job 2"))' <answer
    answers '[.jobs[].id] == [5, 1]' '/v1/jobs?offset=3&limit=2'
    answers '.total == 3 and [.jobs[].id] == [3]' '/v1/jobs?state=queued&offset=1&limit=1'
    answers '.state == "failed" and .exit == 1' /v1/jobs/1
    answers '.total == 5 and [.batches[].first.id] == [2, 4, 3, 5, 1]' /v1/batches
    answers '.total == 3 and [.batches[].first.id] == [3]' '/v1/batches?state=queued&offset=1&limit=1'
    eventually answers '.steps > 0 and .risk == 0.01' /v1/status
    [ "$(api /metrics)" = 200 ]
    promtool check metrics <answer
    grep -x 'brim_jobs{state="queued"} 3' answer
    grep -x 'brim_http_requests_total{route="/v1/jobs",code="200"} 3' answer
}

@test "a batch has its counts and its jobs, and a job the end of its output and its use over time" {
    serve
    run -1 brim run - <<<$'true\nfalse\ntrue\nexit 2'
    brim submit -- sh -c 'seq 100000; printf "a\0\377z"; exec flock -s gate true'
    answers '.total == 1 and (.batches[0] | .jobs == 4 and .done == 2 and .failed == 2 and .ended > 0
        and .first.number == 2)' '/v1/batches?state=failed'
    answers '.total == 4 and [.jobs[].number] == [4, 1]' '/v1/jobs?batch=1&offset=1&limit=2'
    answers '.total == 2 and [.jobs[].id] == [4, 2]' '/v1/jobs?state=failed'
    answers '.total == 0' '/v1/jobs?batch=1&state=running'
    eventually answers '.output.text | endswith("100000\na\ufffd\ufffdz")' /v1/jobs/5/output
    holds '.output.skipped + (.output.text | length) == 588899 and .errors == null' <answer
    eventually answers '.memory[0].mean > 0 and .cores[0].to > 0' /v1/jobs/5/usage
    open_gate
    brim wait
    answers '.memory[0].mean > 0' /v1/jobs/5/usage
    rejects 404 'no such job' /v1/jobs/6/output
    rejects 404 'no such route' /v1/jobs/5/output/more
}
