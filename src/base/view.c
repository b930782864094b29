#include "base/view.h"

const Field job_view_fields[] = {
    NAMED_FIELD(JobView, INTEGER, id),
    NAMED_FIELD(JobView, BYTES, name),
    NAMED_FIELD(JobView, BYTES, state),
    NAMED_FIELD(JobView, REAL, exit),
    NAMED_FIELD(JobView, REAL, signal),
    NAMED_FIELD(JobView, BYTES, reason),
    NAMED_FIELD(JobView, BYTES, command),
    NAMED_FIELD(JobView, WORDS, argv),
    NAMED_FIELD(JobView, BYTES, directory),
    NAMED_FIELD(JobView, BYTES, log),
    NAMED_FIELD(JobView, BYTES, node),
    NAMED_FIELD(JobView, REAL, pid),
    NAMED_FIELD(JobView, REAL, run),
    NAMED_FIELD(JobView, INTEGER, batch),
    NAMED_FIELD(JobView, INTEGER, number),
    NAMED_FIELD(JobView, INTEGER, tries),
    NAMED_FIELD(JobView, INTEGER, priority),
    NAMED_FIELD(JobView, FLAG, background),
    NAMED_FIELD(JobView, FLAG, in_array),
    NAMED_FIELD(JobView, BYTES, group),
    NAMED_FIELD(JobView, BYTES, output),
    NAMED_FIELD(JobView, REAL, not_before),
    NAMED_FIELD(JobView, WORDS, after),
    NAMED_FIELD(JobView, WORDS, after_any),
    NAMED_FIELD(JobView, WORDS, resources),
    NAMED_FIELD(JobView, WORDS, units),
    NAMED_FIELD(JobView, REAL, cpus),
    NAMED_FIELD(JobView, REAL, memory),
    NAMED_FIELD(JobView, REAL, limit),
    NAMED_FIELD(JobView, REAL, submitted),
    NAMED_FIELD(JobView, REAL, started),
    NAMED_FIELD(JobView, REAL, ended),
    NAMED_FIELD(JobView, REAL, seconds),
    NAMED_FIELD(JobView, REAL, cpu_time),
    NAMED_FIELD(JobView, REAL, cores),
    NAMED_FIELD(JobView, REAL, peak_memory),
    NAMED_FIELD(JobView, REAL, energy),
    NAMED_FIELD(JobView, BYTES, energy_basis),
    NAMED_FIELD(JobView, INTEGER, output_bytes),
    NAMED_FIELD(JobView, REAL, predicted_start),
    NAMED_FIELD(JobView, REAL, predicted_end),
    NAMED_FIELD(JobView, REAL, predicted_end_low),
    NAMED_FIELD(JobView, REAL, predicted_end_high),
    NAMED_FIELD(JobView, REAL, predicted_cores),
    NAMED_FIELD(JobView, REAL, predicted_memory),
    NAMED_FIELD(JobView, BYTES, basis),
    NAMED_FIELD(JobView, BYTES, why),
    {0},
};

const Field batch_view_fields[] = {
    NAMED_FIELD(BatchView, INTEGER, id),
    NAMED_FIELD(BatchView, INTEGER, jobs),
    NAMED_FIELD(BatchView, INTEGER, queued),
    NAMED_FIELD(BatchView, INTEGER, running),
    NAMED_FIELD(BatchView, INTEGER, done),
    NAMED_FIELD(BatchView, INTEGER, failed),
    NAMED_FIELD(BatchView, INTEGER, cancelled),
    NAMED_FIELD(BatchView, INTEGER, lost),
    NAMED_FIELD(BatchView, INTEGER, paused_jobs),
    NAMED_FIELD(BatchView, INTEGER, first_job),
    NAMED_FIELD(BatchView, INTEGER, last_job),
    NAMED_FIELD(BatchView, REAL, started),
    NAMED_FIELD(BatchView, REAL, cores),
    NAMED_FIELD(BatchView, REAL, ended),
    NAMED_FIELD(BatchView, REAL, predicted_end),
    NAMED_FIELD(BatchView, REAL, predicted_end_low),
    NAMED_FIELD(BatchView, REAL, predicted_end_high),
    {0},
};

const Field success_view_fields[] = {
    NAMED_FIELD(SuccessView, INTEGER, id),
    NAMED_FIELD(SuccessView, BYTES, command),
    NAMED_FIELD(SuccessView, FLAG, is_owed),
    NAMED_FIELD(SuccessView, FLAG, same_joblog),
    {0},
};

const Field run_view_fields[] = {
    NAMED_FIELD(RunView, INTEGER, batch),        NAMED_FIELD(RunView, INTEGER, running),
    NAMED_FIELD(RunView, INTEGER, most_running), NAMED_FIELD(RunView, REAL, cores),
    NAMED_FIELD(RunView, REAL, demand),          NAMED_FIELD(RunView, REAL, left),
    NAMED_FIELD(RunView, REAL, left_low),        NAMED_FIELD(RunView, REAL, left_high),
    NAMED_FIELD(RunView, INTEGER, steps),        NAMED_FIELD(RunView, INTEGER, overloaded_steps),
    NAMED_FIELD(RunView, INTEGER, paused),       NAMED_FIELD(RunView, INTEGER, crowd_failures),
    NAMED_FIELD(RunView, INTEGER, nodes),        NAMED_FIELD(RunView, INTEGER, most_nodes),
    NAMED_FIELD(RunView, REAL, allocated),       NAMED_FIELD(RunView, BYTES, refusal),
    NAMED_FIELD(RunView, INTEGER, crowd_limit),  NAMED_FIELD(RunView, BYTES, waiting),
    NAMED_FIELD(RunView, BYTES, halted),         {0},
};

const Field status_view_fields[] = {
    NAMED_FIELD(StatusView, INTEGER, pid),
    NAMED_FIELD(StatusView, BYTES, version),
    NAMED_FIELD(StatusView, BYTES, home),
    NAMED_FIELD(StatusView, FLAG, paused),
    NAMED_FIELD(StatusView, FLAG, draining),
    NAMED_FIELD(StatusView, INTEGER, queued),
    NAMED_FIELD(StatusView, INTEGER, running),
    NAMED_FIELD(StatusView, INTEGER, paused_jobs),
    NAMED_FIELD(StatusView, INTEGER, done),
    NAMED_FIELD(StatusView, INTEGER, failed),
    NAMED_FIELD(StatusView, INTEGER, cancelled),
    NAMED_FIELD(StatusView, INTEGER, lost),
    NAMED_FIELD(StatusView, REAL, cores),
    NAMED_FIELD(StatusView, REAL, demand),
    NAMED_FIELD(StatusView, REAL, others),
    NAMED_FIELD(StatusView, REAL, memory_available),
    NAMED_FIELD(StatusView, INTEGER, steps),
    NAMED_FIELD(StatusView, INTEGER, overloaded_steps),
    NAMED_FIELD(StatusView, REAL, risk),
    NAMED_FIELD(StatusView, BYTES, measured_by),
    NAMED_FIELD(StatusView, INTEGER, learned_runs),
    NAMED_FIELD(StatusView, FLAG, watching),
    NAMED_FIELD(StatusView, BYTES, model),
    NAMED_FIELD(StatusView, BYTES, trouble),
    NAMED_FIELD(StatusView, WORDS, warnings),
    {0},
};

const Field receipt_fields[] = {
    NAMED_FIELD(Receipt, INTEGER, id),
    NAMED_FIELD(Receipt, BYTES, warning),
    NAMED_FIELD(Receipt, FLAG, repeated),
    {0},
};

const Field retried_fields[] = {
    NAMED_FIELD(Retried, INTEGER, dependants),
    {0},
};

const Field removed_fields[] = {
    NAMED_FIELD(Removed, INTEGER, jobs),         NAMED_FIELD(Removed, INTEGER, logs),
    NAMED_FIELD(Removed, INTEGER, trimmed_logs), NAMED_FIELD(Removed, INTEGER, log_bytes),
    NAMED_FIELD(Removed, INTEGER, learned_runs), {0},
};

void job_view_clear(JobView *view)
{
    fields_clear(job_view_fields, view);
}

void run_view_clear(RunView *view)
{
    fields_clear(run_view_fields, view);
}

void status_view_clear(StatusView *view)
{
    fields_clear(status_view_fields, view);
}

void receipt_clear(Receipt *receipt)
{
    fields_clear(receipt_fields, receipt);
}
