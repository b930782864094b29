#pragma once

/* What the commands for a cluster share. */

#include "apps/cli/options.h"
#include "io/net/signed.h"

#define SLURM_OVER "over"
/* The one after the dashboard's. Slurm has 6817 to 6820. */
#define SLURM_PORT "8751"
#define OPTION_OVER(target)                                                                        \
    OPTION_VALUE("over-partition", target, "NAME",                                                 \
                 "the one that moved jobs run in (" SLURM_OVER ")")
#define OPTION_MUNGE(target)                                                                       \
    OPTION_VALUE("munge-socket", target, "PATH", "if it is not the one that Slurm uses")
#define OPTION_SERVER(target)                                                                      \
    OPTION_VALUE("server", target, "ADDRESS",                                                      \
                 "of `brim slurm serve` (the controller, port " SLURM_PORT ")")

/* Where `brim slurm serve` may be, and how to sign for it. */
typedef struct {
    char **servers; /* the flag's, or else the setting's, or else each controller's */
    char *munge_socket;
    bool has_asked_slurm;
} ServerOptions;

void server_options_clear(ServerOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ServerOptions, server_options_clear)
/* Fills in what the flags left out. Slurm's answer is needed only where no server is named; call it
 * again to get munge's socket from a controller that was down. */
bool server_options_complete(ServerOptions *options, const char *server, GError **error);
