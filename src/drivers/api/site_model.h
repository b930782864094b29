#pragma once

/* What the API has learned. It starts from the later of two files in the home: what
 * `brim train` left, and what it has itself learned from reports. The calibration is kept
 * in the accounting store. */

#include "core/cpu/usage_training.h"
#include "core/risk/risk_controller.h"
#include "drivers/learn/trained.h"

/* Zeroed memory but for the home has not looked yet. */
typedef struct {
    const Home *home;
    Trained trained;
    UsageLearner *learner;
    double unsaved_step; /* of the reports since the last save; 0 if there are none */
    double save_at;
    RiskController calibration;
} SiteModel;

UsageLearner *site_model_learner(SiteModel *model);
/* After a report. It saves now and then. */
void site_model_keep_up(SiteModel *model, double step, double now);
void site_model_forget(SiteModel *model);
void site_model_close(SiteModel *model);
