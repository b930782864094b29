#include "drivers/learn/calibration.h"

#include "io/store/models.h"

const Layout calibration_layout[] = {
    LAYOUT_NUMBER(RiskController, debt, double),
    LAYOUT_NUMBER(RiskController, near_debt, double),
    {0},
};

static bool is_sound(const void *controller)
{
    return risk_controller_is_sound(controller);
}

static const ModelFormat formats[] = {
    [CALIBRATION_QUEUE] = {"calibration", 1, calibration_layout, is_sound},
    [CALIBRATION_SLURM] = {"slurm-calibration", 1, calibration_layout, is_sound},
    [CALIBRATION_API] = {"api-calibration", 1, calibration_layout, is_sound},
};

RiskController calibration_load(Store *store, CalibrationOwner owner)
{
    RiskController controller;
    return store && store_model(store, &formats[owner], &controller) ? controller
                                                                     : (RiskController){0};
}

void calibration_save(Store *store, CalibrationOwner owner, const RiskController *controller)
{
    store_save_model(store, &formats[owner], controller);
}
