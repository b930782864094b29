#pragma once

/* Entries that fill in a UsageSetup. */

#include "apps/cli/options.h"
#include "drivers/kube/usage.h"

#define OPTIONS_PROMETHEUS(setup)                                                                  \
    OPTION_VALUE("prometheus", &(setup)->prometheus, "URL", "read usage from this Prometheus"),    \
        OPTION_VALUE("prometheus-token", &(setup)->token_file, "FILE", "its bearer token"),        \
        OPTION_VALUE("prometheus-ca", &(setup)->ca_file, "FILE", "the CA of its certificate"),     \
        OPTION_LIST("prometheus-label", &(setup)->labels, "L=V",                                   \
                    "only its series with this label, such as cluster=prod")

#define OPTIONS_USAGE(setup)                                                                       \
    OPTIONS_PROMETHEUS(setup),                                                                     \
        OPTION_VALUE("kubelet-ca", &(setup)->kubelet_ca_file, "FILE",                              \
                     "the CA of the kubelets' certificates (the cluster's)")
