#!/usr/bin/env bats
# `brim kube serve`, from IMAGE and the package's manifests, on a node with a real kubelet. The tests
# are one story. A kubelet changes the kernel's settings, so this file's name puts it last.
# shellcheck disable=SC2016
load helpers

export KUBE=$VM/kube
export KUBECONFIG=$KUBE/admin.conf KUBECACHEDIR=$KUBE/cache
busybox=localhost/busybox:test
# On a busy machine, a pod can take minutes to start.
export patience=600 BATS_TEST_TIMEOUT=1800

setup_file() {
    "$BATS_TEST_DIRNAME/control-plane" "$KUBE" 3>&-
    cd "$KUBE" || return
    ssh_as root <<<'tar -cC /usr/share/brim kubernetes' | tar -x
    mkdir -p busybox/bin
    as_root 'cat /bin/busybox' >busybox/bin/busybox
    chmod +x busybox/bin/busybox
    for name in sh sleep yes; do ln -s busybox "busybox/bin/$name"; done
    "$BATS_TEST_DIRNAME/../../scripts/pack-image" busybox $busybox \
        '{"Cmd": ["/bin/sleep", "9999"], "Env": ["PATH=/bin"], "StopSignal": "SIGKILL"}' >guest/busybox.tar
    ln -s "$IMAGE" "$(command -v kubelet)" "$BATS_TEST_DIRNAME/join" guest
    tar --dereference -c guest | ssh -F "$VM/ssh" root@guest 'tar -x && cd guest && ./join' 3>&-
}

teardown_file() {
    xargs kill -9 <"$KUBE/pids"
}

setup() {
    cd "$KUBE" || return
    [ ! -e failed ] || skip "an earlier step failed"
}

teardown() {
    [ -z "${BATS_TEST_COMPLETED:-}${BATS_TEST_SKIPPED:-}" ] || return 0
    touch "$KUBE/failed"
    kubectl get pods,events --all-namespaces || true
    as_root 'tail -n 20 /var/log/pods/*/*/*; journalctl --no-pager -n 30 -u kubelet' || true
}

# shows 'WHAT' FILTER: the jq filter holds for what kubectl gets.
shows() {
    # shellcheck disable=SC2086
    kubectl get $1 -o json | jq -e "$2" >/dev/null
}

# pod NAME CORES [SCRIPT]: an ordinary pod. The host's network saves it some seconds.
pod() {
    jq -n --arg name "$1" --arg cpu "$2" --arg script "${3:-}" --arg image $busybox '{apiVersion: "v1",
        kind: "Pod", metadata: {$name, labels: {app: $name}}, spec: {nodeName: "guest", hostNetwork: true,
        automountServiceAccountToken: false,
        containers: [{$name, $image, command: ["sh", "-c", $script], resources: {requests: {$cpu}}}]}}' |
        kubectl create -f -
}

# offers FILTER: it holds for the node's allocatable millicores, which are null if it has none.
offers() {
    shows node/guest '.status.allocatable["brim/batch-cpu"] | if . then sub("k$"; "000") | tonumber else . end | '"$1"
}

# container LABEL: the id of the container that runs in such a pod.
container() {
    kubectl get pods --all-namespaces --selector "$1" -o json |
        jq -er '.items[] | select(.status.phase == "Running").status.containerStatuses[0] |
            select(.state.running).containerID | ltrimstr("containerd://")'
}

cgroup() {
    as_root "find /sys/fs/cgroup/kubepods.slice -name '*$(container "$1").scope'"
}

# used_while CGROUP OTHER: the other's CPU time in percent of the first's, while that gets 4 seconds.
used_while() {
    as_root 'used() { read -r _ micros <"$1/cpu.stat" && echo "$micros"; }'"
        first=\$(used $1) other=\$(used $2)
        until ((\$(used $1) > first + 4000000)); do ((SECONDS < 240)); sleep 0.5; done
        echo \$((100 * (\$(used $2) - other) / (\$(used $1) - first)))"
}

# outlives_restart NAME: the batch pod does. It makes a pod of that name.
outlives_restart() {
    local before name
    name=$(kubectl get pods --selector job-name=batch-example --field-selector status.phase=Running -o name)
    before=$(container job-name=batch-example)
    as_root 'systemctl restart kubelet'
    # The kubelet admits pods in order of age, so once it has refused this one, it has judged the rest.
    pod "$1" 64
    eventually shows "events --field-selector involvedObject.name=$1" 'any(.items[]; .reason == "OutOfcpu")'
    shows "events --field-selector involvedObject.name=${name#pod/}" \
        '.items != [] and all(.items[]; .reason | test("OutOf|Killing") | not)'
    [ "$(container job-name=batch-example)" = "$before" ]
    as_root "grep . $(cgroup job-name=batch-example)/cgroup.procs"
}

@test "a batch pod runs on a node that is full by requests, once brim has read the kubelet" {
    kubectl apply -f kubernetes/look.yaml -f kubernetes/kubelets.yaml -f kubernetes/serve.yaml
    openssl rand -hex 16 >token
    for name in extender dashboard; do kubectl create secret generic brim-$name --namespace brim --from-file=token; done
    as_root 'install -d -o 65532 /srv/brim'
    jq -n '{apiVersion: "v1", kind: "PersistentVolume", metadata: {name: "brim"},
        spec: {capacity: {storage: "9Gi"}, accessModes: ["ReadWriteOnce"], hostPath: {path: "/srv/brim"}}}' |
        kubectl create -f -
    kubectl create --dry-run=client -o json -f kubernetes/deployment.yaml >brim.json
    jq 'select(.kind != "Deployment")' brim.json | kubectl create -f -
    # An emulated brim needs more CPU than the manifest asks for.
    jq 'select(.kind == "Deployment") | .spec.template.spec.containers[0] |= (.resources.requests.cpu = "490m" |
        .args += ["--interval=10s", "--step=10s", "--warm-up=10s", "--horizon=1m", "--lease=10m"])' brim.json |
        kubectl patch --local -f - --patch-file kubernetes/dashboard-patch.yaml -o json | kubectl create -f -
    eventually kubectl get node/guest serviceaccount/default
    # With brim's own requests, that is all of the node. It idles until it gets the signal.
    pod web 1500m 'trap "for i in 1 2 3 4; do yes >/dev/null & done" USR1; while :; do sleep 999 & wait $!; done'
    kubectl create --dry-run=client -o json -f kubernetes/batch-job.yaml |
        jq '.spec.template.spec |= (.containers[0].command[2] |= sub("600"; "9999") |
            .hostNetwork = true | .containers[0].image = "'$busybox'" |
            .containers[0].resources.limits["brim/batch-cpu"] = 500)' | kubectl create -f -
    eventually container app.kubernetes.io/name=brim
    eventually container app=web
    eventually offers '. > 500'
    eventually container job-name=batch-example
    eventually shows '--namespace brim deployment/brim' '.status.readyReplicas == 1'
}

@test "status and the dashboard's metrics have the node" {
    as_root "ctr --namespace k8s.io tasks exec --exec-id status $(container app.kubernetes.io/name=brim) \
        brim kube status </dev/null" | grep '^guest '
    address=$(kubectl get pods --namespace brim -o jsonpath='{.items[0].status.podIP}')
    eventually as_root "busybox wget -qO- --header 'Authorization: Bearer $(<token)' http://$address:8750/metrics |
        grep -Fx 'brim_kube_node_batch_requested_cores{node=\"guest\"} 0.5'"
}

@test "it gives way to a pod with a request" {
    web=$(cgroup app=web)
    batch=$(cgroup job-name=batch-example)
    run -0 used_while "$batch" "$web"
    ((output < 10))
    eventually offers '. > 500'
    as_root "ctr --namespace k8s.io tasks kill --signal USR1 $(container app=web)"
    eventually as_root "((\$(wc -l <$web/cgroup.procs) >= 6))"
    # With equal weights, each would get a core.
    run -0 used_while "$web" "$batch"
    echo "# the batch pod got $output% as much CPU time" >&3
    ((output < 25))
}

@test "it outlives a restart of the kubelet, after brim has lowered the resource to what it holds" {
    eventually offers '. == 500'
    outlives_restart late
    offers '. == 500'
}

@test "so it does after the Deployment is deleted, which takes the resource off the node" {
    as_root "echo 1 >$(cgroup app=web)/cgroup.freeze"
    kubectl delete --namespace brim deployment/brim --cascade=foreground --timeout=${patience}s
    offers '. == null'
    outlives_restart later
}
