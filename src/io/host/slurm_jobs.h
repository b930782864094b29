#pragma once

/* The CPU use of the Slurm jobs on this node: from their cgroups, v1 or v2, and else from the
 * processes below their slurmstepd. */

#include <glib.h>
#include <stdbool.h>

typedef struct SlurmMeter SlurmMeter;

typedef struct {
    int job;
    double cores;
} JobUse;

SlurmMeter *slurm_meter_new(const char *root);
void slurm_meter_destroy(SlurmMeter *meter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmMeter, slurm_meter_destroy)

/* An array of JobUse: the means since the last call. A job is in it from its second reading. */
GArray *slurm_meter_read(SlurmMeter *meter, double now);
/* Whether it has had to go by a job's processes, and so misses those that have left their parent.
 */
bool slurm_meter_has_walked(const SlurmMeter *meter);
