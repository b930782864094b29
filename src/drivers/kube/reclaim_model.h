#pragma once

/* All that the Kubernetes driver learns, in fixed space: some megabytes, so keep it on the heap.
 * Zeroed memory has learned nothing. Load and save it with store_model and store_save_model, and
 * zero it again if loading fails. */

#include "core/cpu/rise.h"
#include "core/risk/peak_model.h"
#include "core/risk/risk_controller.h"
#include "drivers/kube/like_pods.h"
#include "io/store/models.h"

typedef struct ReclaimModel {
    PeakModel peaks;
    RiskController calibration;
    RiseTable rises;
    double peaks_until; /* the latest prediction that was learned from, so none counts twice */
    LikePodsTable like_pods;
} ReclaimModel;

extern const ModelFormat reclaim_model_format;
