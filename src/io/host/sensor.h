#pragma once

/* The machine's own power sensors: hwmon and RAPL. */

#include "base/error.h"

typedef struct Sensor Sensor;

/* "", or $BRIM_SYS_ROOT where the machine's /sys is mounted below another folder. */
const char *sensor_root(void);

/* Opens the best readable sensor: one for the whole machine, or else one for its processors. If
 * there is none, the error says why. */
Sensor *sensor_open(const char *root, double now, GError **error);
void sensor_destroy(Sensor *sensor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sensor, sensor_destroy)

/* Returns the sensor's name for the source column of a cluster file. */
const char *sensor_source(const Sensor *sensor);
/* The mean since the last reading, or for a gauge the present watts; NAN on failure. A counter can
 * wrap twice within a few minutes, so read it more often than that. */
double sensor_watts(Sensor *sensor, double now);
