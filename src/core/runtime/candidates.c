#include "core/runtime/candidates.h"

#include <math.h>

#include "base/vectorised.h"

#define GUESSES (DURATION_TIMES - CANDIDATE_FINISHED_JOBS)
#define UNUSED (-40.0F)
#define SHORTEST 1e-4
#define LONGEST 1e9

enum {
    F_FINISHED_JOB,
    F_RANK,
    F_AGE,
    F_SUBMIT_AGE,
    F_SAME_LIMIT,
    F_SAME_CPUS,
    F_SAME_SIGNATURE,
    F_LIMIT_CHANGE,
    F_LIMIT_DISTANCE,
    F_CPUS_CHANGE,
    F_CPUS_DISTANCE,
    F_NAME,
    F_OTHER_QUEUE = F_NAME + MATCH_LEVELS,
    F_OTHER_MEMORY,
    F_FAILED,
    F_HIT_LIMIT,
    F_SIGNATURE_RECENCY,
    F_LIMIT_RECENCY,
    F_NEWEST,
    F_LIMIT_USED,
    F_STRETCH,
    F_GUESS_LIMIT,
    F_GUESS_FRACTION,
    F_GUESS_ROUND,
    F_GUESS_RUNNING,
    F_GUESS_RESCALED,
    F_LOG_TIME,
    F_LOG_SHARE,
    F_OVER_LIMIT,
    F_AGREEMENT,
    F_CLOSE_AGREEMENT,
    F_LIKE_NEWEST,
    F_LIKE_TWIN,
    F_LIKE_SECOND_TWIN,
    F_LIKE_LATEST_SUBMITTED,
    F_OUTLIVED_BY_TWIN,
    F_OUTLIVED_BY_ANY,
    F_COUNT
};
G_STATIC_ASSERT(F_COUNT == CANDIDATE_FEATURES);

/* The user's open jobs. A twin has the same signature. */
typedef struct {
    float running;
    float running_twins;
    float waiting_twins;
    float longest;
    float longest_twin;
} Company;

/* What the description of one job gathers on its way. */
typedef struct {
    Candidates *out;
    const JobRequest *ask;
    const Chosen *chosen;
    Company company;
    float logits[DURATION_TIMES];
    float shares[CANDIDATE_FINISHED_JOBS]; /* the logits of the precedents, as probabilities */
    float twins[2];                        /* the times of the newest two; 0 for none */
    float twin_count;
    float same_limit_count;
    float best_agreement;
} Draft;

static bool same_limit(const JobRequest *a, const JobRequest *b)
{
    return a->limit == b->limit || (isnan(a->limit) && isnan(b->limit));
}

Chosen candidates_choose(const JobRequest *ask, const Evidence *evidence)
{
    enum {
        NEWEST = 10
    };
    int twins = 10, namesakes = 4, same_limits = 6;
    Chosen chosen = {.count = 0};
    size_t depth = MIN(evidence->count, EVIDENCE_DEPTH);
    for (size_t back = 0; back < depth && chosen.count < CANDIDATE_FINISHED_JOBS; back++) {
        const FinishedJob *job = &evidence->ended[evidence->count - 1 - back];
        bool is_twin = job->ask.signature == ask->signature && twins-- > 0;
        bool is_namesake = job->ask.key[MATCH_SHAPE] == ask->key[MATCH_SHAPE] && namesakes-- > 0;
        bool has_limit = same_limit(&job->ask, ask) && same_limits-- > 0;
        if (back < NEWEST || is_twin || is_namesake || has_limit ||
            depth <= CANDIDATE_FINISHED_JOBS)
            chosen.at[chosen.count++] = job;
        else if (twins <= 0 && namesakes <= 0 && same_limits <= 0)
            break;
    }
    return chosen;
}

static Company company_of(const JobRequest *ask, const Evidence *evidence)
{
    Company company = {0};
    for (size_t i = 0; i < evidence->open_count; i++) {
        const Open *open = evidence->open[i];
        bool is_twin = open->ask.signature == ask->signature;
        float elapsed = (float)(ask->submit - open->started);
        company.waiting_twins += (float)(is_twin && isnan(elapsed));
        if (isnan(elapsed))
            continue;
        company.running++;
        company.running_twins += (float)is_twin;
        company.longest = MAX(company.longest, elapsed);
        company.longest_twin = MAX(company.longest_twin, is_twin ? elapsed : 0);
    }
    return company;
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

static void describe_finished_job(Draft *draft, size_t i, size_t rank)
{
    const FinishedJob *job = draft->chosen->at[i];
    const JobRequest *ask = draft->ask, *its = &job->ask;
    float x[F_STRETCH + 1] = {[F_FINISHED_JOB] = 1, [F_NEWEST] = (float)!rank};
    x[F_RANK] = 0.5F * logf(1 + (float)rank) - 1;
    x[F_AGE] = log_age(ask->submit - job->ended);
    x[F_SUBMIT_AGE] = log_age(ask->submit - its->submit);
    x[F_SAME_LIMIT] = (float)same_limit(ask, its);
    x[F_SAME_CPUS] = (float)(ask->cpus == its->cpus);
    x[F_SAME_SIGNATURE] = (float)(ask->signature == its->signature);
    x[F_LIMIT_DISTANCE] = fabsf(x[F_LIMIT_CHANGE] = log_change(its->limit, ask->limit));
    x[F_CPUS_DISTANCE] = fabsf(x[F_CPUS_CHANGE] = log_change(its->cpus, ask->cpus));
    float names = 0;
    for (size_t level = 0; level < MATCH_LEVELS; level++)
        names += x[F_NAME + level] = (float)(ask->key[level] == its->key[level]);
    x[F_OTHER_QUEUE] = (float)(ask->queue != its->queue);
    x[F_OTHER_MEMORY] = (float)(ask->memory_request != its->memory_request);
    x[F_FAILED] = (float)job->failed;
    x[F_HIT_LIMIT] = (float)(job->seconds >= 0.99 * its->limit);
    x[F_LIMIT_USED] = isnan(its->limit) ? 0 : (float)MIN(job->seconds / its->limit, 1.5);
    x[F_STRETCH] = MIN(fabsf(job->stretch), 3);
    if (x[F_SAME_LIMIT] > 0)
        x[F_LIMIT_RECENCY] = 1 / ++draft->same_limit_count;

    /* Its time is only a lower bound, and one that needed more would be stopped at the new limit.
     */
    bool was_stopped = x[F_HIT_LIMIT] > 0 && !isnan(ask->limit);
    double scale = was_stopped         ? ask->limit / its->limit
                   : job->stretch != 0 ? expf(job->stretch)
                                       : 1;
    draft->out->times[i] = bounded(job->seconds * scale);
    if (x[F_SAME_SIGNATURE] > 0) {
        if (draft->twin_count < 2)
            draft->twins[(size_t)draft->twin_count] = draft->out->times[i];
        x[F_SIGNATURE_RECENCY] = 1 / ++draft->twin_count;
    }
    draft->logits[i] = -1.2F * x[F_RANK] - 0.6F * x[F_AGE] + x[F_SAME_LIMIT] +
                       0.7F * x[F_SAME_CPUS] + 0.5F * x[F_SAME_SIGNATURE] -
                       0.7F * x[F_LIMIT_DISTANCE] + 0.5F * names - 0.5F * x[F_STRETCH] - 1;
    for (size_t feature = 0; feature < G_N_ELEMENTS(x); feature++)
        draft->out->features[feature][i] = x[feature];
}

static void add_guess(Draft *draft, size_t *place, int kind, double seconds)
{
    size_t i = (*place)++;
    if (!(seconds > 0))
        return;
    draft->out->times[i] = bounded(seconds);
    draft->out->features[kind][i] = 1;
    draft->logits[i] = kind == F_GUESS_LIMIT ? -1 : -1.5F;
}

static void add_guesses(Draft *draft)
{
    static const double fractions[] = {2, 0.8, 0.55, 0.3, 0.15, 0.06, 0.02};
    static const double rounds[] = {3, 10, 30, 100, 600, 5000};
    G_STATIC_ASSERT(G_N_ELEMENTS(fractions) + G_N_ELEMENTS(rounds) + 3 == GUESSES);
    double limit = draft->ask->limit;
    const FinishedJob *newest = draft->chosen->count ? draft->chosen->at[0] : NULL;
    size_t place = CANDIDATE_FINISHED_JOBS;
    add_guess(draft, &place, F_GUESS_LIMIT, limit);
    /* With no limit they fill the gaps between the round times, up to two days. */
    for (size_t i = 0; i < G_N_ELEMENTS(fractions); i++)
        add_guess(draft, &place, F_GUESS_FRACTION, (isnan(limit) ? 86400 : limit) * fractions[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(rounds); i++)
        add_guess(draft, &place, F_GUESS_ROUND, rounds[i] > limit ? NAN : rounds[i]);
    add_guess(draft, &place, F_GUESS_RUNNING, 1.5 * draft->company.longest_twin);
    add_guess(draft, &place, F_GUESS_RESCALED,
              newest && !same_limit(&newest->ask, draft->ask)
                  ? newest->seconds * limit / newest->ask.limit
                  : NAN);
}

INLINED float ratio_of(float a, float b)
{
    return (a < b ? a : b) / (a < b ? b : a);
}

static void share_out(Draft *draft)
{
    float total = 0;
    for (size_t i = 0; i < draft->chosen->count; i++)
        total += draft->shares[i] = expf(draft->logits[i]);
    for (size_t i = 0; i < draft->chosen->count; i++)
        draft->shares[i] /= total;
}

/* How each time stands to the other evidence. */
VECTORISED static void compare_times(Draft *draft)
{
    float(*x)[DURATION_TIMES] = draft->out->features;
    const float *times = draft->out->times;
    size_t count = draft->chosen->count, latest = 0;
    float wide[DURATION_TIMES] = {0}, close[DURATION_TIMES] = {0};
    for (size_t j = 0; j < count; j++) {
        latest = x[F_SUBMIT_AGE][j] < x[F_SUBMIT_AGE][latest] ? j : latest;
        float share = draft->shares[j], time = times[j];
        for (size_t i = 0; i < DURATION_TIMES; i++) {
            float q = ratio_of(times[i], time), square = q < 0.01F ? 0 : q * q;
            wide[i] += share * q;
            close[i] += share * square * square * square * square;
        }
    }
    for (size_t i = 0; i < count; i++) {
        wide[i] -= draft->shares[i];
        close[i] -= draft->shares[i];
        draft->best_agreement = MAX(draft->best_agreement, wide[i] / (1.001F - draft->shares[i]));
    }
    float limit = isnan(draft->ask->limit) ? 86400 : (float)draft->ask->limit;
    float newest = count ? times[0] : 0, submitted = count ? times[latest] : 0;
    float log_limit = logf(limit), twin = draft->twins[0], second_twin = draft->twins[1];
    Company company = draft->company;
    for (size_t i = 0; i < DURATION_TIMES; i++)
        x[F_LOG_TIME][i] = 0.3F * logf(times[i]) - 2;
    for (size_t i = 0; i < DURATION_TIMES; i++) {
        x[F_LOG_SHARE][i] = x[F_LOG_TIME][i] + 2.7F - 0.3F * log_limit;
        x[F_OVER_LIMIT][i] = times[i] > 1.02F * limit ? 1 : 0;
        x[F_AGREEMENT][i] = 2 * wide[i];
        x[F_CLOSE_AGREEMENT][i] = 2 * close[i];
        x[F_LIKE_NEWEST][i] = ratio_of(times[i], newest);
        x[F_LIKE_TWIN][i] = ratio_of(times[i], twin);
        x[F_LIKE_SECOND_TWIN][i] = ratio_of(times[i], second_twin);
        x[F_LIKE_LATEST_SUBMITTED][i] = ratio_of(times[i], submitted);
        x[F_OUTLIVED_BY_TWIN][i] = times[i] < company.longest_twin ? 1 : 0;
        x[F_OUTLIVED_BY_ANY][i] = times[i] < company.longest ? 1 : 0;
    }
}

static float weighted(const Draft *draft, int feature)
{
    float sum = 0;
    for (size_t i = 0; i < draft->chosen->count; i++)
        sum += draft->shares[i] * draft->out->features[feature][i];
    return sum;
}

static float log_count(float count)
{
    return 0.5F * logf(1 + count);
}

static void describe_context(const Draft *draft, const Evidence *evidence)
{
    const JobRequest *ask = draft->ask, *previous = evidence->previous;
    float(*x)[DURATION_TIMES] = draft->out->features;
    const float context[CANDIDATE_CONTEXT] = {
        1,
        isnan(ask->limit) ? 0 : 0.4F * logf((float)ask->limit) - 3.5F,
        0.3F * logf(ask->cpus) - 0.7F,
        (float)(draft->twin_count > 0),
        log_count(draft->twin_count),
        log_count(draft->same_limit_count),
        log_count(draft->company.running),
        log_count(draft->company.running_twins),
        log_count(draft->company.waiting_twins),
        log_count(draft->company.longest_twin) / 3,
        2 * draft->best_agreement - 1,
        x[F_AGE][0],
        x[F_FAILED][0],
        x[F_HIT_LIMIT][0],
        x[F_SAME_SIGNATURE][0],
        x[F_LIMIT_USED][0],
        x[F_LIMIT_CHANGE][0],
        x[F_LOG_TIME][0],
        previous ? log_age(ask->submit - previous->submit) : 2,
        (float)(previous && previous->signature == ask->signature),
        weighted(draft, F_FAILED),
        weighted(draft, F_HIT_LIMIT),
        weighted(draft, F_SAME_SIGNATURE),
        (float)evidence->doubt,
    };
    memcpy(draft->out->context, context, sizeof context);
}

/* Earlier jobs get kernels as wide as they disagree, and guesses get wide ones. */
static void set_priors(const Draft *draft, const Evidence *evidence)
{
    float others = MAX((float)draft->chosen->count - 1, 0), doubt = (float)evidence->doubt;
    float seen = -logf(CLAMP(draft->best_agreement, 0.2F, 0.99F));
    float scatter = (others * seen * 0.7F + 2 * doubt) / (others + 2);
    float fits[DURATION_KERNELS], total = 0;
    for (size_t k = 0; k < DURATION_KERNELS; k++)
        total += expf(fits[k] = -1.2F * fabsf(logf(scatter * duration_rates[k])));
    for (size_t k = 0; k < DURATION_KERNELS; k++) {
        float fit = fits[k] - logf(total) + 1;
        for (size_t i = 0; i < DURATION_TIMES; i++) {
            bool is_vague = i > CANDIDATE_FINISHED_JOBS;
            float shape = i < CANDIDATE_FINISHED_JOBS ? fit : is_vague && k < 2 ? -3.5F : 0;
            draft->out->prior[k][i] = draft->logits[i] + shape;
        }
    }
}

void candidates_describe(Candidates *candidates, const JobRequest *ask, const Evidence *evidence,
                         const Chosen *chosen)
{
    memset(candidates->features, 0, sizeof candidates->features);
    Draft draft = {candidates, ask, chosen, .company = company_of(ask, evidence)};
    for (size_t i = 0; i < DURATION_TIMES; i++) {
        draft.logits[i] = UNUSED;
        candidates->times[i] = 0;
    }
    for (size_t i = 0; i < chosen->count; i++)
        describe_finished_job(&draft, i,
                              (size_t)(&evidence->ended[evidence->count - 1] - chosen->at[i]));
    if (evidence->may_guess)
        add_guesses(&draft);
    /* An unused place repeats a time that is in use, so that it offers no answer of its own. */
    float spare = candidates->times[chosen->count ? 0 : CANDIDATE_FINISHED_JOBS + 1];
    for (size_t i = 0; i < DURATION_TIMES; i++)
        candidates->times[i] = candidates->times[i] > 0 ? candidates->times[i] : spare;
    share_out(&draft);
    compare_times(&draft);
    describe_context(&draft, evidence);
    set_priors(&draft, evidence);
}
