"""Prints three days of a small cluster's metrics for promtool to backfill, as real sites have them.
look.bats makes the objects that go with them."""

import collections
import time

STEP, DAY, MIB = 300, 86400, 1 << 20
NOW = int(time.time()) // STEP * STEP
# Services run for an hour more at each end, so it does not matter in which step a test comes.
FIRST, LAST = NOW - 3 * DAY - 10, NOW + 3600
lines = collections.defaultdict(list)


def add(metric, labels, points):
    text = ",".join(f'{name}="{value}"' for name, value in {"cluster": "ours", **labels}.items())
    lines[metric] += [f"{metric}{{{text}}} {value} {at}" for at, value in points]


def use(labels, cores, mebibytes, start=FIRST - 3600, end=LAST, gap=(0, 0), reset=0):
    times = range(start + STEP, end, STEP)
    total, counter = 0, []
    for at in times:
        total = (0 if at == reset else total) + STEP * (cores(at) if callable(cores) else cores)
        counter.append((at, total))
    seen = [point for point in counter if not gap[0] <= point[0] < gap[1]]
    add("container_cpu_usage_seconds_total", labels, seen)
    add("container_memory_working_set_bytes", labels, [(at, mebibytes * MIB) for at, _ in seen])
    add("container_start_time_seconds", labels, [(at, start) for at, _ in seen])


def container(pod, name, **others):
    return {"namespace": "shop", "pod": pod, "container": name, "id": f"/kubepods/{pod}/{name}", **others}


# web-1 is scraped twice, and has rows for the pod and its pause container.
for name, cores, mebibytes in ("main", 0.5, 300), ("proxy", 0.02, 20):
    use(container("web-1", name, node="n1", job="cadvisor"), cores, mebibytes)
    use(container("web-1", name, node="n1", job="again"), cores, mebibytes)
    use({"namespace": "shop", "pod": "web-1", "container": name, "instance": "n1"}, cores, mebibytes)
    # web-2 has its namespace renamed, no node, a gap and a counter that starts again.
    labels = container("web-2", name, instance="127.0.0.9:10250", namespace="kube-system", exported_namespace="shop")
    use(labels, cores, mebibytes, gap=(FIRST + DAY, FIRST + DAY + 7200), reset=FIRST + 2 * DAY)
use(container("web-1", "", node="n1"), 0.52, 321)
use(container("web-1", "POD", node="n1"), 0.3, 1)
use({"id": "/", "node": "n1"}, 1.1, 2000)
use(container("web-7c9b6d5f8-x2x4k", "main", node="n1"), 0.5, 400, end=FIRST + 3600)
use(container("web-1", "main", node="n1", cluster="theirs"), 3, 3000, start=NOW - 3610)

# db-0 bursts once, as it never has before.
use(container("db-0", "main", node="n2"), lambda at: 2 if 0 <= at - (FIRST + 1.5 * DAY) < 600 else 0.2, 500)
use(container("agent-bcdfg", "main", node="n2"), 0.04, 60)
for run in range(6):
    start = FIRST + 3600 + run * 8 * 3600
    pod = f"backup-{start // 60}-x2x4k"
    use(container(pod, "main", node="n2"), 0.08, 100, start, start + 2 * STEP)
    state = {"namespace": "shop", "pod": pod, "container": "main"}
    add("kube_pod_container_resource_requests", {**state, "resource": "cpu", "node": "n2"}, [(start, 1)])
    add("kube_pod_container_resource_requests", {**state, "resource": "memory", "node": "n2"}, [(start, 256 * MIB)])
    add("kube_pod_container_resource_limits", {**state, "resource": "memory", "node": "n2"}, [(start, 512 * MIB)])
    add("kube_pod_container_status_terminated_reason", {**state, "reason": "OOMKilled"}, [(start + STEP, int(run == 5))])

for samples in lines.values():
    print("\n".join(samples))
print("# EOF")
