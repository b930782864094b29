/* Workloads, their use and their advice. Objects are JSON with ' for ". */

#include "check.h"
#include "drivers/kube/workload_advice.h"

#define MIB 0x1p20
#define DAY 86400.0
#define STEP 1800.0
#define END 1700000000.0
#define POD "web-5d8f7c9b6-x2x4k"

static json_t *parse(const char *format, ...) G_GNUC_PRINTF(1, 2);
static json_t *parse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdelimit(g_strdup_vprintf(format, arguments), "'", '"');
    va_end(arguments);
    json_t *object = json_loads(text, 0, NULL);
    g_assert_nonnull(object);
    return object;
}

static void add_controller(Workloads *workloads, const char *kind, const char *name,
                           const char *spec, const char *limit_rule)
{
    json_auto_t *object =
        parse("{'metadata':{'name':'%s','namespace':'shop'},'spec':{'template':{'spec':%s}}}", name,
              spec);
    json_auto_t *range = parse("{'metadata':{'namespace':'shop'},'spec':{'limits':[%s]}}",
                               limit_rule ? limit_rule : "");
    g_autoptr(GPtrArray) ranges = g_ptr_array_new();
    g_ptr_array_add(ranges, range);
    workloads_add_controller(workloads, workload_kind_named(kind), object, ranges);
}

/* A Deployment with one container and one pod, which is gone. */
typedef struct {
    const char *resources;
    const char *limit_rule;
    const char *metric; /* of an autoscaler */
    double cores;
    double mebibytes;
    double days; /* 7 for 0 */
    double killed_at;
    bool may_change_qos;
} Case;

typedef struct {
    char *patch; /* of the container's resources; "" for none */
    SizedResource of[KUBE_RESOURCES];
    Holding held[KUBE_RESOURCES];
    KubeQos qos, needed_qos, new_qos;
} Outcome;

static Outcome advise(Case given)
{
    g_autoptr(Workloads) workloads = workloads_new();
    g_autofree char *spec =
        g_strdup_printf("{'containers':[{'name':'app','resources':{%s}}]}", given.resources);
    add_controller(workloads, "deployment", "web", spec, given.limit_rule);
    json_auto_t *scaler = parse("{'metadata':{'namespace':'shop'},'spec':{'scaleTargetRef':{'kind':"
                                "'Deployment','name':'web'},'metrics':[%s]}}",
                                given.metric ? given.metric : "");
    workloads_add_autoscaler(workloads, scaler);
    g_autoptr(GHashTable) past = g_hash_table_new(g_str_hash, g_str_equal);
    PastContainer killed = {1, MIB, given.killed_at * MIB};
    if (given.killed_at)
        g_hash_table_insert(past, "shop/" POD "/app", &killed);
    int steps = (int)((given.days ? given.days : 7) * DAY / STEP);
    g_autoptr(WorkloadUse) use =
        workload_use_new(workloads, past, (PrometheusRange){END - steps * STEP, END, STEP});
    for (int step = steps - 1; step >= 0; step--) {
        g_autoptr(KubeUsage) usage = kube_usage_new();
        double now = END - step * STEP;
        KubeSample sample = {
            "n1", "shop", POD, "app", now, STEP, given.cores, given.mebibytes * MIB, false};
        g_array_append_val(usage->containers, sample);
        workload_use_take(use, now, usage, NULL);
    }
    workload_use_finish(use);
    g_auto(WorkloadAdvice) advice = workload_advise(workloads_all(workloads)->pdata[0], use,
                                                    (AdviceRules){0.01, given.may_change_qos});
    const SizedContainer *sized = (const SizedContainer *)advice.containers->data;
    json_auto_t *patch = workload_advice_patch(&advice);
    json_t *container = json_array_get(kube_member(patch, "spec.template.spec.containers"), 0);
    char *text =
        patch ? json_dumps(kube_member(container, "resources"), JSON_COMPACT) : g_strdup("");
    g_test_queue_free(text);
    return (Outcome){g_strdelimit(text, "\"", '\''),
                     {sized->of[0], sized->of[1]},
                     {sized->use->held[0], sized->use->held[1]},
                     advice.qos,
                     advice.needed_qos,
                     advice.new_qos};
}

#define LARGE "'requests':{'cpu':'2','memory':'1Gi'}"

static void requests_fall_to_a_little_above_use(void)
{
    Outcome got = advise((Case){LARGE, .cores = 0.2, .mebibytes = 300});
    assert_mentions(got.patch, "{'requests':{'cpu':'250m','memory':'");
    assert_between(got.of[KUBE_MEMORY].request / MIB, 332, 400);
    g_assert_cmpfloat_with_epsilon(got.held[KUBE_CPU].requested, 2 * 7 * DAY, 1e-3);
    g_assert_cmpfloat_with_epsilon(got.held[KUBE_CPU].unused, 1.8 * 7 * DAY, 1e-3);
}

static void less_than_a_day_or_a_small_change_gives_no_patch(void)
{
    Outcome brief = advise((Case){LARGE, .cores = 0.2, .mebibytes = 300, .days = 0.9});
    g_assert_cmpstr(brief.patch, ==, "");
    g_assert_true(brief.of[KUBE_CPU].bound == BOUND_HISTORY && isnan(brief.of[KUBE_MEMORY].need));
    Outcome near = advise((Case){LARGE, .cores = 1.5, .mebibytes = 950});
    g_assert_cmpstr(near.patch, ==, "");
    g_assert_cmpint(near.of[KUBE_CPU].bound, ==, BOUND_NEAR);
}

static void a_kill_raises_the_request_and_the_limit_that_killed(void)
{
    Outcome got = advise((Case){"'requests':{'memory':'100Mi'},'limits':{'memory':'200Mi'}",
                                .cores = 0.2, .mebibytes = 50, .days = 0.1, .killed_at = 200});
    g_assert_cmpfloat(got.of[KUBE_MEMORY].request, >=, 400 * MIB);
    g_assert_cmpfloat(got.of[KUBE_MEMORY].limit, >, got.of[KUBE_MEMORY].request);
    Outcome mended = advise((Case){"'requests':{'memory':'100Mi'},'limits':{'memory':'300Mi'}",
                                   .cores = 0.2, .mebibytes = 50, .days = 0.1, .killed_at = 200});
    g_assert_cmpstr(mended.patch, ==, "{'requests':{'memory':'300Mi'}}");
}

static void a_qos_class_changes_only_when_that_is_allowed(void)
{
    Case guaranteed = {"'limits':{'cpu':'2','memory':'1Gi'}", .cores = 0.2, .mebibytes = 300};
    Outcome held = advise(guaranteed);
    g_assert_cmpstr(held.patch, ==, "");
    g_assert_true(held.new_qos == KUBE_GUARANTEED && held.needed_qos == KUBE_BURSTABLE);
    guaranteed.killed_at = 1024;
    Outcome killed = advise(guaranteed);
    g_assert_true(killed.new_qos == KUBE_GUARANTEED && killed.of[KUBE_MEMORY].limit >= 2048 * MIB);
    g_assert_null(strstr(killed.patch, "cpu"));
    guaranteed.may_change_qos = true;
    g_assert_cmpint(advise(guaranteed).new_qos, ==, KUBE_BURSTABLE);
    g_assert_cmpstr(advise((Case){"", .cores = 0.2, .mebibytes = 300}).patch, ==, "");
}

static void autoscalers_batch_pods_and_limit_ranges_hold_a_request(void)
{
    Outcome scaled =
        advise((Case){LARGE, .cores = 0.2, .mebibytes = 300,
                      .metric = "{'resource':{'name':'cpu','target':{'averageUtilization':70}}}"});
    assert_mentions(scaled.patch, "{'requests':{'memory':");
    Outcome absolute =
        advise((Case){LARGE, .cores = 0.2, .mebibytes = 300,
                      .metric = "{'resource':{'name':'cpu','target':{'averageValue':'1'}}}"});
    assert_mentions(absolute.patch, "'cpu':'250m'");
    Outcome batch =
        advise((Case){"'requests':{'memory':'1Gi'},'limits':{'" KUBE_BATCH_CPU "':'500'}",
                      .cores = 0.2, .mebibytes = 300});
    assert_mentions(batch.patch, "{'requests':{'memory':");
    Outcome ranged =
        advise((Case){LARGE, .cores = 0.2, .mebibytes = 300,
                      .limit_rule = "{'type':'Container','min':{'memory':'512Mi'},'default':"
                                    "{'cpu':'4'},'maxLimitRequestRatio':{'cpu':'8'}}"});
    g_assert_cmpstr(ranged.patch, ==, "{'requests':{'cpu':'500m','memory':'512Mi'}}");
}

static void no_request_passes_its_limit_and_no_limit_falls(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int i = 0; i < 300; i++) {
        /* 100M is no whole number of MiB. */
        int millicores = g_rand_int_range(random, 1, 5) * 250,
            megabytes = g_rand_int_range(random, 1, 5) * 100;
        g_autofree char *resources = g_strdup_printf(
            "'requests':{'cpu':'%dm','memory':'%dM'},'limits':{'cpu':'%dm','memory':'%dM'}",
            millicores / g_rand_int_range(random, 1, 3), megabytes / g_rand_int_range(random, 1, 3),
            millicores, megabytes);
        bool is_killed = g_rand_int_range(random, 0, 4) == 0, may_change = g_rand_boolean(random);
        Outcome got = advise((Case){resources, .cores = g_rand_double(random) * millicores / 1000,
                                    .mebibytes = g_rand_double(random) * megabytes * 1e6 / MIB,
                                    .days = 2, .killed_at = is_killed * megabytes * 1e6 / MIB,
                                    .may_change_qos = may_change});
        for (size_t resource = 0; resource < KUBE_RESOURCES; resource++) {
            g_autofree char *request = workload_quantity(resource, got.of[resource].request);
            g_assert_cmpfloat(kube_quantity(request), <=, got.of[resource].limit);
        }
        g_assert_cmpfloat(got.of[KUBE_CPU].limit, ==, millicores / 1000.0);
        g_assert_cmpfloat(got.of[KUBE_MEMORY].limit, >=, megabytes * 1e6 * (is_killed ? 2 : 1));
        g_assert_true(may_change || got.new_qos == got.qos);
    }
}

static void a_cpu_request_keeps_its_risk_on_steps_that_it_has_not_seen(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    CpuUses uses = {0};
    g_assert_true(isnan(cpu_uses_above(&uses, 0.01)));
    double passed = 0, count = 20000;
    for (int step = 0; step < count; step++) {
        double cores = 0.05 / sqrt(1 - g_rand_double(random));
        passed += cores > cpu_request_at_risk(&uses, 0, 0.01);
        cpu_uses_add(&uses, cores);
    }
    assert_between(passed / count, 0.003, 0.01);
}

static void add_pod(Workloads *workloads, const char *container, int day, const char *status)
{
    json_auto_t *object =
        parse("{'metadata':{'name':'web-%d','namespace':'shop','creationTimestamp':'2023-11-%"
              "02dT00:00:00Z',"
              "'ownerReferences':[{'kind':'StatefulSet','name':'web','controller':true}]},'spec':{'"
              "containers':"
              "[{'name':'%s','resources':{'limits':{'memory':'1Gi'}}}]},'status':{%s}}",
              day, day, container, status);
    g_autoptr(KubePod) pod = kube_pod_parse(object, NULL);
    workloads_add_pod(workloads, pod);
}

static void only_the_newest_pod_shows_what_is_injected(void)
{
    g_autoptr(Workloads) workloads = workloads_new();
    add_controller(workloads, "sts", "web", "{'containers':[{'name':'app'}]}", NULL);
    add_pod(workloads, "dropped", 2, "");
    add_pod(workloads, "injected", 3, "");
    add_pod(workloads, "older", 1, "");
    const KubeWorkload *web = workloads_all(workloads)->pdata[0];
    g_assert_cmpuint(web->containers->len, ==, 2);
    g_assert_true(workload_can_patch(web, workload_container(web, "app")));
    g_assert_false(workload_can_patch(web, workload_container(web, "injected")));
}

#define KILLED_BEFORE(day)                                                                         \
    "'containerStatuses':[{'name':'app','state':{'running':{'startedAt':'2023-11-" day             \
    "T00:00:00Z'}},'lastState':{'terminated':{'reason':'OOMKilled'}}}]"

static void a_kill_counts_without_samples_but_not_from_before_the_history(void)
{
    g_autoptr(Workloads) workloads = workloads_new();
    add_pod(workloads, "app", 1, KILLED_BEFORE("02"));
    add_pod(workloads, "app", 2, KILLED_BEFORE("13"));
    g_autoptr(GHashTable) past = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(WorkloadUse) all =
        workload_use_new(workloads, past, (PrometheusRange){END - 7 * DAY, END, STEP});
    workload_use_finish(all);
    const ContainerUse *use =
        workload_use_of(all, workload_container(workloads_all(workloads)->pdata[0], "app"));
    g_assert_cmpuint(use->kills, ==, 1);
    g_assert_cmpfloat(g_array_index(use->days, MemoryDay, 1).killed_at, ==, 1024 * MIB);
}

static void a_pod_that_is_gone_is_known_by_its_name(void)
{
    static const char *const long_name = "a-deployment-whose-name-is-long-enough-to-be-cut-it";
    g_autoptr(Workloads) workloads = workloads_new();
    for (const WorkloadKind *kind = workload_kinds; kind->name; kind++)
        add_controller(workloads, kind->short_name, "web", "{}", NULL);
    add_controller(workloads, "Deployments.apps", long_name, "{}", NULL);
    g_autofree char *cut = g_strconcat(long_name, "-5d8f7cx2x4k", NULL);
    const char *const cases[][2] = {{POD, "Deployment"},
                                    {"web-12", "StatefulSet"},
                                    {"web-x2x4k", "DaemonSet"},
                                    {"web-28333335-x2x4k", "CronJob"},
                                    {cut, "Deployment"},
                                    {"web-migrate-x2x4k", NULL},
                                    {"web-api-5d8f7c9b6-x2x4k", NULL},
                                    {"web", NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const KubeWorkload *owner = workloads_owner_of(workloads, "shop", cases[i][0]);
        g_assert_cmpstr(owner ? owner->kind : NULL, ==, cases[i][1]);
        g_assert_null(workloads_owner_of(workloads, "other", cases[i][0]));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(requests_fall_to_a_little_above_use);
    ADD_TEST(less_than_a_day_or_a_small_change_gives_no_patch);
    ADD_TEST(a_kill_raises_the_request_and_the_limit_that_killed);
    ADD_TEST(a_qos_class_changes_only_when_that_is_allowed);
    ADD_TEST(autoscalers_batch_pods_and_limit_ranges_hold_a_request);
    ADD_TEST(no_request_passes_its_limit_and_no_limit_falls);
    ADD_TEST(a_cpu_request_keeps_its_risk_on_steps_that_it_has_not_seen);
    ADD_TEST(only_the_newest_pod_shows_what_is_injected);
    ADD_TEST(a_kill_counts_without_samples_but_not_from_before_the_history);
    ADD_TEST(a_pod_that_is_gone_is_known_by_its_name);
    return g_test_run();
}
