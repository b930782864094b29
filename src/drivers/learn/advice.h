#pragma once

/* What a job should request, at a stated risk of being killed for too little memory, and at the
 * same risk of being killed for too little time. `brim advise`, `brim waste` and `brim eval memory`
 * all ask here. */

#include "base/logged.h"

/* Which earlier jobs a figure rests on. */
typedef enum {
    BASIS_NONE, /* too little history, so the request stays */
    BASIS_KIND, /* those of the same kind */
    BASIS_USER, /* the user's other jobs as well */
} AdviceBasis;

typedef struct {
    /* What to request, already rounded up. With BASIS_NONE it is the job's own request, or NAN. */
    double value;
    AdviceBasis basis;
    size_t jobs;     /* that it rests on; with BASIS_NONE, the few of its kind that there are */
    size_t killed;   /* of those, how many ran out of this resource, and so are lower bounds */
    double typical;  /* the median use of those jobs, or NAN */
    double highest;  /* their highest use, or NAN */
    bool uses_input; /* it is scaled to the job's input size */
} Advised;

typedef struct {
    Advised memory; /* bytes, for the whole job */
    Advised limit;  /* seconds */
    Advised cpus;   /* whole CPUs, never more than the request */
} Advice;

typedef struct Recommender Recommender;

/* Learns from the jobs in their order of time. The log may be in any order, and need not outlive
 * the recommender. */
Recommender *recommender_new(const JobLog *log, double risk);
void recommender_destroy(Recommender *recommender);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recommender, recommender_destroy)

/* For a job that is submitted after all of the log. It reads only the user, name, queue, requests
 * and input size, any of which may be unknown. For a kind, pass its latest job. count is how many
 * such jobs are submitted together, as in an array: they would fail together, so they get more. */
Advice recommender_advise(const Recommender *recommender, const LoggedJob *job, size_t count);

/* Sets what each job of the log would have been told at its submission, by its place in the log.
 * Either array may be NULL. The limits are for the CPUs that the jobs had, and no longer than their
 * own, since a log cannot show what more time would have done. */
void recommender_replay(const JobLog *log, double risk, double *memory, double *limits);

/* A kind is a user's jobs whose names differ only in their numbers, or one process or rule of a
 * workflow. This is equal within one. */
int64_t advice_kind_key(const LoggedJob *job);
/* The name with # for each number, such as "align_#". */
char *advice_kind_name(const LoggedJob *job);
/* "12 like jobs, of which 1 was killed", or "too little history: 2 like jobs". */
char *advice_describe_basis(const Advised *advised);
