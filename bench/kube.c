/* The Kubernetes driver on a made-up cluster of the largest size that Kubernetes supports. A server
 * of its own, on loopback, stands in for Prometheus. */

#include <stdio.h>
#include <sys/resource.h>

#include "base/order.h"
#include "drivers/kube/extender_question.h"
#include "drivers/kube/prometheus_usage.h"
#include "io/host/clock.h"
#include "io/net/http.h"
#include "io/report/json.h"
#include "kube/world.h"

#define NODES 5000
#define SERVICES_A_NODE 24
#define BATCH_A_NODE 6
#define PODS (NODES * (SERVICES_A_NODE + BATCH_A_NODE))
#define INTERVAL 30
#define CYCLES 20
#define OWNERS 15000
#define ASKED_NODES 500
#define QUESTIONS 200

static char *names[NODES];

static void build(World *world)
{
    for (int node = 0; node < NODES; node++) {
        names[node] = g_strdup_printf("ip-10-0-%d-%d.internal", node / 250, node % 250);
        world_node(world, names[node], 32, 128 * GIB);
        for (int pod = 0; pod < SERVICES_A_NODE + BATCH_A_NODE; pod++) {
            bool is_batch = pod >= SERVICES_A_NODE;
            g_autofree char *owner =
                g_strdup_printf("workload-%u-7d9f8c6b5", world->pods->len * 7919 % OWNERS);
            world_bind(world, world_pod(world, owner, is_batch ? 2 : 1.25, is_batch), names[node],
                       0);
        }
    }
}

static void move_on(World *world, GRand *random, double interval)
{
    world->now += interval;
    for (guint i = 0; i < world->pods->len; i++) {
        WorldPod *pod = world->pods->pdata[i];
        double share = g_rand_double(random);
        if (*pod->pod->node)
            pod->cores = pod->pod->requests.cores > 0 ? 0.5 * share * share : 1.5 + 1.5 * share;
    }
}

/* Returns its seconds, with those for all nodes' offers. */
static double decide(const World *world, const KubeUsage *usage)
{
    double began = clock_cpu_of(0);
    reclaim_observe(world->reclaim, world->now, usage);
    g_array_unref(reclaim_nodes(world->reclaim, world->now));
    g_ptr_array_unref(reclaim_retries(world->reclaim, world->now));
    return clock_cpu_of(0) - began;
}

static double cycle(World *world, GRand *random, double interval)
{
    move_on(world, random, interval);
    g_autoptr(GArray) samples = world_samples(world, world->now);
    return decide(world, &(KubeUsage){.containers = samples});
}

/* Prometheus's reply, with each container's counter, its time and its memory. */
static GString *make_reply(const World *world, double *counters)
{
    GString *reply =
        g_string_new("{\"status\":\"success\",\"data\":{\"resultType\":\"vector\",\"result\":[");
    for (guint i = 0; i < PODS; i++) {
        const WorldPod *pod = world->pods->pdata[i];
        const double values[] = {counters[i] += INTERVAL * pod->cores, world->now, NAN, GIB};
        for (int measure = 0; measure < PROMETHEUS_MEASURES; measure += 1 + (measure == 1))
            g_string_append_printf(reply,
                                   "%s{\"metric\":{\"brim_measure\":\"%d\",\"container\":\"main\","
                                   "\"namespace\":\"default\","
                                   "\"node\":\"%s\",\"pod\":\"%s\"},\"value\":[%.0f,\"%.3f\"]}",
                                   i || measure ? "," : "", measure, pod->pod->node,
                                   pod->pod->meta.name, world->now, values[measure]);
    }
    return g_string_append(reply, "]}}");
}

static void give_reply(const HttpRequest *request G_GNUC_UNUSED, HttpResponse *response,
                       void *reply)
{
    g_string_free(response->body, true);
    response->body = g_steal_pointer((GString **)reply);
}

static void print_row(const char *what, double *seconds, size_t count)
{
    qsort(seconds, count, sizeof *seconds, compare_doubles);
    printf("| %s | %.2f | %.2f |\n", what, 1000 * seconds[count / 2], 1000 * seconds[count - 1]);
}

/* It is like the pods that are read from a question. */
static WorldPod *batch_pod(const World *world, const char *owner, double cores)
{
    WorldPod *made = world_pod(world, owner, cores, true);
    made->pod->containers =
        g_memdup2(&(KubeContainer){.name = g_strdup("main")}, sizeof(KubeContainer));
    made->pod->container_count = 1;
    return made;
}

/* What the scheduler sends of a batch pod. It takes over the array of nodes' names. */
static GString *make_question(const KubePod *pod, json_t *nodes)
{
    g_autofree char *amount =
        g_strdup_printf("%.0f", kube_extended(&pod->requests, KUBE_BATCH_CPU));
    json_t *requests = json_pack("{ss ss}", "memory", "1Gi", KUBE_BATCH_CPU, amount);
    GString *body = g_string_new("");
    json_append(body, json_pack("{s{s{ss ss ss s[{ss ss sb}]} s{s[{ss s{so}}]}} so}", "Pod",
                                "metadata", "name", pod->meta.name, "namespace", "default", "uid",
                                pod->meta.uid, "ownerReferences", "kind", "Job", "name",
                                pod->workload, "controller", true, "spec", "containers", "name",
                                "main", "resources", "requests", requests, "NodeNames", nodes));
    return body;
}

/* From the question's bytes to the answer's, which it adds to seconds. Returns the answer. */
static json_t *answer(const World *world, const KubePod *pod, json_t *nodes, bool filters,
                      double *seconds)
{
    g_autoptr(GString) body = make_question(pod, nodes), reply = g_string_new("");
    const char *reasons[ASKED_NODES];
    int scores[ASKED_NODES];
    double began = clock_cpu_of(0);
    g_auto(ExtenderQuestion) question = {0};
    g_assert_true(extender_question_read(&question, body->str, body->len, NULL));
    if (filters)
        reclaim_filter(world->reclaim, world->now, question.pod, question.names, question.count,
                       reasons);
    else
        reclaim_prioritize(world->reclaim, world->now, question.pod, question.names, question.count,
                           scores);
    json_t *given = filters ? extender_answer_filter(&question, reasons)
                            : extender_answer_scores(&question, scores);
    json_append(reply, json_incref(given));
    *seconds += clock_cpu_of(0) - began;
    return given;
}

/* Filter and prioritize, each time for other nodes, as the scheduler goes round them. */
static void ask(World *world, const char *what, const char *owner, double cores, bool binds)
{
    double seconds[QUESTIONS] = {0};
    for (int i = 0; i < QUESTIONS; i++) {
        json_t *nodes = json_array();
        for (int node = 0; node < ASKED_NODES; node++)
            json_array_append_new(nodes, json_string(names[(i * ASKED_NODES + node) % NODES]));
        WorldPod *pod = batch_pod(world, owner, cores);
        json_t *filtered = answer(world, pod->pod, nodes, true, &seconds[i]);
        json_t *passed = json_object_get(filtered, "NodeNames");
        json_decref(answer(world, pod->pod, json_incref(passed), false, &seconds[i]));
        if (binds && json_array_size(passed))
            world_bind(world, pod, json_string_value(json_array_get(passed, 0)), NAN);
        json_decref(filtered);
    }
    print_row(what, seconds, QUESTIONS);
}

/* The least that any cycle must do: find each sample's node, and add to its use. */
static double plain_cycle(const World *world)
{
    g_autoptr(GArray) samples = world_samples(world, world->now);
    g_autoptr(GHashTable) nodes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (int node = 0; node < NODES; node++)
        g_hash_table_insert(nodes, names[node], g_new0(double, 1));
    double began = clock_cpu_of(0);
    for (guint i = 0; i < samples->len; i++) {
        const KubeSample *sample = &g_array_index(samples, KubeSample, i);
        *(double *)g_hash_table_lookup(nodes, sample->node) += sample->cores;
    }
    return clock_cpu_of(0) - began;
}

static void read_and_decide(World *world, GRand *random)
{
    GString *reply = NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(HttpServer) server =
        http_listen(&(HttpSetup){"0", give_reply, .data = &reply}, &error);
    g_assert_no_error(error);
    g_autofree char *url = g_strconcat("http://", http_address(server), NULL);
    g_autoptr(Prometheus) prometheus = prometheus_open(&(UsageSetup){.prometheus = url}, &error);
    g_assert_no_error(error);
    g_autoptr(Counters) counters = counters_new(0);
    g_autofree double *cpu_seconds = g_new0(double, (size_t)PODS);
    double deciding[1 + CYCLES], whole[1 + CYCLES];
    for (int i = 0; i <= CYCLES; i++) {
        move_on(world, random, INTERVAL);
        reply = make_reply(world, cpu_seconds);
        double began = clock_cpu_of(0);
        g_autoptr(KubeUsage) usage =
            prometheus_usage_latest(prometheus, &(UsageScope){0}, counters, 60, &error);
        g_assert_no_error(error);
        deciding[i] = decide(world, usage);
        whole[i] = clock_cpu_of(0) - began;
    }
    /* The first read of a counter gives no sample. The others did, or the nodes would be stale. */
    ReclaimNode node;
    g_assert_true(reclaim_node(world->reclaim, world->now, *names, &node) && node.sample_age == 0);
    print_row("A cycle, from samples to offers", deciding + 1, CYCLES);
    print_row("The same with reading Prometheus's reply", whole + 1, CYCLES);
}

int main(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    ReclaimRules rules = reclaim_default_rules();
    g_auto(World) world = world_new(&rules, NULL);
    build(&world);
    /* Histories have their full length however seldom they were sampled, and the last day's
     * predictions are all open. */
    for (int hours = 0; hours < 7 * 24; hours += 6)
        cycle(&world, random, 6 * 3600);
    for (int quarter = 0; quarter < 96; quarter++)
        cycle(&world, random, 900);
    puts("| 5,000 nodes and 150,000 pods | Median ms | Slowest ms |\n|---|---|---|");
    double seconds[CYCLES];
    for (size_t i = 0; i < CYCLES; i++)
        seconds[i] = plain_cycle(&world);
    print_row("Baseline: only adding up each node's samples", seconds, CYCLES);
    read_and_decide(&world, random);
    ask(&world, "The extender for 500 nodes: one pod at a time", "single", 2, true);
    cycle(&world, random, 60);
    ask(&world, "A burst whose bindings do not show yet", "burst", 2, false);
    /* Right after a cycle, no node has the distribution of its pods' use at hand. */
    WorldPod *greedy = world_bind(&world, batch_pod(&world, "greedy", 0.1), *names, 30);
    world_run(&world, 60, 60);
    world_finish(&world, greedy);
    ask(&world, "A pod that every node refuses for the risk", "greedy", 0.1, false);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("\nPeak memory, with the made-up pods and replies: %ld MiB. The extender passed %zu "
           "pods and refused %zu.\n",
           usage.ru_maxrss / 1024, reclaim_totals(world.reclaim).passed,
           reclaim_totals(world.reclaim).refused);
    return 0;
}
