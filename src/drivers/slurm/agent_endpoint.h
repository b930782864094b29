#pragma once

/* What agents and users send to the advisor, signed with munge. */

#include "drivers/slurm/advisor.h"
#include "io/host/slurm_jobs.h"
#include "io/net/http.h"

#define ENDPOINT_SAMPLES_PATH "/v1/slurm/samples"
#define ENDPOINT_ETA_PATH "/v1/slurm/eta"
/* The text begins so, which keeps a signature for anything else from being used here. */
#define ENDPOINT_ETA_PREFIX "brim eta 1 "
#define ENDPOINT_MOST_JOBS 4096
#define ENDPOINT_MOST_INTERVAL 600

typedef struct AgentEndpoint AgentEndpoint;

/* It answers in a thread of its own, so a slow controller does not hold it up. */
AgentEndpoint *endpoint_open(Advisor *advisor, const char *address, const char *munge_socket,
                             GError **error);
void endpoint_destroy(AgentEndpoint *endpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AgentEndpoint, endpoint_destroy)

const char *endpoint_address(const AgentEndpoint *endpoint);
/* What an agent signs. uses has JobUse. */
char *endpoint_samples_text(const char *node, double interval, const GArray *uses);
