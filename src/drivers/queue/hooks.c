#include "drivers/queue/hooks.h"

#include <math.h>

#include "base/command.h"
#include "io/host/clock.h"
#include "io/store/batches.h"
#include "io/store/jobs.h"

/* Hooks start beside any jobs, up to this many at once with those. A judgement, as is the cap on a
 * variable's bytes, which is well below what Linux takes. */
#define MOST_AT_ONCE 1024
#define MOST_VALUE_BYTES 10000

static void add_text(GStrvBuilder *facts, const char *name, const char *text)
{
    g_autofree char *fact =
        g_strdup_printf("BRIM_ENDED_%s=%.*s", name, MOST_VALUE_BYTES, text ? text : "");
    g_strv_builder_add(facts, fact);
}

static void add_number(GStrvBuilder *facts, const char *name, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    add_text(facts, name,
             isnan(number) ? NULL : g_ascii_formatd(text, sizeof text, "%.15g", number));
}

static void add_job_facts(GStrvBuilder *facts, const Job *job)
{
    g_autofree char *command = job->argv ? command_line((const char *const *)job->argv) : NULL;
    add_number(facts, "ID", (double)job->id);
    add_text(facts, "STATE", job_state_name((JobState)job->state));
    add_number(facts, "NUMBER", (double)job->number);
    add_number(facts, "EXIT", job->exit == JOB_NO_EXIT ? NAN : (double)job->exit);
    add_number(facts, "SECONDS", round(job->ended - job->started));
    add_text(facts, "REASON", job->reason);
    add_text(facts, "COMMAND", command);
}

static void add_batch_facts(GStrvBuilder *facts, Store *store, int64_t batch, JobState state)
{
    g_autofree char *id = g_strdup_printf("b%" G_GINT64_FORMAT, batch);
    add_text(facts, "ID", id);
    add_text(facts, "STATE", job_state_name(state));
    add_number(facts, "DONE", (double)store_count_jobs_of(store, batch, JOB_DONE, JOB_DONE));
    add_number(facts, "FAILED", (double)store_count_jobs_of(store, batch, JOB_FAILED, JOB_LOST));
    add_number(facts, "CANCELLED",
               (double)store_count_jobs_of(store, batch, JOB_CANCELLED, JOB_CANCELLED));
}

/* The daemon must not wait for a file system. */
static double no_size(const char *directory G_GNUC_UNUSED, const char *path G_GNUC_UNUSED)
{
    return NAN;
}

/* It has the surroundings and settings of the batch, and none of its needs. */
static void queue_hook(Store *store, const Batch *of, char **argv, const char *token,
                       GStrvBuilder *facts)
{
    add_text(facts, "NAME", of->name);
    add_text(facts, "GROUP", of->group);
    g_auto(GStrv) variables = g_strv_builder_end(facts);
    g_autofree char *name = g_strconcat("hook of ", strchr(*variables, '=') + 1, NULL);
    Batch batch = {.token = (char *)token,
                   .submitted = clock_unix(),
                   .name = name,
                   .environment = of->environment,
                   .surroundings = of->surroundings,
                   .directory = of->directory,
                   .umask = of->umask,
                   .nice = of->nice,
                   .policy = of->policy,
                   .io_priority = of->io_priority,
                   .affinity = of->affinity,
                   .rlimits = of->rlimits,
                   .risk = of->risk,
                   .margin = of->margin,
                   .leave_mem = of->leave_mem,
                   .max_jobs = MOST_AT_ONCE,
                   .cpus = NAN,
                   .memory = NAN,
                   .limit = NAN,
                   .is_exact = true};
    store_save_batch(store, &batch);
    g_autoptr(Job) job = job_new();
    job->batch = batch.id;
    job->number = 1;
    job->lane = batch_lane(&batch);
    job->argv = g_strdupv(argv);
    job->variables = g_steal_pointer(&variables);
    job->signature = signature_of_command((const char *const *)argv, batch.directory, no_size);
    store_save_job(store, job);
}

static bool follow_job(Store *store, const Batch *batch, const Job *job)
{
    if (!batch->job_hook || !job_has_ended(job) || !job->tries)
        return false;
    /* An end may be saved twice, and the token tells. */
    g_autofree char *token = g_strdup_printf("hook-%" G_GINT64_FORMAT "-%a", job->id, job->ended);
    if (store_batch_of_token(store, token))
        return false;
    g_autoptr(GStrvBuilder) facts = g_strv_builder_new();
    add_job_facts(facts, job);
    queue_hook(store, batch, batch->job_hook, token, facts);
    return true;
}

bool hooks_note(Store *store, Batch *batch, const Job *job, JobState state)
{
    bool has_queued = follow_job(store, batch, job);
    if (!batch->hook || batch->is_hooked == (state > JOB_RUNNING))
        return has_queued;
    batch->is_hooked = !batch->is_hooked;
    store_save_batch(store, batch);
    if (!batch->is_hooked)
        return has_queued;
    g_autoptr(GStrvBuilder) facts = g_strv_builder_new();
    if (batch->is_array)
        add_batch_facts(facts, store, batch->id, state);
    else
        add_job_facts(facts, job);
    queue_hook(store, batch, batch->hook, NULL, facts);
    return true;
}
