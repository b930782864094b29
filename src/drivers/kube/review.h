#pragma once

/* What a cluster and brim's rights in it allow, found out by asking. Nothing is changed. */

#include "drivers/kube/usage_source.h"

typedef enum {
    KUBE_LOOK,  /* report, advise and waste */
    KUBE_SERVE, /* serve and undo */
    KUBE_STEPS,
} KubeStep;

extern const char *const kube_step_names[KUBE_STEPS];

typedef struct {
    const char *verb;
    const char *resource;  /* with any subresource, as in a Role */
    const char *group;     /* this and the next two may be NULL */
    const char *namespace; /* NULL for all of them */
    const char *name;
    KubeStep step; /* the first that needs it; KUBE_STEPS if none does */
    bool is_held;
} KubeRight;

/* Such as "update leases/brim in kube-system". */
char *kube_right_text(const KubeRight *right);

typedef struct {
    char *version;
    GArray *rights;                  /* KubeRight: all that are needed, and others that are held */
    GPtrArray *blockers[KUBE_STEPS]; /* why each step cannot work; empty if it can */
    GPtrArray *warnings;
    size_t nodes;
    size_t sampled_nodes;
    size_t sampled_containers;
} KubeReview;

/* False, with error, if the API server cannot be asked. */
bool kube_review(KubeClient *client, UsageSource *source, KubeReview *review, GError **error);
void kube_review_clear(KubeReview *review);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KubeReview, kube_review_clear)
