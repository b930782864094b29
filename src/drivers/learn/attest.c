#include "drivers/learn/attest.h"

#include <math.h>

#include "io/formats/watts.h"
#include "io/host/burner.h"
#include "io/host/caller.h"
#include "io/host/clock.h"
#include "io/host/command.h"
#include "io/host/machine.h"

/* These are judgements. The first SETTLING of each level is not measured, so that fans, clocks and
 * meters settle. The rest is the mean of READINGS, each with a time-out of METER_SECONDS. Measuring
 * only the speed takes at most SPEED_SECONDS. */
#define SETTLING 0.3
#define READINGS 7
#define METER_SECONDS 30
/* With no power to measure, one short level is enough. */
#define SPEED_SECONDS 2.0

static bool read_watts(const AttestSetup *setup, double *watts, GError **error)
{
    *watts = setup->sensor ? sensor_watts(setup->sensor, clock_steady()) : 0;
    if (!setup->meter)
        return true;
    g_autoptr(GString) text = host_command((const char *[]){"/bin/sh", "-c", setup->meter, NULL},
                                           NULL, METER_SECONDS, error);
    if (text && watts_in_text(g_strstrip(text->str), watts, error))
        return true;
    g_prefix_error(error, "--meter: ");
    return false;
}

static void wait_until(const AttestSetup *setup, size_t level, double load, double began,
                       double share)
{
    for (double done; (done = (clock_steady() - began) / setup->seconds) < share;) {
        setup->progress(((double)level + done) / (double)setup->levels, load);
        g_usleep((gulong)(1e6 * fmin(0.25, (share - done) * setup->seconds)));
    }
}

/* Returns the load that the machine really had. */
static double measure(const AttestSetup *setup, const Machine *machine, size_t level,
                      PowerPoint *point, GError **error)
{
    double began = clock_steady(), watts = 0, count = 0;
    Counters before, after;
    machine_read_counters(machine, &before);
    wait_until(setup, level, point->load, began, SETTLING);
    if (setup->sensor)
        sensor_watts(setup->sensor, clock_steady());
    for (int reading = 1; reading <= READINGS; reading++) {
        wait_until(setup, level, point->load, began,
                   SETTLING + (1 - SETTLING) * reading / READINGS);
        if (!read_watts(setup, &watts, error))
            break;
        point->watts += isnan(watts) ? 0 : watts;
        count += !isnan(watts);
        /* A slow meter gets fewer readings, not more time. */
        if (clock_steady() > began + setup->seconds)
            break;
    }
    point->watts /= count;
    machine_read_counters(machine, &after);
    return machine_load(&before, &after, clock_steady() - began);
}

bool attest_run(const AttestSetup *setup, Node *node, double *stray, GError **error)
{
    bool has_watts = setup->sensor || setup->meter;
    AttestSetup own = *setup;
    own.levels = has_watts ? setup->levels : 1;
    own.seconds = has_watts ? setup->seconds : fmin(setup->seconds, SPEED_SECONDS);
    if (has_watts)
        node->curve = (PowerCurve){.points = g_new0(PowerPoint, own.levels), .count = own.levels};
    Machine *machine = machine_open("");
    node->model = machine_model(machine);
    node->cores = caller_cpus();
    node->memory = machine_memory(machine).total;
    *stray = 0;
    for (size_t level = 0; level < own.levels && !*error; level++) {
        PowerPoint point = {has_watts ? (double)level / (double)(own.levels - 1) : 1, 0};
        Burner *burner = burner_start(point.load);
        *stray = fmax(*stray, fabs(measure(&own, machine, level, &point, error) - point.load));
        node->gflops = burner_stop(burner);
        if (has_watts && !*error && !(point.watts > 0))
            error_set(error, ERROR_FAILED, "the %s shows no power at %.0f%% load",
                      setup->meter ? "meter" : "sensor", 100 * point.load);
        if (has_watts)
            node->curve.points[level] = point;
    }
    machine_destroy(machine);
    return !*error;
}
