/* The predictor `brim`: a JobHistory, and the points of its distributions to backfill by. */

#include "core/runtime/predictor.h"

#include "core/runtime/estimate.h"
#include "core/runtime/job_history.h"

typedef struct {
    GList link;
    double submit;
    Duration duration;
} OpenJob;

typedef struct {
    JobHistory *history;
    GQueue waiting; /* OpenJob, oldest first, as is the next */
    GQueue running;
} Brim;

static void *create(const PredictorSetup *setup G_GNUC_UNUSED)
{
    return g_memdup2(&(Brim){.history = job_history_new()}, sizeof(Brim));
}

static void destroy(void *state)
{
    Brim *brim = state;
    for (GList *link; (link = g_queue_pop_head_link(&brim->waiting)) ||
                      (link = g_queue_pop_head_link(&brim->running));)
        g_free(link->data);
    job_history_destroy(brim->history);
    g_free(brim);
}

static Prediction predict(void *state, const JobRequest *request)
{
    Brim *brim = state;
    OpenJob *job = g_new(OpenJob, 1);
    *job = (OpenJob){
        {.data = job}, request->submit, job_history_predict(brim->history, request, NULL)};
    g_queue_push_tail_link(&brim->waiting, &job->link);
    double longest_wait = request->submit - ((const OpenJob *)brim->waiting.head->data)->submit;
    return (Prediction){learner_range(&brim->history->learner, &job->duration),
                        estimate_waiting(&job->duration, longest_wait), job};
}

static void start(void *state, void *job, const JobRequest *request G_GNUC_UNUSED)
{
    g_queue_unlink(&((Brim *)state)->waiting, &((OpenJob *)job)->link);
    g_queue_push_tail_link(&((Brim *)state)->running, &((OpenJob *)job)->link);
}

static double revise(void *state G_GNUC_UNUSED, void *job, double elapsed)
{
    return estimate_running(&((const OpenJob *)job)->duration, elapsed);
}

static void learn(void *state, void *job, const FinishedJob *ended)
{
    job_history_learn(((Brim *)state)->history, ended);
    g_queue_unlink(&((Brim *)state)->running, &((OpenJob *)job)->link);
    g_free(job);
}

const Predictor predictor_brim = {"brim",  "a learned mixture of the user's like jobs",
                                  create,  destroy,
                                  predict, start,
                                  learn,   .revise = revise};
