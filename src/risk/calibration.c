#include "risk/calibration.h"

#include <math.h>

/* Past a thousandfold tightening the cause is not the forecast's width. */
#define MOST_DEBT 7.0

void calibration_observe(Calibration *calibration, bool overloaded, double stated_risk)
{
    double debt = calibration->debt + (overloaded ? 1 : 0) - stated_risk;
    calibration->debt = fmin(fmax(debt, 0), MOST_DEBT);
}

double calibration_risk(const Calibration *calibration, double stated_risk)
{
    return stated_risk * exp(-calibration->debt);
}
