#!/usr/bin/env bats
# brim's client against the real API server. kube-follow prints what a list or a watch reports.

load ../e2e/helpers
load helpers

follow() {
    "$build/tests/kube-follow" "$@"
}

pods=/api/v1/namespaces/$namespace/pods

# connects [ARGUMENT...]: prints where the credentials came from, if they are the administrator's.
connects() {
    brim kube check --json "$@" >check.json || true
    holds '.rights | all(.held)' <check.json || return
    jq -r .config check.json
}

# An API server on port 6444 that a test may stop. It reads from etcd itself, so compaction shows.
start_second_server() {
    in_background "$CLUSTER/api-server" --secure-port=6444 --watch-cache=false >>second.out 2>&1
    second=$pid
    kubeconfig "token: $(<"$CLUSTER/admin-token")" \
        "server: 'https://127.0.0.1:6444', certificate-authority: $CLUSTER/ca.crt" >second.conf
}

compact() {
    local revision
    revision=$(api GET /api/v1/nodes | jq .metadata.resourceVersion)
    quietly curl -sS --fail-with-body 127.0.0.1:2379/v3/kv/compaction -d "{\"revision\": $revision, \"physical\": true}"
}

heard() {
    grep -qE "$1" heard
}

@test "a client certificate, a token file and a plugin each log in" {
    mkdir -p kube/bin
    cp "$CLUSTER"/{ca.crt,admin.crt,admin.key,admin-token} kube
    server="server: 'https://127.0.0.1:6443', certificate-authority-data: $(base64 -w 0 kube/ca.crt)"
    cat >kube/bin/login <<END
#!/bin/sh
echo "\$KUBERNETES_EXEC_INFO" >>"$PWD/calls"
jq -n --rawfile crt "$PWD/kube/admin.crt" --rawfile key "$PWD/kube/admin.key" --arg token "$(<kube/admin-token)" \
    "{apiVersion: \"client.authentication.k8s.io/v1\", kind: \"ExecCredential\", status: \$1}"
END
    chmod +x kube/bin/login
    plugin='exec: {apiVersion: client.authentication.k8s.io/v1, command: bin/login, interactiveMode: Never, provideClusterInfo: true'
    for user in 'client-certificate: admin.crt, client-key: admin.key' \
        "client-certificate-data: $(base64 -w 0 kube/admin.crt), client-key-data: $(base64 -w 0 kube/admin.key)" \
        'token: stale, tokenFile: admin-token' \
        "$plugin, args: ['{token: \$token}']}" \
        "$plugin, args: ['{clientCertificateData: \$crt, clientKeyData: \$key}']}"; do
        kubeconfig "$user" "$server, tls-server-name: kubernetes.default" >kube/config
        : >calls
        connects --kubeconfig kube/config
        [[ $user != exec* ]] || has_lines calls 1
        kubectl --kubeconfig kube/config get --raw /api/v1/nodes >/dev/null
    done
    # brim tells the plugin what kubectl does.
    jq -S -c 'del(.spec.cluster["insecure-skip-tls-verify", "config"] | select(not))' calls | uniq -c >told
    has_lines told 1
    [ "$(awk '{ print $1 }' told)" -ge 2 ]
}

@test "an RSA key, a bundle of CAs and a proxy work together, also for a watch" {
    openssl genrsa -traditional -out rsa.key 2048
    openssl req -x509 -key rsa.key -subj /O=system:masters/CN=rsa -CA "$CLUSTER/ca.crt" -CAkey "$CLUSTER/ca.key" -out rsa.crt
    cat "$CLUSTER"/{kubelet,ca}.crt >bundle.crt
    cat >tunnel <<'END'
read -r request && echo "$request" >>tunnelled
while read -r header && [ ${#header} -gt 1 ]; do :; done
printf 'HTTP/1.1 200 OK\r\n\r\n'
exec socat - TCP:127.0.0.1:6443
END
    in_background socat TCP-LISTEN:3128,bind=127.0.0.1,reuseaddr,fork 'EXEC:sh tunnel' 2>socat.out
    # Nothing listens at this server's port, so only the proxy leads to it.
    kubeconfig 'client-certificate: rsa.crt, client-key: rsa.key' "server: 'https://127.0.0.2:1',
        tls-server-name: kubernetes.default, certificate-authority: bundle.crt, proxy-url: 'http://127.0.0.1:3128'" >proxied.conf
    KUBECONFIG=proxied.conf in_background "$build/tests/kube-follow" "$pods" >heard
    soon heard '^listed'
    add_pod behind node=none
    soon heard '^new behind'
    grep -q '^CONNECT 127.0.0.2:1 ' tunnelled
}

@test "a server that cannot prove itself, and credentials that are wrong, are named" {
    token=$(<"$CLUSTER/admin-token")
    fails() {
        kubeconfig "$2" "server: 'https://127.0.0.1:6443', $3" >wrong.conf
        refused 1 "$1" brim kube check --kubeconfig wrong.conf || return
        ! grep -e "$token" -e s3cret refused.err
    }
    trust="certificate-authority: $CLUSTER/ca.crt"
    fails 'no trusted CA' "token: $token" "certificate-authority: $CLUSTER/kubelet.crt"
    fails 'no trusted CA' "token: $token" ''
    fails 'for another name' "token: $token" "$trust, tls-server-name: other.test"
    fails 'does not accept the credentials of context test' 'token: s3cret' "$trust"
    fails 'do not belong together' "client-certificate: $CLUSTER/admin.crt, client-key: $CLUSTER/api.key" "$trust"
    fails '127.0.0.1 port 9' "token: $token" "$trust, proxy-url: 'http://ann:s3cret@127.0.0.1:9'"
    kubeconfig "token: $token" "server: 'https://127.0.0.1:6443', insecure-skip-tls-verify: true" >lax.conf
    run brim kube check --kubeconfig lax.conf
    [[ $output == *'warning: The API server is not verified'* ]]
}

@test "the configuration is that of the flags, KUBECONFIG, the home folder or the pod's account" {
    echo 'contexts: [{name: other, context: {cluster: test, user: admin}}]' >first
    [ "$(KUBECONFIG=absent::first:$KUBECONFIG connects)" = "context test of $KUBECONFIG" ]
    [ "$(KUBECONFIG=first:$KUBECONFIG connects --context other)" = 'context other of first' ]
    refused 2 'cannot read absent' brim kube check --kubeconfig absent
    export HOME=$PWD KUBERNETES_SERVICE_HOST=127.0.0.1 KUBERNETES_SERVICE_PORT=6443
    refused 2 'no file of KUBECONFIG exists' env KUBECONFIG=absent brim kube check
    refused 2 'there is no ~/.kube/config' env -u KUBECONFIG -u KUBERNETES_SERVICE_HOST brim kube check
    refused 2 "no service account's token" env -u KUBECONFIG brim kube check
    mkdir -p /run/secrets/kubernetes.io account .kube
    cp "$CLUSTER/ca.crt" account
    cp "$CLUSTER/admin-token" account/token
    ln -s "$PWD/account" /run/secrets/kubernetes.io/serviceaccount
    [ "$(KUBECONFIG='' connects)" = "the pod's service account" ]
    rm -r /run/secrets
    cp "$KUBECONFIG" .kube/config
    [ "$(KUBECONFIG='' connects)" = "context test of $PWD/.kube/config" ]
}

@test "requests are what the scheduler counts" {
    api POST /apis/node.k8s.io/v1/runtimeclasses \
        '{"metadata": {"name": "heavy"}, "handler": "heavy", "overhead": {"podFixed": {"cpu": "250m"}}}' >/dev/null
    box='def box($name; $cpu): {$name, image: "none", resources: {requests: {$cpu}}};
         def sidecar($name; $cpu): box($name; $cpu) + {restartPolicy: "Always"};'
    add_pod init cpu=1500m node=init with="$box"'.spec.initContainers = [sidecar("s"; "1"), box("i"; "4e0"), sidecar("t"; "1")]'
    add_pod sidecar cpu=2 node=sidecar with="$box"'.spec += {initContainers: [box("i"; "1"), sidecar("s"; "1")], runtimeClassName: "heavy"}'
    add_pod whole cpu=1 node=whole with='.spec += {resources: {requests: {cpu: "3"}}, runtimeClassName: "heavy"}'
    add_pod shrinking cpu=1 node=shrinking owner=web
    add_pod infeasible cpu=9 node=infeasible
    resized='"containerStatuses": [{"name": "main", "image": "none", "imageID": "", "ready": true, "restartCount": 0,
            "allocatedResources": {"cpu": "2"}, "resources": {"requests": {"cpu": "3"}}}]'
    change_pod shrinking/status "{\"status\": {$resized}}"
    change_pod infeasible/status "{\"status\": {$resized,
        \"conditions\": [{\"type\": \"PodResizePending\", \"status\": \"True\", \"reason\": \"Infeasible\"}]}}"
    follow --list "$pods" >listed
    has_lines listed 5
    grep -qx 'new shrinking 3.000 0 Deployment/web' listed
    # Each node has one core more than brim counts: a pod of 1001m must not fit, and one of 1 must.
    while read -r _ name cores _; do
        add_node "$name" "$(jq -n "$cores + 1")"
    done <listed
    add_pod fits cpu=1m count=5 with='.spec.nodeSelector = {"kubernetes.io/hostname":
        ["init", "sidecar", "whole", "shrinking", "infeasible"][(.metadata.name[-1:] | tonumber) - 1]}'
    soon pods_are 'all(.spec.nodeName)'
    add_pod over cpu=1
    soon is_unschedulable over
    add_pod exact cpu=999m count=5
    soon pods_are 'map(select(.spec.nodeName == null) | .metadata.name) == ["over"]'
}

@test "a list comes in pages, and a watch outlives a hang, a restart and a compaction" {
    start_second_server
    add_pod many count=9 node=none
    add_pod ending node=none
    # Of two limits the server takes the first, which makes brim's pages small.
    api GET "$pods?limit=3&limit=500" | holds '.items | length == 3'
    follow --list "$pods?limit=3" >listed
    [ "$(cut -d ' ' -f 2 listed | xargs)" = "ending $(echo many-{1..9})" ]

    KUBECONFIG=second.conf in_background "$build/tests/kube-follow" \
        "$pods?fieldSelector=status.phase!%3DSucceeded" >heard
    soon heard '^listed'
    add_pod first cpu=1 node=none
    set_use first 1
    finish_pod ending
    soon heard '^(finished|gone) ending'
    heard '^changed first 1.000'

    cp heard before
    kill -STOP "$second"
    soon sh -c "tail -n +$(($(wc -l <before) + 1)) heard | grep -E '^troubled ([3-9]|[0-9]{2,})[.].*(timed out|timeout)'"
    kill -KILL "$second"
    soon is_gone "$second"
    delete_pod many-7
    add_pod second node=none
    set_use many-8 1
    compact
    start_second_server
    soon sh -c '[ "$(grep -c ^listed heard)" = 2 ]'
    tail -n "+$(($(wc -l <before) + 1))" heard >after
    [ "$(grep -vE '^(troubled|well)' after | cut -d ' ' -f 1,2 | paste -sd ,)" = 'gone many-7,changed many-8,new second,listed' ]
    delete_pod second
    soon heard '^gone second'
    kill -KILL "$second"
}
