#pragma once

/* From accounting logs into the store, and from there into the run-time learner. */

#include "io/formats/reading.h"
#include "io/store/store.h"

/* The learner and the queues' rates come from this many of the latest jobs. A judgement:
 * training on them takes a few seconds. */
#define IMPORT_TRAINING_JOBS 200000

typedef struct {
    int64_t jobs;
    int64_t duplicates;
} Imported;

/* Adds all of the files or nothing. directory is where a joblog's commands are taken to have run.
 */
bool import_logs(Store *accounting, char *const *paths, const char *directory, Reading *reading,
                 Imported *imported, GError **error);
