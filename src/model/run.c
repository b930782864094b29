#include "model/run.h"

#include <math.h>

const Field run_fields[] = {
    FIELD(Run, "batch", INTEGER, batch),
    KIND_FIELDS(Run),
    FIELD(Run, "outcome", INTEGER, outcome),
    FIELD(Run, "ended", REAL, ended),
    FIELD(Run, "request", REAL, request),
    FIELD(Run, "cpu_time", REAL, cpu_time),
    FIELD(Run, "peak_memory", REAL, peak_memory),
    FIELD(Run, "disk_bytes", REAL, disk_bytes),
    FIELD(Run, "seconds", REAL, profile.seconds),
    FIELD(Run, "bin_seconds", REAL, profile.bin_seconds),
    FIELD(Run, "core_seconds", RAW, profile.core_seconds),
    {0},
};

double run_cores(const Run *run)
{
    return profile_mean(&run->profile, 0, run->profile.seconds);
}

double run_request(const Run *run)
{
    return run->request > 0 && isfinite(run->request) ? run->request : 1;
}

char *run_name(const Run *run)
{
    g_autofree char *program = g_strndup(run->kind.program, sizeof run->kind.program);
    return g_strdup_printf("%s-%08x",
                           g_strcanon(program, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".", '_'),
                           (unsigned)(run->kind.key[LIKE_SETTINGS] & UINT32_MAX));
}

bool run_waits_for_disk(const Run *run)
{
    /* Half of what a spinning disk moves when every 4 KiB needs a seek. */
    const double slowest_disk = 200e3;
    const double trivial_bytes = 256e3;
    return run->disk_bytes > trivial_bytes + slowest_disk * run->profile.seconds &&
           run_cores(run) < 0.8;
}

size_t kin_count(const Kin *kin, RunOutcome outcome)
{
    size_t count = 0;
    for (size_t i = 0; i < kin->count; i++)
        count += kin->runs[i]->outcome == outcome;
    return count;
}
