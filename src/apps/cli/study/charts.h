#pragma once

/* The charts that several studies share. */

#include "base/node.h"
#include "drivers/replay/pairs.h"
#include "drivers/replay/time_series.h"
#include "io/report/chart.h"

void charts_begin_time(Report *report, const char *title, const char *caption,
                       const char *quantity);
/* Adds a line of the means. With is_shaded, it is shaded up to the highs. step is in seconds. */
void charts_add_time_series(Report *report, const char *name, const TimeSeries *time_series,
                            double step, bool is_shaded);

/* Predicted against actual. */
void charts_begin_pairs(Report *report, const char *caption, Style style, const char *predicted,
                        const char *actual);
void charts_add_pairs(Report *report, const char *name, const Pairs *pairs);

/* How often something happened against the risk that was stated for it. */
void charts_begin_calibration(Report *report, const char *seen);
/* A point of a series that is MARK_POINTS. One whose x is NAN is left out. */
void charts_add_point(Report *report, const char *name, double x, double y, const char *label);

void charts_begin_bars(Report *report, const char *title, const char *caption, Axis axis);
void charts_add_bar(Report *report, const char *name, double value);

/* Adds a chart of a few nodes, from the most efficient to the least. */
void charts_add_power_curves(Report *report, const Node *nodes, size_t count);
