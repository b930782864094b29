#pragma once

/* A made-up cluster for the tests and the benchmark of reclaim.h. */

#include "drivers/kube/reclaim.h"

#define GIB 0x1p30
/* A midnight, so that steps and bins begin with it. */
#define WORLD_START 1700006400.0

typedef struct {
    KubePod *pod;
    double cores; /* that it uses; NAN for no sample */
} WorldPod;

typedef struct {
    Reclaim *reclaim;
    GPtrArray *pods; /* WorldPod */
    double now;
} World;

static inline void world_pod_free(void *data)
{
    kube_pod_unref(((WorldPod *)data)->pod);
    g_free(data);
}

static inline World world_new(const ReclaimRules *rules, ReclaimModel *model)
{
    return (World){reclaim_new(rules, model), g_ptr_array_new_with_free_func(world_pod_free),
                   WORLD_START};
}

static inline void world_clear(World *world)
{
    reclaim_destroy(world->reclaim);
    g_ptr_array_unref(world->pods);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(World, world_clear)

static inline void world_node(const World *world, const char *name, double cores, double memory)
{
    g_autoptr(KubeNode) node = kube_node_new();
    node->meta.name = g_strdup(name);
    node->allocatable = (KubeResources){.cores = cores, .memory = memory};
    reclaim_set_node(world->reclaim, node);
}

/* One that is not bound, with a gibibyte. It requests CPU, or the extended resource in its place.
 */
static inline WorldPod *world_pod(const World *world, const char *owner, double cores,
                                  bool is_batch)
{
    WorldPod *made = g_new(WorldPod, 1);
    KubePod *pod = kube_pod_new();
    *made = (WorldPod){pod, NAN};
    pod->meta.name = g_strdup_printf("%s-%u", owner, world->pods->len);
    pod->meta.namespace = g_strdup("default");
    pod->meta.uid = g_strdup(pod->meta.name);
    pod->node = g_strdup("");
    pod->workload_kind = g_strdup(is_batch ? "Job" : "Deployment");
    pod->workload = g_strdup(owner);
    pod->requests = (KubeResources){.cores = is_batch ? 0 : cores, .memory = GIB};
    if (is_batch)
        kube_extended_set(&pod->requests, KUBE_BATCH_CPU, round(1000 * cores));
    g_ptr_array_add(world->pods, made);
    return made;
}

static inline WorldPod *world_bind(const World *world, WorldPod *pod, const char *node,
                                   double cores)
{
    g_free(pod->pod->node);
    pod->pod->node = g_strdup(node);
    pod->pod->phase = KUBE_RUNNING;
    pod->cores = cores;
    reclaim_set_pod(world->reclaim, world->now, pod->pod);
    return pod;
}

/* Its samples linger, as they do in Prometheus. */
static inline void world_finish(const World *world, WorldPod *pod)
{
    pod->pod->phase = KUBE_SUCCEEDED;
    reclaim_set_pod(world->reclaim, world->now, pod->pod);
}

static inline GArray *world_samples(const World *world, double time)
{
    GArray *samples = g_array_new(false, false, sizeof(KubeSample));
    for (guint i = 0; i < world->pods->len; i++) {
        const WorldPod *at = world->pods->pdata[i];
        const KubeMeta *meta = &at->pod->meta;
        KubeSample sample = {at->pod->node, meta->namespace,   meta->name, "main",
                             time,          .cores = at->cores};
        if (!isnan(at->cores))
            g_array_append_val(samples, sample);
    }
    return samples;
}

/* Runs a cycle after each interval, for so many seconds. */
static inline void world_run(World *world, double seconds, double interval)
{
    for (long left = lround(seconds / interval); left > 0; left--) {
        world->now += interval;
        g_autoptr(GArray) samples = world_samples(world, world->now);
        reclaim_observe(world->reclaim, world->now, &(KubeUsage){.containers = samples});
    }
}
