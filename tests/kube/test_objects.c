#include "drivers/kube/objects.h"

#include "check.h"
#include "drivers/kube/lean_json.h"

/* The text has single quotes for double ones. */
static json_t *json_of(const char *text)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    json_t *object = lean_json_load(quoted, strlen(quoted), kube_unparsed_keys);
    g_assert_nonnull(object);
    return object;
}

static KubePod *pod_of(const char *metadata, const char *spec, const char *status)
{
    g_autofree char *text =
        g_strdup_printf("{'metadata': {%s%s'name': 'p'}, 'spec': {%s}, 'status': {%s}}", metadata,
                        *metadata ? "," : "", spec, status);
    json_auto_t *object = json_of(text);
    return kube_pod_parse(object, NULL);
}

static void quantities_follow_the_grammar(void)
{
    static const struct {
        const char *text;
        double value;
    } good[] = {{"2", 2},        {"1500m", 1.5},  {"100m", 0.1},      {"2k", 2000},
                {"1e3", 1000},   {"1E3", 1000},   {"1E", 1e18},       {"1Ei", 0x1p60},
                {"1Gi", 0x1p30}, {"1.5Ki", 1536}, {"129M", 129e6},    {"12e-3", .012},
                {".5", 0.5},     {"5.", 5},       {"+1", 1},          {"-1m", -.001},
                {"250u", 25e-5}, {"7n", 7e-9},    {"1e400", INFINITY}};
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++)
        g_assert_cmpfloat(kube_quantity(good[i].text), ==, good[i].value);
    for (const char *const *bad = WORDS("", "m", "1K", "1ki", "1GiB", "1 Gi", " 1", "1e", "1e3m",
                                        "1e1.5", "0x10", "inf", "1,5", "1..2", "--1");
         *bad; bad++)
        g_assert_true(isnan(kube_quantity(*bad)));
}

#define CPU(cores) "'resources': {'requests': {'cpu': '" #cores "'}}"
#define BOX(name, cores) "{'name': '" name "', " CPU(cores) "}"
#define SIDECAR(name, cores) "{'name': '" name "', 'restartPolicy': 'Always', " CPU(cores) "}"
#define MAIN "'containers': [" BOX("a", 2) "]"
#define INFEASIBLE "'conditions': [{'type': 'PodResizePending', 'reason': 'Infeasible'}]"

/* tests/kube/client.bats puts such pods to the real scheduler. */
static void requests_are_counted_as_the_scheduler_does(void)
{
    static const struct {
        const char *spec;
        const char *status;
        double cores;
    } cases[] = {
        {"'containers': [{'name': 'a'}]", "", 0},
        {"'containers': [" BOX("a", 2) "," BOX("b", 500m) "]", "", 2.5},
        {MAIN ", 'initContainers': [" BOX("i", 1) "," BOX("j", 3) "]", "", 3},
        {MAIN ", 'initContainers': [" SIDECAR("s", 1) "]", "", 3},
        {MAIN ", 'initContainers': [" SIDECAR("s", 1) "," BOX("i", 4) "]", "", 5},
        {MAIN ", 'initContainers': [" BOX("i", 4) "," SIDECAR("s", 1) "]", "", 4},
        {MAIN ", 'overhead': {'cpu': '250m'}", "", 2.25},
        {MAIN ", 'overhead': {'cpu': '250m'}, " CPU(6), "", 6.25},
        {MAIN ", 'resources': {'requests': {'memory': '1Gi'}}", "", 2},
        {MAIN, "'containerStatuses': [" BOX("a", 3) "]", 3},
        {MAIN, "'containerStatuses': [" BOX("a", 1) "]", 2},
        {MAIN,
         "'containerStatuses': [{'name': 'a', 'allocatedResources': {'cpu': '4'}, " CPU(1) "}]", 4},
        {MAIN, "'containerStatuses': [" BOX("a", 1) "], " INFEASIBLE, 1},
        {MAIN, INFEASIBLE, 2},
        {MAIN ", 'initContainers': [" SIDECAR("s", 1) "]",
         "'initContainerStatuses': [" BOX("s", 2) "]", 4},
        {"'containers': [" BOX("a", 1e400) "]", "", 1e15},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(KubePod) pod = pod_of("", cases[i].spec, cases[i].status);
        g_assert_cmpfloat(pod->requests.cores, ==, cases[i].cores);
    }
    g_autoptr(KubePod) pod =
        pod_of("",
               "'initContainers': [{'resources': {'requests': {'memory': '3Ki', 'a/b': '1'}}}],"
               "'containers': [{'resources': {'requests': {'memory': '1Ki', 'a/b': '2k'}}},"
               "{'resources': {'requests': {'memory': '1Ki', 'a/b': '500'}}}]",
               "");
    g_assert_cmpfloat(pod->requests.memory, ==, 3072);
    g_assert_cmpfloat(kube_extended(&pod->requests, "a/b"), ==, 2500);
    g_assert_true(isnan(kube_extended(&pod->requests, "a/c")));
}

#define OWNER(kind, name)                                                                          \
    "'ownerReferences': [{'kind': 'Other', 'name': 'x'}, {'kind': '" kind "', 'name': '" name      \
    "', 'controller': true}]"

static void like_pods_share_a_workload(void)
{
    static const char *const cases[][3] = {
        {OWNER("ReplicaSet", "my-web-5d4f") ", 'labels': {'pod-template-hash': '5d4f'}",
         "Deployment", "my-web"},
        {OWNER("ReplicaSet", "my-web"), "ReplicaSet", "my-web"},
        {OWNER("Job", "backup-29012345"), "CronJob", "backup"},
        {OWNER("Job", "backup-2"), "Job", "backup-2"},
        {OWNER("StatefulSet", "db"), "StatefulSet", "db"},
        {"'ownerReferences': [{'kind': 'Job', 'name': 'x'}]", "Pod", "p"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(KubePod) pod = pod_of(cases[i][0], "", "");
        g_assert_cmpstr(pod->workload_kind, ==, cases[i][1]);
        g_assert_cmpstr(pod->workload, ==, cases[i][2]);
    }
}

static void a_pod_has_its_times_and_states(void)
{
    g_autoptr(KubePod) pod = pod_of(
        "'creationTimestamp': '1970-01-01T00:00:10Z', 'annotations': {'brim/a': 'b=c', 'x': 'y'}",
        "'nodeName': 'n1', 'containers': [{'name': 'a', 'resources': {'limits': {'memory': "
        "'1k'}}}]",
        "'phase': 'Failed', 'qosClass': 'Guaranteed', 'conditions': [{'type': 'PodScheduled', "
        "'status': 'True', 'lastTransitionTime': '1970-01-01T01:00:20+01:00'}], "
        "'containerStatuses': [{'name': 'a', 'restartCount': 2, "
        "'lastState': {'terminated': {'reason': 'OOMKilled'}}}]");
    g_assert_cmpfloat(pod->meta.created, ==, 10);
    g_assert_cmpfloat(pod->scheduled, ==, 20);
    g_assert_true(isnan(pod->meta.deleted) && isnan(pod->started));
    g_assert_cmpstr(pod->node, ==, "n1");
    g_assert_cmpstr(kube_annotation(&pod->meta, "brim/a"), ==, "b=c");
    g_assert_true(!kube_annotation(&pod->meta, "x") && !kube_label(&pod->meta, "brim/a"));
    g_assert_true(kube_pod_is_finished(pod) && pod->qos == KUBE_GUARANTEED);
    g_assert_true(pod->containers->was_oom_killed && pod->containers->restarts == 2);
    g_assert_cmpfloat(pod->containers->limits.memory, ==, 1000);
}

/* A real API server wrote the sample. */
static void a_whole_pod_needs_none_of_the_unparsed_keys(void)
{
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(SAMPLES "/kube/pod.json", &text, NULL, NULL));
    json_auto_t *object = lean_json_load(text, strlen(text), kube_unparsed_keys);
    g_autoptr(KubePod) pod = kube_pod_parse(object, NULL);
    g_assert_cmpfloat(pod->requests.cores, ==, 0.2);
    g_assert_cmpfloat(pod->containers[1].limits.memory, ==, 0x1p30);
    g_assert_cmpstr(pod->workload, ==, "web");
    g_assert_true(pod->phase == KUBE_RUNNING && pod->containers[1].started >= pod->meta.created);
}

static void a_node_has_its_resources_and_address(void)
{
    json_auto_t *object = json_of(
        "{'metadata': {'name': 'n'}, 'spec': {'unschedulable': true}, 'status': {"
        "'capacity': {'cpu': '4'}, 'allocatable': {'cpu': '3920m', 'brim/batch-cpu': '2k'},"
        "'addresses': [{'type': 'Hostname', 'address': 'n'}, {'type': 'InternalIP', 'address': "
        "'::1'}], 'conditions': [{'type': 'DiskPressure', 'status': 'True'}, {'type': 'Ready', "
        "'status': 'Unknown'}], 'daemonEndpoints': {'kubeletEndpoint': {'Port': 7}}}}");
    g_autoptr(KubeNode) node = kube_node_parse(object, NULL);
    g_assert_cmpfloat(node->allocatable.cores, ==, 3.92);
    g_assert_cmpfloat(kube_extended(&node->allocatable, "brim/batch-cpu"), ==, 2000);
    g_assert_cmpstr(node->address, ==, "::1");
    g_assert_true(!node->is_ready && node->is_unschedulable && node->kubelet_port == 7);

    g_autoptr(GError) error = NULL;
    json_object_set_new(kube_member(object, "status.capacity"), "cpu", json_string("many"));
    g_assert_null(kube_node_parse(object, &error));
    assert_refused(&error, "node 'n': its cpu is no quantity");
    g_assert_null(kube_pod_parse(NULL, &error));
    assert_refused(&error, "no name");
}

/* Sets lean to the same without the members named "b". */
/* NOLINTNEXTLINE(misc-no-recursion) */
static json_t *random_json(GRand *random, int depth, json_t **lean)
{
    int kind = g_rand_int_range(random, 0, depth ? 9 : 5);
    if (kind < 5) {
        static const char *const texts[] = {"null", "true", "-7", "1.5e3",
                                            "\"\\u0000\u00e9\\\"b\""};
        *lean = json_loads(texts[kind], JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        return json_incref(*lean);
    }
    json_t *whole = kind == 5 ? json_array() : json_object();
    *lean = kind == 5 ? json_array() : json_object();
    for (int count = g_rand_int_range(random, 0, 5); count > 0; count--) {
        g_autofree char *key = random_text(random, "ab", 2);
        json_auto_t *lean_part = NULL;
        json_auto_t *part = random_json(random, depth - 1, &lean_part);
        if (kind == 5) {
            json_array_append(whole, part);
            json_array_append(*lean, lean_part);
        } else {
            json_object_set(whole, key, part);
            json_object_set(*lean, key, lean_part);
            json_object_del(*lean, "b");
        }
    }
    return whole;
}

static void lean_json_lacks_the_unused_keys_and_nothing_else(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int i = 0; i < 2000; i++) {
        json_auto_t *expected = NULL;
        json_auto_t *whole = random_json(random, 4, &expected);
        g_autofree char *text = json_dumps(whole, JSON_ENCODE_ANY);
        json_auto_t *all = lean_json_load(text, strlen(text), NULL);
        json_auto_t *lean = lean_json_load(text, strlen(text), WORDS("b"));
        g_assert_true(json_equal(all, whole) && json_equal(lean, expected));
        g_assert_true(!json_is_object(whole) ||
                      !lean_json_load(text, strlen(text) - 1, WORDS("b")));
    }
    g_autofree char *open = g_strnfill(100000, '['), *shut = g_strnfill(100000, ']'),
                    *deep = g_strconcat(open, shut, NULL);
    g_assert_null(lean_json_load(deep, strlen(deep), NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(quantities_follow_the_grammar);
    ADD_TEST(requests_are_counted_as_the_scheduler_does);
    ADD_TEST(like_pods_share_a_workload);
    ADD_TEST(a_pod_has_its_times_and_states);
    ADD_TEST(a_whole_pod_needs_none_of_the_unparsed_keys);
    ADD_TEST(a_node_has_its_resources_and_address);
    ADD_TEST(lean_json_lacks_the_unused_keys_and_nothing_else);
    return g_test_run();
}
