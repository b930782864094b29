#include "sim/cluster.h"

#include <math.h>

#include "io/host/clock.h"
#include "io/host/meter.h"
#include "io/host/surroundings.h"
#include "io/net/channel.h"
#include "sim/events.h"

#define MOST_SECONDS 1e6
#define PROGRESS_SECONDS 0.5
#define ROUNDING 1e-6

typedef struct {
    int64_t id;
    double left; /* seconds, alone on a usual node */
    double started;
    double cpu_time;
    double sampled_at;
    double sampled_cpu_time;
    bool is_paused;
} NodeJob;

typedef struct {
    AllocationState state; /* its number is 0 while the node is free */
    GArray *jobs;
    double speed;
    double advanced_at;
    double reported_at;
    double period;
    double idle_since;
    double fails_at;
    double ends_at;
} SimNode;

static struct {
    SimSite site;
    SimBatch batch;
    SimTotals totals;
    SimNode *nodes;
    double *next;   /* the time of each node's next event */
    GQueue waiting; /* AllocationState, with ends_at for when it may start */
    GQueue news;    /* Message, for the queue */
    GRand *random;
    bool *has_begun; /* by a job's place in the batch */
    int64_t first_id;
    int made;
    double began;
    ChannelHandlers handlers;
} cluster;

static Message *tell(const char *verb, const Field *fields, const void *object)
{
    Message *message = message_new(verb);
    message_add(message, fields, object);
    g_queue_push_tail(&cluster.news, message);
    return message;
}

static void tell_state(AllocationState state, AllocationStage stage, const char *text)
{
    state.stage = stage;
    state.text = (char *)text;
    cluster.totals.held -= stage > ALLOCATION_READY;
    tell("state", allocation_state_fields, &state);
}

static double share_of(const SimNode *node)
{
    double demand = 0;
    for (guint i = 0; i < node->jobs->len; i++)
        demand += g_array_index(node->jobs, NodeJob, i).is_paused ? 0 : cluster.batch.phase.cores;
    return fmin(1, node->state.given.cores / demand);
}

static void advance(SimNode *node)
{
    double seconds = world_now() - node->advanced_at, share = share_of(node);
    node->advanced_at = world_now();
    cluster.totals.allocated += seconds * node->state.given.cores;
    for (guint i = 0; i < node->jobs->len; i++) {
        NodeJob *job = &g_array_index(node->jobs, NodeJob, i);
        double served = job->is_paused ? 0 : seconds * share;
        job->left -= served * node->speed;
        job->cpu_time += served * cluster.batch.phase.cores;
        cluster.totals.used += served * cluster.batch.phase.cores;
    }
    if (!node->jobs->len)
        cluster.totals.longest_idle =
            fmax(cluster.totals.longest_idle, world_now() - node->idle_since);
}

static void plan(const SimNode *node)
{
    double next = fmin(node->reported_at + node->period, fmin(node->fails_at, node->ends_at));
    double rate = share_of(node) * node->speed;
    for (guint i = 0; i < node->jobs->len; i++) {
        const NodeJob *job = &g_array_index(node->jobs, NodeJob, i);
        next = job->is_paused ? next : fmin(next, world_now() + job->left / rate);
    }
    cluster.next[node - cluster.nodes] = node->state.number ? next : INFINITY;
}

static Sample sample_of(NodeJob *job)
{
    Sample sample = {world_now() - job->sampled_at, job->cpu_time - job->sampled_cpu_time,
                     cluster.batch.phase.cores, cluster.batch.phase.memory, .tasks = 2};
    job->sampled_at = world_now();
    job->sampled_cpu_time = job->cpu_time;
    return sample;
}

static void end_job(SimNode *node, guint place)
{
    NodeJob *job = &g_array_index(node->jobs, NodeJob, place);
    Record record = {.stage = RECORD_ENDED,
                     .started = clock_unix() - (world_now() - job->started),
                     .ended = clock_unix(),
                     .seconds = world_now() - job->started,
                     .cpu_time = job->cpu_time,
                     .peak_memory = cluster.batch.phase.memory};
    Sample last = sample_of(job);
    Message *message =
        tell("end", remote_note_fields, &(RemoteNote){node->state.number, job->id, 0});
    message_add_bytes(message, &record, sizeof record);
    message_add_bytes(message, &last, sizeof last);
    g_array_remove_index_fast(node->jobs, place);
    cluster.totals.done++;
    node->idle_since = world_now();
}

static void report(SimNode *node)
{
    g_autofree JobSample *samples = g_new(JobSample, node->jobs->len);
    for (guint i = 0; i < node->jobs->len; i++) {
        NodeJob *job = &g_array_index(node->jobs, NodeJob, i);
        samples[i] = (JobSample){job->id, sample_of(job)};
    }
    RemoteNote note = {node->state.number, 0, llround(1e6 * (world_now() - node->reported_at))};
    message_add_bytes(tell("report", remote_note_fields, &note), samples,
                      node->jobs->len * sizeof *samples);
    node->reported_at = world_now();
}

static void end_allocation(SimNode *node, AllocationStage stage, const char *text)
{
    tell_state(node->state, stage, text);
    for (guint i = 0; i < node->jobs->len; i++) {
        RemoteNote note = {node->state.number, g_array_index(node->jobs, NodeJob, i).id, 0};
        message_add_bytes(tell("end", remote_note_fields, &note),
                          &(Record){.stage = RECORD_STARTED}, sizeof(Record));
    }
    g_array_set_size(node->jobs, 0);
    g_free(node->state.node);
    node->state = (AllocationState){0};
    plan(node);
}

static void serve(SimNode *node)
{
    advance(node);
    for (guint i = node->jobs->len; i-- > 0;)
        if (g_array_index(node->jobs, NodeJob, i).left < ROUNDING)
            end_job(node, i);
    bool has_failed = world_now() >= node->fails_at;
    if (has_failed || world_now() >= node->ends_at) {
        *(has_failed ? &cluster.totals.failed : &cluster.totals.cut) += (int)node->jobs->len;
        end_allocation(node, ALLOCATION_LOST, has_failed ? "node failure" : "time limit");
        return;
    }
    if (world_now() >= node->reported_at + node->period - ROUNDING)
        report(node);
    plan(node);
}

static void grant(SimNode *node, const AllocationState *request)
{
    const SimSite *site = &cluster.site;
    double cores = request->asked.cores, now = world_now();
    double seconds = fmin(request->asked.seconds, site->most_seconds);
    double life =
        site->lifetime > 0 ? -site->lifetime * log(g_rand_double(cluster.random)) : INFINITY;
    *node =
        (SimNode){*request, node->jobs, node->speed, now, now, 1, now, now + life, now + seconds};
    node->state.node = g_strdup_printf("n%d", (int)(node - cluster.nodes) + 1);
    node->state.given = (AllocationSize){
        cores,
        isnan(request->asked.memory) ? site->memory * cores / site->cores : request->asked.memory,
        seconds, 0};
    node->state.ends_at = clock_unix() + seconds;
    cluster.totals.allocations++;
    tell_state(node->state, ALLOCATION_READY, NULL);
    plan(node);
}

/* Returns when the next request may start, if a node is free for it. */
static double grant_waiting(void)
{
    for (int i = 0; i < cluster.site.nodes && cluster.waiting.length; i++) {
        if (cluster.nodes[i].state.number)
            continue;
        const AllocationState *first = g_queue_peek_head(&cluster.waiting);
        if (first->ends_at > world_now())
            return first->ends_at;
        grant(&cluster.nodes[i], first);
        g_free(g_queue_pop_head(&cluster.waiting));
    }
    return INFINITY;
}

static void take_request(Message *message)
{
    AllocationState request = {0};
    SimTotals *totals = &cluster.totals;
    g_assert_true(message_take(message, allocation_state_fields, &request));
    totals->requests++;
    totals->held++;
    totals->largest = (AllocationSize){fmax(totals->largest.cores, request.asked.cores),
                                       fmax(totals->largest.memory, request.asked.memory),
                                       fmax(totals->largest.seconds, request.asked.seconds), NAN};
    if (world_now() < cluster.began + cluster.site.busy_seconds) {
        tell_state(request, ALLOCATION_BUSY, "Socket timed out");
    } else if (request.asked.cores > cluster.site.cores ||
               request.asked.memory > cluster.site.memory ||
               request.asked.seconds > cluster.site.most_seconds ||
               (cluster.site.most_requests && totals->held > cluster.site.most_requests)) {
        tell_state(request, ALLOCATION_REFUSED, "Job violates accounting/QOS policy");
    } else {
        totals->most_held = MAX(totals->most_held, totals->held);
        request.ends_at = world_now() + cluster.site.wait;
        g_queue_push_tail(&cluster.waiting, g_memdup2(&request, sizeof request));
        tell_state(request, ALLOCATION_QUEUED, NULL);
    }
}

static SimNode *node_of(int64_t allocation)
{
    for (SimNode *node = cluster.nodes; node < cluster.nodes + cluster.site.nodes; node++) {
        if (node->state.number == allocation) {
            advance(node);
            return node;
        }
    }
    return NULL;
}

static void take_start(Message *message)
{
    g_auto(RemoteStart) start = {0};
    g_assert_true(message_take(message, remote_start_fields, &start));
    SimNode *node = node_of(start.allocation);
    if (!node) {
        RemoteNote note = {start.allocation, start.job, 0};
        message_add_bytes(tell("end", remote_note_fields, &note), &(Record){0}, sizeof(Record));
        return;
    }
    double factor = sim_draw_factor(cluster.random, cluster.batch.spread);
    NodeJob job = {start.job, cluster.batch.phase.seconds * factor, world_now(),
                   .sampled_at = world_now()};
    g_array_append_val(node->jobs, job);
    cluster.totals.starts++;
    cluster.totals.repeats += cluster.has_begun[start.job - cluster.first_id];
    cluster.has_begun[start.job - cluster.first_id] = true;
    cluster.totals.jobs_on_last_node += node == &cluster.nodes[cluster.site.nodes - 1];
    plan(node);
}

static void take_note(const char *verb, RemoteNote note)
{
    SimNode *node = node_of(note.allocation);
    for (GList *link = cluster.waiting.head; link && g_str_equal(verb, "release");
         link = link->next) {
        if (((const AllocationState *)link->data)->number == note.allocation) {
            g_autofree AllocationState *request = link->data;
            tell_state(*request, ALLOCATION_RELEASED, NULL);
            g_queue_delete_link(&cluster.waiting, link);
            return;
        }
    }
    if (node && g_str_equal(verb, "release")) {
        g_assert_cmpuint(node->jobs->len, ==, 0);
        end_allocation(node, ALLOCATION_RELEASED, NULL);
    } else if (node) {
        node->period = g_str_equal(verb, "pace") ? (double)note.value / 1e6 : node->period;
        for (guint i = 0; i < node->jobs->len; i++)
            if (g_array_index(node->jobs, NodeJob, i).id == note.job)
                g_array_index(node->jobs, NodeJob, i).is_paused = note.value == ORDER_PAUSE;
        plan(node);
    }
}

Channel *channel_connect(const char *path G_GNUC_UNUSED, ChannelHandlers handlers)
{
    cluster.handlers = handlers;
    return (Channel *)&cluster;
}

void channel_destroy(Channel *channel G_GNUC_UNUSED)
{
    cluster.handlers.received = NULL;
}

size_t channel_backlog(const Channel *channel G_GNUC_UNUSED)
{
    return 0;
}

void channel_tell(Channel *channel G_GNUC_UNUSED, const char *verb, const Field *fields,
                  const void *object)
{
    g_autoptr(Message) message = message_new(verb);
    message_add(message, fields, object);
    if (g_str_equal(verb, "batch"))
        tell("synced", remote_note_fields, &(RemoteNote){.value = 1});
    else if (g_str_equal(verb, "ask"))
        take_request(message);
    else if (g_str_equal(verb, "start"))
        take_start(message);
    else
        take_note(verb, *(const RemoteNote *)object);
}

static gboolean deliver(void *unused G_GNUC_UNUSED)
{
    for (Message *message; (message = g_queue_pop_head(&cluster.news)); message_destroy(message))
        if (cluster.handlers.received)
            cluster.handlers.received(message, cluster.handlers.data);
    return G_SOURCE_REMOVE;
}

static void step(void)
{
    double next = grant_waiting();
    for (int i = 0; i < cluster.site.nodes; i++) {
        if (cluster.next[i] <= world_now())
            serve(&cluster.nodes[i]);
        next = fmin(next, cluster.next[i]);
    }
    if (cluster.news.length)
        events_call(deliver, NULL);
    else
        events_step(fmin(next, world_now() + PROGRESS_SECONDS));
}

typedef struct {
    Queue *queue;
    int64_t batch;
    bool is_over;
} Client;

static gboolean on_progress(void *data)
{
    Client *client = data;
    g_auto(RunView) view = {0};
    client->is_over = !queue_view_run(client->queue, client->batch, &view);
    return !client->is_over;
}

static Job *next_job(void *unused G_GNUC_UNUSED)
{
    return cluster.made < cluster.batch.count ? sim_job_of(cluster.batch.command, ++cluster.made)
                                              : NULL;
}

static gboolean submit(void *data)
{
    Client *client = data;
    const SimSite *site = &cluster.site;
    g_autoptr(Batch) batch = sim_batch_of(events_owner(), (Flags){0}, true);
    batch->retries = cluster.batch.retries;
    batch->slurm = (SlurmTarget){
        cluster.batch.max_nodes, .most = {site->cores, site->memory, site->most_seconds, 0},
        .cluster_file = g_strdup(cluster.batch.cluster_file), .energy_weight = 0.5};
    const char *const environment[] = {NULL};
    g_auto(Surroundings) caller = surroundings_of_self();
    g_auto(Receipt) receipt = {0};
    g_autoptr(GError) error = NULL;
    queue_add(client->queue, batch, &caller, environment, (NewJobs){next_job, NULL, false},
              &receipt, &error);
    g_assert_no_error(error);
    queue_follow_run(client->queue, receipt.id, environment);
    client->batch = receipt.id;
    g_timeout_add((guint)(PROGRESS_SECONDS * 1e3), on_progress, client);
    return G_SOURCE_REMOVE;
}

SimTotals sim_run_on_cluster(SimDaemon *daemon, SimSite site, SimBatch batch, guint32 seed)
{
    site.memory = site.memory > 0 ? site.memory : 0x1p32 * site.cores;
    site.most_seconds = site.most_seconds > 0 ? site.most_seconds : INFINITY;
    memset(&cluster, 0, sizeof cluster);
    cluster.site = site;
    cluster.batch = batch;
    cluster.totals.largest = (AllocationSize){NAN, NAN, NAN, NAN};
    cluster.first_id = sim_skip_ids(daemon, batch.count);
    cluster.began = world_now();
    g_autofree SimNode *nodes = cluster.nodes = g_new0(SimNode, site.nodes);
    g_autofree double *next = cluster.next = g_new(double, site.nodes);
    G_GNUC_UNUSED g_autofree bool *has_begun = cluster.has_begun = g_new0(bool, batch.count);
    G_GNUC_UNUSED g_autoptr(GRand) random = cluster.random = g_rand_new_with_seed(seed);
    for (int i = 0; i < site.nodes; i++) {
        nodes[i].jobs = g_array_new(false, false, sizeof(NodeJob));
        nodes[i].speed = i + 1 == site.nodes && site.last_speed > 0 ? site.last_speed : 1;
        next[i] = INFINITY;
    }
    Client client = {.queue = sim_queue(daemon)};
    double cpu_time = events_cpu_time();
    events_set_owner(daemon);
    events_call(submit, &client);
    while (!client.is_over || cluster.news.length) {
        g_assert_cmpfloat(world_now(), <, cluster.began + MOST_SECONDS);
        step();
    }
    cluster.totals.seconds = world_now() - cluster.began;
    cluster.totals.cpu_time = events_cpu_time() - cpu_time;
    g_strlcpy(cluster.totals.halted, sim_last_halt(), sizeof cluster.totals.halted);
    for (int i = 0; i < site.nodes; i++)
        g_array_unref(nodes[i].jobs);
    return cluster.totals;
}
