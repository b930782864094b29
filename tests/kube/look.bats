#!/usr/bin/env bats
# brim kube report, advise and waste, on a Prometheus of their own that has the past of history.py.

load ../e2e/helpers
load helpers

namespace=shop
url=https://127.0.0.1:9091
server=(--prometheus "$url" --prometheus-ca "${CLUSTER:-}/ca.crt")
look=("${server[@]}" --prometheus-label cluster=ours --since 3d)
web='{"containers": [{"name": "main", "image": "none", "resources": {"requests": {"cpu": "4", "memory": "1Gi"}}}],
      "initContainers": [{"name": "migrate", "image": "none", "resources": {"requests": {"cpu": "1"}}},
                         {"name": "proxy", "image": "none", "restartPolicy": "Always",
                          "resources": {"requests": {"cpu": "500m", "memory": "256Mi"}}}]}'
db='{"containers": [{"name": "main", "image": "none", "resources": {"limits": {"cpu": "4", "memory": "2Gi"}}}]}'
agent='{"containers": [{"name": "main", "image": "none", "resources":
           {"requests": {"cpu": "10m", "memory": "64Mi"}, "limits": {"cpu": "45m", "memory": "128Mi"}}}]}'
backup='{"restartPolicy": "Never", "containers": [{"name": "main", "image": "none", "resources":
           {"requests": {"cpu": "1", "memory": "256Mi"}, "limits": {"memory": "512Mi"}}}]}'

# add_controller PLURAL NAME POD-SPEC
add_controller() {
    jq -nc --arg name "$2" --argjson spec "$3" '{metadata: {$name}, spec: {
        selector: {matchLabels: {app: $name}}, template: {metadata: {labels: {app: $name}}, $spec}}}' |
        create_all "/apis/apps/v1/namespaces/shop/$1"
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    python3 "$BATS_TEST_DIRNAME/history.py" >history.txt
    quietly promtool tsdb create-blocks-from openmetrics --max-block-duration=1000h history.txt data
    echo "tls_server_config: {cert_file: $CLUSTER/api.crt, key_file: $CLUSTER/api.key}" >web.yml
    # It refuses a page of two hours, so brim must ask for less.
    prometheus --config.file=/dev/null --storage.tsdb.path=data --query.max-samples=2500 \
        --web.config.file=web.yml --web.listen-address="${url#*//}" >prometheus.log 2>&1 3>&- &
    echo $! >pid
    quietly api POST /api/v1/namespaces '{"metadata": {"name": "shop"}}'
    add_controller deployments web "$web"
    add_controller statefulsets db "$db"
    add_controller daemonsets agent "$agent"
    add_controller deployments new "$db"
    jq -nc --argjson spec "$backup" \
        '{metadata: {name: "backup"}, spec: {schedule: "0 */8 * * *", jobTemplate: {spec: {template: {$spec}}}}}' |
        create_all /apis/batch/v1/namespaces/shop/cronjobs
    soon curl -sf --cacert "$CLUSTER/ca.crt" $url/-/ready
}

teardown_file() {
    kill "$(<"$BATS_FILE_TMPDIR/pid")"
}

add_cluster() {
    add_node n1 10
    add_node n2 5
    add_node n3 4
    add_pod web count=2 owner=web node=n1 with=".spec += $web"
    add_pod db-0 owner=StatefulSet/db node=n2 with=".spec += $db"
    add_pod agent-bcdfg owner=DaemonSet/agent node=n2 with=".spec += $agent"
    add_pod new-1 owner=new node=n3 with=".spec += $db"
    soon pods_are 'all(.status.phase == "Running")'
    change_pod agent-bcdfg/status '{"status": {"containerStatuses": [{"name": "main", "image": "none", "imageID": "",
        "ready": false, "restartCount": 1, "lastState": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}}]}}'
}

versions() {
    local path
    for path in /api/v1/{nodes,pods} /apis/apps/v1/{deployments,statefulsets,daemonsets} /apis/batch/v1/cronjobs; do
        api GET "$path" | jq -c '[.items[].metadata.resourceVersion]'
    done
}

@test "report says by node what could be reclaimed, with only the right to look" {
    add_cluster
    account look
    local before
    before=$(versions)
    gives '(.nodes | INDEX(.name)) as {$n1, $n2, $n3} |
           ($n1 | .requested == 9 and (.used - 1.04 | fabs) < 0.001 and .reclaimed > 5 and .reclaimed < 7.96 and
                  (.offered - .reclaimed - 1 | fabs) < 0.001 and .violation_rate == 0) and
           ($n2 | .peak >= 2 and .violation_rate > 0.1) and
           ($n3 | .used == null and .offered == 0 and .unmeasured_pods == 1 and .violation_rate == null) and
           (.finding | startswith("The risk of 1% was broken")) and .gone_pods == 7 and
           .history == 3 * 86400 and (.rules | map(.name) | index("koordinator"))' \
        kube report --kubeconfig brim.conf "${look[@]}" --prometheus ${url/\/\//\/\/me:hush@} --json --html report.html
    grep -q 'could now reclaim' report.html
    run -1 grep hush report.html gives.out
    run -0 brim kube report "${look[@]}" --since 6h -l kubernetes.io/hostname=n1
    [[ $output == *'too little history to say how often'*n1* ]]
    [[ $output != *n2* ]]
    # Use goes by the samples' own times, which are further apart than these steps.
    gives '(.finding | startswith("There is too little history to reclaim anything")) and .reclaimed == 0 and
           (.used - 1.28 | fabs) < 0.001' kube report "${look[@]}" --since 1h --step 1m --json

    gives '(.groups | INDEX(.workload)) as $all | .groups[0].workload == "deployment/web" and
           ($all["statefulset/db"] | .core_hours == 4 * 72 and (.unused_core_share - 0.949 | fabs) < 0.001) and
           $all["deployment/new"].unused_core_hours == null and .out_of_memory == 2' \
        waste --kube -A "${look[@]}" --json
    [ "$(versions)" = "$before" ]
}

@test "what keeps brim from the history is named" {
    add_node n1 10
    run -1 brim kube report "${server[@]}" --prometheus-label 'cluster=a\"} or {b="' --since 1h
    [[ $output == *'too little history: Prometheus at '$url' has no container_cpu'* ]]
    run -2 brim kube report "${server[@]}" --since 1h
    [[ $output == *"several clusters, such as 'ours' and 'theirs'"* ]]
    run -1 brim kube advise -n shop "${look[@]}" --since 1h deploy/new
    [[ $output == *'too little history'*'of deploy/new'* ]]
    run -2 brim kube advise -n shop "${look[@]}" deployment/wbe
    [ "$output" = 'brim: the namespace shop has no deployment/wbe' ]
    run -1 brim kube report --prometheus $url
    [[ $output == *certificate* ]]
    run -2 brim kube waste
    [[ $output == *'needs --prometheus URL'* ]]
}

# new_pod RESOURCE: prints the pod that the API server would make of its template.
new_pod() {
    api GET "/apis/$1" | jq '{metadata: {name: "next"}, spec: (.spec.jobTemplate // .).spec.template.spec}' >pod.json
    api POST '/api/v1/namespaces/shop/pods?dryRun=All' @pod.json
}

@test "advice changes nothing, and kubectl applies its patches" {
    add_cluster
    local before apps=apps/v1/namespaces/shop
    before=$(versions)
    gives '(.containers | INDEX(.container)) as {$main, $proxy} | (.containers | length) == 2 and
           ($main | .cpu >= 0.625 and .cpu < 0.64 and .memory_highest == 400 * 1048576 and .memory > .memory_highest and
                    .sampled_pods == 3 and .cpu_saved > 6.7) and $proxy.is_sidecar' \
        advise --kube -n shop deployment/web "${look[@]}" --json
    run -0 brim kube advise -n shop "${look[@]}"
    [[ $output == *' 6750m, '*'Mi  3d00h of 3 pods'* ]]
    [[ $output == *'# The pods of statefulset/db in shop would change from Guaranteed to Burstable'* ]]
    [ "$(versions)" = "$before" ]

    run -0 sh -e <<<"$(grep ^kubectl <<<"$output")"
    [ "$(grep -c ' patched$' <<<"$output")" = 3 ]
    new_pod $apps/deployments/web | holds '[.spec | .initContainers[], .containers[] | .resources.requests.cpu] |
        .[0] == "1" and (.[1] | test("^2.m$")) and (.[2] | test("^6..m$"))'
    new_pod $apps/statefulsets/db | holds '.status.qosClass == "Guaranteed"'
    new_pod $apps/daemonsets/agent | holds '.status.qosClass == "Burstable" and
        (.spec.containers[0].resources | .requests.cpu == "45m" and (.requests.memory | rtrimstr("Mi") | tonumber) >= 256)'
    new_pod batch/v1/namespaces/shop/cronjobs/backup | holds '.spec.containers[0].resources |
        (.requests.cpu | test("^10.m$")) and .limits.memory != "512Mi"'

    run -0 brim kube advise -n shop "${look[@]}" --patches --change-qos sts/db
    [ "${lines[0]}" = '# The pods of statefulset/db in shop change from Guaranteed to Burstable.' ]
    sh -e <<<"$output"
    new_pod $apps/statefulsets/db | holds '.status.qosClass == "Burstable"'
}
