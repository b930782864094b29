#include "drivers/queue/brokers.h"

#include "base/hash.h"
#include "drivers/queue/allocation.h"
#include "drivers/queue/broker_news.h"
#include "drivers/queue/group.h"
#include "drivers/queue/lanes.h"
#include "drivers/queue/node_costs.h"
#include "drivers/queue/placing.h"
#include "drivers/queue/provisioning.h"
#include "drivers/queue/runs.h"
#include "drivers/queue/spawners.h"
#include "drivers/queue/tracking.h"
#include "io/host/caller.h"
#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/store/batches.h"

static Broker *broker_of(Group *group)
{
    if (group->broker)
        return group->broker;
    Broker *broker = group->broker = g_new(Broker, 1);
    g_autoptr(GError) error = NULL;
    *broker = (Broker){group_ref(group),
                       .allocations = g_ptr_array_new(),
                       .by_number = g_hash_table_new(g_int64_hash, g_int64_equal),
                       .costs = node_costs_read(&group->batch->slurm, &error),
                       .used_nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       .counted_at = -INFINITY,
                       .wanted_at = clock_steady()};
    if (error) {
        g_printerr("batch b%" G_GINT64_FORMAT " goes on without its cluster file: %s\n",
                   group->batch->id, error->message);
        broker->costs = node_costs_read(&(SlurmTarget){0}, NULL);
    }
    broker->least_speed = node_costs_least_speed(broker->costs);
    broker->unplaced = allocation_new(broker, (AllocationState){.given = group->batch->slurm.most});
    allocation_open(broker->unplaced);
    g_ptr_array_add(group->queue->brokers, broker);
    return broker;
}

static void broker_destroy(Broker *broker)
{
    broker_news_drop_all(broker);
    channel_destroy(broker->channel);
    allocation_destroy(broker->unplaced);
    g_ptr_array_unref(broker->allocations);
    g_hash_table_unref(broker->by_number);
    g_hash_table_unref(broker->costs);
    g_hash_table_unref(broker->used_nodes);
    g_free(broker->life);
    g_free(broker->trouble);
    g_ptr_array_remove(broker->group->queue->brokers, broker);
    broker->group->broker = NULL;
    group_unref(broker->group);
    g_free(broker);
}

void brokers_adopt(Group *group, Job *job)
{
    tracking_begin_remote(broker_of(group)->unplaced, job, NULL);
}

static char *socket_name(const Broker *broker)
{
    return g_strdup_printf("broker-%" G_GINT64_MODIFIER "x",
                           hash_text(broker->group->batch->token));
}

static bool connect_to(Broker *broker)
{
    g_autofree char *name = socket_name(broker);
    g_autofree char *path = home_short_path(broker->group->queue->home, name);
    ChannelHandlers handlers = broker_news_handlers;
    handlers.data = broker;
    broker->channel = channel_connect(path, handlers);
    channel_tell(broker->channel, "batch", batch_fields, broker->group->batch);
    return broker->channel != NULL;
}

/* It runs as a job of the batch would, so that srun has the caller's environment and groups. No job
 * has its id, and nothing reads its record. */
static bool start_process(Broker *broker, const Spawner *spawner, GError **error)
{
    const Group *group = broker->group;
    const Home *home = group->queue->home;
    g_autofree char *name = socket_name(broker);
    g_autofree char *path = home_short_path(home, name);
    g_autofree char *program = caller_helper_path("brim-broker");
    auto_fd int listener = link_listen(path);
    if (listener < 0)
        return error_system(error, "cannot listen in %s", home_path(home));
    Batch batch = *group->batch;
    batch.attached = batch.background = false;
    batch.limit = NAN;
    g_autoptr(Supervised) supervised = supervised_prepare(home, -batch.id, error);
    const Start start = {.spawner = spawner->socket,
                         .proc = machine_proc(monitor_machine(group->queue->monitor)),
                         .batch = &batch,
                         .surroundings = &group->spawner->surroundings,
                         .argv = (const char *[]){program, home_path(home), name, NULL},
                         .environment = (const char *const *)group->environment,
                         .input = listener};
    bool has_started = supervised && supervised_start(supervised, &start, error);
    home_remove_job_file(home, -batch.id, FILE_RECORD);
    home_remove_job_file(home, -batch.id, FILE_OUTPUT);
    return has_started && (connect_to(broker) || error_system(error, "cannot reach brim-broker"));
}

static void reach(Broker *broker)
{
    Group *group = broker->group;
    if (broker->channel || connect_to(broker))
        return;
    broker_news_lose_all(broker);
    g_autoptr(GPtrArray) entries = placing_entries(broker);
    const Spawner *spawner = entries->len ? spawners_choose(group) : NULL;
    if (!spawner || clock_steady() < broker->rests_until)
        return;
    if (!group->environment)
        group->environment = store_environment(group->queue->store, group->batch->environment);
    g_autoptr(GError) error = NULL;
    if (!group->environment)
        provisioning_fail(broker, "its environment is missing from the store", true);
    else if (!start_process(broker, spawner, &error))
        provisioning_fail(broker, error->message, true);
}

bool brokers_dispatch(Queue *queue, double deadline)
{
    if (!lanes_refresh(queue))
        return false;
    g_autoptr(GPtrArray) entries = lanes_entries(queue);
    for (guint i = 0; i < entries->len; i++)
        if (batch_is_on_slurm(((Entry *)entries->pdata[i])->group->batch))
            broker_of(((Entry *)entries->pdata[i])->group);
    bool went_well = true;
    for (guint i = 0; went_well && i < queue->brokers->len; i++) {
        Broker *broker = queue->brokers->pdata[i];
        reach(broker);
        if (!broker->life)
            continue;
        provisioning_count(broker);
        went_well = placing_step(broker, deadline) && lanes_refresh(queue);
        provisioning_count(broker);
        if (went_well)
            provisioning_step(broker);
    }
    return went_well;
}

void brokers_settle(Queue *queue)
{
    for (guint i = queue->brokers->len; i-- > 0 && !queue->lanes_are_stale;) {
        Broker *broker = queue->brokers->pdata[i];
        const Batch *batch = broker->group->batch;
        bool has_work = batch->attached ? runs_find(queue, batch->id) != NULL
                                        : lanes_has(queue, batch_lane(batch));
        if (has_work || broker->running)
            continue;
        for (guint place = 0; place < broker->allocations->len; place++)
            provisioning_release(broker->allocations->pdata[place]);
        if (!channel_backlog(broker->channel))
            broker_destroy(broker);
    }
}

void brokers_close(Queue *queue)
{
    while (queue->brokers->len)
        broker_destroy(queue->brokers->pdata[0]);
    g_ptr_array_unref(queue->brokers);
}
