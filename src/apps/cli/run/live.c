#include "apps/cli/run/live.h"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/view.h"

/* How long to wait for the daemon's answer before the run goes on without it. A judgement: it
 * usually takes far less. */
#define ANSWER_MILLISECONDS 10

struct RunLive {
    Client *client; /* of its own, so that answers do not mix with the run's messages */
    GArray *jobs;
    GHashTable *settled; /* ids that need no question: followed, finished, or of other batches */
    GHashTable *unknown; /* ids to ask about */
    int events;
    bool has_asked;
};

RunLive *run_live_new(GError **error)
{
    Client *client = client_new(error);
    if (!client)
        return NULL;
    RunLive *live = g_new(RunLive, 1);
    *live =
        (RunLive){client, g_array_new(false, false, sizeof(LiveJob)), g_hash_table_new(NULL, NULL),
                  g_hash_table_new(NULL, NULL), .events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
    g_autofree char *file = home_job_path(client_home(client), 1, FILE_OUTPUT);
    g_autofree char *folder = g_path_get_dirname(file);
    /* A new home has no such folder before its first job. */
    mkdir(folder, 0700);
    if (live->events >= 0 && inotify_add_watch(live->events, folder, IN_MODIFY) >= 0)
        return live;
    error_system(error, "--line-buffer cannot watch %s with inotify", folder);
    run_live_destroy(live);
    return NULL;
}

void run_live_destroy(RunLive *live)
{
    if (!live)
        return;
    client_destroy(live->client);
    g_array_unref(live->jobs);
    g_hash_table_unref(live->settled);
    g_hash_table_unref(live->unknown);
    if (live->events >= 0)
        close(live->events);
    g_free(live);
}

static void read_events(RunLive *live)
{
    _Alignas(struct inotify_event) char events[65536];
    ssize_t length = read(live->events, events, sizeof events);
    for (const char *at = events; at < events + length;) {
        const struct inotify_event *event = (const void *)at;
        at += sizeof *event + event->len;
        void *id = GSIZE_TO_POINTER(event->len ? g_ascii_strtoull(event->name, NULL, 10) : 0);
        if (id && !g_hash_table_contains(live->settled, id))
            g_hash_table_add(live->unknown, id);
    }
}

static void ask(RunLive *live)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, live->unknown);
    void *id;
    for (int count = 0; count < PAGE_JOBS && g_hash_table_iter_next(&each, &id, NULL); count++) {
        g_autofree char *text = g_strdup_printf("%zu", GPOINTER_TO_SIZE(id));
        /* Only the job of a run has a file of errors, so the queue's need no question. */
        if (home_has_job_file(client_home(live->client), (int64_t)GPOINTER_TO_SIZE(id),
                              FILE_ERRORS))
            g_strv_builder_add(builder, text);
        g_hash_table_iter_remove(&each);
    }
    g_auto(GStrv) ids = g_strv_builder_end(builder);
    if ((live->has_asked = *ids != NULL))
        client_stand(live->client, client_request("show", &(Request){.ids = ids}), true);
}

/* After a failure, a job is asked about again when it next writes, and is printed at its end in any
 * case. */
static void take_answer(RunLive *live, int64_t batch)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Message) reply = client_receive(live->client, ANSWER_MILLISECONDS, &error);
    live->has_asked = !reply && !error;
    g_auto(JobView) job = {0};
    while (reply && message_take(reply, job_view_fields, &job))
        if (g_hash_table_add(live->settled, GSIZE_TO_POINTER(job.id)) && job.run == (double)batch)
            g_array_append_vals(live->jobs, &(LiveJob){.id = job.id, .number = job.number}, 1);
}

GArray *run_live_update(RunLive *live, int64_t batch)
{
    read_events(live);
    if (!live->has_asked)
        ask(live);
    if (live->has_asked)
        take_answer(live, batch);
    return live->jobs;
}

LiveJob run_live_finish(RunLive *live, int64_t id)
{
    g_hash_table_add(live->settled, GSIZE_TO_POINTER(id));
    for (guint i = 0; i < live->jobs->len; i++) {
        LiveJob job = g_array_index(live->jobs, LiveJob, i);
        if (job.id != id)
            continue;
        g_array_remove_index(live->jobs, i);
        return job;
    }
    return (LiveJob){.id = id};
}
