#pragma once

/* The machine's load over the last minutes, beside what was forecast. It lives on the main loop. */

#include <jansson.h>

#include "drivers/queue/queue.h"

/* The seconds between samples, and the samples that are kept. A judgement: the dashboard then shows
 * ten minutes, and sampling costs next to nothing. */
#define LOAD_SECONDS 2
#define LOAD_SAMPLES 300

typedef struct LoadLog LoadLog;

/* margin is the share above the cores that is not yet overload. */
LoadLog *load_log_new(Queue *queue, double margin);
void load_log_destroy(LoadLog *log);

/* Cores in use; NAN before the first sample. */
double load_log_busy(const LoadLog *log);
/* One for each horizon. */
const LoadView *load_log_forecast(const LoadLog *log);
json_t *load_log_json(const LoadLog *log);
