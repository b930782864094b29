#include "base/run.h"

#include <math.h>

const Field run_fields[] = {RUN_FIELDS, NAMED_FIELD(Run, REAL, tasks), {0}};

bool run_is_sound(const Run *run)
{
    const Profile *profile = &run->profile;
    bool sound = profile->seconds > 0 && profile->bin_seconds > 0 && run->peak_memory >= 0 &&
                 isfinite(run->peak_memory + profile->bin_seconds) &&
                 profile->seconds <= PROFILE_BINS * profile->bin_seconds;
    for (size_t i = 0; i < PROFILE_BINS; i++)
        sound &= profile->core_seconds[i] >= 0 && isfinite(profile->core_seconds[i]);
    return sound;
}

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
    g_autofree char *program = g_strndup(run->signature.program, sizeof run->signature.program);
    return g_strdup_printf("%s-%08x",
                           g_strcanon(program, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".", '_'),
                           (unsigned)(run->signature.key[MATCH_SETTINGS] & UINT32_MAX));
}

bool run_waits_for_disk(const Run *run)
{
    /* Half of what a spinning disk moves when every 4 KiB needs a seek. */
    const double slowest_disk = 200e3;
    /* Judgements: loading a program can read this much, and above 0.8 cores a job hardly waits. */
    const double trivial_bytes = 256e3;
    return run->disk_bytes > trivial_bytes + slowest_disk * run->profile.seconds &&
           run_cores(run) < 0.8;
}

size_t similar_runs_count(const SimilarRuns *similar_runs, RunOutcome outcome)
{
    size_t count = 0;
    for (size_t i = 0; i < similar_runs->count; i++)
        count += similar_runs->runs[i]->outcome == outcome;
    return count;
}
