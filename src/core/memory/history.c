#include "core/memory/history.h"

#include <math.h>

#include "base/hash.h"
#include "core/memory/distribution.h"

/* The constants here that do not say otherwise were chosen together, on the seven public workloads
 * of docs/benchmarks.md. */

/* Enough jobs to show a peak that one in a hundred has, and few enough to scan for each job. */
#define DEPTH 512
/* Fewer whole peaks than this lower no request. */
#define LEAST_JOBS 2

/* A job that was one of a burst shows less, by this power of the burst's size. */
#define BURST_DISCOUNT 0.1
/* The newest job has this much extra weight, which halves after so many jobs. */
#define NEWEST_WEIGHT 2.0
#define NEWEST_JOBS 3.0
/* A job with another request or other CPUs has at most this weight, and all of those together at
 * most that of so many. */
#define OTHER_WEIGHT 0.1
#define OTHER_JOBS 5.0
/* The powers of a larger request and of more CPUs by which its peak is scaled. */
#define REQUEST_POWER 0.75
#define CPUS_POWER 0.5
/* A job with other numbers in its name has half its weight once so many have the very name. */
#define NAMESAKES 2.0
/* Likewise where the log of its input's size is this far off. */
#define INPUT_DISTANCE 0.5

/* The weight of a peak unlike those seen. A burst would all have it, so that weight and the margin
 * grow with this power of the burst's size. */
#define NOVELTY 0.4
#define BURST_POWER 0.2
/* The reach of such a peak, in log bytes: at least, for each unit of the gap up to the request, and
 * for each unit of that times the spread of the peaks. */
#define LEAST_REACH 0.015
#define GAP_REACH 0.04
#define SPREAD_REACH 0.3
/* A wider spread than this comes of jobs that did next to nothing. */
#define MOST_SPREAD 0.5
/* What a short history adds to the reach, at least and for each unit of the gap, over its length.
 */
#define YOUNG_REACH 0.02
#define YOUNG_GAP_REACH 0.025
/* A gap below this, in log bytes, is mostly the user's margin. It is also the gap where no request
 * lies above the peaks. */
#define WIDE_GAP 2.0
/* A job with no request may be far larger than its like. It counts as asking for a small node. */
#define UNSTATED_REQUEST (64 * 0x1p30)
/* The margin: a share of the rest of the request, and bytes. */
#define MARGIN_SHARE 0.001
#define MARGIN_BYTES (32 * 0x1p20)
/* Safety is cheap for a small or brief job, so the share and the reach of a short history are
 * multiplied by its caution. That is this for a job of the mean cost, and at most the next. */
#define USUAL_CAUTION 4.0
#define MOST_CAUTION 100.0

/* A user's requests are no ceiling once this share of about so many of the latest jobs passed them.
 * The furthest overrun fades by e in the last number of jobs. */
#define OVERRUN_SHARE 0.02
#define OVERRUN_JOBS 64.0
#define OVERRUN_FADING_JOBS 200.0
/* The ceiling is then this many times the furthest overrun. */
#define OVERRUN_MARGIN 2.0

#define MIB 0x1p20 /* bytes, to which sizes are rounded up */

typedef struct {
    double bytes; /* a lower bound unless it is complete */
    int64_t name;
    float request;
    float cpus;
    float log_input;
    float weight;
    bool is_complete;
    bool is_killed;
} PastJob;

void memory_history_add(MemoryHistory *history, const LoggedJob *job, size_t burst)
{
    /* Samples of use often miss the peak at which a job is killed. */
    double bytes = job->is_out_of_memory ? fmax(job->memory, job->memory_request) : job->memory;
    if (!(bytes > 0))
        return;
    if (!history->jobs)
        history->jobs = g_array_new(false, false, sizeof(PastJob));
    /* Old jobs go in batches, so that the rest are seldom moved. */
    if (history->jobs->len >= DEPTH * 5 / 4)
        g_array_remove_range(history->jobs, 0, history->jobs->len - DEPTH);
    PastJob past = {bytes,
                    hash_text(job->name),
                    (float)job->memory_request,
                    (float)job->cpus,
                    job->input_bytes > 0 ? (float)log(job->input_bytes) : NAN,
                    (float)pow((double)burst, -BURST_DISCOUNT),
                    !job->failed && !job->is_out_of_memory && !job->is_timed_out,
                    job->is_out_of_memory};
    g_array_append_val(history->jobs, past);
    history->count++;
    history->seconds += job->run;
}

void memory_history_clear(MemoryHistory *history)
{
    g_clear_pointer(&history->jobs, g_array_unref);
}

void memory_overruns_add(MemoryOverruns *overruns, const LoggedJob *job)
{
    if (!(job->memory > 0 && job->memory_request > 0) || job->is_out_of_memory)
        return;
    /* Page cache fills any request, and may be counted a little past it. */
    bool has_passed = job->memory > job->memory_request && !job->may_count_cache;
    overruns->jobs = fmin(overruns->jobs + 1, OVERRUN_JOBS);
    overruns->share += (has_passed - overruns->share) / overruns->jobs;
    overruns->factor *= 1 - 1 / OVERRUN_FADING_JOBS;
    overruns->bytes *= 1 - 1 / OVERRUN_FADING_JOBS;
    if (has_passed) {
        overruns->factor = fmax(overruns->factor, job->memory / job->memory_request);
        overruns->bytes = fmax(overruns->bytes, job->memory / logged_cpus(job));
    }
}

/* The most to advise unless the job's own kind shows that it needs more. */
static double ceiling_of(const MemoryOverruns *user, const LoggedJob *job)
{
    double request = job->memory_request;
    if (isnan(request) || user->share <= OVERRUN_SHARE)
        return isnan(request) ? INFINITY : request;
    return fmax(request,
                OVERRUN_MARGIN * fmin(request * user->factor, user->bytes * logged_cpus(job)));
}

/* What either leaves unknown does not differ. */
static bool asks_the_same(const PastJob *past, const LoggedJob *job)
{
    return !islessgreater(past->request, (float)job->memory_request) &&
           !islessgreater(past->cpus, (float)job->cpus);
}

/* A lower request alone scales nothing, since that is how advice is taken. */
static double scale_to_request(const PastJob *past, const LoggedJob *job)
{
    double ratio = (float)job->memory_request / past->request,
           width = (float)job->cpus / past->cpus;
    if (ratio > 1 && past->bytes < past->request)
        return pow(ratio, REQUEST_POWER);
    if (width > 1)
        return pow(width, CPUS_POWER);
    return width < 1 && ratio < 1 && !past->is_killed ? fmax(width, ratio) : 1;
}

/* What the jobs of a kind show of one more. */
typedef struct {
    MemorySample samples[DEPTH]; /* newest first */
    size_t count;
    size_t whole;
    size_t killed;
    double highest;
    double outgrowth;  /* of its input over the largest of theirs; at least 1 */
    double after_kill; /* what the newest needs, if that was killed; else 0 */
} Evidence;

static void take_samples(const PastJob *jobs, const LoggedJob *job, Evidence *evidence)
{
    int64_t name = hash_text(job->name);
    double same = 0, others = 0, namesakes = 0, ranks[2] = {0}, later_top = 0;
    for (const PastJob *past = jobs; past < jobs + evidence->count; past++) {
        bool is_same = past->is_complete && asks_the_same(past, job);
        same += is_same;
        others += !is_same;
        namesakes += is_same && past->name == name;
    }
    double other_weight = OTHER_WEIGHT / (1 + same) / (1 + others / OTHER_JOBS);
    double renamed_weight = 1 / (1 + namesakes / NAMESAKES);
    float log_input = job->input_bytes > 0 ? (float)log(job->input_bytes) : NAN;
    for (size_t i = 0; i < evidence->count; i++) {
        const PastJob *past = &jobs[evidence->count - 1 - i];
        bool is_same = asks_the_same(past, job);
        double log_size = past->log_input - log_input;
        double weight = past->weight * (1 + NEWEST_WEIGHT / (1 + ranks[is_same]++ / NEWEST_JOBS));
        weight *= (is_same ? 1 : other_weight) * (past->name == name ? 1 : renamed_weight);
        weight /= isnan(log_size) ? 1 : 1 + fabs(log_size) / INPUT_DISTANCE;
        double bytes = past->bytes * (is_same ? 1 : scale_to_request(past, job));
        /* Once a later job has ended with more, that shows the need better than a guess. */
        if (past->is_killed && past->bytes >= later_top)
            bytes *= MEMORY_AFTER_KILL;
        if (past->is_complete && past->bytes > later_top)
            later_top = past->bytes;
        evidence->samples[i] =
            (MemorySample){bytes, log_size, weight, past->is_complete, !past->is_complete};
    }
}

static void gather(const MemoryHistory *kind, const LoggedJob *job, Evidence *evidence)
{
    evidence->count = MIN(kind->jobs->len, DEPTH);
    const PastJob *jobs = &g_array_index(kind->jobs, PastJob, kind->jobs->len - evidence->count);
    take_samples(jobs, job, evidence);
    evidence->whole = evidence->killed = 0;
    evidence->highest = 0;
    double largest = -INFINITY;
    for (size_t i = 0; i < evidence->count; i++) {
        evidence->whole += jobs[i].is_complete;
        evidence->killed += jobs[i].is_killed;
        evidence->highest = MAX(jobs[i].bytes, evidence->highest);
        largest = evidence->samples[i].log_size > largest ? evidence->samples[i].log_size : largest;
    }
    evidence->outgrowth = isfinite(largest) && largest < 0 ? exp(-largest) : 1;
    const PastJob *newest = &jobs[evidence->count - 1];
    evidence->after_kill =
        newest->is_killed ? fmax(MEMORY_AFTER_KILL * newest->bytes, job->memory_request) : 0;
}

static double caution_of(const MemoryQuery *query)
{
    double cost = query->job->memory_request * query->kind->seconds / query->kind->count;
    double caution = USUAL_CAUTION * query->mean_cost / cost;
    return isnan(caution) ? USUAL_CAUTION : CLAMP(caution, 1, MOST_CAUTION);
}

/* A request far above the peaks seen is a sign that the user has seen larger ones. */
static double bound_with_margin(const MemoryQuery *query, const Evidence *evidence,
                                const MemoryDistribution *all, double typical)
{
    double request = query->job->memory_request, caution = caution_of(query);
    if (isnan(request))
        request = fmax(UNSTATED_REQUEST, exp(WIDE_GAP) * all->top);
    double start = memory_distribution_above(all, MEMORY_TAIL_SHARE);
    double gap = start < request ? log(request / start) : WIDE_GAP;
    gap *= fmin(1, gap / WIDE_GAP);
    double spread = fmin(log(start / typical), MOST_SPREAD);
    double reach =
        LEAST_REACH + gap * (GAP_REACH + SPREAD_REACH * spread) +
        caution * (YOUNG_REACH + YOUNG_GAP_REACH * gap) / (double)MAX(evidence->whole, 1);
    double burst = pow((double)query->burst, BURST_POWER);
    double bytes =
        memory_distribution_bound(all, (MemoryTail){NOVELTY * burst, start, reach}, query->risk);
    /* Memory that has not grown with the input yet may only be hidden behind the program's own. */
    bytes *= pow(evidence->outgrowth, fmax(0, 1 - all->power));
    return bytes + fmin(1, MARGIN_SHARE * caution * burst) * fmax(0, request - bytes) +
           MARGIN_BYTES;
}

static double round_up(double bytes)
{
    return MIB * ceil(bytes / MIB);
}

static void size_by_kind(const MemoryQuery *query, double ceiling, MemorySize *size)
{
    Evidence evidence;
    gather(query->kind, query->job, &evidence);
    MemoryDistribution all = memory_distribution(evidence.samples, evidence.count, 0);
    *size = (MemorySize){NAN, evidence.count, evidence.killed, memory_distribution_above(&all, 0.5),
                         .highest = evidence.highest};
    double request = query->job->memory_request;
    bool was_too_low = evidence.killed ? !(MEMORY_AFTER_KILL * evidence.highest <= request)
                                       : evidence.highest > request;
    if (evidence.whole < LEAST_JOBS && !was_too_low)
        return;
    if (was_too_low || (all.power > 0 && evidence.highest * evidence.outgrowth > request)) {
        double seen = memory_distribution_above(&all, query->risk);
        ceiling = seen > request ? fmax(ceiling, round_up(MEMORY_SAFETY * seen)) : ceiling;
    }
    size->uses_input = all.power > 0;
    size->bytes = fmin(round_up(bound_with_margin(query, &evidence, &all, size->typical)), ceiling);
    /* However rare kills have been, the latest one is not to be repeated. */
    size->bytes = fmax(size->bytes, evidence.after_kill);
}

MemorySize memory_history_size(const MemoryQuery *query)
{
    MemorySize size = {NAN, .typical = NAN, .highest = NAN};
    double ceiling = ceiling_of(query->user, query->job);
    if (query->kind->jobs)
        size_by_kind(query, ceiling, &size);
    size.is_by_overruns = isnan(size.bytes) && ceiling > query->job->memory_request;
    size.bytes = size.is_by_overruns ? round_up(ceiling) : size.bytes;
    return size;
}
