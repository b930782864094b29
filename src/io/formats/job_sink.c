#include "io/formats/job_sink.h"

#include <math.h>

/* A value beyond these limits is taken for damage, since it would swamp every mean. They are ten
 * years, a time past the year 5000, and more processors than any machine has. */
#define LONGEST_RUN (10 * 365 * 86400.0)
#define LATEST_TIME 1e11
#define MOST_CPUS 1e9
/* A judgement: a script that has only just started holds less than this. */
#define STARTING_BYTES (32 * 0x1p20)

static const char *why_unusable(const JobSink *sink, const LoggedJob *job)
{
    if (!(job->submit >= 0))
        return "no submit time";
    if (!(job->run > 0) && !(job->run == 0 && sink->reading->keeps_unended))
        return job->run == 0 ? "a run time of 0" : "no run time";
    if (job->run > LONGEST_RUN || fmax(job->submit, job->start) > LATEST_TIME)
        return "a run of over 10 years, or a time that cannot be in seconds";
    if (job->cpus <= 0)
        return "no processors";
    if (job->cpus > fmin(sink->processors, MOST_CPUS))
        return "more processors than the machine has";
    return NULL;
}

/* The schedulers that count page cache are also those that sample. */
static bool is_unsampled(const JobSink *sink, const LoggedJob *job)
{
    return job->may_count_cache && job->memory < STARTING_BYTES &&
           job->run <=
               (sink->sample_seconds ? sink->sample_seconds(sink) : JOB_SINK_SAMPLE_SECONDS);
}

void job_sink_offer(JobSink *sink, LoggedJob *job, size_t line)
{
    const char *reason = why_unusable(sink, job);
    if (reason) {
        reading_skip(sink->reading, reason, sink->file, line);
        return;
    }
    job->limit = job->limit > 0 && job->limit <= LONGEST_RUN ? job->limit : NAN;
    job->start = job->start >= 0 ? job->start : NAN;
    job->cpu_time = job->cpu_time >= 0 ? job->cpu_time : NAN;
    job->memory = job->memory > 0 ? job->memory : NAN;
    job->memory_request = job->memory_request > 0 ? job->memory_request : NAN;
    job->input_bytes = job->input_bytes >= 0 ? job->input_bytes : NAN;
    job->cpus_request =
        job->cpus_request > 0 && job->cpus_request <= MOST_CPUS ? job->cpus_request : NAN;
    job->nodes = job->nodes > 0 && job->nodes <= MOST_CPUS ? job->nodes : NAN;
    job->gpus = job->gpus >= 0 && job->gpus <= MOST_CPUS ? job->gpus : NAN;
    job->gpu_use = job->gpus > 0 && job->gpu_use >= 0 ? fmin(job->gpu_use, 1) : NAN;
    job->may_count_cache &= !isnan(job->memory);
    job->memory = is_unsampled(sink, job) ? NAN : job->memory;
    /* Most logs do not say why a job failed. */
    job->is_timed_out |= job->failed && job->run >= job->limit;
    sink->take(sink, job);
}
