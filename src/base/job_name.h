#pragma once

/* What a batch job's name says about it. */

#include <stdbool.h>

/* Whether jobs that share this name can be taken to do the same work. That is not so for a name
 * that the scheduler chose, such as "wrap" or "bash", nor for one with a UUID, which a workflow
 * engine gives to all the steps of a run. */
bool job_name_is_own(const char *name);
/* Whether a workflow engine has submitted the job, and so keeps looking for it in its partition. */
bool job_name_is_of_workflow(const char *name, const char *comment);
