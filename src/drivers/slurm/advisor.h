#pragma once

/* Advises Slurm, one cycle at a time. Each change is in the journal before Slurm hears of it, and
 * counts as made only once Slurm shows it, so a crash at any point leaves nothing unaccounted. */

#include "drivers/slurm/advisor_setup.h"
#include "io/host/home.h"

/* In one cycle. A judgement: each scontrol update takes a lock in the controller. */
#define ADVISOR_MOST_COMMANDS 50
/* Seconds between cycles, with overcommit: a node's reservation must be renewed within its minute.
 */
#define ADVISOR_MOST_INTERVAL 30

/* Fails if another has the home. */
Advisor *advisor_open(Home *home, const AdvisorSetup *setup, GError **error);
void advisor_destroy(Advisor *advisor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Advisor, advisor_destroy)

/* On failure the next cycle simply tries again. */
bool advisor_cycle(Advisor *advisor, double now, GError **error);

/* The seconds until the next cycle: the interval, or less while a node waits for a reservation. */
double advisor_pause(const Advisor *advisor, double interval);

typedef struct {
    size_t undone;
    size_t running;   /* moved jobs that have started, and stay where they are */
    size_t time_mins; /* of jobs that have started, which Slurm no longer lets anyone change */
} Undone;

/* Takes back all that Slurm still holds. */
bool advisor_undo(Advisor *advisor, Undone *undone, GError **error);
