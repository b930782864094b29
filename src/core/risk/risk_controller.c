#include "core/risk/risk_controller.h"

#include <math.h>

/* All of these were chosen on the surf and vm traces. The share of the stated risk that it aims at:
 * overloads come in runs, so a trace needs room below it. */
#define AIM 0.75
/* Shared bursts have heavier tails than a normal variable, by this factor. */
#define HEAVY_TAILS 1.35
/* A near miss is a step that was forecast to be this many times as likely as the risk, or less. It
 * counts as this part of an overload. */
#define NEAR 10
#define NEAR_WEIGHT 0.3
/* The debt that doubles the cores kept free, and the credit that frees them all. */
#define DOUBLING 30.0
/* The debt that tightens the risk by e. */
#define TIGHTENING 40.0
/* Past this the cause is not the forecasts' width. */
#define MOST_DEBT 300.0

bool risk_controller_is_sound(const RiskController *controller)
{
    return controller->debt >= -DOUBLING && controller->debt <= MOST_DEBT &&
           controller->near_debt >= 0 && controller->near_debt <= MOST_DEBT;
}

void risk_controller_observe(RiskController *controller, bool overloaded, double surprise,
                             double stated_risk, size_t nodes)
{
    double weight = 1 / sqrt(fmax((double)nodes, 1));
    double debt = controller->debt + weight * ((overloaded ? 1 : 0) - AIM * stated_risk);
    double near = fmin(NEAR * stated_risk, 0.5);
    double near_debt = controller->near_debt + weight * ((surprise < near ? 1 : 0) - near);
    controller->debt = fmin(fmax(debt, -DOUBLING), MOST_DEBT);
    controller->near_debt = fmin(fmax(near_debt, 0), MOST_DEBT);
}

static double owed(const RiskController *controller)
{
    return controller->debt + NEAR_WEIGHT * controller->near_debt;
}

double risk_controller_risk(const RiskController *controller, double stated_risk)
{
    return stated_risk * exp(-fmax(owed(controller), 0) / TIGHTENING);
}

double risk_controller_burst_headroom(const RiskController *controller, double stated_risk)
{
    /* A normal variable passes the root's deviations with less than that probability. */
    return HEAVY_TAILS * sqrt(-2 * log(stated_risk)) * (1 + owed(controller) / DOUBLING);
}
