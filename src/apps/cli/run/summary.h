#pragma once

/* The counts of a run, as its progress bar and closing summary show them. */

#include <jansson.h>

#include "base/view.h"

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
} RunSummary;

void run_summary_clear(RunSummary *summary);
void run_summary_add(RunSummary *summary, const JobView *job);
void run_summary_draw(const RunSummary *summary);
void run_summary_print(const RunSummary *summary);
void run_summary_print_json(const RunSummary *summary);
