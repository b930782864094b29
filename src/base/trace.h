#pragma once

/* The CPU use of many tasks over time, as one row for each task and step. */

#include <glib.h>
#include <stdint.h>

/* The most series beside CPU. With more, Verin's features would not fit the network's inputs. */
#define TRACE_SERIES 12
#define TRACE_DEADLINE "deadline"
#define TRACE_MEMORY "memory"
#define TRACE_MEMORY_REQUEST "memory_request"

typedef struct {
    const char *id;
    int64_t name; /* a hash that like tasks share; 0 for none */
    size_t machine;
    size_t first; /* of its rows, which are adjacent and in order of time */
    size_t rows;
} TraceTask;

/* Counts of the samples that did not come exactly once a step. */
typedef struct {
    size_t merged; /* averaged into another sample of the same step */
    size_t uneven; /* rows that came over a tenth of a step early or late */
    size_t gaps;
    double missing_steps;
} Repairs;

typedef struct {
    double step;     /* seconds */
    double interval; /* the usual time between a task's samples; at most step */
    double start;
    double end;
    TraceTask *tasks; /* in order of first appearance */
    size_t task_count;
    GPtrArray *machines; /* their names; "" where the source has none */
    size_t row_count;
    double *time;
    double *cpu;
    double *request;
    size_t series_count;
    const char *series_names[TRACE_SERIES];
    float *series[TRACE_SERIES]; /* NAN where unknown */
    Repairs repairs;
    GPtrArray *warnings; /* sentences on why the trace may not be what the user meant */
    GStringChunk *text;
} Trace;

void trace_destroy(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_destroy)

/* NULL if the trace lacks it. */
const float *trace_series(const Trace *trace, const char *name);

/* The step that a row is nearest to, from 0 at the start. */
size_t trace_step_of(const Trace *trace, size_t row);

typedef struct {
    uint32_t task;
    uint32_t row; /* in the trace */
} Moment;

/* Every row, by time and then by task id, so that the order of the file does not matter. */
Moment *trace_moments(const Trace *trace);
