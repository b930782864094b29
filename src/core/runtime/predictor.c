/* The predictor `brim`: a JobHistory that keeps the distributions of the jobs that have not ended.
 */

#include "core/runtime/predictor.h"

#include "core/runtime/job_history.h"

typedef struct {
    GList link;
    Duration duration;
} OpenJob;

typedef struct {
    JobHistory *history;
    GQueue open; /* OpenJob */
} Brim;

static void *create(const PredictorSetup *setup G_GNUC_UNUSED)
{
    return g_memdup2(&(Brim){.history = job_history_new()}, sizeof(Brim));
}

static void destroy(void *state)
{
    Brim *brim = state;
    for (GList *link; (link = g_queue_pop_head_link(&brim->open));)
        g_free(link->data);
    job_history_destroy(brim->history);
    g_free(brim);
}

static Prediction predict(void *state, const JobRequest *request)
{
    Brim *brim = state;
    OpenJob *job = g_new(OpenJob, 1);
    *job = (OpenJob){{.data = job}, job_history_predict(brim->history, request, NULL)};
    g_queue_push_tail_link(&brim->open, &job->link);
    return (Prediction){learner_range(&brim->history->learner, &job->duration), &job->duration,
                        job};
}

static void start(void *state G_GNUC_UNUSED, void *job G_GNUC_UNUSED,
                  const JobRequest *request G_GNUC_UNUSED)
{
}

static void learn(void *state, void *job, const FinishedJob *ended)
{
    job_history_learn(((Brim *)state)->history, ended);
    g_queue_unlink(&((Brim *)state)->open, &((OpenJob *)job)->link);
    g_free(job);
}

const Predictor predictor_brim = {
    "brim",        "a learned mixture of the user's like jobs", create, destroy, predict, start,
    .learn = learn};
