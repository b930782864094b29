#pragma once

/* One srun, which waits for an allocation and then joins the broker to the worker there. */

#include "base/allocation.h"
#include "base/batch.h"
#include "io/net/channel.h"

typedef struct Srun Srun;

typedef struct {
    /* After a state that is an end, nothing more comes, and the handler must destroy the Srun. */
    void (*changed)(Srun *srun, void *data);
    void (*received)(Srun *srun, Message *message, void *data);
    void *data;
} SrunHandlers;

/* The batch must outlive it. It takes the request over. A failure comes as a state too. */
Srun *srun_start(const Batch *batch, AllocationState request, char *const *environment,
                 SrunHandlers handlers);
void srun_destroy(Srun *srun);

const AllocationState *srun_state(const Srun *srun);
/* NULL unless the worker is there to take messages. */
Channel *srun_channel(const Srun *srun);
/* Says why Slurm keeps it waiting. */
void srun_set_reason(Srun *srun, const char *reason);
/* Gives the allocation back, or takes back the request. */
void srun_release(Srun *srun);
