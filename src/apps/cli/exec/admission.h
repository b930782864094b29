#pragma once

/* Waits until a command may run, and stays in touch with the daemon while it does. Where no daemon
 * answers, commands run one a core. */

#include "apps/cli/client.h"
#include "base/batch.h"
#include "base/exec.h"
#include "base/job.h"
#include "io/host/child.h"

typedef struct {
    ExecRequest request;
    const Batch *batch;
    const Job *job;
    Client *client; /* NULL without a home */
    bool is_alone;  /* it has given up on the daemon */
} Admission;

/* Gives EXEC_START, EXEC_START_NICED or EXEC_CANCELLED. */
ExecAnswer admission_await(Admission *admission);
/* Returns once the command has ended, and the daemon has been told. */
ExecResult admission_follow(Admission *admission, Child *child);
void admission_clear(Admission *admission);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Admission, admission_clear)
