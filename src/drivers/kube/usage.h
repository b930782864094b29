#pragma once

/* What containers and nodes were last seen to use, whichever source it comes from. */

#include "base/kube.h"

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
    bool is_repeat; /* the read before had this very sample */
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

/* Which source to read, and how. */
typedef struct {
    char *prometheus; /* its URL; NULL to ask the kubelets */
    char *token_file; /* this and the rest may be NULL */
    char *ca_file;
    char **labels;         /* NAME=VALUE, which pick one cluster where Prometheus has several */
    char *kubelet_ca_file; /* where the cluster's own CA did not sign the kubelets' certificates */
} UsageSetup;

void usage_setup_clear(UsageSetup *setup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UsageSetup, usage_setup_clear)

/* A node, as the API server lists it. */
typedef struct {
    const char *name;
    const char *address; /* its InternalIP; NULL or "" if it has none */
    int port;            /* of its kubelet; 0 for the usual one */
} UsageNode;

/* UsageNode for each KubeNode, whose text they share. */
GArray *usage_nodes_of(const GPtrArray *nodes);
