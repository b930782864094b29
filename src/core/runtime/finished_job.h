#pragma once

/* What run-time predictors go by. */

#include "base/logged.h"
#include "base/signature.h"

/* What is known of a job when it is submitted. */
typedef struct {
    int64_t user;
    int64_t key[MATCH_LEVELS]; /* of its name or command */
    int64_t queue;
    int64_t signature; /* equal for the same name, limit and size */
    double submit;
    double limit; /* NAN for none */
    float cpus;
    float memory_request; /* 0 for none */
    bool is_local;
} JobRequest;

/* A job that has ended. */
typedef struct {
    JobRequest ask;
    double ended;
    double seconds;
    float stretch; /* the log of how much longer the job in question is, by its arguments */
    bool failed;
} FinishedJob;

/* A job that has been submitted and has not ended. */
typedef struct {
    JobRequest ask;
    double started; /* NAN while it waits */
} Open;

#define EVIDENCE_DEPTH 512
#define EVIDENCE_OPEN 32

/* One user's jobs, or the runs of one program. */
typedef struct {
    const FinishedJob *ended; /* oldest first; only the newest EVIDENCE_DEPTH count */
    size_t count;
    const Open *open[EVIDENCE_OPEN];
    size_t open_count;
    const JobRequest *previous; /* the job submitted just before, or NULL */
    /* The deviation of log time that the likeness of names and arguments leaves open. */
    double doubt;
    /* Guesses from the limit and from round times are allowed, so there is always an answer. */
    bool may_guess;
} Evidence;

/* Names are alike in full, with their last number masked, with all numbers masked, and by their
 * first word. */
JobRequest job_request_of_logged(const LoggedJob *job);
JobRequest job_request_of_kind(const Signature *kind, double submit);
FinishedJob finished_job_of_logged(const LoggedJob *job);
/* For a job of a log, before any open jobs are added. */
Evidence evidence_of_user(const FinishedJob *ended, size_t count);
/* The jobs of one user that had ended when the ask was submitted. */
Evidence evidence_before(const FinishedJob *ended, size_t count, const JobRequest *ask);
