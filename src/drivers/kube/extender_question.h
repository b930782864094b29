#pragma once

/* The JSON of what the scheduler asks an extender, and of the answers. */

#include "drivers/kube/objects.h"

/* The scheduler sends names where it takes the extender to know the nodes, and else whole nodes. */
typedef struct {
    json_t *body;
    KubePod *pod;
    const json_t *nodes; /* as they came */
    const char **names;
    size_t count;
    bool has_whole_nodes;
} ExtenderQuestion;

/* The question must be zeroed first. */
bool extender_question_read(ExtenderQuestion *question, const char *body, size_t length,
                            GError **error);
void extender_question_clear(ExtenderQuestion *question);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExtenderQuestion, extender_question_clear)

/* Each takes one value for each node. A refusal is unresolvable, so that the scheduler evicts
 * nobody to make room. */
json_t *extender_answer_filter(const ExtenderQuestion *question, const char *const *reasons);
json_t *extender_answer_scores(const ExtenderQuestion *question, const int *scores);
