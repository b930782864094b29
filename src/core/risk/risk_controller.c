#include "core/risk/risk_controller.h"

#include <math.h>

/* Of the stated risk. Overloads come in runs, so a trace needs room below it. */
#define AIM 0.75
#define HEAVY_TAILS 1.35
#define NEAR 10
#define NEAR_WEIGHT 0.3
/* The debt that doubles the cores kept free, and the credit that frees them all. */
#define DOUBLING 30.0
/* The debt that tightens the risk by e. */
#define TIGHTENING 40.0
/* Past this the cause is not the forecasts' width. */
#define MOST_DEBT 300.0

double risk_controller_slowness(size_t machines)
{
    return sqrt(fmax((double)machines, 1)) - 1;
}

void risk_controller_observe(RiskController *calibration, bool overloaded, double surprise,
                             double stated_risk)
{
    double weight = 1 / (1 + calibration->slowness);
    double debt = calibration->debt + weight * ((overloaded ? 1 : 0) - AIM * stated_risk);
    double near = fmin(NEAR * stated_risk, 0.5);
    double near_debt = calibration->near_debt + weight * ((surprise < near ? 1 : 0) - near);
    calibration->debt = fmin(fmax(debt, -DOUBLING), MOST_DEBT);
    calibration->near_debt = fmin(fmax(near_debt, 0), MOST_DEBT);
}

static double owed(const RiskController *calibration)
{
    return calibration->debt + NEAR_WEIGHT * calibration->near_debt;
}

double risk_controller_risk(const RiskController *calibration, double stated_risk)
{
    return stated_risk * exp(-fmax(owed(calibration), 0) / TIGHTENING);
}

double risk_controller_burst_headroom(const RiskController *calibration, double stated_risk)
{
    /* A normal variable passes the root's deviations with less than that probability. */
    return HEAVY_TAILS * sqrt(-2 * log(stated_risk)) * (1 + owed(calibration) / DOUBLING);
}
