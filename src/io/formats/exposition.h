#pragma once

/* Prometheus's text format, in which a kubelet gives its metrics. */

#include "io/formats/source.h"

/* labels maps names to values, and has the metric's name as "__name__", until the call returns.
 * time is in Unix seconds, or NAN if the line has none. */
typedef void ExpositionSample(void *reader, GHashTable *labels, double value, double time);

bool exposition_read(Source *source, ExpositionSample *take, void *reader, GError **error);
