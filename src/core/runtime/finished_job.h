#pragma once

/* The inputs of the run-time predictors. */

#include "base/logged.h"
#include "base/signature.h"

/* What is known of a job when it is submitted. */
typedef struct {
    int64_t user;
    int64_t key[MATCH_LEVELS]; /* of its name or command */
    int64_t queue;
    int64_t repeat_key; /* equal for the same name, limit and size */
    double submit;
    double limit; /* NAN for none */
    float cpus;
    float memory_request; /* 0 for none */
    bool is_local;
} JobRequest;

/* A job that has ended. */
typedef struct {
    JobRequest request;
    double ended;
    double seconds;
    float log_scale; /* the log of how much longer the job in question is, by its arguments */
    bool failed;
} FinishedJob;

/* How many of a user's jobs are looked through. A judgement: far more than the 24 that become
 * candidates, so that a rare kind of job is still found, and few enough to scan for each job. */
#define EVIDENCE_DEPTH 512

/* The ended jobs of one user, or the runs of one program. Jobs that still wait or run are no
 * evidence: an imported log lacks them, and the public logs are predicted about as well without
 * them. */
typedef struct {
    const FinishedJob *ended; /* oldest first; at most EVIDENCE_DEPTH */
    size_t count;
    /* The standard deviation of log time to expect before the jobs themselves show it. */
    double deviation;
    /* Guesses from the limit and from round times are allowed, so there is always an answer. */
    bool may_guess;
} Evidence;

/* Names are alike in full, with their last number masked, with all numbers masked, and by their
 * first word. */
JobRequest job_request_of_logged(const LoggedJob *job);
JobRequest job_request_of_command(const Signature *signature, double submit);
FinishedJob finished_job_of_logged(const LoggedJob *job);
