#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
load ../e2e/helpers
load ../e2e/browser
load helpers

get() {
    curl -sS --fail-with-body --oauth2-bearer "$(<home/token)" "127.0.0.1:8750$1" -o answer
}

@test "the dashboard, the API and /metrics show the nodes that brim kube serve sees" {
    for node in n1 n2 n3; do
        add_node $node 8
        add_pod web-$node node=$node cpu=8 cores="${node#n}"
    done
    set_kubelet n3 down
    add_pod job count=2 node=n1 batch=1500 memory=1Gi cores=1
    add_pod huge batch=100000 memory=1Gi
    in_background brim serve --listen 8750 2>dashboard.log
    soon grep -q listening dashboard.log
    get /metrics
    run ! grep kube_ answer
    visit "http://127.0.0.1:8750/?token=$(<home/token)"
    soon page_shows 'No job yet'
    page_has '$("#kube").hidden'

    account look serve kubelets
    in_background brim kube serve --kubeconfig brim.conf --step 1s --interval 0.5s --horizon 10s --warm-up 2s \
        --stale 20s 2>serve.log
    soon gives '.nodes | .[0].published > 3 and .[1].published > 0 and .[0].batch_used > 1.5' kube status --json
    get /v1/openapi.json
    mv answer openapi.json
    get '/v1/kube?offset=2'
    /usr/bin/python3 "$BATS_TEST_DIRNAME/../e2e/conforms.py" openapi.json /v1/kube response <answer
    holds '.total == 3 and .batch_requested == 3 and (.nodes | map([.name, .stale, .used]) == [["n3", true, null]])' <answer
    get /metrics
    promtool check metrics <answer
    [ "$(grep -cxE 'brim_kube_(stale_nodes 1|waiting_pods 1|node_batch_requested_cores\{node="n1"\} 3)' answer)" = 3 ]
    run ! grep 'node_used_cores{node="n3"}' answer
    refreshed
    page_has '/of 24 cores to batch pods, at a risk of 1%/.test($("#kube-summary").innerText)'
    page '$$("#kube-nodes tbody tr").map((row) => [...row.cells].map((cell) => cell.textContent).join(" "))' |
        holds '(.[0] | test("^n1 fresh 8 8 .* 2 3 ")) and (.[2] | startswith("n3 stale 8 8 ? 8 0 "))'
    look kube 360 dark
    look kube 1280 light

    kill -9 "$pid"
    sqlite3 -cmd '.timeout 60000' home/kube.db 'UPDATE summary SET seen = seen - 3600'
    refreshed
    page_has '/Is brim kube serve running/.test($("#kube-summary.alarm").innerText)'
    kept_to http://127.0.0.1:8750/
}
