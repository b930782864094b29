#pragma once

/* Answers "how long would this job take?" from the stores. */

#include "core/runtime/cps.h"
#include "core/runtime/predictor.h"
#include "drivers/learn/casebook.h"
#include "drivers/learn/stores.h"

#define INQUIRY_MOST_REPLICAS 64

/* An earlier job that an answer rests on. */
typedef struct {
    char *job; /* NULL for a local command, as is the next */
    char *user;
    char *name;
    double ended;
    double seconds;
    double limit;
    double cpus;
    bool failed;
    double suggests; /* its time, fitted to the job in question */
    double weight;
} Witness;

typedef struct {
    Range range;      /* NAN if nothing is known */
    double remaining; /* NAN unless some time has elapsed */
    char *basis;
    GArray *witnesses; /* weightiest first */
    CpsAnswer cps;
} Answer;

typedef struct {
    LoggedJob job;         /* its user is NULL if none was named */
    char *const *replicas; /* the queues that could run it; NULL for the machine as one */
    const Predictor *predictor;
    unsigned strategies;
    double elapsed;
} Inquiry;

bool inquiry_of_job(const Home *home, const Inquiry *inquiry, Answer *answer, GError **error);
/* The same, for a caller with many questions. */
bool inquiry_in_book(Casebook *book, const Inquiry *inquiry, Answer *answer, GError **error);
/* Of the inquiry, only the limit and the time elapsed count. */
bool inquiry_of_command(const Home *home, const Signature *signature, const Inquiry *inquiry,
                        Answer *answer, GError **error);
void answer_clear(Answer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)
