#!/usr/bin/env bats
# The files of packaging/kubernetes. The cluster's scheduler runs on scheduler-config.yaml, and
# tests/vm runs the Deployment.

load ../e2e/helpers
load helpers

# The namespace warns of any pod that is not locked down.
accepts() {
    kubectl apply --kubeconfig admin.conf --dry-run=server --validate=strict --warnings-as-errors -f "$1"
}

# rights ACCOUNT NAMESPACE: a line for each, as "VERB GROUP/RESOURCE [NAME]".
rights() {
    kubectl create --as "system:serviceaccount:brim:$1" --validate=false -o json -f - <<<"{
        \"apiVersion\": \"authorization.k8s.io/v1\", \"kind\": \"SelfSubjectRulesReview\",
        \"spec\": {\"namespace\": \"$2\"}}" |
        jq -r '.status | (.resourceRules[] | "\(.verbs[]) \(.apiGroups[])/\(.resources[]) \((.resourceNames // [""])[])"),
            (.nonResourceRules[] | "\(.verbs[]) \(.nonResourceURLs[])") | rtrimstr(" ")' | sort -u
}

# Those that an account with no role lacks.
granted() {
    comm -23 <(rights brim "$1") <(rights other "$1")
}

@test "the API server takes each manifest, and finds each pod locked down" {
    account look serve kubelets
    sed 's/user: admin/&, namespace: brim/' "$KUBECONFIG" >admin.conf
    for file in "$manifests"/*.yaml; do
        [[ $file == *-config.yaml || $file == *-patch.yaml ]] || accepts "$file"
    done
    sed '1,/^---/d' "$manifests/deployment.yaml" |
        kubectl patch --local -f - --patch-file "$manifests/dashboard-patch.yaml" -o json >patched.json
    accepts patched.json
    holds '.spec.template.spec.containers | length == 2 and all(.securityContext.readOnlyRootFilesystem)' <patched.json
    run -1 accepts - < <(jq 'del(.spec.template.spec.securityContext)' patched.json)
    [[ $output == *PodSecurity* ]]
}

@test "the first step gives only the right to list nodes and pods" {
    account look
    for name in brim kube-system; do diff <(granted $name) <(printf 'list /%s\n' nodes pods); done
}

@test "serve uses each right that the account holds" {
    account look serve kubelets
    echo '{"apiVersion": "audit.k8s.io/v1", "kind": "Policy",
           "rules": [{"level": "Metadata", "users": ["system:serviceaccount:brim:brim"]}]}' >policy.json
    in_background "$CLUSTER/api-server" --secure-port=6444 --audit-policy-file="$PWD/policy.json" \
        --audit-log-path="$PWD/audit" >api.out 2>&1
    audited=$pid
    add_node n1 4
    add_pod web cpu=1 node=n1
    soon kubectl --server https://127.0.0.1:6444 get --raw /readyz
    sed -i s/:6443/:6444/ brim.conf
    in_background brim kube serve --kubeconfig brim.conf --interval 0.5 2>serve.log
    # Only samples lead to an offer, and a kubelet gives none without nodes/metrics.
    soon node_is n1 '.status.allocatable["brim/batch-cpu"] // "0" | . != "0"'
    kill "$pid"
    soon is_gone "$pid"
    kill -9 "$audited"

    # An update that creates the object needs both rights.
    jq -r 'select(.objectRef and .responseStatus.code < 300) | .objectRef as $object |
        (.verb, (select(.responseStatus.code == 201) | "create")) + " \($object.apiGroup // "")/" +
        ([$object.resource, $object.subresource | values] | join("/")) +
        (if $object.resource == "leases" then " " + $object.name else "" end)' audit >used
    echo 'get /nodes/metrics' >>used
    diff <(granted kube-system) <(sort -u used | comm -23 - <(rights other kube-system))
    for name in brim default; do diff <(granted $name) <(granted kube-system | grep -v /leases); done
}
