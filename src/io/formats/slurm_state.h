#pragma once

/* A cluster as Slurm's commands print it. Users' text may hold anything, so the cells of squeue and
 * sinfo are ended by a random mark, which no user can have foreseen. */

#include "base/error.h"

#define SLURM_OPT_OUT "no-brim"
/* For sprio: the id, the SiteFactor, and the age as a share of PriorityMaxAge. */
#define SLURM_PRIORITIES_FORMAT "--format=%i %S %a"

typedef struct {
    const char *id;
    const char *array;      /* its array's id, or its own */
    const char *array_task; /* "" outside an array; a range for those that wait as one */
    const char *user;
    const char *name;
    const char *state;
    const char *reason;
    const char *partition; /* several, with commas, while it waits */
    const char *nodes;
    const char *excluded; /* a hostlist of the nodes that it must not run on */
    const char *required; /* and of those that it must */
    const char *whole;    /* the id of the heterogeneous job that it is a part of, or "" */
    const char *account;
    const char *qos;
    const char *comment;
    const char *admin_comment;
    int64_t uid;
    double cpus;   /* asked for while it waits, and then held, which whole cores make more */
    double memory; /* bytes; NAN where unknown, as are the times */
    double node_count;
    double limit;
    double time_min; /* 0 for none */
    double priority;
    double site_factor; /* NAN unless sprio shows the job, as is the next */
    double age;         /* the seconds of waiting that its priority counts */
    double submit;
    double start; /* expected, while it waits */
    bool is_pending;
    bool is_running;
    bool is_sharable; /* on one node, with no GRES, and not exclusive */
    bool is_exclusive;
    bool names_nodes;    /* it asks for certain ones */
    bool is_constrained; /* by features, licences, a reservation, a deadline or other parts */
    bool opts_out;
} SlurmJob;

typedef struct {
    const char *name;
    const char *address;
    const char *state;
    char *partitions; /* with commas */
    double cpus;
    double cores; /* fewer, where the CPUs are threads */
    double allocated;
    double free_memory;
    double weight;
    bool is_in_service;
    double memory;
} SlurmNode;

typedef struct {
    double time;
    GHashTable *config;
    GPtrArray *partitions; /* these two hold tables of text, by key */
    GPtrArray *reservations;
    GArray *nodes;
    GArray *jobs; /* by priority */
    GHashTable *node_index;
    GHashTable *job_index;
    GPtrArray *texts;
} SlurmState;

SlurmState *slurm_state_new(double time);
void slurm_state_destroy(SlurmState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmState, slurm_state_destroy)

/* The values of --Format. A mark must not begin with a digit. */
char *slurm_jobs_format(const SlurmState *state, const char *mark);
char *slurm_nodes_format(const char *mark);
/* Where --Format has no field for excluded nodes, the option of another squeue. Else NULL. */
const char *slurm_exclusions_format(const SlurmState *state);

/* Each takes the text over. Those of scontrol are from `show config` and `-o show ...`. */
void slurm_state_read_config(SlurmState *state, GString *text);
void slurm_state_read_records(SlurmState *state, GPtrArray *records, GString *text);
bool slurm_state_read_nodes(SlurmState *state, GString *text, const char *mark, GError **error);
bool slurm_state_read_jobs(SlurmState *state, GString *text, const char *mark, GError **error);
void slurm_state_read_exclusions(SlurmState *state, GString *text);
void slurm_state_read_priorities(SlurmState *state, GString *text);

/* Such as 24.11. */
double slurm_release(const SlurmState *state);

/* "" if it lacks the key, or has "(null)". */
const char *slurm_value(GHashTable *record, const char *key);
/* NULL if there is none. A job goes by its id, or as ARRAY_TASK. */
GHashTable *slurm_partition(const SlurmState *state, const char *name);
const SlurmNode *slurm_node(const SlurmState *state, const char *name);
const SlurmJob *slurm_job(const SlurmState *state, const char *id);

/* Rewrites the rows of `sacct --parsable` with tabs between their count cells, each made plain. */
GString *slurm_plain_table(char *text, const char *mark, size_t count);
/* Puts _ for what a table could not carry, so that names from sacct and squeue compare.
 * slurmdbd itself turns " into `. */
char *slurm_make_plain(char *text);

/* What names this job alone, or the first of the tasks that wait as one. */
char *slurm_job_label(const SlurmJob *job);
/* Whether a list with commas has the word, in any letter case. */
bool slurm_list_has(const char *list, const char *word);
/* [DAYS-][HOURS:]MINUTES:SECONDS; NAN for anything else, such as UNLIMITED. */
double slurm_seconds(const char *text);
