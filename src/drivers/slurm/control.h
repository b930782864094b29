#pragma once

/* Slurm, through its commands: its library and its JSON change with each release. */

#include "base/logged.h"
#include "io/formats/reading.h"
#include "io/formats/slurm_state.h"

#define CONTROL_ENDED_STATES "--state=CD,F,TO,CA,OOM,NF,PR,DL"

typedef struct {
    /* Gives what the command prints. NULL runs it for real, with a time-out. */
    GString *(*run)(const char *const *argv, void *data, GError **error);
    void *data;
} Control;

/* The configuration and the partitions alone. */
SlurmState *control_read_setup(const Control *control, double now, GError **error);
SlurmState *control_read_state(const Control *control, double now, GError **error);
/* Adds what sprio shows of the waiting jobs, where Slurm has factors of priority. */
bool control_read_priorities(const Control *control, SlurmState *state, GError **error);
/* The ended jobs that sacct prints with this --format option and these other options, in order of
 * their ends. Their text is made plain: see slurm_make_plain. */
JobLog *control_read_accounting(const Control *control, const char *format,
                                const char *const *filters, Reading *reading, GError **error);
/* The jobs that ended between two times, in order of their ends. */
JobLog *control_read_ended(const Control *control, double from, double to, GError **error);
/* The associations that the controller has in its memory, one to a line. */
GString *control_read_associations(const Control *control, GError **error);
/* Whether Slurm would take a small job into the partition. None is submitted. */
bool control_test_submission(const Control *control, const char *partition, GError **error);
/* Runs scontrol with these words. Real commands are spaced out in time. */
bool control_change(const Control *control, const char *const *words, GError **error);
