#pragma once

/* The most kinds of counted resource, such as "gpu", that a machine can have. A judgement: machines
 * have one or two, and every task carries a count for each kind. */
#define RESOURCE_KINDS 16

/* What a task holds for as long as it runs, and cannot share as it does the CPU. */
enum {
    RESOURCE_MEMORY = RESOURCE_KINDS, /* bytes */
    RESOURCE_PROCESSES,               /* and threads */
    RESOURCES,
};
