/* The predictor `brim` on a stream of jobs: it keeps each user's evidence for the learner. */

#include <math.h>

#include "core/runtime/estimate.h"
#include "core/runtime/predictor.h"

/* A lesson takes 7 KiB until its job ends. Jobs beyond these are predicted and not learned from. */
#define MOST_LESSONS 8192
/* After this many, every second job is a lesson, which loses 0.001 of accuracy. */
#define EAGER_LESSONS 20000

typedef struct {
    int64_t key;
    GArray *ended; /* Precedent */
    GQueue waiting;
    GQueue running;
    JobRequest previous;
    bool has_previous;
} User;

typedef struct {
    GList link;    /* among its user's jobs */
    GList in_line; /* among all that wait */
    User *user;
    Open open;
    Duration duration;
    Range range;
    Candidates *lesson; /* may be NULL */
} Ticket;

typedef struct {
    Learner *learner;
    Learner own_learner;
    GHashTable *users;
    GQueue line;
    size_t lessons;
    size_t asked;
    Candidates scratch;
} Online;

static void ticket_destroy(Ticket *ticket)
{
    g_free(ticket->lesson);
    g_free(ticket);
}

static void user_destroy(void *data)
{
    User *user = data;
    for (GList *link; (link = g_queue_pop_head_link(&user->waiting)) ||
                      (link = g_queue_pop_head_link(&user->running));)
        ticket_destroy(link->data);
    g_array_unref(user->ended);
    g_free(user);
}

static void *create(const PredictorSetup *setup)
{
    Online *online = g_new0(Online, 1);
    learner_init(&online->own_learner);
    online->learner = setup->learner ? setup->learner : &online->own_learner;
    online->users = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, user_destroy);
    return online;
}

static void destroy(void *state)
{
    g_hash_table_unref(((Online *)state)->users);
    g_free(state);
}

static User *user_of(Online *online, int64_t key)
{
    User *user = g_hash_table_lookup(online->users, &key);
    if (!user) {
        user = g_new(User, 1);
        *user = (User){.key = key, .ended = g_array_new(false, false, sizeof(FinishedJob))};
        g_hash_table_insert(online->users, &user->key, user);
    }
    return user;
}

static void add_open(Evidence *evidence, const GQueue *queue, size_t up_to)
{
    for (const GList *link = queue->tail; link && evidence->open_count < up_to; link = link->prev)
        evidence->open[evidence->open_count++] = &((const Ticket *)link->data)->open;
}

static double revise(void *state G_GNUC_UNUSED, void *ticket, double elapsed)
{
    return estimate_running(&((const Ticket *)ticket)->duration, elapsed);
}

static Prediction predict(void *state, const JobRequest *ask)
{
    Online *online = state;
    User *user = user_of(online, ask->user);
    Evidence evidence = evidence_of_user((const FinishedJob *)user->ended->data, user->ended->len);
    evidence.previous = user->has_previous ? &user->previous : NULL;
    add_open(&evidence, &user->running, EVIDENCE_OPEN * 3 / 4);
    add_open(&evidence, &user->waiting, EVIDENCE_OPEN);

    Ticket *ticket = g_new(Ticket, 1);
    *ticket = (Ticket){
        .link = {.data = ticket}, .in_line = {.data = ticket}, .user = user, .open = {*ask, NAN}};
    online->asked++;
    if (online->lessons < MOST_LESSONS && (online->asked < EAGER_LESSONS || online->asked % 2)) {
        ticket->lesson = g_new(Candidates, 1);
        online->lessons++;
    }
    ticket->duration = learner_predict(online->learner, ask, &evidence,
                                       ticket->lesson ? ticket->lesson : &online->scratch, NULL);
    ticket->range = learner_range(online->learner, &ticket->duration);
    g_queue_push_tail_link(&user->waiting, &ticket->link);
    user->previous = *ask;
    user->has_previous = true;
    g_queue_push_tail_link(&online->line, &ticket->in_line);
    double longest_wait = ask->submit - ((const Ticket *)online->line.head->data)->open.ask.submit;
    return (Prediction){ticket->range, estimate_waiting(&ticket->duration, longest_wait), ticket};
}

static void start(void *state, void *data, const JobRequest *ask G_GNUC_UNUSED, double now)
{
    Ticket *ticket = data;
    ticket->open.started = now;
    g_queue_unlink(&((Online *)state)->line, &ticket->in_line);
    g_queue_unlink(&ticket->user->waiting, &ticket->link);
    g_queue_push_tail_link(&ticket->user->running, &ticket->link);
}

static void learn(void *state, void *data, const FinishedJob *ended)
{
    Online *online = state;
    Ticket *ticket = data;
    GArray *history = ticket->user->ended;
    if (history->len == EVIDENCE_DEPTH * 5 / 4)
        g_array_remove_range(history, 0, history->len - EVIDENCE_DEPTH);
    g_array_append_vals(history, ended, 1);
    learner_calibrate(online->learner, ticket->range, ended->seconds);
    if (ticket->lesson) {
        learner_learn(online->learner, ticket->lesson, ended->seconds);
        online->lessons--;
    }
    g_queue_unlink(&ticket->user->running, &ticket->link);
    ticket_destroy(ticket);
}

const Predictor predictor_brim = {"brim",  "a learned mixture of the user's like jobs",
                                  create,  destroy,
                                  predict, start,
                                  learn,   .revise = revise};
