#include "drivers/queue/broker_news.h"

#include "drivers/queue/active.h"
#include "drivers/queue/allocation.h"
#include "drivers/queue/provisioning.h"
#include "drivers/queue/resources.h"
#include "drivers/queue/runs.h"
#include "drivers/queue/timers.h"
#include "drivers/queue/tracking.h"
#include "io/host/clock.h"

/* After so many failures in a row with no job run, more tries would end the same way. A judgement.
 */
#define HOPELESS_FAILURES 3
/* Seconds for which a node gets no job after one did not begin there. A judgement. */
#define REST_SECONDS 1.0
/* News waits a millisecond for so many running jobs, so that many ends and starts share a commit. A
 * judgement: a large batch of jobs of a minute then loses a thousandth of its time at most. */
#define JOBS_A_MILLISECOND 1000

#define BROKER_GONE "the process that held its allocation has ended"

/* A broker writes a job's record when it lets go of the job. */
static void settle_by_record(Active *active, const char *loss)
{
    const Broker *broker = active->group->broker;
    const Home *home = active->group->queue->home;
    bool was_sent = home_has_job_file(home, active->job->id, FILE_RECORD) ||
                    g_strcmp0(active->job->boot, broker->life);
    g_autoptr(Supervised) recalled = was_sent ? supervised_recall(home, active->job->id) : NULL;
    tracking_end_remote(active, recalled ? supervised_record(recalled) : &(Record){0}, NULL, loss);
}

static void settle_all(Allocation *allocation, const char *loss)
{
    while (allocation->actives->len)
        settle_by_record(allocation->actives->pdata[allocation->actives->len - 1], loss);
}

static void forget(Allocation *allocation)
{
    Broker *broker = allocation->broker;
    while (allocation->actives->len)
        tracking_drop(allocation->actives->pdata[allocation->actives->len - 1]);
    if (allocation->scheduler) {
        broker->ready--;
        broker->cores -= allocation->node->cores;
        broker->allocated += allocation->node->cores * (clock_steady() - allocation->opened_at);
    }
    /* A node of the user's own allocation can be used again, unless it has failed. */
    if (allocation->state.node && allocation->state.stage <= ALLOCATION_BUSY)
        g_hash_table_remove(broker->used_nodes, allocation->state.node);
    g_hash_table_remove(broker->by_number, &allocation->state.number);
    g_ptr_array_remove(broker->allocations, allocation);
    allocation_destroy(allocation);
}

void broker_news_drop_all(Broker *broker)
{
    while (broker->allocations->len)
        forget(broker->allocations->pdata[broker->allocations->len - 1]);
    GPtrArray *unplaced = broker->unplaced->actives;
    while (unplaced->len)
        tracking_drop(unplaced->pdata[unplaced->len - 1]);
}

void broker_news_lose_all(Broker *broker)
{
    g_clear_pointer(&broker->life, g_free);
    settle_all(broker->unplaced, BROKER_GONE);
    for (guint i = 0; i < broker->allocations->len; i++)
        settle_all(broker->allocations->pdata[i], BROKER_GONE);
    broker_news_drop_all(broker);
}

static void on_closed(void *data)
{
    Broker *broker = data;
    g_clear_pointer(&broker->channel, channel_destroy);
    broker_news_lose_all(broker);
    provisioning_fail(broker, "brim-broker ended before its work was done",
                      broker->failures + 1 >= HOPELESS_FAILURES);
    dispatch_soon(broker->group->queue);
}

static int cheapest_first(const void *a, const void *b)
{
    const Allocation *left = *(Allocation *const *)a, *right = *(Allocation *const *)b;
    return (left->cost > right->cost) - (left->cost < right->cost);
}

static char *words_of_end(const AllocationState *state)
{
    const char *text = state->text ? state->text : "it was given back";
    if (state->stage == ALLOCATION_BUSY)
        return g_strconcat("Slurm's controller is busy: ", text, NULL);
    if (state->stage == ALLOCATION_REFUSED)
        return g_strconcat("no allocation: ", text, NULL);
    return g_strdup_printf("the allocation on %s ended: %s", state->node ? state->node : "?", text);
}

/* It stays until each job that was sent to it has been answered for. */
static void take_end_of(Allocation *allocation)
{
    Broker *broker = allocation->broker;
    AllocationStage stage = (AllocationStage)allocation->state.stage;
    if (stage <= ALLOCATION_READY || allocation->actives->len)
        return;
    bool is_fault =
        stage == ALLOCATION_RELEASED ? allocation->has_failed_its_job : !allocation->has_ended_job;
    g_autofree char *words =
        allocation->has_failed_its_job
            ? g_strdup("Slurm gives less time or memory than the next job needs")
            : words_of_end(&allocation->state);
    bool has_begun_jobs = allocation->has_run_job;
    forget(allocation);
    char **nodes = broker->group->batch->slurm.nodes;
    bool is_last = nodes && stage > ALLOCATION_BUSY &&
                   g_hash_table_size(broker->used_nodes) >= g_strv_length(nodes);
    bool is_hopeless =
        stage == ALLOCATION_REFUSED ||
        (stage != ALLOCATION_BUSY && !has_begun_jobs && broker->failures + 1 >= HOPELESS_FAILURES);
    if (is_fault || is_last)
        provisioning_fail(broker, words, nodes ? is_last : is_hopeless);
}

static void take_ready(Allocation *allocation)
{
    Broker *broker = allocation->broker;
    allocation_open(allocation);
    broker->ready++;
    broker->most_ready = fmax(broker->most_ready, broker->ready);
    broker->cores += allocation->node->cores;
    g_ptr_array_sort(broker->allocations, cheapest_first);
    if (allocation->state.given.gpus >= ceil(resources_gpus(broker->group)))
        return;
    g_autofree char *words =
        g_strdup_printf("the allocation on %s has %.0f GPUs, too few for a job",
                        allocation->state.node, allocation->state.given.gpus);
    provisioning_release(allocation);
    provisioning_fail(broker, words, false);
    if (broker->group->run && !broker->running)
        runs_halt(broker->group, words);
}

static void take_state(Broker *broker, Message *message)
{
    AllocationState state = {0};
    bool is_sound = message_take(message, allocation_state_fields, &state) && state.number > 0 &&
                    (state.stage != ALLOCATION_READY || (state.given.cores > 0 && state.node));
    if (!is_sound) {
        allocation_state_clear(&state);
        return;
    }
    Allocation *allocation = g_hash_table_lookup(broker->by_number, &state.number);
    if (allocation) {
        allocation_state_clear(&allocation->state);
        allocation->state = state;
    } else {
        allocation = allocation_new(broker, state);
        g_ptr_array_add(broker->allocations, allocation);
        g_hash_table_insert(broker->by_number, &allocation->state.number, allocation);
        broker->last_number = MAX(broker->last_number, state.number);
        if (broker->group->batch->slurm.nodes && state.node)
            g_hash_table_add(broker->used_nodes, g_strdup(state.node));
    }
    if (state.stage > ALLOCATION_READY)
        take_end_of(allocation);
    else if (state.stage == ALLOCATION_READY && !allocation->scheduler)
        take_ready(allocation);
}

static void take_report(Allocation *allocation, double seconds, Message *message)
{
    Group *group = allocation->broker->group;
    size_t length;
    const JobSample *samples = message_take_bytes(message, &length);
    for (size_t i = 0; i < length / sizeof *samples; i++) {
        Active *active = active_find(group->queue, samples[i].job);
        if (active && active->allocation == allocation)
            active_add_sample(active, samples[i].sample);
    }
    StepResult step;
    if (seconds > 0 && scheduler_observe(allocation->scheduler, allocation->node, seconds,
                                         allocation->core_seconds / seconds, &step))
        runs_add_step(group, &step, allocation->node->cores, step.limits != NULL);
    allocation->core_seconds = 0;
    allocation->reported_at = clock_steady();
    allocation->has_news = true;
}

static void take_end(Active *active, Message *message)
{
    size_t length, sample_length;
    const Record *record = message_take_bytes(message, &length);
    const Sample *last = message_take_bytes(message, &sample_length);
    if (length != sizeof *record)
        return;
    Allocation *allocation = active->allocation;
    Broker *broker = allocation->broker;
    allocation->reported_at = clock_steady();
    bool is_gone = allocation->state.stage > ALLOCATION_READY;
    if (record->stage == RECORD_BLANK && !is_gone) {
        allocation->rests_until = clock_steady() + REST_SECONDS;
        g_free(broker->trouble);
        broker->trouble = g_strdup_printf("a job did not begin on %s: %s", active->job->node,
                                          g_strerror(record->trouble_errno));
    } else if (record->stage == RECORD_ENDED && !allocation->has_ended_job) {
        allocation->has_ended_job = true;
        broker->failures = clock_steady() < broker->rests_until ? broker->failures : 0;
    }
    g_autofree char *loss = is_gone ? words_of_end(&allocation->state) : NULL;
    tracking_end_remote(active, record, sample_length == sizeof *last ? last : NULL, loss);
    take_end_of(allocation);
}

static void take_sync(Broker *broker, int64_t life)
{
    broker->life = g_strdup_printf("broker %" G_GINT64_FORMAT, life);
    settle_all(broker->unplaced, "its allocation ended while no daemon ran");
}

static void on_received(Message *message, void *data)
{
    Broker *broker = data;
    Queue *queue = broker->group->queue;
    const char *verb = message_verb(message);
    RemoteNote note;
    int64_t milliseconds = broker->running / JOBS_A_MILLISECOND;
    timer_arm(queue, &queue->dispatcher, (double)milliseconds / 1e3);
    if (message_protocol(message) != PROTOCOL)
        return;
    if (g_str_equal(verb, "state")) {
        take_state(broker, message);
        return;
    }
    if (!message_take(message, remote_note_fields, &note))
        return;
    Allocation *allocation = g_hash_table_lookup(broker->by_number, &note.allocation);
    allocation = allocation && allocation->scheduler ? allocation : NULL;
    Active *active = active_find(queue, note.job);
    active = active && active->group == broker->group ? active : NULL;
    if (g_str_equal(verb, "report") && allocation)
        take_report(allocation, (double)note.value / 1e6, message);
    else if (g_str_equal(verb, "end") && active && allocation && active->allocation == allocation)
        take_end(active, message);
    else if (g_str_equal(verb, "has") && active && allocation)
        tracking_move_remote(active, allocation);
    else if (g_str_equal(verb, "synced") && !broker->life)
        take_sync(broker, note.value);
}

const ChannelHandlers broker_news_handlers = {on_received, on_closed, NULL, NULL};
