/* Changing jobs that wait. */

#include "drivers/queue/group.h"
#include "drivers/queue/lanes.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/resources.h"
#include "drivers/queue/timers.h"
#include "io/store/batches.h"
#include "io/store/jobs.h"

static bool changes_batch(const Edit *edit)
{
    return !isnan(edit->limit) || !isnan(edit->cpus) || !isnan(edit->memory) || edit->resources;
}

static void apply_to_batch(const Edit *edit, Batch *batch)
{
    batch->limit = isnan(edit->limit) ? batch->limit : edit->limit;
    batch->cpus = isnan(edit->cpus) ? batch->cpus : edit->cpus;
    batch->memory = isnan(edit->memory) ? batch->memory : edit->memory;
    if (edit->resources) {
        g_strfreev(batch->resources);
        batch->resources = g_strdupv(edit->resources);
    }
}

static bool edit_job(Queue *queue, int64_t id, const Edit *edit, const Job *command, GError **error)
{
    g_autoptr(Job) job = ledger_named_job(queue, id, error);
    if (!job)
        return false;
    /* A batch's job may have started since the client asked which of them wait. */
    if (job->state != JOB_QUEUED && edit->takes_batches)
        return true;
    if (job->state != JOB_QUEUED || job->lane > 0)
        return error_set(
            error, ERROR_FAILED,
            "job %" G_GINT64_FORMAT " %s; only a submitted job that waits can be edited", id,
            job->lane > 0 ? job_origin(job) : job_state_verb((JobState)job->state));
    g_autoptr(Batch) batch = store_batch(queue->store, job->batch);
    if (!batch)
        return error_set(error, ERROR_FAILED, "job %" G_GINT64_FORMAT ": " GROUP_DAMAGED, id);
    if (batch->is_array && changes_batch(edit) && !edit->takes_batches)
        return error_set(error, ERROR_USAGE,
                         "job %" G_GINT64_FORMAT " shares its limit and resources with its batch; "
                         "edit b%" G_GINT64_FORMAT,
                         id, batch->id);
    if (changes_batch(edit)) {
        apply_to_batch(edit, batch);
        store_save_batch(queue->store, batch);
    }
    job->lane = batch_lane(batch);
    job->priority = isnan(edit->priority) ? job->priority : (int64_t)edit->priority;
    if (command) {
        g_strfreev(job->argv);
        job->argv = g_strdupv(command->argv);
        job->signature = command->signature;
    }
    store_save_job(queue->store, job);
    return true;
}

/* A batch with running jobs stays in memory. Those jobs keep what they started with. */
static void renew_group(Queue *queue, int64_t id, const Edit *edit)
{
    g_autoptr(Job) job = store_job(queue->store, id);
    Group *group =
        job && job->state == JOB_QUEUED ? g_hash_table_lookup(queue->groups, &job->batch) : NULL;
    if (!group)
        return;
    apply_to_batch(edit, group->batch);
    memset(group->wanted, 0, sizeof group->wanted);
    resources_parse(queue, group->batch->resources, group->wanted, group->existing);
}

bool queue_edit(Queue *queue, const Request *request, const Edit *edit, const Job *command,
                GError **error)
{
    double wanted[RESOURCE_KINDS];
    int16_t existing[RESOURCE_KINDS];
    if (edit->cpus < 0 || isinf(edit->cpus) || fabs(edit->priority) > G_MAXINT ||
        (command && !(command->argv && *command->argv)))
        return error_set(error, ERROR_USAGE, "the request makes no sense");
    if (!resources_parse(queue, edit->resources, wanted, existing))
        return error_set(error, ERROR_USAGE, "at most %d kinds of resource can be in use at once",
                         RESOURCE_KINDS);
    if (!ledger_save(queue, error))
        return false;
    store_begin(queue->store, true);
    for (char **id = request->ids; id && *id; id++) {
        if (!edit_job(queue, request_id(*id), edit, command, error)) {
            store_roll_back(queue->store);
            return false;
        }
    }
    if (!store_commit(queue->store, error))
        return false;
    lanes_clear(queue);
    for (char **id = request->ids; changes_batch(edit) && id && *id; id++)
        renew_group(queue, request_id(*id), edit);
    dispatch_soon(queue);
    return true;
}
