#pragma once

/* A RiskController, kept in a store so that it outlives the process. */

#include "base/layout.h"
#include "core/risk/risk_controller.h"
#include "io/store/store.h"

typedef enum {
    CALIBRATION_QUEUE,
    CALIBRATION_SLURM,
    CALIBRATION_API,
} CalibrationOwner;

/* For a model that holds one. */
extern const Layout calibration_layout[];

/* A new one unless the store, which may be NULL, has one that can be used. */
RiskController calibration_load(Store *store, CalibrationOwner owner);
/* Within the caller's transaction. */
void calibration_save(Store *store, CalibrationOwner owner, const RiskController *controller);
