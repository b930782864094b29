# shellcheck shell=bash
# For tests on the cluster that ./cluster starts. Load it after ../e2e/helpers. Each test starts with
# no nodes or pods, and has a Kubernetes namespace of its own. Prometheus keeps what earlier tests
# used, also under the same nodes' names. KUBECONFIG is the administrator's; see `account` for brim's.

# shellcheck disable=SC2034
prometheus=http://127.0.0.1:9090
namespace=test-${BATS_SUITE_TEST_NUMBER:-0}
manifests=$BATS_TEST_DIRNAME/../../packaging/kubernetes
pid=

teardown() {
    cd "$BATS_TEST_TMPDIR" || return
    stop_all
    cat ./*.log 2>/dev/null || true
    local name
    for name in $(api GET /api/v1/pods | jq -r '[.items[].metadata.namespace] | unique[]'); do
        api DELETE "/api/v1/namespaces/$name/pods?gracePeriodSeconds=0" >/dev/null
    done
    api DELETE /api/v1/nodes >/dev/null
    api DELETE '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases?fieldSelector=metadata.name=brim' >/dev/null
    ! grep -s . sanitizer.*
}

# Ends what in_background started.
stop_all() {
    local pids
    mapfile -t pids < <(cat "$BATS_TEST_TMPDIR/started" 2>/dev/null)
    kill -CONT "${pids[@]}" 2>/dev/null || true
    kill "${pids[@]}" 2>/dev/null || true
    soon is_gone "${pids[@]}"
    : >"$BATS_TEST_TMPDIR/started"
}

soon() {
    local deadline=$((SECONDS + ${patience:-90}))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || { echo "never true: $*" && "$@"; kubectl get pods -A -o wide | head -n 30; return 1; }
        sleep 0.2
    done
}

# api METHOD PATH [JSON]: as the administrator, and much quicker than kubectl. A patch is a merge patch.
api() {
    local type=application/json
    [ "$1" != PATCH ] || type=application/merge-patch+json
    curl -sS --fail-with-body --cacert "$CLUSTER/ca.crt" --oauth2-bearer "$(<"$CLUSTER/admin-token")" \
        -X "$1" -H "Content-Type: $type" ${3:+--data-binary "$3"} "https://127.0.0.1:6443$2"
}

# quietly COMMAND...: it shows its output only if it fails.
quietly() {
    local output
    output=$("$@") || { echo "$output" && return 1; }
}

# create_all PATH: posts each line of standard input, over one connection.
create_all() {
    jq -r --arg url "https://127.0.0.1:6443$1" --arg ca "$CLUSTER/ca.crt" --arg token "$(<"$CLUSTER/admin-token")" \
        '"next\nurl \($url)\ncacert \($ca)\noauth2-bearer \($token)\nfail-with-body\njson \(tojson | tojson)"' |
        sed 1d | quietly curl -sS --fail-early --config -
}

# add_node NAME CPU [MEMORY]: a ready node. n1 to n6 have a kubelet, and other names have none.
add_node() {
    jq -nc --arg name "$1" --arg cpu "$2" --arg memory "${3:-64Gi}" '
        {cpu: $cpu, memory: $memory, pods: "1000"} as $all |
        {metadata: {name: $name, labels: {"kubernetes.io/hostname": $name}},
         status: {capacity: $all, allocatable: $all, conditions: [{type: "Ready", status: "True"}],
                  addresses: [$name | capture("^n(?<n>[1-6])$") | {type: "InternalIP", address: "127.0.1.\(.n)"}],
                  daemonEndpoints: {kubeletEndpoint: {Port: 10250}}}}' | create_all /api/v1/nodes
}

# add_pod NAME [KEY=VALUE...]: a pod in $namespace with the one container "main". The keys are:
#   cpu, memory    its requests
#   batch          millicores of brim/batch-cpu
#   node           binds it there; else the scheduler does
#   cores, bytes   what it uses once it runs
#   owner          the name of its Deployment, or KIND/NAME of any controller
#   count          makes NAME-1, NAME-2 and so on
#   with           a jq filter that changes the pod further
add_pod() {
    local cpu='' memory='' batch='' node='' cores=0.01 bytes=1000000 owner='' count='' with=.
    (($# == 1)) || local "${@:2}"
    api POST /api/v1/namespaces "{\"metadata\": {\"name\": \"$namespace\"}}" >/dev/null 2>&1 || true
    jq -nc --arg name "$1" --arg cpu "$cpu" --arg memory "$memory" --arg batch "$batch" --arg node "$node" \
        --arg cores "$cores" --arg bytes "$bytes" --arg owner "$owner" --arg count "$count" '
        def stated: with_entries(select(.value != ""));
        def controller($kind; $name): [{apiVersion: "apps/v1", kind: $kind, name: $name, uid: $name, controller: true}];
        {metadata: {name: (if $count == "" then $name else "\($name)-\(range($count | tonumber) + 1)" end),
                    annotations: {"test/cores": $cores, "test/memory": $bytes}},
         spec: {nodeName: $node, containers: [{name: "main", image: "none", resources: {
             requests: ({cpu: $cpu, memory: $memory} | stated), limits: ({"brim/batch-cpu": $batch} | stated)}}]}} |
        if $owner == "" then .
        elif $owner | contains("/") then .metadata.ownerReferences = ($owner | split("/") | controller(.[0]; .[1]))
        else .metadata += {labels: {"pod-template-hash": "5d4f8b7c9"},
                           ownerReferences: controller("ReplicaSet"; "\($owner)-5d4f8b7c9")} end | '"$with" |
        create_all "/api/v1/namespaces/$namespace/pods"
}

# change_pod NAME[/status] PATCH
change_pod() {
    quietly api PATCH "/api/v1/namespaces/$namespace/pods/$1" "$2"
}

# set_use POD CORES
set_use() {
    change_pod "$1" "{\"metadata\": {\"annotations\": {\"test/cores\": \"$2\"}}}"
}

finish_pod() {
    change_pod "$1/status" '{"status": {"phase": "Succeeded"}}'
}

delete_pod() {
    quietly api DELETE "/api/v1/namespaces/$namespace/pods/$1?gracePeriodSeconds=0"
}

# set_kubelet NODE up|down|frozen
set_kubelet() {
    quietly api PATCH "/api/v1/nodes/$1" "{\"metadata\": {\"annotations\": {\"test/kubelet\": \"$2\"}}}"
}

# pod_is NAME FILTER: the jq filter holds for it.
pod_is() {
    api GET "/api/v1/namespaces/$namespace/pods/$1" | holds "$2"
}

# pods_are FILTER: it holds for the array of the test's pods.
pods_are() {
    api GET "/api/v1/namespaces/$namespace/pods" | holds ".items | $1"
}

node_is() {
    api GET "/api/v1/nodes/$1" | holds "$2"
}

is_bound() {
    pod_is "$1" '.spec.nodeName != null'
}

# The scheduler has tried it, and found no node.
is_unschedulable() {
    pod_is "$1" 'any(.status.conditions[]?; .reason == "Unschedulable")'
}

# is_scraped POD: Prometheus has two samples of it.
is_scraped() {
    curl -sf "$prometheus/api/v1/query" --data-urlencode \
        "query=rate(container_cpu_usage_seconds_total{namespace=\"$namespace\",pod=\"$1\"}[1m])" |
        holds '.data.result != []'
}

# kubeconfig USER [CLUSTER]: prints one. Both are members of a YAML mapping on one line.
kubeconfig() {
    cat <<END
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {${2:-server: "https://127.0.0.1:6443", certificate-authority: $CLUSTER/ca.crt}}}]
users: [{name: test, user: {$1}}]
END
}

# Prints a new token of the service account brim.
account_token() {
    api POST /api/v1/namespaces/brim/serviceaccounts/brim/token '{"spec": {}}' | jq -r .status.token
}

# may VERB RESOURCE[/SUBRESOURCE]: that account has the right.
may() {
    api POST /apis/authorization.k8s.io/v1/subjectaccessreviews "$(jq -nc --arg verb "$1" --arg what "$2" '
        ($what | split("/")) as [$resource, $subresource] |
        {spec: {user: "system:serviceaccount:brim:brim", resourceAttributes: {$verb, $resource, $subresource}}}')" |
        holds .status.allowed
}

may_not() {
    ! may "$@"
}

# account NAME...: gives that account the rights of these shipped manifests and no others, and writes
# its kubeconfig to brim.conf. The names are look, serve and kubelets.
account() {
    local name
    local -A marks=([look]='list pods' [serve]='watch pods' [kubelets]='get nodes/metrics')
    if [ "$(cat "$CLUSTER/account" 2>/dev/null)" != "$*" ]; then
        rm -f "$CLUSTER/account"
        quietly kubectl apply -f "$manifests/look.yaml" -f "$manifests/serve.yaml" -f "$manifests/kubelets.yaml"
        for name in "${!marks[@]}"; do
            [[ " $* " != *" $name "* ]] || continue
            sed -n '/^kind: .*RoleBinding/,/^---/{s/^kind/apiVersion: rbac.authorization.k8s.io\/v1\n&/;p}' \
                "$manifests/$name.yaml" | quietly kubectl delete -f -
        done
        for name in "${!marks[@]}"; do
            # shellcheck disable=SC2086
            if [[ " $* " == *" $name "* ]]; then soon may ${marks[$name]}; else soon may_not ${marks[$name]}; fi
        done
        echo "$*" >"$CLUSTER/account"
    fi
    kubeconfig "token: $(account_token)" >"$BATS_TEST_TMPDIR/brim.conf"
}
