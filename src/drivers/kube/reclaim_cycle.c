/* Samples become steps: the scheduler's for batch pods, and those of the peak model for others. */

#include "drivers/kube/reclaim_state.h"

/* No container uses more cores than this, so such a sample is a counter's glitch. A judgement. */
#define MOST_CORES 1e5
/* Seconds. A longer gap in a history would pass for a quiet day, so the pod warms up again. */
#define LONGEST_SILENCE 86400.0
/* A time that falls this share of a step short of a boundary, by rounding, is on it. */
#define ROUNDING 1e-6

static TrackedPod *pod_of(const Reclaim *reclaim, const KubeSample *sample)
{
    char key[POD_KEY_SIZE];
    pod_key(key, sample->namespace, sample->pod);
    TrackedPod *pod = g_hash_table_lookup(reclaim->pods, key);
    if (!pod || !pod->counts)
        return NULL;
    /* A StatefulSet's pod keeps its name, and the samples from its last node linger. */
    bool is_elsewhere = sample->node && strcmp(sample->node, pod->node->name) != 0 &&
                        g_hash_table_contains(reclaim->nodes, sample->node);
    return is_elsewhere ? NULL : pod;
}

static void add_containers(const Reclaim *reclaim, double now, const GArray *samples)
{
    for (guint i = 0; i < samples->len; i++) {
        const KubeSample *sample = &g_array_index(samples, KubeSample, i);
        TrackedPod *pod = is_fresh(reclaim, now, sample->time) ? pod_of(reclaim, sample) : NULL;
        if (!pod)
            continue;
        if (pod->reading.cycle != reclaim->cycles)
            memset(&pod->reading, 0, sizeof pod->reading);
        pod->reading.cycle = reclaim->cycles;
        pod->reading.time =
            pod->reading.containers ? fmax(pod->reading.time, sample->time) : sample->time;
        pod->reading.cores +=
            sample->cores >= 0 && sample->cores < MOST_CORES ? sample->cores : NAN;
        pod->reading.containers++;
    }
}

/* A pod's use is unknown unless that of each running container is known. */
static void take_reading(Reclaim *reclaim, TrackedPod *pod)
{
    if (pod->reading.cycle != reclaim->cycles || isnan(pod->reading.cores) ||
        pod->reading.containers < pod->running_containers)
        return;
    pod->node->sampled_at = fmax(pod->node->sampled_at, pod->reading.time);
    reclaim->sampled_at = fmax(reclaim->sampled_at, pod->reading.time);
    pod->sampled_at = pod->reading.time;
    /* What a batch pod requests as CPU counts with the other pods. */
    pod->cores = fmax(0, pod->reading.cores - (pod->task ? pod->request.cores : 0));
    pod->step_cores += pod->cores;
    pod->step_samples++;
}

/* The pod's mean use in the step that ends, or else its latest; NAN if that is stale. */
static double end_samples(const Reclaim *reclaim, double now, TrackedPod *pod)
{
    double cores = pod->step_samples                         ? pod->step_cores / pod->step_samples
                   : is_fresh(reclaim, now, pod->sampled_at) ? pod->cores
                                                             : NAN;
    pod->step_cores = pod->step_samples = 0;
    return cores;
}

static void record(Reclaim *reclaim, double now, TrackedPod *pod, double cores)
{
    if (pod->history &&
        (double)(reclaim->step - pod->last_step) * reclaim->rules.step > LONGEST_SILENCE) {
        g_clear_pointer(&pod->history, g_free);
        pod->steps = 0;
    }
    if (isnan(cores))
        return;
    size_t bin = reclaim->step / reclaim->bin_steps;
    if (pod->history && bin == pod->bin)
        usage_history_raise(pod->history, cores);
    else
        pod->history =
            usage_history_add(pod->history ? pod->history : usage_history_new(0),
                              pod->history ? bin - pod->bin - 1 : 0, cores, reclaim->bins);
    pod->bin = bin;
    pod->steps++;
    pod->last_step = reclaim->step;
    pod->peak = fmax(pod->peak, cores);
    peak_model_observe(&reclaim->model->peaks, cores, pod->request.cores);
    like_pods_observe(&reclaim->model->like_pods, pod->request.like, now, reclaim->rules.step,
                      cores, pod->request.cores);
}

static OpenPeak *open_peaks_of(const TrackedNode *node)
{
    return (OpenPeak *)node->open_peaks->data;
}

/* Each open prediction is about the pods that had arrived when it was made. */
static void end_step(Reclaim *reclaim, double now, TrackedNode *node)
{
    OpenPeak *open = open_peaks_of(node);
    bool is_sampled = !tracked_node_is_stale(reclaim, now, node);
    double sum = 0;
    for (guint place = 0, i = 0; place <= node->pods->len; place++) {
        TrackedPod *pod = place < node->pods->len ? node->pods->pdata[place] : NULL;
        for (; i < node->open_peaks->len && (!pod || open[i].arrival < pod->arrival); i++) {
            open[i].peak = fmax(open[i].peak, sum);
            open[i].sampled_steps += is_sampled;
        }
        if (!pod || pod->task)
            continue;
        double cores = end_samples(reclaim, now, pod);
        record(reclaim, now, pod, cores);
        sum += fmax(cores, 0);
    }
}

/* An outcome that was mostly unseen would look lower than it was. */
static void learn_peaks(Reclaim *reclaim, TrackedNode *node, double learned_until)
{
    ReclaimModel *model = reclaim->model;
    const OpenPeak *open = open_peaks_of(node);
    guint ended = 0;
    for (; ended < node->open_peaks->len && open[ended].step + reclaim->horizon <= reclaim->step;
         ended++) {
        if (2 * open[ended].sampled_steps < reclaim->horizon || open[ended].time <= learned_until)
            continue;
        peak_model_learn(&model->peaks, open[ended].basis, open[ended].peak,
                         fmin(1, (double)reclaim->bin_steps / (double)reclaim->horizon));
        model->peaks_until = fmax(model->peaks_until, open[ended].time);
        reclaim->totals.judged++;
        reclaim->totals.violated += open[ended].peak > open[ended].limit + NODE_ROUNDING;
    }
    if (ended)
        g_array_remove_range(node->open_peaks, 0, ended);
}

/* The first horizon has too little history to be typical. A pod that has never been seen may not
 * have been there, if the past is being played. */
static void open_peak(Reclaim *reclaim, double now, TrackedNode *node)
{
    if (reclaim->step <= reclaim->horizon || tracked_node_is_stale(reclaim, now, node))
        return;
    tracked_node_renew(reclaim, now, node);
    if (node->has_unseen_pod || !(node->basis.unit > 0))
        return;
    OpenPeak open = {node->basis,
                     now,
                     0,
                     reclaim->arrivals,
                     reclaim->step,
                     0,
                     node->peak < node->state->cores ? node->peak : INFINITY};
    g_array_append_val(node->open_peaks, open);
}

static void end_tick(Reclaim *reclaim, double now, TrackedNode *node)
{
    double tick = scheduler_step(reclaim->scheduler), served = 0;
    for (guint i = 0; i < node->pods->len; i++) {
        TrackedPod *pod = node->pods->pdata[i];
        if (is_fresh(reclaim, now, pod->sampled_at))
            served += pod->cores;
        double cores = pod->task ? end_samples(reclaim, now, pod) : NAN;
        if (isnan(cores))
            continue;
        scheduler_observe_task(reclaim->scheduler, pod->task,
                               (TaskSample){tick, tick, cores, NULL});
        like_pods_observe(&reclaim->model->like_pods, pod->request.like, now, tick, cores,
                          pod->request.cores);
    }
    if (!tracked_node_is_stale(reclaim, now, node))
        scheduler_observe(reclaim->scheduler, node->state, tick, served, NULL);
}

/* How many boundaries were passed since the last call. A clock that was set back passes none. */
static size_t advance(double *index, double now, double length)
{
    double before = *index;
    *index = floor(now / length + ROUNDING);
    return isnan(before) ? 1 : (size_t)CLAMP(*index - before, 0, G_MAXINT32);
}

/* A time from a clock that was ahead must not hide the samples after it. */
static double plausible(const Reclaim *reclaim, double now, double sampled_at)
{
    return sampled_at > now + reclaim->rules.stale ? NAN : sampled_at;
}

void reclaim_observe(Reclaim *reclaim, double now, const KubeUsage *usage)
{
    reclaim->cycles++;
    reclaim->changes++;
    tracked_nodes_sweep(reclaim);
    reclaim->sampled_at = plausible(reclaim, now, reclaim->sampled_at);
    if (usage)
        add_containers(reclaim, now, usage->containers);
    size_t steps = advance(&reclaim->step_index, now, reclaim->rules.step);
    bool ends_tick = advance(&reclaim->tick_index, now, scheduler_step(reclaim->scheduler));
    bool opens_bin = reclaim->step % reclaim->bin_steps + steps >= reclaim->bin_steps;
    reclaim->step += steps;
    double learned_until = reclaim->model->peaks_until;
    g_autoptr(GPtrArray) nodes = g_ptr_array_sized_new(g_hash_table_size(reclaim->nodes));
    GHashTableIter each;
    g_hash_table_iter_init(&each, reclaim->nodes);
    for (TrackedNode *node; g_hash_table_iter_next(&each, NULL, (void **)&node);) {
        g_ptr_array_add(nodes, node);
        node->sampled_at = plausible(reclaim, now, node->sampled_at);
        for (guint i = 0; i < node->pods->len; i++)
            take_reading(reclaim, node->pods->pdata[i]);
        if (ends_tick)
            end_tick(reclaim, now, node);
        if (steps) {
            end_step(reclaim, now, node);
            learn_peaks(reclaim, node, learned_until);
        }
    }
    reclaim->margin_units = peak_model_units(&reclaim->model->peaks, reclaim->rules.risk);
    scheduler_refresh(reclaim->scheduler, now);
    reclaim->model->rises = reclaim->forecaster.rise_table;
    for (guint i = 0; i < nodes->len; i++) {
        TrackedNode *node = nodes->pdata[i];
        /* A node with no pods has nothing to sample, and is as fresh as the cluster. */
        node->sampled_at = node->pods->len ? node->sampled_at : reclaim->sampled_at;
        node->is_due = true;
        node->changed = reclaim->changes;
        if (opens_bin)
            open_peak(reclaim, now, node);
    }
}
