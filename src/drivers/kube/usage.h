#pragma once

/* What containers and nodes were last seen to use, whichever source it comes from. */

#include <glib.h>

typedef struct {
    const char *node; /* "" if the source does not say */
    /* These three are "" for a whole node. */
    const char *namespace;
    const char *pod;
    const char *container;
    double time;    /* the sample's own, in Unix seconds. It repeats until there is a new sample */
    double seconds; /* up to time, over which cores is the mean; NAN with it */
    double cores;   /* NAN until there are two samples, unless the container has just started */
    double memory;  /* the working set in bytes, or NAN */
} KubeSample;

/* Each container and node is here at most once. One that is missing is unknown, not idle. A pod
 * that is gone may linger for some minutes, with an old time. */
typedef struct {
    GArray *containers;  /* KubeSample; neither whole pods nor pause containers */
    GArray *nodes;       /* KubeSample, with all that runs there, in pods or not */
    GPtrArray *troubles; /* sentences, such as one for each kubelet that did not answer */
    GStringChunk *text;
} KubeUsage;

KubeUsage *kube_usage_new(void);
void kube_usage_destroy(KubeUsage *usage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KubeUsage, kube_usage_destroy)
