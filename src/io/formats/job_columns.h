#pragma once

/* The columns of a table of jobs. Job CSV has all of sacct's and more, so that a table that mixes
 * their headings loses none. A table is sacct's own if it has only sacct's. */

#include "io/formats/dialect.h"

enum {
    JOB_ID,
    JOB_ID_RAW,
    JOB_SLURM_NAME,
    JOB_USER,
    JOB_UID,
    JOB_PARTITION,
    JOB_ACCOUNT,
    JOB_COMMENT,
    JOB_STATE,
    JOB_EXIT_CODE,
    JOB_SUBMIT,
    JOB_START,
    JOB_END,
    JOB_ELAPSED,
    JOB_ELAPSED_RAW,
    JOB_TIME_LIMIT,
    JOB_TIME_LIMIT_RAW,
    JOB_ALLOC_CPUS,
    JOB_N_CPUS,
    JOB_REQ_CPUS,
    JOB_N_NODES,
    JOB_N_TASKS,
    JOB_REQ_MEM,
    JOB_MAX_RSS,
    JOB_AVE_RSS,
    JOB_TOTAL_CPU,
    JOB_AVE_CPU,
    JOB_CPU_TIME,
    JOB_ALLOC_TRES,
    JOB_REQ_TRES,
    JOB_USED_TRES,
    JOB_SACCT_FIELDS,

    JOB_JOB = JOB_SACCT_FIELDS,
    JOB_ARRAY_TASK,
    JOB_NAME,
    JOB_QUEUE,
    JOB_RUN,
    JOB_LIMIT,
    JOB_CPUS,
    JOB_MEMORY,
    JOB_MEMORY_REQUEST,
    JOB_INPUT_BYTES,
    JOB_GPUS,
    JOB_GPU_TIME,
    JOB_EXIT,
    JOB_CLASS,
    JOB_FIELDS
};

extern const Dialect sacct_dialect, job_csv_dialect;
