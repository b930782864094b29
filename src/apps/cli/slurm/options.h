#pragma once

/* What the commands for a cluster share. */

#include "apps/cli/options.h"
#include "io/net/signed.h"

#define SLURM_OVER "over"
#define OPTION_OVER(target)                                                                        \
    OPTION_VALUE("over-partition", target, "NAME",                                                 \
                 "the one that moved jobs run in (" SLURM_OVER ")")
#define OPTION_MUNGE(target)                                                                       \
    OPTION_VALUE("munge-socket", target, "PATH", "if it is not munge's usual one")
#define OPTION_SERVER(target)                                                                      \
    OPTION_VALUE("server", target, "ADDRESS", "of `brim slurm serve` (the controller, port 6820)")

/* The flag's value, or else the setting, or else the controller's host. */
char *slurm_options_server(const char *flag, GError **error);

/* Holds back SIGTERM and SIGINT, in this thread and those that it starts. */
void slurm_hold_signals(void);
/* False if one of them came, before or during the wait. */
bool slurm_rest(double seconds);
