#!/usr/bin/env bats
# brim kube check.

load ../e2e/helpers
load helpers

@test "check says what each shipped manifest allows, and finds no right to spare" {
    add_node n1 4
    add_pod web cpu=1 node=n1
    soon is_scraped web
    account look
    run -0 brim kube check --kubeconfig brim.conf --prometheus "$prometheus"
    [[ ${lines[0]} == 'Kubernetes v1.'*' at https://127.0.0.1:6443, with context test of brim.conf.' ]]
    [[ ${lines[1]} == "Usage from Prometheus at $prometheus covers 1 of 1 nodes and "* ]]
    [[ $output == *'look    can work'*'serve   cannot work yet'*'needed: the right to patch nodes/status'* ]]
    [[ $output == *'needed: the right to update leases/brim in kube-system' ]]
    run -1 brim kube check --kubeconfig brim.conf --prometheus "$prometheus" --serve

    account look serve
    gives '.steps.serve.works and .warnings == [] and all(.rights[]; .held and .needed_for)' \
        kube check --kubeconfig brim.conf --prometheus "$prometheus" --serve --json
    run -1 brim kube check --kubeconfig brim.conf --serve
    [[ $output == *'needed: the right to get nodes/metrics'*'answered 403'* ]]

    account look serve kubelets
    gives '.steps.serve.works and (.steps.look.works | not) and .warnings == [] and
           .usage == {source: "the kubelets", nodes: 1, containers: 1}' \
        kube check --kubeconfig brim.conf --serve --json
    gives '[.rights[] | select(.needed_for == null) | .resource] == ["nodes/metrics"]' \
        kube check --kubeconfig brim.conf --prometheus "$prometheus" --json
}

@test "check warns of rights that are not needed, and changes nothing" {
    add_node n1 4
    add_pod web cpu=1 node=n1
    soon is_scraped web
    state() {
        api GET /api/v1/nodes | jq -c .items
        api GET /api/v1/pods | jq -c .items
        api GET /apis/coordination.k8s.io/v1/leases | jq -c '[.items[].metadata.name]'
    }
    state >before
    run -0 brim kube check --prometheus "$prometheus"
    [[ $output == *'warning: This account has rights that brim does not need: '*'get nodes/proxy'*'runs commands in any pod.' ]]
    state | cmp - before
    [ ! -e "$BRIM_HOME" ]
}

@test "check names the source of usage that fails" {
    add_node n1 4
    add_node n2 4
    set_kubelet n2 down
    soon gives '.nodes == 2 and .usage.nodes == 1 and any(.warnings[]; test("kubelet of n2.*503"))' \
        kube check --serve --json
    run -1 brim kube check --prometheus http://127.0.0.1:9
    [[ $output == *'look    cannot work yet'*'needed: usage: '*127.0.0.1:9* ]]
    run -1 brim kube check --prometheus "$prometheus" --prometheus-label cluster=other
    [[ $output == *'needed: samples of the last 5 minutes'* ]]
}
