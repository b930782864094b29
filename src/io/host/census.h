#pragma once

/* A snapshot of every visible process, read from one small file each. */

#include <glib.h>

#include "io/host/process.h"

typedef struct Counted {
    Process process;
    struct Counted *parent; /* NULL if it is not visible */
    double age;
    double tree_time; /* its CPU time, with that of all that it started; it never falls */
    double gain;      /* the rise in tree_time since the census before, or else since its start */
    double seconds;   /* the seconds that gain covers */
    bool is_new;      /* it was not in the census before */
    size_t waiting;   /* for census_take */
} Counted;

typedef struct {
    double time;       /* on the steady clock */
    GArray *processes; /* Counted, by PID, without the kernel's threads */
    GPtrArray *order;  /* the same, with children before their parents */
} Census;

/* proc is an open /proc. before may be NULL. */
Census *census_take(int proc, const Census *before, double now);
void census_destroy(Census *census);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Census, census_destroy)

/* NULL if there is none. */
Counted *census_find(const Census *census, int pid);
