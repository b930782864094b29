"""The made-up kubelets of tests/kube/cluster. That of the node nN is at 127.0.1.N:10250.

They mark the pods that are bound to those nodes as running, and serve their usage at
/metrics/resource and /metrics/cadvisor. As real ones do, they ask the API server who a caller is
and whether it may get nodes/metrics. Tests set the numbers with annotations:

  On a pod    test/cores     what each container uses, at first 0.01
              test/memory    the same in bytes, at first a million
  On a node   test/cores     what runs there outside any pod, at first 0
              test/kubelet   "down" answers 503, and "frozen" repeats its last samples
"""

import http.client
import http.server
import json
import ssl
import sys
import threading
import time

SAMPLE_SECONDS = 0.25
ADMIN = open("admin-token").read().strip()
TRUST = ssl.create_default_context(cafile="ca.crt")
local = threading.local()
objects = {"nodes": {}, "pods": {}}
lock = threading.Lock()
counters = {}  # CPU seconds and the start, by node or by the uid of a pod
pages = {}  # by node, then by path


def connect():
    return http.client.HTTPSConnection("127.0.0.1", 6443, context=TRUST)


def ask(method, path, body):
    if not hasattr(local, "link"):
        local.link = connect()
    kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
    try:
        local.link.request(method, path, json.dumps(body), {"Authorization": "Bearer " + ADMIN, "Content-Type": kind})
        return json.load(local.link.getresponse())
    except (OSError, http.client.HTTPException):
        del local.link
        raise


def running(pod):
    sidecars = [each for each in pod["spec"].get("initContainers", []) if each.get("restartPolicy") == "Always"]
    return pod["spec"]["containers"] + sidecars


def start(pod):
    meta, now = pod["metadata"], time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    states = [
        {"name": each["name"], "image": each["image"], "imageID": "", "ready": True, "restartCount": 0, "state": {"running": {"startedAt": now}}}
        for each in pod["spec"]["containers"]
    ]
    # With the version, this cannot undo what a test has done since.
    ask(
        "PATCH",
        f"/api/v1/namespaces/{meta['namespace']}/pods/{meta['name']}/status",
        {"metadata": {"resourceVersion": meta["resourceVersion"]}, "status": {"phase": "Running", "startTime": now, "containerStatuses": states}},
    )


def follow(kind):
    link = connect()
    link.request("GET", f"/api/v1/{kind}?watch=true&timeoutSeconds=86400", headers={"Authorization": "Bearer " + ADMIN})
    for line in link.getresponse():
        event = json.loads(line)
        if event["type"] == "ERROR":
            return
        item = event["object"]
        with lock:
            objects[kind][item["metadata"]["uid"]] = item
            if event["type"] == "DELETED":
                del objects[kind][item["metadata"]["uid"]]
                continue
        if kind == "pods" and item["status"]["phase"] == "Pending" and item["spec"].get("nodeName") in NAMES:
            start(item)


def keep_following(kind):
    while True:
        try:
            follow(kind)
        except (OSError, http.client.HTTPException) as error:
            print(kind, error, file=sys.stderr, flush=True)
        with lock:
            objects[kind].clear()
        time.sleep(0.1)


def setting(item, name, default):
    return item["metadata"].get("annotations", {}).get("test/" + name, default)


def count(key, cores, now, seconds):
    counter = counters.setdefault(key, [-cores * seconds, now])
    counter[0] += cores * seconds
    return counter


def sample(node, pods, now, seconds):
    name, stamp = node["metadata"]["name"], int(1000 * now)
    cores, memory, resource, cadvisor = float(setting(node, "cores", 0)), 0, [], []

    def add(lines, kind, labels, used, held):
        lines.append(f"{kind}_cpu_usage_seconds_total{labels} {used} {stamp}\n")
        lines.append(f"{kind}_memory_working_set_bytes{labels} {held} {stamp}\n")

    for pod in pods:
        meta, containers = pod["metadata"], running(pod)
        its_cores, held = float(setting(pod, "cores", 0.01)), float(setting(pod, "memory", 1e6))
        used, started = count(meta["uid"], its_cores, now, seconds)
        cores += its_cores * len(containers)
        memory += held * len(containers)
        own = f'namespace="{meta["namespace"]}",pod="{meta["name"]}"'
        cgroup = "/kubepods/pod" + meta["uid"]
        add(resource, "pod", f"{{{own}}}", used * len(containers), held * len(containers))
        add(cadvisor, "container", f'{{container="",id="{cgroup}",{own}}}', used * len(containers), held * len(containers))
        for container in containers:
            labels = f'container="{container["name"]}",{own}'
            for lines, text in (resource, f"{{{labels}}}"), (cadvisor, f'{{{labels},id="{cgroup}/{container["name"]}"}}'):
                add(lines, "container", text, used, held)
                lines.append(f"container_start_time_seconds{text} {started}\n")
    used, _ = count(name, cores, now, seconds)
    add(resource, "node", "", used, memory)
    add(cadvisor, "container", '{container="",id="/",namespace="",pod=""}', used, memory)
    resource.append("resource_scrape_error 0\n")
    return {"/metrics/resource": "".join(sorted(resource)), "/metrics/cadvisor": "".join(sorted(cadvisor))}


def keep_sampling():
    global pages
    before = time.time()
    while True:
        time.sleep(SAMPLE_SECONDS)
        now, fresh = time.time(), {}
        with lock:
            nodes, pods = list(objects["nodes"].values()), list(objects["pods"].values())
        for node in nodes:
            name, state = node["metadata"]["name"], setting(node, "kubelet", "")
            own = [pod for pod in pods if pod["spec"].get("nodeName") == name and pod["status"]["phase"] == "Running"]
            latest = sample(node, own, now, now - before)
            fresh[name] = {} if state == "down" else pages.get(name, {}) if state == "frozen" else latest
        pages, before = fresh, now


class Kubelet(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def caller(self):
        subject = dict(part[0] for part in (self.connection.getpeercert() or {}).get("subject", ()))
        if subject:
            return {"username": subject["commonName"], "groups": [subject.get("organizationName", "")]}
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if token == ADMIN:
            return {"username": "admin", "groups": ["system:masters"]}
        status = token and ask("POST", "/apis/authentication.k8s.io/v1/tokenreviews", {"spec": {"token": token}})["status"]
        return status and status.get("authenticated") and status["user"]

    def answer(self):
        node, user = "n" + self.connection.getsockname()[0].split(".")[3], self.caller()
        if not user:
            return 401, ""
        right = {"verb": "get", "resource": "nodes", "subresource": "metrics", "name": node}
        review = {"spec": {"user": user["username"], "groups": user["groups"], "resourceAttributes": right}}
        if "system:masters" not in user["groups"]:
            if not ask("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)["status"]["allowed"]:
                return 403, ""
        page = "ok" if self.path == "/healthz" else pages.get(node, {}).get(self.path)
        return (200, page) if page else (503, "")

    def do_GET(self):
        status, text = self.answer()
        self.send_response(status)
        self.send_header("Content-Type", "text/plain; version=0.0.4")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


NAMES = [f"n{number}" for number in range(1, 7)]
tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile="ca.crt")
tls.load_cert_chain("kubelet.crt", "kubelet.key")
tls.verify_mode = ssl.CERT_OPTIONAL
for kind in objects:
    threading.Thread(target=keep_following, args=(kind,), daemon=True).start()
for name in reversed(NAMES):
    server = http.server.ThreadingHTTPServer((f"127.0.1.{name[1:]}", 10250), Kubelet)
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, daemon=True).start()
keep_sampling()
