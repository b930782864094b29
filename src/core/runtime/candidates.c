#include "core/runtime/candidates.h"

#include <math.h>

#include "base/vectorised.h"

/* The scales and offsets in this file only bring each input to about -2..2, and stored weights
 * depend on them. The hand-set logits and priors were chosen on the public logs of
 * docs/benchmarks.md; the scorer learns corrections to them. A "repeat" is an earlier job with the
 * same name, limit and size. */

#define GUESSES (DURATION_TIMES - CANDIDATE_FINISHED_JOBS)
/* The candidates are the NEWEST jobs, and up to so many of the newest that are alike in each of
 * three ways. Chosen on the public logs. */
#define NEWEST 16
/* Those with the same name, limit and size, with the same shape of name, and with the same limit.
 */
#define MOST_REPEATS 6
#define MOST_SAME_SHAPE 2
#define MOST_SAME_LIMIT 3
/* The logit of an empty place, whose probability rounds to 0. */
#define UNUSED (-40.0F)
/* These bounds on seconds keep ratios of times within a float. */
#define SHORTEST 1e-4
#define LONGEST 1e9
/* What a job with no limit is measured against. A judgement: a day is a common default limit. */
#define USUAL_LIMIT 86400

/* Stored weights go by these places, so those of features that are gone stay empty. */
enum {
    F_FINISHED_JOB,
    F_RANK,
    F_AGE,
    F_SUBMIT_AGE,
    F_SAME_LIMIT,
    F_SAME_CPUS,
    F_REPEAT,
    F_LIMIT_CHANGE,
    F_LIMIT_DISTANCE,
    F_CPUS_CHANGE,
    F_CPUS_DISTANCE,
    F_NAME,
    F_OTHER_QUEUE = F_NAME + MATCH_LEVELS,
    F_OTHER_MEMORY,
    F_FAILED,
    F_HIT_LIMIT,
    F_REPEAT_RECENCY,
    F_LIMIT_RECENCY,
    F_NEWEST,
    F_LIMIT_USED,
    F_SCALE,
    F_GUESS_LIMIT,
    F_GUESS_FRACTION,
    F_GUESS_ROUND,
    F_GUESS_RESCALED = F_GUESS_ROUND + 2,
    F_LOG_TIME,
    F_LOG_SHARE,
    F_OVER_LIMIT,
    F_AGREEMENT,
    F_CLOSE_AGREEMENT,
    F_LIKE_NEWEST,
    F_LIKE_REPEAT,
    F_LIKE_SECOND_REPEAT,
    F_LIKE_LATEST_SUBMITTED,
    F_COUNT = F_LIKE_LATEST_SUBMITTED + 3
};
G_STATIC_ASSERT(F_COUNT == CANDIDATE_FEATURES);

/* What the description of one job gathers on its way. */
typedef struct {
    Candidates *out;
    const JobRequest *request;
    const Evidence *evidence;
    float logits[DURATION_TIMES];
    float shares[CANDIDATE_FINISHED_JOBS]; /* the softmax of the jobs' logits */
    float repeats[2];                      /* the times of the newest two; 0 for none */
    float repeat_count;
    float same_limit_count;
    float best_agreement;
    size_t latest; /* the earlier job that was submitted last */
} Description;

static bool same_limit(const JobRequest *a, const JobRequest *b)
{
    return a->limit == b->limit || (isnan(a->limit) && isnan(b->limit));
}

static void choose_jobs(Candidates *out, const JobRequest *request, const Evidence *evidence)
{
    int repeats = MOST_REPEATS, namesakes = MOST_SAME_SHAPE, same_limits = MOST_SAME_LIMIT;
    size_t count = evidence->count;
    out->jobs = 0;
    for (size_t back = 0; back < count && out->jobs < CANDIDATE_FINISHED_JOBS; back++) {
        const JobRequest *its = &evidence->ended[count - 1 - back].request;
        bool is_repeat = its->repeat_key == request->repeat_key && repeats-- > 0;
        bool is_namesake = its->key[MATCH_SHAPE] == request->key[MATCH_SHAPE] && namesakes-- > 0;
        bool has_limit = same_limit(its, request) && same_limits-- > 0;
        if (back < NEWEST || is_repeat || is_namesake || has_limit ||
            count <= CANDIDATE_FINISHED_JOBS)
            out->places[out->jobs++] = count - 1 - back;
        else if (repeats <= 0 && namesakes <= 0 && same_limits <= 0)
            break;
    }
}

/* 0 where either is unknown. */
static float log_change(double from, double to)
{
    return from != to && from > 0 && to > 0 ? CLAMP(0.7F * logf((float)(to / from)), -2, 2) : 0;
}

static float log_age(double seconds)
{
    return 0.3F * logf(1 + (float)MAX(seconds, 0)) - 3;
}

static float bounded(double seconds)
{
    return (float)CLAMP(seconds, SHORTEST, LONGEST);
}

static void describe_finished_job(Description *description, size_t i)
{
    const FinishedJob *job = &description->evidence->ended[description->out->places[i]];
    size_t rank = description->evidence->count - 1 - description->out->places[i];
    const JobRequest *request = description->request, *its = &job->request;
    float x[F_SCALE + 1] = {[F_FINISHED_JOB] = 1, [F_NEWEST] = (float)!rank};
    x[F_RANK] = 0.5F * logf(1 + (float)rank) - 1;
    x[F_AGE] = log_age(request->submit - job->ended);
    x[F_SUBMIT_AGE] = log_age(request->submit - its->submit);
    x[F_SAME_LIMIT] = (float)same_limit(request, its);
    x[F_SAME_CPUS] = (float)(request->cpus == its->cpus);
    x[F_REPEAT] = (float)(request->repeat_key == its->repeat_key);
    x[F_LIMIT_DISTANCE] = fabsf(x[F_LIMIT_CHANGE] = log_change(its->limit, request->limit));
    x[F_CPUS_DISTANCE] = fabsf(x[F_CPUS_CHANGE] = log_change(its->cpus, request->cpus));
    float names = 0;
    for (size_t level = 0; level < MATCH_LEVELS; level++)
        names += x[F_NAME + level] = (float)(request->key[level] == its->key[level]);
    x[F_OTHER_QUEUE] = (float)(request->queue != its->queue);
    x[F_OTHER_MEMORY] = (float)(request->memory_request != its->memory_request);
    x[F_FAILED] = (float)job->failed;
    x[F_HIT_LIMIT] = (float)(job->seconds >= 0.99 * its->limit);
    x[F_LIMIT_USED] = isnan(its->limit) ? 0 : (float)MIN(job->seconds / its->limit, 1.5);
    x[F_SCALE] = MIN(fabsf(job->log_scale), 3);
    if (x[F_SAME_LIMIT] > 0)
        x[F_LIMIT_RECENCY] = 1 / ++description->same_limit_count;

    /* A job that hit its limit would have run on, so it suggests the new limit. */
    bool was_stopped = x[F_HIT_LIMIT] > 0 && !isnan(request->limit);
    double scale = was_stopped           ? request->limit / its->limit
                   : job->log_scale != 0 ? expf(job->log_scale)
                                         : 1;
    description->out->times[i] = bounded(job->seconds * scale);
    if (x[F_REPEAT] > 0) {
        if (description->repeat_count < 2)
            description->repeats[(size_t)description->repeat_count] = description->out->times[i];
        x[F_REPEAT_RECENCY] = 1 / ++description->repeat_count;
    }
    description->logits[i] = -1.2F * x[F_RANK] - 0.6F * x[F_AGE] + x[F_SAME_LIMIT] +
                             0.7F * x[F_SAME_CPUS] + 0.5F * x[F_REPEAT] -
                             0.7F * x[F_LIMIT_DISTANCE] + 0.5F * names - 0.5F * x[F_SCALE] - 1;
    for (size_t feature = 0; feature < G_N_ELEMENTS(x); feature++)
        description->out->features[feature][i] = x[feature];
}

static void add_guess(Description *description, size_t *place, int kind, double seconds)
{
    size_t i = (*place)++;
    if (!(seconds > 0))
        return;
    description->out->times[i] = bounded(seconds);
    description->out->features[kind][i] = 1;
    description->logits[i] = kind == F_GUESS_LIMIT ? -1 : -1.5F;
}

static void add_guesses(Description *description)
{
    /* Shares of the limit, and seconds. Both are spread about evenly in log time. */
    static const double fractions[] = {2, 0.8, 0.55, 0.3, 0.15, 0.06, 0.02};
    static const double rounds[] = {3, 10, 30, 100, 600, 5000};
    G_STATIC_ASSERT(G_N_ELEMENTS(fractions) + G_N_ELEMENTS(rounds) + 2 <= GUESSES);
    double limit = description->request->limit;
    const FinishedJob *newest =
        description->out->jobs ? &description->evidence->ended[description->out->places[0]] : NULL;
    size_t place = CANDIDATE_FINISHED_JOBS;
    add_guess(description, &place, F_GUESS_LIMIT, limit);
    /* With no limit they fill the gaps between the round times, up to two days. */
    for (size_t i = 0; i < G_N_ELEMENTS(fractions); i++)
        add_guess(description, &place, F_GUESS_FRACTION,
                  (isnan(limit) ? USUAL_LIMIT : limit) * fractions[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(rounds); i++)
        add_guess(description, &place, F_GUESS_ROUND, rounds[i] > limit ? NAN : rounds[i]);
    add_guess(description, &place, F_GUESS_RESCALED,
              newest && !same_limit(&newest->request, description->request)
                  ? newest->seconds * limit / newest->request.limit
                  : NAN);
}

INLINED float ratio_of(float a, float b)
{
    return (a < b ? a : b) / (a < b ? b : a);
}

static void softmax(Description *description)
{
    float total = 0;
    for (size_t i = 0; i < description->out->jobs; i++)
        total += description->shares[i] = expf(description->logits[i]);
    for (size_t i = 0; i < description->out->jobs; i++)
        description->shares[i] /= total;
}

/* Sets the features that compare each time with the other times and with the limit. */
VECTORISED static void compare_times(Description *description)
{
    float(*x)[DURATION_TIMES] = description->out->features;
    const float *times = description->out->times;
    size_t count = description->out->jobs, latest = 0;
    float wide[DURATION_TIMES] = {0}, close[DURATION_TIMES] = {0};
    for (size_t j = 0; j < count; j++) {
        latest = x[F_SUBMIT_AGE][j] < x[F_SUBMIT_AGE][latest] ? j : latest;
        float share = description->shares[j], time = times[j];
        for (size_t i = 0; i < DURATION_TIMES; i++) {
            float q = ratio_of(times[i], time), square = q < 0.01F ? 0 : q * q;
            wide[i] += share * q;
            close[i] += share * square * square * square * square;
        }
    }
    for (size_t i = 0; i < count; i++) {
        wide[i] -= description->shares[i];
        close[i] -= description->shares[i];
        description->best_agreement =
            MAX(description->best_agreement, wide[i] / (1.001F - description->shares[i]));
    }
    description->latest = latest;
    float limit =
        isnan(description->request->limit) ? USUAL_LIMIT : (float)description->request->limit;
    float newest = count ? times[0] : 0, submitted = count ? times[latest] : 0;
    float log_limit = logf(limit), repeat = description->repeats[0],
          second_repeat = description->repeats[1];
    for (size_t i = 0; i < DURATION_TIMES; i++)
        x[F_LOG_TIME][i] = 0.3F * logf(times[i]) - 2;
    for (size_t i = 0; i < DURATION_TIMES; i++) {
        x[F_LOG_SHARE][i] = x[F_LOG_TIME][i] + 2.7F - 0.3F * log_limit;
        x[F_OVER_LIMIT][i] = times[i] > 1.02F * limit ? 1 : 0;
        x[F_AGREEMENT][i] = 2 * wide[i];
        x[F_CLOSE_AGREEMENT][i] = 2 * close[i];
        x[F_LIKE_NEWEST][i] = ratio_of(times[i], newest);
        x[F_LIKE_REPEAT][i] = ratio_of(times[i], repeat);
        x[F_LIKE_SECOND_REPEAT][i] = ratio_of(times[i], second_repeat);
        x[F_LIKE_LATEST_SUBMITTED][i] = ratio_of(times[i], submitted);
    }
}

static float weighted(const Description *description, int feature)
{
    float sum = 0;
    for (size_t i = 0; i < description->out->jobs; i++)
        sum += description->shares[i] * description->out->features[feature][i];
    return sum;
}

static float log_count(float count)
{
    return 0.5F * logf(1 + count);
}

/* The inputs that all candidates share. Places 6 to 9 are empty. */
static void describe_context(const Description *description)
{
    const JobRequest *request = description->request;
    float(*x)[DURATION_TIMES] = description->out->features;
    /* The job that was submitted last is described only in a long history. A command never has one,
     * and its stored weights were trained with constants in those two places. */
    bool is_long = description->evidence->count > CANDIDATE_FINISHED_JOBS;
    const float context[CANDIDATE_CONTEXT] = {
        1,
        isnan(request->limit) ? 0 : 0.4F * logf((float)request->limit) - 3.5F,
        0.3F * logf(request->cpus) - 0.7F,
        (float)(description->repeat_count > 0),
        log_count(description->repeat_count),
        log_count(description->same_limit_count),
        [10] = 2 * description->best_agreement - 1,
        x[F_AGE][0],
        x[F_FAILED][0],
        x[F_HIT_LIMIT][0],
        x[F_REPEAT][0],
        x[F_LIMIT_USED][0],
        x[F_LIMIT_CHANGE][0],
        x[F_LOG_TIME][0],
        is_long ? x[F_SUBMIT_AGE][description->latest] : 2,
        is_long ? x[F_REPEAT][description->latest] : 0,
        weighted(description, F_FAILED),
        weighted(description, F_HIT_LIMIT),
        weighted(description, F_REPEAT),
        (float)description->evidence->deviation,
    };
    memcpy(description->out->context, context, sizeof context);
}

/* The more the earlier jobs disagree, the wider the kernels that they favour. Guesses other than
 * the limit favour wide kernels. */
static void set_priors(const Description *description)
{
    float others = MAX((float)description->out->jobs - 1, 0),
          deviation = (float)description->evidence->deviation;
    float seen = -logf(CLAMP(description->best_agreement, 0.2F, 0.99F));
    float scatter = (others * seen * 0.7F + 2 * deviation) / (others + 2);
    float fits[DURATION_KERNELS], total = 0;
    for (size_t k = 0; k < DURATION_KERNELS; k++)
        total += expf(fits[k] = -1.2F * fabsf(logf(scatter * duration_rates[k])));
    for (size_t k = 0; k < DURATION_KERNELS; k++) {
        float fit = fits[k] - logf(total) + 1;
        for (size_t i = 0; i < DURATION_TIMES; i++) {
            bool is_vague = i > CANDIDATE_FINISHED_JOBS;
            float shape = i < CANDIDATE_FINISHED_JOBS ? fit : is_vague && k < 2 ? -3.5F : 0;
            description->out->prior[k][i] = description->logits[i] + shape;
        }
    }
}

void candidates_describe(Candidates *candidates, const JobRequest *request,
                         const Evidence *evidence)
{
    memset(candidates->features, 0, sizeof candidates->features);
    choose_jobs(candidates, request, evidence);
    Description description = {candidates, request, .evidence = evidence};
    for (size_t i = 0; i < DURATION_TIMES; i++) {
        description.logits[i] = UNUSED;
        candidates->times[i] = 0;
    }
    for (size_t i = 0; i < candidates->jobs; i++)
        describe_finished_job(&description, i);
    if (evidence->may_guess)
        add_guesses(&description);
    /* An empty place repeats a time that is in use, so that it cannot become a new answer. */
    float spare = candidates->times[candidates->jobs ? 0 : CANDIDATE_FINISHED_JOBS + 1];
    for (size_t i = 0; i < DURATION_TIMES; i++)
        candidates->times[i] = candidates->times[i] > 0 ? candidates->times[i] : spare;
    softmax(&description);
    compare_times(&description);
    describe_context(&description);
    set_priors(&description);
}
