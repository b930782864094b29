#pragma once

/* What Slurm's sacct prints, as a table or as JSON. Steps are folded into their job. */

#include "formats/accounting.h"

#define SACCT_FIELDS                                                                               \
    "JobID,User,Partition,Submit,Start,End,Elapsed,Timelimit,AllocCPUS,ReqMem,TotalCPU,MaxRSS,"    \
    "State,JobName"
#define SACCT_COMMAND "sacct -a -P -D -S now-52weeks -o " SACCT_FIELDS

extern const Dialect sacct_dialect;

bool sacct_read(Rows *rows, Accounting *accounting, GError **error);

bool sacct_json_read(Source *source, Accounting *accounting, GError **error);

/* Sets whether the job failed, from a state such as "CANCELLED by 0", and offers it if it has
 * ended. */
void sacct_offer(Accounting *accounting, LoggedJob *job, const char *state, size_t line);
