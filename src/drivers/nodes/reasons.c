#include "drivers/nodes/reasons.h"

#include <math.h>

#include "drivers/nodes/partition.h"
#include "io/host/clock.h"

/* Seconds from one squeue to the next, which double from the first to the second. The second is
 * what sites commonly ask of programs that poll. */
#define SHORTEST_PAUSE 2.0
#define LONGEST_PAUSE 60.0

struct Reasons {
    ReasonSink sink;
    void *data;
    char *jobs; /* while a thread asks about them; else NULL */
    GString *answer;
    double asked_at;
    double pause;
};

Reasons *reasons_new(ReasonSink sink, void *data)
{
    return g_memdup2(&(Reasons){sink, data, .pause = SHORTEST_PAUSE}, sizeof(Reasons));
}

void reasons_hurry(Reasons *reasons)
{
    reasons->pause = SHORTEST_PAUSE;
}

static gboolean on_answer(void *data)
{
    Reasons *reasons = data;
    g_autoptr(GString) answer = g_steal_pointer(&reasons->answer);
    g_auto(GStrv) lines = g_strsplit(answer ? answer->str : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        char *rest;
        int64_t job = g_ascii_strtoll(*line, &rest, 10);
        if (job > 0 && *rest == ' ' && !g_str_equal(rest + 1, "None"))
            reasons->sink(job, rest + 1, reasons->data);
    }
    g_clear_pointer(&reasons->jobs, g_free);
    reasons->asked_at = clock_steady();
    reasons->pause = fmin(2 * reasons->pause, LONGEST_PAUSE);
    return G_SOURCE_REMOVE;
}

static void *ask(void *data)
{
    Reasons *reasons = data;
    reasons->answer = partition_list_jobs(reasons->jobs, "--format=%A %r", NULL);
    g_idle_add(on_answer, reasons);
    return NULL;
}

void reasons_ask(Reasons *reasons, const GArray *jobs)
{
    if (!jobs->len || reasons->jobs || clock_steady() < reasons->asked_at + reasons->pause)
        return;
    GString *list = g_string_new("");
    for (guint i = 0; i < jobs->len; i++)
        g_string_append_printf(list, "%s%" G_GINT64_FORMAT, i ? "," : "",
                               g_array_index(jobs, int64_t, i));
    reasons->jobs = g_string_free(list, false);
    GThread *thread = g_thread_try_new("squeue", ask, reasons, NULL);
    if (thread)
        g_thread_unref(thread);
    else
        on_answer(reasons);
}
