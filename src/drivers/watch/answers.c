#include "drivers/watch/answers.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "core/runtime/stretch.h"
#include "drivers/watch/host_load.h"
#include "drivers/watch/subject.h"
#include "io/host/clock.h"

#define WAITING_CORES 0.05
#define TOLERANCE 0.1
/* The machine's speed and its other load are not known exactly. */
#define PACE_DOUBT 1.06

static Spread spread_of_similar(const SimilarAnswer *answer, double used)
{
    double runs = (double)answer->runs, left = answer->cpu_time - used;
    double reach = runs > 1
                       ? gsl_cdf_tdist_Pinv(0.95, runs - 1) * answer->deviation * sqrt(1 + 1 / runs)
                       : NAN;
    return (Spread){reach > left ? 0 : left - reach, left, left + reach};
}

/* Leaves the CPU time still needed in answer.remaining, for any predictor. */
static Answer answer_alone(Subject *subject, EtaPredictor predictor)
{
    Watch *watch = subject->watch;
    const Underway *underway = &subject->underway;
    Answer answer = {subject, .remaining = {spread_unknown(), NAN, .body = 1},
                     .seconds = spread_unknown(), .confidence = NAN};
    if (subject_is_stopped(subject))
        answer.pace = PACE_STOPPED;
    else if (!(subject->usual.demand > 0) ||
             subject->usual.demand < fmin(WAITING_CORES, watch->rules.min_use))
        answer.pace = PACE_WAITING;
    if (answer.pace == PACE_WAITING && predictor == ETA_BRIM) {
        answer.seconds = spread_around(offsets_left(&subject->offsets, false),
                                       remaining_offset_doubt(&underway->so_far, (WatchedRuns){0}));
        answer.remaining.by_offset = !isnan(answer.seconds.middle);
    }
    if (answer.pace != PACE_WORKING || subject->is_plumbing)
        return answer;
    WatchedRuns runs = archive_like(watch->archive, &underway->so_far);
    if (predictor == ETA_BRIM) {
        answer.remaining = remaining_predict(archive_learner(watch->archive), underway, runs,
                                             offsets_left(&subject->offsets, true), clock_unix());
    } else {
        answer.similar = similar_predict(predictor, underway, runs, clock_unix());
        answer.remaining.cpu_time =
            spread_of_similar(&answer.similar, underway->so_far.run.cpu_time);
        answer.confidence = answer.similar.runs ? answer.similar.confidence : NAN;
    }
    return answer;
}

static double *point_of(Spread *spread, int lean)
{
    return lean == LOW ? &spread->low : lean == MIDDLE ? &spread->middle : &spread->high;
}

/* Otherwise, as for a script, followed processes below it do the work. */
static bool is_worker(const Subject *subject)
{
    return 2 * subject->usual.direct_demand >= subject->usual.demand;
}

static Competitor competitor_of(Answer *answer, int lean)
{
    const Subject *subject = answer->subject;
    double part = subject->usual.direct_demand / subject->usual.demand;
    double demand =
        part * (isnan(answer->remaining.cores) ? subject->usual.demand : answer->remaining.cores);
    return (Competitor){
        .cpu_time = is_worker(subject) ? part * *point_of(&answer->remaining.cpu_time, lean) : NAN,
        .demand = demand * subject->reach,
        .weight = demand * subject->favour,
        .use = subject->latest.direct_use};
}

/* Returns the seconds until a core is free. */
static double stretch(const Watch *watch, GPtrArray *competing, EtaPredictor predictor, int lean)
{
    g_autofree Competitor *all = g_new(Competitor, competing->len + 1);
    double use = 0, cores = watch->host_load.cores - watch->host_load.rest;
    for (guint i = 0; i < competing->len; i++) {
        all[i] = competitor_of(competing->pdata[i], lean);
        use += all[i].use;
    }
    /* Newcomers may fail to come, or may begin to. */
    double refill = host_load_refill(&watch->host_load);
    refill = lean == LOW ? refill * refill : lean == HIGH ? (1 + 2 * refill) / 3 : refill;
    /* Some may run on CPUs that are not the daemon's. */
    if (predictor == ETA_BRIM)
        stretch_shared(all, competing->len,
                       use > 1.1 * watch->host_load.cores || cores <= 0 ? use : cores, refill);
    else
        stretch_published(all, competing->len, watch->host_load.cores);
    for (guint i = 0; i < competing->len; i++) {
        Answer *answer = competing->pdata[i];
        *point_of(&answer->seconds, lean) =
            is_worker(answer->subject) ? all[i].seconds : *point_of(&answer->seconds, lean);
    }
    return lean == MIDDLE ? stretch_free_core(all, competing->len, cores) : NAN;
}

static double less(double seconds, double passed)
{
    /* One that is overdue is about to end, and has not. */
    return isnan(seconds) ? NAN : fmax(seconds - passed, seconds / 10);
}

static void conclude(Answer *answer, EtaPredictor predictor, double now)
{
    Subject *subject = answer->subject;
    double passed = now - subject->seen_at;
    Spread *seconds = &answer->seconds;
    *seconds = (Spread){less(seconds->low, passed), less(seconds->middle, passed),
                        less(seconds->high, passed)};
    if (!isfinite(seconds->middle)) {
        *seconds = spread_unknown();
        answer->confidence = NAN;
    }
    seconds->low = seconds->low > seconds->middle ? seconds->middle : seconds->low;
    seconds->high = seconds->high < seconds->middle ? seconds->middle : seconds->high;
    if (predictor != ETA_BRIM)
        return;
    seconds->low /= PACE_DOUBT;
    seconds->high *= PACE_DOUBT;
    *seconds = spread_steadied(*seconds, subject->told, now - subject->told_at);
    subject->told = seconds->middle;
    subject->told_at = now;
    double slack = TOLERANCE * (subject->age + passed + seconds->middle) / answer->remaining.body;
    answer->confidence = spread_up_to(*seconds, seconds->middle + slack) -
                         spread_up_to(*seconds, seconds->middle - slack);
    /* However well a few runs agree, the next may be of a kind not yet seen; more so with other
     * numbers in its command. */
    double runs =
        (double)answer->remaining.runs / (answer->remaining.match_level >= MATCH_SHAPE ? 2 : 1);
    answer->confidence *= runs > 0 ? (runs + 0.5) / (runs + 0.75) : 1;
}

GArray *answers_make(Watch *watch, EtaPredictor predictor, double now, double *free_core)
{
    guint count = g_hash_table_size(watch->subjects);
    GArray *answers = g_array_set_size(g_array_new(false, false, sizeof(Answer)), count);
    g_autoptr(GPtrArray) competing = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, watch->subjects);
    void *value;
    for (guint i = 0; g_hash_table_iter_next(&iterator, NULL, &value); i++) {
        const Subject *subject = value;
        Answer *answer = &g_array_index(answers, Answer, i);
        *answer = answer_alone(value, predictor);
        if (answer->pace != PACE_WORKING)
            continue;
        answer->seconds = spread_scaled(answer->remaining.cpu_time, 1 / subject->usual.use);
        if (subject->usual.direct_demand > 0)
            g_ptr_array_add(competing, answer);
    }
    *free_core = NAN;
    for (int lean = LOW; lean < LEANS; lean++)
        *free_core = fmin(*free_core, stretch(watch, competing, predictor, lean));
    *free_core = less(*free_core, now - watch->census->time);
    for (guint i = 0; i < count; i++)
        conclude(&g_array_index(answers, Answer, i), predictor, now);
    return answers;
}
