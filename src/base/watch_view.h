#pragma once

/* What passes between clients and the daemon about watched processes. The views' names are the
 * keys of --json, and so public. Numbers are NAN where unknown. */

#include <stdbool.h>

#include "base/fields.h"

typedef struct {
    bool watching;
    double interval;
    double min_cpu; /* seconds that a process must use to be listed and learned from */
    double min_use; /* cores that make it busy */
} WatchRules;

/* Tanno et al. sample every 60 seconds, and count processes from 60 seconds of CPU time and 10%
 * use. The shorter times here are a judgement, so that shorter processes get an estimate too. */
#define WATCH_DEFAULT_RULES ((WatchRules){false, 30, 10, 0.1})
/* The allowed seconds between samples: from the clock tick of /proc to an hour. */
#define WATCH_LEAST_INTERVAL 0.01
#define WATCH_MOST_INTERVAL 3600.0

/* In the order of the names. */
typedef enum {
    ETA_NORMAL,
    ETA_ARGS,
    ETA_MEM,
    ETA_MEM_ARGS,
    ETA_SIMILAR,
    ETA_BRIM,
    ETA_ALL,
    ETA_CHOICES,
} EtaPredictor;

extern const char *const eta_predictor_names[ETA_CHOICES];

typedef struct {
    int64_t pid;
    char *user;
    char *name;
    char *command; /* only of the user's own */
    double job;
    double time; /* of the answer */
    double started;
    double cpu_time;
    double cores;
    double memory;
    char *predictor;
    double progress;
    double remaining;
    double low;
    double high;
    double confidence;
    char *basis;
} ProcessView;

typedef struct {
    WatchRules rules;
    bool is_first_look; /* rates are then only means over whole lives */
    int64_t visible;
    int64_t young; /* busy, under min_cpu, and with no estimate */
    int64_t learned_runs;
    double cores;
    double busy;
    double free_core; /* seconds until there is one */
    char *trouble;
} WatchView;

/* The whole machine's demand in one of the next steps. */
typedef struct {
    double ahead;
    double cores;
    double low; /* the 5% and 95% points */
    double high;
    double risk; /* of overload */
} LoadView;

extern const Field watch_rules_fields[];
extern const Field process_view_fields[];
extern const Field watch_view_fields[];
extern const Field load_view_fields[];

bool watch_rules_are_sound(const WatchRules *rules);

void process_view_clear(ProcessView *view);
void watch_view_clear(WatchView *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProcessView, process_view_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WatchView, watch_view_clear)
