#include "base/allocation.h"

const Field allocation_state_fields[] = {
    NAMED_FIELD(AllocationState, INTEGER, number),
    NAMED_FIELD(AllocationState, INTEGER, stage),
    NAMED_FIELD(AllocationState, INTEGER, slurm_job),
    NAMED_FIELD(AllocationState, BYTES, node),
    NAMED_FIELD(AllocationState, BYTES, devices),
    NAMED_FIELD(AllocationState, BYTES, text),
    NAMED_FIELD(AllocationState, REAL, asked.cores),
    NAMED_FIELD(AllocationState, REAL, asked.memory),
    NAMED_FIELD(AllocationState, REAL, asked.seconds),
    NAMED_FIELD(AllocationState, REAL, asked.gpus),
    NAMED_FIELD(AllocationState, REAL, given.cores),
    NAMED_FIELD(AllocationState, REAL, given.memory),
    NAMED_FIELD(AllocationState, REAL, given.seconds),
    NAMED_FIELD(AllocationState, REAL, given.gpus),
    NAMED_FIELD(AllocationState, REAL, jobs),
    NAMED_FIELD(AllocationState, REAL, ends_at),
    {0},
};

const Field remote_start_fields[] = {
    NAMED_FIELD(RemoteStart, INTEGER, allocation), NAMED_FIELD(RemoteStart, INTEGER, job),
    NAMED_FIELD(RemoteStart, WORDS, argv),         NAMED_FIELD(RemoteStart, WORDS, variables),
    NAMED_FIELD(RemoteStart, REAL, limit),         NAMED_FIELD(RemoteStart, FLAG, gives_way),
    NAMED_FIELD(RemoteStart, FLAG, is_brief),      {0},
};

const Field remote_note_fields[] = {
    NAMED_FIELD(RemoteNote, INTEGER, allocation),
    NAMED_FIELD(RemoteNote, INTEGER, job),
    NAMED_FIELD(RemoteNote, INTEGER, value),
    {0},
};

void allocation_state_clear(AllocationState *state)
{
    fields_clear(allocation_state_fields, state);
}

void remote_start_clear(RemoteStart *start)
{
    fields_clear(remote_start_fields, start);
}

void remote_invert(char *to, const char *from, size_t length)
{
    for (size_t i = 0; i < length; i++)
        to[i] = (char)~from[i];
}
