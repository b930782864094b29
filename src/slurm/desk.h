#pragma once

/* What agents and users send to the advisor, signed with munge. */

#include "host/slurm_jobs.h"
#include "net/http.h"
#include "slurm/advisor.h"

#define DESK_SAMPLES_PATH "/v1/slurm/samples"
#define DESK_ETA_PATH "/v1/slurm/eta"
/* The text begins so, which keeps a signature for anything else from being used here. */
#define DESK_ETA_PREFIX "brim eta 1 "
#define DESK_MOST_JOBS 4096
#define DESK_MOST_INTERVAL 600

typedef struct Desk Desk;

/* It answers in a thread of its own, so a slow controller does not hold it up. */
Desk *desk_open(Advisor *advisor, const char *address, const char *munge_socket, GError **error);
void desk_destroy(Desk *desk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Desk, desk_destroy)

const char *desk_address(const Desk *desk);
/* What an agent signs. uses has JobUse. */
char *desk_samples_text(const char *node, double interval, const GArray *uses);
