#pragma once

/* Passes Ctrl-C, Ctrl-Z and their like on to a run's jobs, which are not in the terminal's
 * process group. */

#include "apps/cli/client.h"

void run_signals_catch(void);
/* Acts on the signals that have come. Returns false once the client should exit without waiting for
 * the jobs. */
bool run_signals_serve(Client *client);
/* As if the signal had come. */
void run_signals_raise(int signal);
/* Has the next run_signals_serve repeat itself, for a new daemon. */
void run_signals_repeat(void);
/* The signal that interrupted the run, or 0. */
int run_signals_interruption(void);
