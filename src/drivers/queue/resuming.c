/* What `brim run --resume` needs to know of earlier runs. */

#include "base/command.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/runs.h"
#include "io/host/process.h"
#include "io/store/batches.h"
#include "io/store/jobs.h"

typedef struct {
    int64_t id;
    bool has_client; /* which may yet deliver its output */
    bool same_joblog;
} Success;

static int by_id(const void *a, const void *b)
{
    int64_t left = ((const Success *)a)->id, right = ((const Success *)b)->id;
    return (left > right) - (left < right);
}

/* False if the run has lost its client and has jobs that are still ending. One may yet succeed, and
 * must not then be run again. */
static bool add_successes(Queue *queue, int64_t id, const Request *request, GArray *successes)
{
    g_autoptr(Batch) batch = store_batch(queue->store, id);
    if (!batch)
        return true;
    int proc = machine_proc(monitor_machine(queue->monitor));
    Success success = {.has_client =
                           process_start(proc, (int)batch->client_pid) == batch->client_start,
                       .same_joblog = request->joblog && batch->joblog == request->joblog};
    if (!success.has_client && runs_find(queue, id))
        return false;
    g_autoptr(GArray) ids = store_succeeded_of(queue->store, id, request->cursor, PAGE_JOBS);
    for (guint i = 0; i < ids->len; i++) {
        success.id = g_array_index(ids, int64_t, i);
        g_array_append_val(successes, success);
    }
    return true;
}

static size_t tell(Queue *queue, const Success *success, bool only_owed, SuccessSink sink,
                   void *data)
{
    /* A client removes these files once it has delivered them, even if they are empty. */
    bool is_owed =
        !success->has_client && (home_has_job_file(queue->home, success->id, FILE_OUTPUT) ||
                                 home_has_job_file(queue->home, success->id, FILE_ERRORS));
    g_autoptr(Job) job = is_owed || !only_owed ? store_job(queue->store, success->id) : NULL;
    /* In a store of the first version, a job whose output was cut is done, with a reason. */
    if (!job || !job->argv || job->reason)
        return 0;
    g_autofree char *command = command_line((const char *const *)job->argv);
    sink(&(SuccessView){job->id, command, is_owed, success->same_joblog}, data);
    return strlen(command);
}

bool queue_list_succeeded(Queue *queue, const Request *request, SuccessSink sink, void *data,
                          Page *page, GError **error)
{
    if (!ledger_save(queue, error))
        return false;
    *page = (Page){request->cursor, true};
    g_autoptr(GArray) runs = store_runs_of_list(queue->store, request->number);
    g_autoptr(GArray) logged = store_runs_of_joblog(queue->store, request->joblog);
    g_array_append_vals(runs, logged->data, logged->len);
    g_autoptr(GArray) successes = g_array_new(false, false, sizeof(Success));
    for (guint i = 0; i < runs->len; i++) {
        if (!add_successes(queue, g_array_index(runs, int64_t, i), request, successes))
            return true;
    }
    g_array_sort(successes, by_id);
    size_t bytes = 0;
    for (guint i = 0; i < MIN(successes->len, PAGE_JOBS) && bytes < PAGE_BYTES; i++) {
        const Success *success = &g_array_index(successes, Success, i);
        if (success->id > page->cursor)
            bytes += tell(queue, success, request->joblog != 0, sink, data);
        page->cursor = success->id;
    }
    page->more = successes->len > 0;
    return true;
}
