#include "model/view.h"

#define SHOWN(Struct, type, member) FIELD(Struct, #member, type, member)

const Field job_view_fields[] = {
    SHOWN(JobView, INTEGER, id),
    SHOWN(JobView, BYTES, name),
    SHOWN(JobView, BYTES, state),
    SHOWN(JobView, REAL, exit),
    SHOWN(JobView, REAL, signal),
    SHOWN(JobView, BYTES, reason),
    SHOWN(JobView, BYTES, command),
    SHOWN(JobView, WORDS, argv),
    SHOWN(JobView, BYTES, directory),
    SHOWN(JobView, BYTES, log),
    SHOWN(JobView, REAL, pid),
    SHOWN(JobView, REAL, run),
    SHOWN(JobView, INTEGER, number),
    SHOWN(JobView, INTEGER, tries),
    SHOWN(JobView, INTEGER, priority),
    SHOWN(JobView, FLAG, background),
    SHOWN(JobView, WORDS, after),
    SHOWN(JobView, WORDS, resources),
    SHOWN(JobView, WORDS, units),
    SHOWN(JobView, REAL, cpus),
    SHOWN(JobView, REAL, memory),
    SHOWN(JobView, REAL, limit),
    SHOWN(JobView, REAL, submitted),
    SHOWN(JobView, REAL, started),
    SHOWN(JobView, REAL, ended),
    SHOWN(JobView, REAL, seconds),
    SHOWN(JobView, REAL, cpu_time),
    SHOWN(JobView, REAL, cores),
    SHOWN(JobView, REAL, peak_memory),
    SHOWN(JobView, INTEGER, output_bytes),
    SHOWN(JobView, REAL, predicted_start),
    SHOWN(JobView, REAL, predicted_end),
    SHOWN(JobView, REAL, predicted_end_low),
    SHOWN(JobView, REAL, predicted_end_high),
    SHOWN(JobView, REAL, predicted_cores),
    SHOWN(JobView, REAL, predicted_memory),
    SHOWN(JobView, BYTES, basis),
    SHOWN(JobView, BYTES, why),
    {0},
};

const Field run_view_fields[] = {
    SHOWN(RunView, INTEGER, batch),
    SHOWN(RunView, INTEGER, running),
    SHOWN(RunView, INTEGER, most_running),
    SHOWN(RunView, REAL, cores),
    SHOWN(RunView, REAL, demand),
    SHOWN(RunView, REAL, left),
    SHOWN(RunView, REAL, left_low),
    SHOWN(RunView, REAL, left_high),
    SHOWN(RunView, INTEGER, steps),
    SHOWN(RunView, INTEGER, overloaded_steps),
    SHOWN(RunView, BYTES, waiting),
    SHOWN(RunView, BYTES, halted),
    {0},
};

const Field status_view_fields[] = {
    SHOWN(StatusView, INTEGER, pid),
    SHOWN(StatusView, BYTES, version),
    SHOWN(StatusView, BYTES, home),
    SHOWN(StatusView, FLAG, paused),
    SHOWN(StatusView, INTEGER, queued),
    SHOWN(StatusView, INTEGER, running),
    SHOWN(StatusView, INTEGER, done),
    SHOWN(StatusView, INTEGER, failed),
    SHOWN(StatusView, INTEGER, cancelled),
    SHOWN(StatusView, INTEGER, lost),
    SHOWN(StatusView, REAL, cores),
    SHOWN(StatusView, REAL, demand),
    SHOWN(StatusView, REAL, others),
    SHOWN(StatusView, REAL, memory_available),
    SHOWN(StatusView, BYTES, measured_by),
    SHOWN(StatusView, INTEGER, learned_runs),
    SHOWN(StatusView, BYTES, trouble),
    {0},
};

const Field receipt_fields[] = {
    SHOWN(Receipt, INTEGER, id),
    SHOWN(Receipt, BYTES, warning),
    {0},
};

const Field removed_fields[] = {
    SHOWN(Removed, INTEGER, jobs),
    SHOWN(Removed, INTEGER, logs),
    SHOWN(Removed, INTEGER, log_bytes),
    SHOWN(Removed, INTEGER, learned_runs),
    {0},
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
