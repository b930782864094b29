/* The Kubernetes driver on a made-up cluster of the largest size that Kubernetes supports. Reading
 * the API and Prometheus is not counted. Times are CPU time. */

#include <stdio.h>
#include <sys/resource.h>

#include "base/order.h"
#include "io/host/clock.h"
#include "kube/world.h"

#define NODES 5000
#define SERVICES_A_NODE 24
#define BATCH_A_NODE 6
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

/* Returns its seconds, with those for all nodes' offers. */
static double cycle(World *world, GRand *random, double interval)
{
    for (guint i = 0; i < world->pods->len; i++) {
        WorldPod *pod = world->pods->pdata[i];
        double share = g_rand_double(random);
        if (*pod->pod->node)
            pod->cores = pod->pod->requests.cores > 0 ? 0.5 * share * share : 1.5 + 1.5 * share;
    }
    g_autoptr(GArray) samples = world_samples(world, world->now += interval);
    double began = clock_cpu_of(0);
    reclaim_observe(world->reclaim, world->now, &(KubeUsage){.containers = samples});
    g_array_unref(reclaim_nodes(world->reclaim, world->now));
    g_ptr_array_unref(reclaim_retries(world->reclaim, world->now));
    return clock_cpu_of(0) - began;
}

static void print_row(const char *what, double *seconds, size_t count)
{
    qsort(seconds, count, sizeof *seconds, compare_doubles);
    printf("| %s | %.2f | %.2f |\n", what, 1000 * seconds[count / 2], 1000 * seconds[count - 1]);
}

/* Filter and prioritize, each time for other nodes, as the scheduler goes round them. */
static void ask(World *world, const char *what, const char *owner, double cores, bool binds)
{
    double seconds[QUESTIONS];
    for (int i = 0; i < QUESTIONS; i++) {
        const char *const *asked = (const char *const *)names + i * ASKED_NODES % NODES;
        const char *reasons[ASKED_NODES], *passed[ASKED_NODES];
        int scores[ASKED_NODES];
        WorldPod *pod = world_pod(world, owner, cores, true);
        double began = clock_cpu_of(0);
        reclaim_filter(world->reclaim, world->now, pod->pod, asked, ASKED_NODES, reasons);
        size_t count = 0;
        for (int node = 0; node < ASKED_NODES; node++)
            if (!reasons[node])
                passed[count++] = asked[node];
        reclaim_prioritize(world->reclaim, world->now, pod->pod, passed, count, scores);
        seconds[i] = clock_cpu_of(0) - began;
        if (binds && count)
            world_bind(world, pod, passed[(size_t)i % count], NAN);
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
    double seconds[30];
    for (size_t i = 0; i < G_N_ELEMENTS(seconds); i++)
        seconds[i] = plain_cycle(&world);
    print_row("Baseline: only adding up each node's samples", seconds, G_N_ELEMENTS(seconds));
    for (size_t i = 0; i < G_N_ELEMENTS(seconds); i++)
        seconds[i] = cycle(&world, random, 30);
    print_row("A cycle", seconds, G_N_ELEMENTS(seconds));
    ask(&world, "The extender for 500 nodes: one pod at a time", "workload-3-7d9f8c6b5", 2, true);
    cycle(&world, random, 60);
    ask(&world, "A burst whose bindings do not show yet", "burst", 2, false);
    cycle(&world, random, 60);
    ask(&world, "A large pod, which most nodes refuse for the risk", "large", 10, false);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("\nPeak memory, with the pods as the watch keeps them: %ld MiB. The extender passed %zu "
           "pods and refused %zu.\n",
           usage.ru_maxrss / 1024, reclaim_totals(world.reclaim).passed,
           reclaim_totals(world.reclaim).refused);
    return 0;
}
