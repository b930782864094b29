#pragma once

/* Decisions in plain words. */

#include "drivers/queue/state.h"

typedef struct {
    ForecastBasis kind;
    MatchLevel match_level;
    size_t like_jobs;
} Basis;

char *explain_basis(Basis basis);
/* What holds a job, or what became of it. */
char *explain_job(Queue *queue, const Job *job);
/* The same for many jobs, at less cost and with less to say of those far back: judge once, and
 * then explain each. */
void explain_judge_all(Queue *queue);
char *explain_judged_job(Queue *queue, const Job *job);
/* What holds a job that could be next. On this machine, it must have been judged. */
char *explain_entry(Entry *entry);
/* What holds the first job of a lane; NULL if nothing does. */
char *explain_lane(Queue *queue, int64_t lane);
