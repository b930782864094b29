/* SWF, job CSV, sacct's tables and JSON, jobcomp, PBS accounting, joblogs, Nextflow traces and
 * Snakemake benchmarks. */

#include <math.h>

#include "fuzz.h"
#include "io/formats/accounting.h"

static void check(const JobSink *sink G_GNUC_UNUSED, const LoggedJob *job)
{
    g_assert_true(job->run > 0 && isfinite(job->run) && job->submit >= 0 && job->id && job->name);
    g_assert_true(job->account && job->comment && !(job->gpu_use < 0) && !(job->gpu_use > 1));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(Reading) reading = {.skips_bad_rows = size % 2};
    reading.columns = size % 7 ? NULL : g_strdup("JobID,JobName,Submit,Elapsed,State");
    JobSink sink = {.reading = &reading, .take = check};
    g_autoptr(GError) error = NULL;
    bool is_read = accounting_read(&sink, fuzz_file(data, size), &error);
    g_assert_true(is_read == !error);
    return 0;
}
