#pragma once

/* The latest jobs of one user with one name, apart from its last number, and one size. They outlast
 * the user's other jobs, however many those are. */

#include "core/runtime/finished_job.h"

/* A judgement: enough to see how they vary, and few enough to follow a change. */
#define MOST_NAMESAKES 8

typedef struct {
    size_t count;
    float seconds[MOST_NAMESAKES]; /* newest first */
    float cores[MOST_NAMESAKES];   /* NAN where unknown */
} Namesakes;

int64_t namesakes_key(const JobRequest *request);
/* The table has int64_t keys, and frees both them and its values. */
void namesakes_add(GHashTable *table, const JobRequest *request, const LoggedJob *job);
/* Zeros where there are none. */
Namesakes namesakes_of(GHashTable *table, const JobRequest *request);
