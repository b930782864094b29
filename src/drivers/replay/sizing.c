#include "drivers/replay/sizing.h"

#include <math.h>

#include "base/agenda.h"
#include "drivers/learn/advice.h"
#include "drivers/learn/timeline.h"

/* The margin of `max`, as Robusta KRR has it, and the quantile of `percentile`. */
#define MARGIN 1.15
#define QUANTILE 0.95

/* Welford's sums of use against input size. */
typedef struct {
    double count;
    double x;
    double y;
    double xx;
    double xy;
    double yy;
} Moments;

struct KindStats {
    int64_t key;
    size_t place; /* among the kinds */
    double highest;
    Agenda lower; /* the uses up to the quantile, negated so that the highest comes first */
    Agenda upper;
    Moments all;
    Moments with_input;
};

double sizing_use(Sized sized, const LoggedJob *job)
{
    /* A job that is killed at its limit takes a moment more to end. */
    if (sized == SIZED_LIMIT)
        return fmin(job->run, job->limit);
    return job->is_out_of_memory ? fmax(job->memory, job->memory_request + 1) : job->memory;
}

double sizing_request(Sized sized, const LoggedJob *job)
{
    return sized == SIZED_LIMIT ? job->limit : job->memory_request;
}

static void add_moments(Moments *moments, double x, double y)
{
    double dx = x - moments->x, dy = y - moments->y;
    moments->count++;
    moments->x += dx / moments->count;
    moments->y += dy / moments->count;
    moments->xx += dx * (x - moments->x);
    moments->xy += dx * (y - moments->y);
    moments->yy += dy * (y - moments->y);
}

static void move_first(Agenda *from, Agenda *to)
{
    Due first;
    agenda_take(from, INFINITY, &first);
    agenda_add(to, -first.time, 0);
}

static void add_use(KindStats *kind, double use, double input)
{
    kind->highest = fmax(kind->highest, use);
    add_moments(&kind->all, 0, use);
    if (!isnan(input))
        add_moments(&kind->with_input, input, use);
    agenda_add(&kind->lower, -use, 0);
    move_first(&kind->lower, &kind->upper);
    if ((double)kind->lower.count <= QUANTILE * (kind->all.count - 1))
        move_first(&kind->upper, &kind->lower);
}

static double by_request(const KindStats *kind G_GNUC_UNUSED, const LoggedJob *job G_GNUC_UNUSED,
                         double request)
{
    return request;
}

static double by_half(const KindStats *kind G_GNUC_UNUSED, const LoggedJob *job G_GNUC_UNUSED,
                      double request)
{
    return request / 2;
}

static double by_max(const KindStats *kind, const LoggedJob *job G_GNUC_UNUSED, double request)
{
    return kind->all.count > 0 ? MARGIN * kind->highest : request;
}

/* It interpolates between the two nearest uses. */
static double by_percentile(const KindStats *kind, const LoggedJob *job G_GNUC_UNUSED,
                            double request)
{
    if (kind->all.count == 0)
        return request;
    double below = -agenda_next_time(&kind->lower),
           part = fmod(QUANTILE * (kind->all.count - 1), 1);
    return kind->upper.count ? below + part * (agenda_next_time(&kind->upper) - below) : below;
}

/* Witt et al. (2019). Without input sizes the line is level. */
static double by_regression(const KindStats *kind, const LoggedJob *job, double request)
{
    bool has_slope = !isnan(job->input_bytes) && kind->with_input.xx > 0;
    const Moments *fit = has_slope ? &kind->with_input : &kind->all;
    if (fit->count == 0)
        return request;
    double slope = has_slope ? fit->xy / fit->xx : 0;
    double size = fit->y + (has_slope ? slope * (job->input_bytes - fit->x) : 0) +
                  sqrt(fmax(0, fit->yy - slope * fit->xy) / fit->count);
    return size > 0 ? size : fit->y;
}

const SizingRule sizing_rules[] = {
    {"request", "Each job gets what its user asked for.", by_request, false},
    {"half", "Each job gets half of what its user asked for. It learns nothing.", by_half, true},
    {"max", "The most that any like job has used, and 15% more.", by_max, false},
    {"percentile", "What 95% of like jobs have stayed within.", by_percentile, false},
    {"regression",
     "A straight line through the use and the input size of like jobs, with a margin.",
     by_regression, false},
    {"brim", "What brim advise would have said, at the stated risk.", NULL, false},
    {0},
};

static void kind_destroy(void *data)
{
    KindStats *kind = data;
    agenda_clear(&kind->lower);
    agenda_clear(&kind->upper);
    g_free(kind);
}

static GHashTable *kinds_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, kind_destroy, NULL);
}

static KindStats *kind_of(GHashTable *kinds, const LoggedJob *job)
{
    int64_t key = advice_kind_key(job);
    KindStats *kind = g_hash_table_lookup(kinds, &key);
    if (!kind) {
        kind = g_memdup2(&(KindStats){key, .place = g_hash_table_size(kinds)}, sizeof *kind);
        g_hash_table_add(kinds, kind);
    }
    return kind;
}

typedef struct {
    const JobLog *log;
    Sized sized;
    const SizingRule *rule;
    GHashTable *kinds;
    double *given;
} Play;

static void submit(void *data, size_t place)
{
    const Play *play = data;
    const LoggedJob *job = job_log_at(play->log, place);
    double size =
        play->rule->size(kind_of(play->kinds, job), job, sizing_request(play->sized, job));
    /* A log cannot show what a longer limit would have done. */
    play->given[place] = play->sized == SIZED_LIMIT && size > job->limit ? job->limit : size;
}

static void end(void *data, size_t place)
{
    const Play *play = data;
    const LoggedJob *job = job_log_at(play->log, place);
    double use = sizing_use(play->sized, job);
    if (!isnan(use))
        add_use(kind_of(play->kinds, job), use, job->input_bytes);
}

void sizing_play(const JobLog *log, Sized sized, const SizingRule *rule, double risk, double *given)
{
    if (!rule->size) {
        recommender_replay(log, risk, sized == SIZED_MEMORY ? given : NULL,
                           sized == SIZED_LIMIT ? given : NULL);
        return;
    }
    g_autoptr(GHashTable) kinds = kinds_new();
    timeline_follow(log, &(Follower){submit, end, &(Play){log, sized, rule, kinds, given}});
}

/* A job that gets too little memory fails at half its run, and tries again with twice as much. */
static double memory_held(double given, double peak)
{
    double growth = exp2(fmax(0, ceil(log2(peak / given) - 1e-9)));
    return given * (growth - 1) / 2 + given * growth;
}

SizingScore sizing_score(const JobLog *log, Sized sized, const double *given, double risk)
{
    SizingScore score = {0};
    g_autoptr(GHashTable) kinds = kinds_new();
    g_autoptr(RunCounter) runs = run_counter_new(log->jobs->len, risk);
    double all_used = 0, used = 0, held = 0, asked = 0;
    for (size_t i = 0; i < log->jobs->len; i++) {
        const LoggedJob *job = job_log_at(log, i);
        double use = sizing_use(sized, job), request = sizing_request(sized, job);
        if (isnan(use + given[i]))
            continue;
        bool is_memory = sized == SIZED_MEMORY;
        double weight = is_memory ? job->run : logged_cpus(job);
        score.jobs++;
        all_used += weight * use;
        pairs_add(&score.pairs, given[i], use);
        if (use > given[i]) {
            score.failures++;
            score.failures_by_use += weight * use;
            run_counter_add(runs, kind_of(kinds, job)->place, i);
        }
        if (isnan(request))
            continue;
        used += weight * use;
        held += weight * (is_memory ? memory_held(given[i], use) : given[i]);
        asked += weight * (is_memory ? memory_held(request, use) : request);
    }
    score.runs = run_counter_totals(runs, score.jobs);
    score.failures /= score.jobs;
    score.failures_by_use /= all_used;
    score.waste = asked > used ? (held - used) / (asked - used) : NAN;
    score.saving = 1 - held / asked;
    score.efficiency = used / held;
    return score;
}
