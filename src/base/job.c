#include "base/job.h"

#include <math.h>

const Field job_fields[] = {
    FIELD(Job, "id", INTEGER, id),
    FIELD(Job, "batch", INTEGER, batch),
    FIELD(Job, "number", INTEGER, number),
    FIELD(Job, "argv", WORDS, argv),
    FIELD(Job, "variables", WORDS, variables),
    FIELD(Job, "output", BYTES, output),
    FIELD(Job, "directory", BYTES, directory),
    SIGNATURE_FIELDS(Job),
    FIELD(Job, "lane", INTEGER, lane),
    FIELD(Job, "priority", INTEGER, priority),
    FIELD(Job, "rank", INTEGER, rank),
    FIELD(Job, "state", INTEGER, state),
    FIELD(Job, "blocked", FLAG, blocked),
    FIELD(Job, "reported", FLAG, reported),
    FIELD(Job, "logged", FLAG, logged),
    FIELD(Job, "paused", FLAG, paused),
    FIELD(Job, "cancelling", FLAG, cancelling),
    FIELD(Job, "is_exec", FLAG, is_exec),
    FIELD(Job, "request", INTEGER, request),
    FIELD(Job, "tries", INTEGER, tries),
    FIELD(Job, "slot", INTEGER, slot),
    FIELD(Job, "retry_at", REAL, retry_at),
    FIELD(Job, "boot", BYTES, boot),
    FIELD(Job, "node", BYTES, node),
    FIELD(Job, "units", WORDS, units),
    FIELD(Job, "started", REAL, started),
    FIELD(Job, "ended", REAL, ended),
    FIELD(Job, "exit", INTEGER, exit),
    FIELD(Job, "signal", INTEGER, signal),
    FIELD(Job, "reason", BYTES, reason),
    FIELD(Job, "cpu_time", REAL, cpu_time),
    FIELD(Job, "cores", REAL, cores),
    FIELD(Job, "peak_memory", REAL, peak_memory),
    FIELD(Job, "energy", REAL, energy),
    FIELD(Job, "energy_basis", BYTES, energy_basis),
    FIELD(Job, "output_bytes", INTEGER, output_bytes),
    FIELD(Job, "log_bytes", INTEGER, log_bytes),
    {0},
};

const Field job_order_fields[] = {
    FIELD(Job, "number", INTEGER, number),
    FIELD(Job, "argv", WORDS, argv),
    FIELD(Job, "variables", WORDS, variables),
    FIELD(Job, "output", BYTES, output),
    FIELD(Job, "directory", BYTES, directory),
    SIGNATURE_FIELDS(Job),
    {0},
};

Job *job_new(void)
{
    Job *job = g_rc_box_new0(Job);
    job_reset(job);
    return job;
}

Job *job_ref(Job *job)
{
    return g_rc_box_acquire(job);
}

static void clear(void *job)
{
    fields_clear(job_fields, job);
}

void job_unref(Job *job)
{
    if (job)
        g_rc_box_release_full(job, clear);
}

void job_reset(Job *job)
{
    job->state = JOB_QUEUED;
    job->is_brief = job->cancelling = job->reported = job->logged = false;
    job->started = job->ended = job->cpu_time = job->cores = job->peak_memory = job->energy = NAN;
    g_clear_pointer(&job->energy_basis, g_free);
    job->retry_at = 0;
    job->exit = JOB_NO_EXIT;
    job->signal = job->output_bytes = job->log_bytes = 0;
    g_clear_pointer(&job->reason, g_free);
    g_clear_pointer(&job->boot, g_free);
    g_clear_pointer(&job->node, g_free);
    g_clear_pointer(&job->units, g_strfreev);
}

bool job_has_ended(const Job *job)
{
    return job->state != JOB_QUEUED && job->state != JOB_RUNNING;
}

const char *job_origin(const Job *job)
{
    return job->is_exec ? "belongs to a `brim exec`" : "belongs to a `brim run`";
}

const char *job_state_name(JobState state)
{
    static const char *const names[JOB_STATES] = {"queued", "running",   "done",
                                                  "failed", "cancelled", "lost"};
    return (unsigned)state < JOB_STATES ? names[state] : names[JOB_LOST];
}

const char *job_state_verb(JobState state)
{
    static const char *const verbs[JOB_STATES] = {"is queued", "is running",    "succeeded",
                                                  "failed",    "was cancelled", "was lost"};
    return (unsigned)state < JOB_STATES ? verbs[state] : verbs[JOB_LOST];
}
