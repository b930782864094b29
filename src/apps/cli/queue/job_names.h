#pragma once

/* The ways to name jobs: by id (7, 7-9), by batch (b2), by number in a batch (b2.5), and by state,
 * name or group. The daemon turns all but the first into ids. */

#include "apps/cli/options.h"
#include "base/selection.h"

typedef struct {
    char *state, *name, *group;
} JobFilter;

#define JOB_FILTER_OPTIONS(filter)                                                                 \
    OPTION_VALUE("state", &(filter)->state, "STATE",                                               \
                 "only jobs in this state, such as failed,lost"),                                  \
        OPTION_VALUE("name", &(filter)->name, "TEXT",                                              \
                     "only those with this name; * stands for any text"),                          \
        OPTION_VALUE("group", &(filter)->group, "NAME", "only those in this group")

bool job_filter_is_set(const JobFilter *filter);
void job_filter_clear(JobFilter *filter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobFilter, job_filter_clear)

#define STATES_UNFINISHED (STATES_ALL & ~STATES_ENDED)

/* The batch that a word such as "b2" names, or 0. */
int64_t job_names_batch(const char *word);
/* The ids, which may be none. A batch or a filter stands for those of its jobs that the scope
 * selects, unless the filter has states. The filter may be NULL. */
char **job_names_resolve(char *const *words, const JobFilter *filter, Selection scope,
                         GError **error);
/* The same, where no words and no filter mean something else. So if they match no job, it says so
 * and returns NULL with no error. */
char **job_names_resolve_some(char *const *words, const JobFilter *filter, Selection scope,
                              GError **error);
/* For a command whose operand is one job. */
char **job_names_parse_one(const Usage *usage, char *const *argv, GError **error);
/* For --after: ids, with each batch as one word. */
char **job_names_needs(char *const *words, GError **error);
