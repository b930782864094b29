#pragma once

/* The counts of a run, as its progress bar and closing summary show them. */

#include <jansson.h>

#include "model/view.h"

typedef struct {
    int64_t jobs; /* without the skipped ones */
    int64_t skipped;
    bool may_grow; /* its input has not ended */
    int64_t succeeded;
    int64_t failed; /* lost ones too */
    int64_t cancelled;
    double cpu_time;
    double began; /* on the steady clock */
    double risk;
    json_t *failures; /* the first of them */
    GArray *energies; /* of each job; NULL while none has one */
    RunView view;
    double viewed_at;
} RunTally;

void run_tally_clear(RunTally *tally);
void run_tally_add(RunTally *tally, const JobView *job);
void run_tally_draw(const RunTally *tally);
void run_tally_summarize(const RunTally *tally);
void run_tally_print_json(const RunTally *tally);
