#pragma once

/* Prints the advice for one job, script or command. */

#include "drivers/learn/recommendation.h"

typedef struct {
    Recommendation advice;
    size_t count;
    char *options;    /* what to add to the command line, or NULL */
    const char *tool; /* that takes them */
    const char *script;
    GArray *changes; /* ScriptChange; NULL unless it is about a script */
    bool is_edited;
    GPtrArray *notes; /* sentences; NULL while there are none */
} Answer;

void answer_note(Answer *answer, const char *format, ...) G_GNUC_PRINTF(2, 3);
void answer_print(const Answer *answer, bool as_json);
void answer_clear(Answer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)

/* "96% less", "40% more" or "the same"; NULL if unknown. */
char *answer_describe_saving(double saved);
/* "a, b and c". It skips those that are NULL. */
char *answer_join(const char *first, const char *second, const char *third);

#define ANSWER_CACHE_NOTE                                                                          \
    "The scheduler's figure for memory may include page cache, so less may do. It is also "        \
    "sampled, in Slurm by "                                                                        \
    "default every 30 seconds, so it can miss a brief peak."
