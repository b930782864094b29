#include "drivers/queue/ranking.h"

#include <math.h>

#include "base/hash.h"
#include "io/host/clock.h"
#include "io/store/jobs.h"

/* The ratio of lengths from one rank to the next. A judgement: well above the 10% by which runs of
 * one command differ. */
#define RANK_RATIO 1.5
/* Seconds that are added to each time, so that brief jobs count as equal. A judgement: nobody
 * notices so short a tail. */
#define NEGLIGIBLE_SECONDS 0.1
/* Past so many jobs, a run whose first job is briefer than these seconds goes by sizes alone. Both
 * are judgements: they keep predictions to a small share of the run's time. */
#define MOST_BRIEF_PREDICTED 10000
#define BRIEF_SECONDS 1.0
/* The most by which rounding to two digits changes a size, as a share of it. */
#define SIZE_ROUNDING 0.05

typedef struct {
    int64_t key; /* of the command and its sizes */
    double seconds;
    bool is_exact; /* this very command has run before */
} Prediction;

struct Ranking {
    Queue *queue;
    bool keeps_order;
    Job *first;
    double first_seconds;
    GHashTable *first_jobs;  /* the first Job of each program, by its key */
    GHashTable *predictions; /* a set of Prediction */
};

static Prediction predict(Ranking *ranking, const Signature *signature)
{
    int64_t key = hash_key(hash_bytes((uint64_t)signature->key[MATCH_EXACT], signature->sizes,
                                      sizeof signature->sizes));
    const Prediction *known = g_hash_table_lookup(ranking->predictions, &key);
    if (known)
        return *known;
    CommandEvidence evidence;
    Duration duration =
        history_duration(ranking->queue->history, signature, clock_unix(), &evidence);
    Prediction made = {key, duration_best(&duration) + NEGLIGIBLE_SECONDS,
                       evidence.match_level == MATCH_EXACT};
    g_hash_table_add(ranking->predictions, g_memdup2(&made, sizeof made));
    return made;
}

/* The sizes of different programs' inputs say nothing of which runs longer. */
static const Job *first_of_program(Ranking *ranking, Job *job)
{
    int64_t *key = &job->signature.key[MATCH_PROGRAM];
    if (!g_hash_table_contains(ranking->first_jobs, key))
        g_hash_table_insert(ranking->first_jobs, key, job_ref(job));
    return g_hash_table_lookup(ranking->first_jobs, key);
}

static void set_first(Ranking *ranking, Job *first)
{
    ranking->first = first;
    if (!first)
        return;
    ranking->first_seconds = predict(ranking, &first->signature).seconds;
    first_of_program(ranking, first);
}

Ranking *ranking_new(Queue *queue, const Batch *batch)
{
    Ranking *ranking = g_new(Ranking, 1);
    *ranking =
        (Ranking){.queue = queue,
                  .keeps_order = !batch->attached || batch->in_order,
                  .first_jobs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
                                                      (GDestroyNotify)job_unref),
                  .predictions = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    if (!ranking->keeps_order)
        set_first(ranking, store_job(queue->store, store_first_job_of(queue->store, batch->id)));
    return ranking;
}

void ranking_destroy(Ranking *ranking)
{
    /* The history would else keep an entry for each command of a long list. */
    if (g_hash_table_size(ranking->predictions) > 1)
        history_trim(ranking->queue->history);
    g_hash_table_unref(ranking->predictions);
    g_hash_table_unref(ranking->first_jobs);
    job_unref(ranking->first);
    g_free(ranking);
}

/* A whole number that grows no faster than the jobs' numbers, as in `::: {1..100}`, only counts
 * them. */
static bool is_counter(double from, double to, int64_t jobs)
{
    return from == floor(from) && to == floor(to) &&
           fabs(to - from) <= (double)jobs + SIZE_ROUNDING * (from + to);
}

/* Each size is compared with its like, so that one that all jobs share, such as that of a large
 * index, hides no other. */
static double log_size_ratio(const Job *job, const Job *first)
{
    double sum = 0;
    for (size_t i = 0; i < SIGNATURE_SIZES; i++) {
        double from = fmax(first->signature.sizes[i], 0), to = fmax(job->signature.sizes[i], 0);
        if (!is_counter(from, to, job->number - first->number))
            sum += log1p(to) - log1p(from);
    }
    return sum;
}

static int64_t rank_of(double log_ratio)
{
    return isfinite(log_ratio) ? llround(log_ratio / log(RANK_RATIO)) : 0;
}

int64_t ranking_rank(Ranking *ranking, Job *job)
{
    if (ranking->keeps_order)
        return 0;
    if (!ranking->first)
        set_first(ranking, job_ref(job));
    double unit = ranking->first_seconds;
    bool predicts = unit >= BRIEF_SECONDS || (unit > 0 && job->number <= MOST_BRIEF_PREDICTED);
    Prediction prediction = predicts ? predict(ranking, &job->signature) : (Prediction){0};
    int64_t by_time = rank_of(log(prediction.seconds / unit));
    const Job *first = first_of_program(ranking, job);
    /* Runs of other commands may be too few or too unlike to show what sizes do. */
    return by_time || prediction.is_exact ? by_time : rank_of(log_size_ratio(job, first));
}

int64_t ranking_rank_alone(Queue *queue, const Job *job)
{
    Duration duration = history_duration(queue->history, &job->signature, clock_unix(), NULL);
    return rank_of(log(duration_best(&duration) + NEGLIGIBLE_SECONDS));
}
