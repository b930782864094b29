#include "drivers/learn/recommendation.h"

#include <math.h>

#include "base/order.h"

#define SIZING_FIELD(resource, suffix, type, member)                                               \
    {                                                                                              \
#resource suffix, FIELD_##type,                                                            \
            offsetof(Recommendation, resource) + offsetof(Sizing, member),                         \
            sizeof(((Sizing *)0)->member), NULL                                                    \
    }

#define SIZING_FIELDS(resource)                                                                    \
    SIZING_FIELD(resource, "", REAL, value), SIZING_FIELD(resource, "_request", REAL, request),    \
        SIZING_FIELD(resource, "_saved", REAL, saved),                                             \
        SIZING_FIELD(resource, "_kept", FLAG, is_kept),                                            \
        SIZING_FIELD(resource, "_typical", REAL, typical),                                         \
        SIZING_FIELD(resource, "_highest", REAL, highest),                                         \
        SIZING_FIELD(resource, "_jobs", INTEGER, jobs),                                            \
        SIZING_FIELD(resource, "_basis", BYTES, basis)

const Field recommendation_fields[] = {
    NAMED_FIELD(Recommendation, BYTES, user),
    NAMED_FIELD(Recommendation, BYTES, name),
    NAMED_FIELD(Recommendation, REAL, risk),
    NAMED_FIELD(Recommendation, INTEGER, jobs),
    SIZING_FIELDS(memory),
    SIZING_FIELDS(limit),
    SIZING_FIELDS(cpus),
    NAMED_FIELD(Recommendation, FLAG, may_count_cache),
    {0},
};

void recommendation_clear(Recommendation *recommendation)
{
    fields_clear(recommendation_fields, recommendation);
}

void sizing_set(Sizing *sizing, double value)
{
    sizing->value = value;
    sizing->saved = 1 - value / sizing->request;
}

double sizing_change(const Sizing *sizing)
{
    return sizing->is_kept ? NAN : sizing->value;
}

static Sizing sizing_of(const Advised *advised, double request)
{
    Sizing sizing = {.request = request,
                     .typical = advised->typical,
                     .highest = advised->highest,
                     .jobs = (int64_t)advised->jobs,
                     .basis = advice_describe_basis(advised),
                     .is_kept = advised->basis == BASIS_NONE};
    sizing_set(&sizing, sizing.is_kept ? request : advised->value);
    return sizing;
}

static Recommendation compare(Advice advice, const LoggedJob *job, double risk)
{
    /* Schedulers take whole mebibytes. */
    double *memory = &advice.memory.value, rounded = 0x1p20 * ceil(*memory / 0x1p20);
    *memory = *memory <= job->memory_request ? fmin(rounded, job->memory_request) : rounded;
    return (Recommendation){.user = g_strdup(job->user),
                            .name = g_strdup(job->name),
                            .risk = risk,
                            .memory = sizing_of(&advice.memory, job->memory_request),
                            .limit = sizing_of(&advice.limit, job->limit),
                            .cpus = sizing_of(&advice.cpus, logged_cpus_asked(job)),
                            .may_count_cache = job->may_count_cache};
}

static bool asks_the_same(const LoggedJob *a, const LoggedJob *b)
{
    return !islessgreater(a->memory_request, b->memory_request) &&
           !islessgreater(a->limit, b->limit) &&
           !islessgreater(logged_cpus_asked(a), logged_cpus_asked(b));
}

static void raise_to(double *own, double other)
{
    *own = other > *own ? other : *own;
}

/* The recommender takes a request for a sign of what the job needs. One that no run has tried may
 * be a mistake, or brim's own advice, which would then shrink each time that it is asked for. */
static Advice advise_untried(const Recommender *recommender, const LoggedJob *job,
                             const LoggedJob *latest, size_t count)
{
    LoggedJob raised = *job;
    raise_to(&raised.memory_request, latest->memory_request);
    raise_to(&raised.limit, latest->limit);
    raise_to(&raised.cpus, latest->cpus);
    raise_to(&raised.cpus_request, logged_cpus_asked(latest));
    Advice advice = recommender_advise(recommender, &raised, count);
    /* With fewer CPUs than it uses, the job runs longer. */
    if (advice.cpus.value > logged_cpus_asked(job)) {
        advice.limit.value = fmax(advice.limit.value, job->limit);
        advice.cpus.value = logged_cpus_asked(job);
    }
    return advice;
}

Recommendation recommend_job(const JobLog *log, const LoggedJob *job, size_t count, double risk)
{
    int64_t key = advice_kind_key(job), jobs = 0;
    double seconds = 0;
    const LoggedJob *latest = NULL;
    bool is_tried = false;
    for (guint i = 0; i < log->jobs->len; i++) {
        if (advice_kind_key(job_log_at(log, i)) != key)
            continue;
        latest = job_log_at(log, i);
        is_tried |= asks_the_same(latest, job);
        seconds += latest->run;
        jobs++;
    }
    g_autoptr(Recommender) recommender = recommender_new(log, risk);
    Recommendation result =
        compare(latest && !is_tried ? advise_untried(recommender, job, latest, count)
                                    : recommender_advise(recommender, job, count),
                job, risk);
    result.jobs = jobs;
    result.seconds = seconds;
    return result;
}

/* What the kind's jobs would hold with its latest requests, where those are known. */
static Savings held_by(const Recommendation *kind)
{
    return (Savings){
        fmax(kind->memory.request * kind->seconds, 0),
        fmax(kind->limit.request * fmax(kind->cpus.request, 1) * (double)kind->jobs, 0),
        fmax(kind->cpus.request * kind->seconds, 0)};
}

static double or_zero(double number)
{
    return isnan(number) ? 0 : number;
}

/* As shares of what all kinds hold. */
static Savings saved_by(const Recommendation *kind, const Savings *all)
{
    Savings held = held_by(kind);
    return (Savings){or_zero(kind->memory.saved) * held.memory / all->memory,
                     or_zero(kind->limit.saved) * held.limit / all->limit,
                     or_zero(kind->cpus.saved) * held.cpus / all->cpus};
}

static double weight_of(const Recommendation *kind, const Savings *all)
{
    Savings saved = saved_by(kind, all);
    return or_zero(saved.memory) + or_zero(saved.limit) + or_zero(saved.cpus);
}

static int by_saving(const void *first, const void *second, void *all)
{
    const Recommendation *a = first, *b = second;
    int order = compare_numbers(weight_of(b, all), weight_of(a, all));
    return order ? order : compare_numbers(b->seconds, a->seconds);
}

static Savings rank(GArray *kinds)
{
    Savings all = {0}, sum = {0};
    for (guint i = 0; i < kinds->len; i++) {
        Savings held = held_by(&g_array_index(kinds, Recommendation, i));
        all = (Savings){all.memory + held.memory, all.limit + held.limit, all.cpus + held.cpus};
    }
    for (guint i = 0; i < kinds->len; i++) {
        Savings saved = saved_by(&g_array_index(kinds, Recommendation, i), &all);
        sum = (Savings){sum.memory + saved.memory, sum.limit + saved.limit, sum.cpus + saved.cpus};
    }
    g_array_sort_with_data(kinds, by_saving, &all);
    return sum;
}

GArray *recommend_kinds(const JobLog *log, double risk, Savings *savings)
{
    g_autoptr(Recommender) recommender = recommender_new(log, risk);
    GArray *kinds = g_array_new(false, false, sizeof(Recommendation));
    g_array_set_clear_func(kinds, (GDestroyNotify)recommendation_clear);
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (guint i = log->jobs->len; i-- > 0;) {
        LoggedJob job = *job_log_at(log, i);
        int64_t key = advice_kind_key(&job);
        size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, &key));
        if (!place) {
            /* One request must do for all of the kind's inputs. */
            job.input_bytes = NAN;
            Recommendation added = compare(recommender_advise(recommender, &job, 1), &job, risk);
            place = g_array_append_val(kinds, added)->len;
            g_hash_table_insert(places, g_memdup2(&key, sizeof key), GSIZE_TO_POINTER(place));
        }
        Recommendation *kind = &g_array_index(kinds, Recommendation, place - 1);
        if (!g_str_equal(kind->name, job.name) && !strchr(kind->name, '#')) {
            g_free(kind->name);
            kind->name = advice_kind_name(&job);
        }
        kind->jobs++;
        kind->seconds += job.run;
    }
    *savings = rank(kinds);
    return kinds;
}
