#pragma once

/* Totals of the steps of each `brim build`, for its closing line. */

#include "base/exec.h"

typedef struct {
    char *name;
    BuildView view;
    int64_t running;
    double memory; /* that its running steps hold */
} Build;

/* A list that owns a reference to each. */
GPtrArray *builds_new(void);
/* Returns a reference to the build, which is new if need be. With no name it is in no list. */
Build *builds_find(GPtrArray *builds, const char *name);
void build_unref(void *build);
/* Takes a build out of the list. One that is not there has had no steps. */
BuildView builds_close(GPtrArray *builds, const char *name);

void build_add_running(Build *build, int change);
void build_add_memory(Build *build, double change);
void build_add_step(Build *build, const char *label, double peak_memory, double seconds);
