#pragma once

/* What advise and waste share: the chosen workloads, each with its advice. */

#include "apps/cli/kube/look.h"
#include "drivers/kube/workload_advice.h"

typedef struct {
    Look look;
    char *namespace; /* NULL for all, once it has begun */
    Workloads *workloads;
    GHashTable *past;
    WorkloadUse *use;
    GArray *advice; /* WorkloadAdvice */
    gboolean is_everywhere;
    gboolean may_change_qos;
} Survey;

/* Entries that choose the workloads, and how to advise them. */
#define OPTIONS_SURVEY(survey)                                                                     \
    OPTION_LETTER_VALUE("namespace", 'n', &(survey)->namespace, "NAME",                            \
                        "only this one (the context's)"),                                          \
        OPTION_FLAG("all-namespaces", 'A', &(survey)->is_everywhere, "every namespace"),           \
        OPTION_FLAG("change-qos", 0, &(survey)->may_change_qos,                                    \
                    "let advice change the pods' QoS class")

/* As look_begin. */
bool survey_begin(Survey *survey, const Usage *own, char **argv, GError **error);
/* Reads the cluster and its history, and advises. */
bool survey_read(Survey *survey, GError **error);
void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

/* Such as "deployment/web". */
char *survey_name(const KubeWorkload *workload);
/* What a patch would change, summed over the running pods. */
typedef struct {
    double requested[KUBE_RESOURCES];
    double saved[KUBE_RESOURCES]; /* below 0 where they must request more */
} Saving;

void survey_add_saving(Saving *saving, const WorkloadAdvice *advice);
/* Adds a sentence on the saving of all the advice, and the figures in it. */
void survey_tell_saving(const Survey *survey);
/* The kubectl command that applies the advice; NULL if there is none. */
char *survey_command(const Survey *survey, const WorkloadAdvice *advice);
/* Prints those of the first workloads, each below a comment on any change of its QoS class. If they
 * follow other text, an empty line comes first. */
void survey_print_commands(const Survey *survey, size_t most, bool follows_text);

extern const char *const survey_qos_names[];
