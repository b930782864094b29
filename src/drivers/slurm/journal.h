#pragma once

/* Keeps the open changes and Slurm in step. */

#include "drivers/slurm/plan.h"

/* Sets each open change's state by what Slurm shows, and marks those to undo: all whose kind is not
 * kept, and those that have become harmful. Head starts have a function of their own. The caller
 * holds the lock. */
void journal_reconcile(Advisor *advisor, const bool is_kept[CHANGE_KINDS]);
/* The state of a change to a number, of which Slurm shows this value. */
ChangeState journal_state_of_number(const Change *change, double live, bool keeps);
/* Makes the changed states and the wanted changes durable, and takes those over. states has the
 * state that the store holds of each open change. wanted may be NULL. */
bool journal_save(Advisor *advisor, const GArray *states, GArray *wanted, GError **error);
GArray *journal_states(const Advisor *advisor);
/* Tells Slurm what is to be undone and what is new, in up to so many commands and seconds. Returns
 * how many changes it was told to undo. */
size_t journal_carry_out(Advisor *advisor, size_t most_commands, double most_seconds);

/* Prints a warning, unless it was printed lately. */
void advisor_complain(Advisor *advisor, const char *format, ...) G_GNUC_PRINTF(2, 3);
