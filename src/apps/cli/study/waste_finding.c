#include "apps/cli/study/waste_finding.h"

#include <math.h>

#include "base/units.h"
#include "drivers/replay/sizing.h"

/* Advice is tried on this many of the latest jobs, starting with no history. A judgement: they take
 * about a second. */
#define MOST_TRIED 30000
/* A smaller saving is not worth a headline. */
#define LEAST_SAVING 0.01
/* The finding says so if use is known for less than this share of what was held. */
#define ENOUGH_MEASURED 0.95

typedef struct {
    double saving;
    double failures;
    double own_failures; /* with the users' own requests */
} Trial;

/* Each job gets the advice that it would have had at its submission. */
static Trial try_advice(const JobLog *log, Sized sized, double risk)
{
    g_autofree double *given = g_new(double, log->jobs->len);
    recommender_replay(log, risk, sized == SIZED_MEMORY ? given : NULL,
                       sized == SIZED_LIMIT ? given : NULL);
    double jobs = 0, own_failures = 0;
    for (guint i = 0; i < log->jobs->len; i++) {
        const LoggedJob *job = job_log_at(log, i);
        double use = sizing_use(sized, job), request = sizing_request(sized, job);
        given[i] = isnan(request) ? NAN : given[i];
        jobs += !isnan(use + request);
        own_failures += use > request;
    }
    SizingScore score = sizing_score(log, sized, given, risk);
    return (Trial){score.saving, score.failures, own_failures / jobs};
}

static void tell_savings(Report *report, const Trial *memory, const Trial *time)
{
    const char *opening = "Asking for what brim advises would have";
    if (memory->saving >= LEAST_SAVING) {
        g_autofree char *own = g_strdup_printf(" (%s passed their own requests)",
                                               units_share(memory->own_failures).text);
        report_finding(
            report,
            "%s saved %s of the GB-hours held, and %s of jobs would have run out of memory%s.",
            opening, units_share(memory->saving).text, units_share(memory->failures).text,
            memory->own_failures > 0 ? own : "");
        opening = "It would also have";
    }
    if (time->saving >= LEAST_SAVING)
        report_finding(report,
                       "%s cut time limits by %s, and %s more jobs would have run out of time.",
                       opening, units_share(time->saving).text,
                       time->failures > 0 ? units_share(time->failures).text : "no");
}

static const char *const units[] = {"core-hours", "GB-hours", "GPU-hours", "time limits"};

static void tell_unused(Report *report, const WasteTotals *totals)
{
    size_t left = 0;
    for (size_t i = 0; i < WASTE_RESOURCES; i++)
        left += totals->of[i].measured > 0;
    g_autoptr(GString) shares = g_string_new("");
    for (size_t i = 0; i < WASTE_RESOURCES; i++) {
        const WasteSum *sum = &totals->of[i];
        if (!(sum->measured > 0))
            continue;
        left--;
        g_string_append_printf(shares, "%s of their %s%s",
                               units_share(sum->unused / sum->measured).text, units[i],
                               left > 1 ? ", "
                               : left   ? " and "
                                        : "");
    }
    if (shares->len)
        report_finding(report, "Jobs left %s unused.", shares->str);
    else
        report_finding(report, "No job says both what it asked for and what it used.");
}

static void tell_gaps(Report *report, const JobLog *log, const WasteTotals *totals)
{
    static const char *const names[] = {"CPU", "Memory", "GPU"};
    bool has_peaks = false, may_count_cache = false;
    for (guint i = 0; i < log->jobs->len; i++) {
        has_peaks |= !isnan(job_log_at(log, i)->memory);
        may_count_cache |= job_log_at(log, i)->may_count_cache;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const WasteSum *sum = &totals->of[i];
        if (sum->held > 0 && !(sum->measured > 0))
            report_finding(report, "%s use is not recorded.", names[i]);
        else if (sum->measured < ENOUGH_MEASURED * sum->held)
            report_finding(report, "%s use is recorded for only %s of the %s held.", names[i],
                           units_share(sum->measured / sum->held).text, units[i]);
    }
    if (has_peaks && !(totals->of[WASTE_MEMORY].held > 0))
        report_finding(report, "Memory requests are not recorded%s.",
                       job_log_at(log, 0)->workflow == WORKFLOW_NEXTFLOW
                           ? "; add cpus, memory and time to Nextflow's trace.fields"
                           : "");
    if (may_count_cache && totals->of[WASTE_MEMORY].measured > 0)
        report_finding(report, "Memory use may include page cache, so jobs may need even less.");
    if (totals->of[WASTE_GPU].measured > 0 && may_count_cache)
        report_finding(report, "GPU use is a job's busiest moment, so more may have gone unused.");
}

void waste_finding_tell(Report *report, const JobLog *log, const WasteTotals *totals, double risk)
{
    g_autoptr(JobLog) tried = job_log_latest(log, MOST_TRIED);
    const Trial none = {NAN, NAN, NAN};
    Trial memory =
        totals->of[WASTE_MEMORY].measured > 0 ? try_advice(tried, SIZED_MEMORY, risk) : none;
    Trial time = totals->of[WASTE_TIME].measured > 0 ? try_advice(tried, SIZED_LIMIT, risk) : none;
    tell_savings(report, &memory, &time);
    tell_unused(report, totals);
    tell_gaps(report, log, totals);
    report_number(report, "memory_saving", NULL, AS_SHARE, memory.saving);
    report_number(report, "memory_failures", NULL, AS_SHARE, memory.failures);
    report_number(report, "limit_saving", NULL, AS_SHARE, time.saving);
    report_number(report, "limit_failures", NULL, AS_SHARE, time.failures);
    report_number(report, "tried_jobs",
                  tried->jobs->len < log->jobs->len ? "Tried on the latest" : NULL, AS_COUNT,
                  tried->jobs->len);
    report_note(report, NOTE_SETTING, "Savings",
                "Each job was advised from the jobs that had ended when it was submitted. One that "
                "ran out of memory counts as run again with twice as much.");
}
