#!/usr/bin/env bats
# `brim kube serve` and `undo`, with the rights of the shipped manifests and no others.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load ../e2e/helpers
load helpers

resource='"brim/batch-cpu"'

# start NAME [OPTION...]: an instance with a home of that name. Sets pid.
start() {
    [ -e brim.conf ] || account look serve
    BRIM_HOME=$PWD/$1 in_background brim kube serve --kubeconfig brim.conf --prometheus "$prometheus" --history 0 \
        --step 1s --interval 0.5s --horizon 10s --warm-up 2s --stale 1m --lease 1m "${@:2}" 2>>"$1.log"
}

with_extender() {
    start "$@" --listen 8752 --token-file "$CLUSTER/extender-token"
}

stop() {
    kill "$pid"
    finish
    [ "$status" = 0 ]
}

# shows NAME FILTER: the jq filter holds for that instance's status.
shows() {
    BRIM_HOME=$PWD/$1 gives "$2" kube status --json --last 1000
}

# Nodes of 8 cores, each with a pod that requests them all and uses one.
add_full_nodes() {
    for node in "$@"; do
        add_node "$node" 8
        add_pod "web-$node" node="$node" cpu=8 memory=1Gi cores=1 owner="web-$node"
    done
}

# offers NODE FILTER: it holds for the millicores of the resource, which are null if there is none.
offers() {
    node_is "$1" ".status | .capacity[$resource] == .allocatable[$resource] and
        (.capacity[$resource] | if . then sub(\"k\"; \"000\") | tonumber else . end | $2)"
}

is_untouched() {
    api GET /api/v1/nodes | holds '[.items[] | del(.metadata.managedFields) | tojson | test("brim")] | any | not'
}

# batch_pods FILTER: it holds for the numbers of batch pods that are bound, by node.
batch_pods() {
    pods_are "map(select(.spec.containers[0].resources.limits[$resource]).spec.nodeName | values) |
        group_by(.) | map({(.[0]): length}) | add // {} | $1"
}

# Records every change of a node or a pod from now on.
audit() {
    for kind in nodes pods; do
        in_background curl -sSN --cacert "$CLUSTER/ca.crt" --oauth2-bearer "$(<"$CLUSTER/admin-token")" \
            "https://127.0.0.1:6443/api/v1/$kind?watch=true&resourceVersion=0" >"$kind.events"
    done
}

# At no moment of the audit would a restarting kubelet have killed a pod. Versions come from one
# counter of etcd, and so put the changes of both kinds in order.
was_never_short() {
    add_node last 1
    add_pod last node=last
    soon grep -q '"name":"last"' nodes.events
    soon grep -q '"name":"last"' pods.events
    jq -nR "def amount: if . then sub(\"k\"; \"000\") | tonumber else . end;"'
        [foreach ([inputs | fromjson?] | sort_by(.object.metadata.resourceVersion | tonumber)[]) as {$type, object: $it}
            ({nodes: {}, pods: {}};
             if $it.kind == "Node" then .nodes[$it.metadata.name] = ($it.status.allocatable['"$resource"'] | amount)
             elif $type == "DELETED" or $it.status.phase == "Succeeded" then del(.pods[$it.metadata.name])
             elif $it.spec.nodeName then .pods[$it.metadata.name] =
                 {node: $it.spec.nodeName, amount: ($it.spec.containers[0].resources.limits['"$resource"'] | amount // 0)}
             else . end;
             .pods as $pods | .nodes | to_entries[] | select(.value) | .key as $node |
             {$node, published: .value, held: ([$pods[] | select(.node == $node).amount] | add // 0)})] | unique' \
        nodes.events pods.events >audit.json
    holds 'any(.held > 0)' <audit.json
    jq -c '.[] | select(.held > .published)' audit.json | tee /dev/stderr | has_lines /dev/stdin 0
}

# ask VERB BODY [CURL-OPTION...]: as the scheduler. It prints the status, and leaves the body in answer.
ask() {
    curl -sS --max-time 30 -o answer -w '%{http_code}' -u "scheduler:${password-$(<"$CLUSTER/extender-token")}" \
        --data-binary "$2" "${@:3}" "${extender:-http://127.0.0.1:8752}/$1"
}

# question POD MILLICORES NODES: the last is JSON with NodeNames or Nodes.
question() {
    jq -nc --arg name "$1" --arg amount "$2" --argjson nodes "$3" '$nodes + {Pod: {
        metadata: {$name, namespace: "asked", uid: $name}, spec: {containers: [{name: "main",
        resources: {requests: {memory: "1Mi", "brim/batch-cpu": $amount}}}]}}}'
}

# get PATH: from the dashboard of the instance "one", into answer.
get() {
    curl -sS --fail-with-body --oauth2-bearer "$(<one/token)" "127.0.0.1:8750$1" -o answer
}

is_ready() {
    curl -sf "127.0.0.1:${1:-8752}/readyz"
}

@test "on a cluster that is full by requests, batch pods are bound once brim serves, and not by a dry run" {
    add_full_nodes n1 n2
    audit
    add_pod plain cpu=500m memory=1Gi
    add_pod job count=4 batch=1000 memory=1Gi cores=0.5 owner=Job/job
    soon is_unschedulable plain
    soon is_unschedulable job-4
    start one --dry-run
    soon shows one '.mode == "dry-run" and (.nodes | length == 2 and all(.offer > 3 and .offer <= 7))'
    stop
    is_untouched
    run ! api GET /apis/coordination.k8s.io/v1/namespaces/kube-system/leases/brim
    shows one '.changes == []'

    start one
    soon batch_pods 'add == 4'
    soon offers n1 '. > 3000 and . <= 7000'
    is_unschedulable plain
    soon shows one '.mode == "publishing" and ([.nodes[].batch_requested] | add) == 4'
    stop
    grep -q 'stopping: removed brim/batch-cpu' one.log
    is_untouched
    batch_pods 'add == 4'
    was_never_short
    # Each amount that a node has had is in the journal.
    shows one "$(jq -c '[.[] | [.node, (.published | tostring)]]' audit.json) - [.changes[] | [.target, .new]] == []"
}

@test "a burst of 200 pods that use more than they ask does not pile up" {
    add_full_nodes n1 n2 n3
    add_pod first node=n1 batch=100 memory=1Mi cores=1 owner=Job/burst
    with_extender one
    soon shows one '.nodes | length == 3 and all(.published > 3) and .[0].batch_used > 0.9'
    soon is_ready
    audit
    add_pod burst count=200 batch=100 memory=1Mi cores=1 owner=Job/burst
    soon pods_are 'all(.spec.nodeName or .status.conditions)'
    # The resource alone would let each node take 30 or more.
    batch_pods 'length == 3 and all(. >= 2 and . <= 7)'
    pods_are 'any(.status.conditions[]?.message // "" | test("brim: .*(risk|full|overload)"))'
    was_never_short
}

@test "a pod that was refused is tried again once there is room, though nothing in the cluster changes" {
    add_full_nodes n1
    with_extender one
    soon shows one '.nodes[0].published > 3'
    most=$(jq '.nodes[0].published * 700 | floor' gives.out)
    # A pod that was let through holds room, until it is asked about again.
    [ "$(ask filter "$(question holder "$most" '{"NodeNames": ["n1"]}')")" = 200 ]
    add_pod late batch="$most" memory=1Mi
    soon pod_is late '.status.conditions[0].message | test("brim: ")'
    [ "$(ask filter "$(question holder 9000 '{"NodeNames": ["n1"]}')")" = 200 ]
    soon is_bound late
    shows one 'any(.changes[]; .kind == "retry" and .state == "applied")'
    stop
    is_untouched
}

@test "the resource is never below what is held, even if a binding is under way as it falls" {
    add_full_nodes n1
    start one
    soon offers n1 '. > 3000'
    audit
    add_pod first batch=1000 memory=1Mi
    soon is_bound first
    # This test is that pod's scheduler, and has chosen the node by the amount above.
    add_pod raced batch=2000 memory=1Mi with='.spec.schedulerName = "test"'
    soon shows one '.waiting_pods == 1'
    set_use web-n1 7.5
    soon shows one '.nodes[0].peak > 7.4'
    soon offers n1 '. == null or . <= 1000'
    quietly api POST "/api/v1/namespaces/$namespace/pods/raced/binding" \
        '{"metadata": {"name": "raced"}, "target": {"name": "n1"}}'
    soon offers n1 '. == 3000'
    finish_pod first
    soon offers n1 '. == 2000'
    was_never_short
    # No scheduler is asked about a pod that names its node.
    add_pod direct node=n1 batch=500 memory=1Mi
    soon offers n1 '. == 2500'
}

@test "a node with stale samples takes no new pod, not even in place of one that ends, until they return" {
    add_full_nodes n1
    start one --stale 4s
    audit
    soon offers n1 '. > 3000'
    add_pod old count=2 batch=1000 memory=1Mi
    soon batch_pods '.n1 == 2'
    set_kubelet n1 frozen
    BRIM_HOME=$PWD/one in_background brim serve --listen 8750 2>dashboard.log
    soon shows one '.nodes[0].stale'
    add_pod new batch=1000 memory=1Mi with='.spec.schedulingGates = [{name: "test"}]'
    soon offers n1 '. == null'
    soon shows one '.waiting_pods == 1 and .nodes[0].published == null'
    soon grep -q listening dashboard.log
    get /v1/openapi.json
    mv answer openapi.json
    get /v1/kube
    /usr/bin/python3 "$BATS_TEST_DIRNAME/../e2e/conforms.py" openapi.json /v1/kube response <answer
    holds '.mode == "publishing" and (.nodes | map([.name, .stale, .used, .batch_pods]) == [["n1", true, null, 2]])' <answer
    get /metrics
    promtool check metrics <answer
    [ "$(grep -cxE 'brim_kube_(stale_nodes 1|waiting_pods 1|node_batch_requested_cores\{node="n1"\} 2)' answer)" = 3 ]
    run ! grep '^brim_kube_node_used_cores' answer
    finish_pod old-1
    change_pod new '{"spec": {"schedulingGates": []}}'
    soon is_unschedulable new
    pod_is old-2 '.status.phase == "Running"'
    set_kubelet n1 up
    soon is_bound new
    was_never_short
}

@test "undo leaves a running brim alone, and cleans up after a killed one with no home" {
    add_full_nodes n1 n2
    add_node n3 1
    audit
    with_extender one --lease 6s
    soon offers n1 '. > 3000'
    add_pod job batch=1000 memory=1Mi
    add_pod huge batch=100000 memory=1Mi
    soon is_bound job
    run -1 brim kube undo --kubeconfig brim.conf
    [[ $output == *'is running; stop that `brim kube serve`'* ]]
    shows one 'any(.changes[]; .kind == "publish")'
    run ! is_untouched

    kill -9 "$pid"
    rm -r one
    add_pod plain cpu=500m
    soon is_bound plain
    gives '.nodes >= 1 and .bound == 1 and .waiting == 1' kube undo --kubeconfig brim.conf --json
    is_untouched
    pod_is job '.status.phase == "Running"'
    was_never_short
    gives '.nodes == 0' kube undo --kubeconfig brim.conf --json
}

@test "a second instance changes nothing until the first is gone, and the first nothing when it is back" {
    add_full_nodes n1
    with_extender one --lease 6s
    first=$pid
    soon offers n1 '. > 3000'
    BRIM_HOME=$PWD/one refused 1 'is running in' brim kube serve --kubeconfig brim.conf
    # With so long a warm-up, it would offer nothing.
    start two --warm-up 1d --listen 8753
    soon shows two '.mode == "standing-by" and (.nodes[0] | .offer == 0 and (.stale | not))'
    curl -sf 127.0.0.1:8753/healthz
    run ! is_ready 8753
    shows two '.changes == []'

    kill -STOP "$first"
    soon offers n1 '. == 0'
    is_ready 8753
    changes=$(sqlite3 one/kube.db 'SELECT count(*) FROM changes')
    kill -CONT "$first"
    soon shows one '.mode == "standing-by" and .nodes[0].offer > 3'
    [ "$(ask filter "$(question late 100 '{"NodeNames": ["n1"]}')")" = 503 ]
    pid=$first stop
    offers n1 '. == 0'
    shows one ".changes | length == $changes"
}

@test "what brim has learned outlives a restart, and Prometheus's history stands in for a warm-up" {
    add_full_nodes n1
    start one --dry-run --warm-up 4s
    soon shows one '.nodes[0].offer > 3'
    stop
    rm one.log
    start one --dry-run --warm-up 4s
    start two --dry-run --warm-up 4s
    for name in one two; do soon grep -q 'would offer [1-7]' $name.log; done
    # Prometheus now has the samples of two warm-ups.
    start three --dry-run --warm-up 4s --history 1m
    soon grep -q 'would offer [1-7]' three.log
    # A pod that is warming up counts as its like, which only the first knows.
    grep -m 1 'would offer [1-7]' one.log | grep 'warming up'
    grep -m 1 'would offer [1-7]' two.log | grep -v 'warming up'
    grep -m 1 'would offer' three.log | grep 'would offer [1-7]'
}

@test "the extender takes names and whole nodes, and does nothing for a caller without the token" {
    add_full_nodes n1 n2
    set_use web-n2 7.9
    printf 'node,cores,memory_gb,speed,w0,w100\nn2,8,64,1,40,160\n' >watts.csv
    with_extender one --cluster watts.csv
    soon shows one '.nodes | .[0].published > 3 and .[1].peak > 7.8'
    soon is_ready
    most=$(jq '.nodes[0].published * 700 | floor' gives.out)
    names='{"NodeNames": ["n1", "n2"]}'
    whole=$(api GET /api/v1/nodes | jq -c '{Nodes: {items}}')
    [ "$(password='' ask filter "$(question stranger "$most" "$names")")" = 401 ]
    [ "$(password=$(<"$CLUSTER/admin-token") ask filter "$(question stranger "$most" "$names")")" = 401 ]
    soon shows one '.unknown_callers == 2 and .passed == 0 and .refused == 0'

    # The stranger holds no room, but this pod does.
    [ "$(ask filter "$(question first "$most" "$names")")" = 200 ]
    holds '.NodeNames == ["n1"] and (.FailedAndUnresolvableNodes.n2 | test("too little CPU"))' <answer
    [ "$(ask filter "$(question second "$most" "$whole")")" = 200 ]
    holds '.Nodes.items == [] and (.FailedAndUnresolvableNodes | keys == ["n1", "n2"])' <answer
    [ "$(ask filter "$(question first "$most" "$whole")")" = 200 ]
    holds ".Nodes.items == $whole.Nodes.items[:1]" <answer
    for nodes in "$names" "$whole"; do
        [ "$(ask prioritize "$(question third 100 "$nodes")")" = 200 ]
        # The emptier node has no power curve, and so is not taken for a cheap one.
        holds '. == [{Host: "n1", Score: 0}, {Host: "n2", Score: 10}]' <answer
    done

    for body in '' '[]' '{"Pod": {}, "NodeNames": ["n1"]}' "$(question a 1 '{"NodeNames": [1]}')" \
        "$(question a 1 '{"Nodes": {"items": [{}]}}')" "$(question a many "$names")" "$(question a 1 '{}')"; do
        [ "$(ask filter "$body")" = 400 ]
    done
    [ "$(ask bind '{}')" = 404 ]
    [ "$(password='' ask healthz '{}')" = 400 ]
    { question padded 1 "$names" && head -c 6M /dev/zero | tr '\0' ' '; } >large
    [ "$(ask prioritize @large)" = 200 ]
    truncate -s 33M large
    [ "$(ask prioritize @large)" = 413 ]
}

@test "a scheduler that sends whole nodes over TLS is understood" {
    add_full_nodes n1
    with_extender one --tls-cert "$CLUSTER/api.crt" --tls-key "$CLUSTER/api.key"
    sed "s|http:|https:|; s|nodeCacheCapable: true|enableHTTPS: true\n  tlsConfig: {caFile: $CLUSTER/ca.crt}|
        s|ignorable: true|ignorable: false|; \$a profiles: [{schedulerName: whole}]" "$CLUSTER/scheduler.yaml" >whole.yaml
    in_background kube-scheduler --config whole.yaml --leader-elect=false --secure-port=0 2>scheduler.out
    add_pod job batch=1000 memory=1Mi with='.spec.schedulerName = "whole"'
    add_pod unbounded batch=1000 with='.spec.schedulerName = "whole"'
    soon is_bound job
    soon pod_is unbounded '.status.conditions[0].message | test("brim: a batch pod must request memory")'
    run ! is_ready
}

@test "the extender answers while Prometheus hangs, and brim outlasts an API server that is away" {
    add_full_nodes n1
    in_background socat -d -d -u TCP-LISTEN:9091,bind=127.0.0.1,reuseaddr CREATE:asked 2>socat.out
    hanging=$pid
    soon grep -q listening socat.out
    account look serve
    sed -i s/:6443/:6444/ brim.conf
    with_extender one --prometheus http://127.0.0.1:9091 --step 5m --horizon 1h --interval 2m --stale 5m
    soon grep -q 'watching pods fails' one.log
    [ "$(ask filter "$(question first 100 '{"NodeNames": ["n1"]}')")" = 503 ]
    in_background socat TCP-LISTEN:6444,bind=127.0.0.1,reuseaddr,fork TCP:127.0.0.1:6443
    soon test -s asked
    soon is_ready
    [ "$(ask filter "$(question first 100 '{"NodeNames": ["n1"]}')")" = 200 ]
    holds '.FailedAndUnresolvableNodes.n1 | test("stale")' <answer
    soon offers n1 '. == 0'
    run ! is_gone "$hanging"
}

@test "writes keep to their rate, and with no journal brim only takes the resource back" {
    for node in m{1..6}; do add_node "$node" 8; done
    start one --write-rate 3
    soon shows one '[.changes[] | select(.state == "applied")] | length == 6'
    shows one '[.changes[].time] | max - min > 1.6'
    sqlite3 -cmd '.timeout 60000' one/kube.db \
        "CREATE TRIGGER full BEFORE INSERT ON changes BEGIN SELECT raise(FAIL, 'no room'); END"
    add_pod direct node=m1 batch=500 memory=1Mi
    soon offers m1 '. == null'
    grep -q 'writing the journal fails' one.log
    stop
    is_untouched
}

@test "options that cannot work are refused" {
    serve() { refused 2 "$1" brim kube serve --kubeconfig "$KUBECONFIG" "${@:2}"; }
    serve 'at least twice' --stale 30s
    serve 'interval must be' --interval 10m
    serve 'step must be' --step 0
    serve 'write-rate' --write-rate 0
    serve 'need --listen' --token-file "$CLUSTER/extender-token"
    serve 'need each other' --listen 0 --tls-key "$CLUSTER/api.key"
    echo short >token
    serve 'token:1: a token is' --listen 0 --token-file token
    serve 'belong together' --dry-run --listen 0 --token-file "$CLUSTER/extender-token" \
        --tls-cert "$CLUSTER/ca.crt" --tls-key "$CLUSTER/api.key"
    refused 1 'has not seen a cluster' brim kube status
}
