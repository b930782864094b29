#pragma once

/* What the commands for Kubernetes share. */

#include "apps/cli/options.h"
#include "drivers/kube/client.h"

/* Entries that fill in a KubeSetup. */
#define OPTIONS_KUBE(setup)                                                                        \
    OPTION_VALUE("kubeconfig", &(setup)->kubeconfig, "FILE",                                       \
                 "in place of $KUBECONFIG, ~/.kube/config or the pod's account"),                  \
        OPTION_VALUE("context", &(setup)->context, "NAME", "of the kubeconfig (its current one)")
