#pragma once

/* Job logs in any format that brim knows, told apart by their content. */

#include "base/logged.h"
#include "io/formats/rows.h"

typedef struct Accounting Accounting;

struct Accounting {
    Reading *reading;
    /* Gets each job that ran and ended. The job's text lasts only for the call. */
    void (*take)(const Accounting *accounting, const LoggedJob *job);
    void *target;

    /* Set by the reader before the first job. */
    const char *file;
    double processors; /* of the machine, or NAN */
    double epoch;      /* the Unix time at which the log's clock reads 0 */
    bool is_dated;     /* else the log does not say, and its epoch is 0 */
};

/* error must not be NULL. */
bool accounting_read(Accounting *accounting, const char *path, GError **error);

/* For the readers: hands the job on, or counts why it is of no use. */
void accounting_offer(Accounting *accounting, LoggedJob *job, size_t line);

#define SKIP_NOT_ENDED "still waiting or running"
