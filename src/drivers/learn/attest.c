#include "drivers/learn/attest.h"

#include <math.h>

#include "io/formats/watts.h"
#include "io/host/burner.h"
#include "io/host/clock.h"
#include "io/host/command.h"
#include "io/host/machine.h"

/* Of each level, for fans, clocks and meters to settle. */
#define SETTLING 0.3
#define READINGS 7
#define METER_SECONDS 30
#define SPEED_SECONDS 2.0

static bool read_watts(const AttestPlan *plan, double *watts, GError **error)
{
    *watts = plan->sensor ? sensor_watts(plan->sensor, clock_steady()) : 0;
    if (!plan->meter)
        return true;
    g_autoptr(GString) text = host_command((const char *[]){"/bin/sh", "-c", plan->meter, NULL},
                                           NULL, METER_SECONDS, error);
    if (text && watts_in_text(g_strstrip(text->str), watts, error))
        return true;
    g_prefix_error(error, "--meter: ");
    return false;
}

static void wait_until(const AttestPlan *plan, size_t level, double load, double began,
                       double share)
{
    for (double done; (done = (clock_steady() - began) / plan->seconds) < share;) {
        plan->progress(((double)level + done) / (double)plan->levels, load);
        g_usleep((gulong)(1e6 * fmin(0.25, (share - done) * plan->seconds)));
    }
}

/* Returns the load that the machine really had. */
static double measure(const AttestPlan *plan, const Machine *machine, size_t level,
                      PowerPoint *point, GError **error)
{
    double began = clock_steady(), watts = 0, count = 0;
    Counters before, after;
    machine_read_counters(machine, &before);
    wait_until(plan, level, point->load, began, SETTLING);
    if (plan->sensor)
        sensor_watts(plan->sensor, clock_steady());
    for (int reading = 1; reading <= READINGS; reading++) {
        wait_until(plan, level, point->load, began, SETTLING + (1 - SETTLING) * reading / READINGS);
        if (!read_watts(plan, &watts, error))
            break;
        point->watts += isnan(watts) ? 0 : watts;
        count += !isnan(watts);
        /* A slow meter gets fewer readings, not more time. */
        if (clock_steady() > began + plan->seconds)
            break;
    }
    point->watts /= count;
    machine_read_counters(machine, &after);
    return machine_load(&before, &after, clock_steady() - began);
}

bool attest_run(const AttestPlan *plan, Node *node, double *stray, GError **error)
{
    bool has_watts = plan->sensor || plan->meter;
    AttestPlan own = *plan;
    own.levels = has_watts ? plan->levels : 1;
    own.seconds = has_watts ? plan->seconds : fmin(plan->seconds, SPEED_SECONDS);
    if (has_watts)
        node->curve = (PowerCurve){.points = g_new0(PowerPoint, own.levels), .count = own.levels};
    Machine *machine = machine_open("");
    node->model = machine_model(machine);
    node->cores = burner_cpus();
    node->memory = machine_memory(machine).total;
    *stray = 0;
    for (size_t level = 0; level < own.levels && !*error; level++) {
        PowerPoint point = {has_watts ? (double)level / (double)(own.levels - 1) : 1, 0};
        Burner *burner = burner_start(point.load);
        *stray = fmax(*stray, fabs(measure(&own, machine, level, &point, error) - point.load));
        node->gflops = burner_stop(burner);
        if (has_watts && !*error && !(point.watts > 0))
            error_set(error, ERROR_FAILED, "the %s shows no power at %.0f%% load",
                      plan->meter ? "meter" : "sensor", 100 * point.load);
        if (has_watts)
            node->curve.points[level] = point;
    }
    machine_destroy(machine);
    return !*error;
}
