#pragma once

/* The charts of a report, which web/charts.js draws. One that has only guides is left out. */

#include "io/report/report.h"

typedef struct {
    const char *title;
    Style style; /* AS_TEXT for bars, which go by their points' labels */
    bool is_log;
} Axis;

typedef enum {
    MARK_LINE,
    MARK_POINTS, /* a few, joined in their order */
    MARK_CLOUD,
    MARK_BARS,
    MARK_LEVEL,    /* a guide through one point, of which x or y is NAN */
    MARK_DIAGONAL, /* a guide where x equals y; it has no points */
} Mark;

typedef struct {
    double x;
    double y;          /* NAN leaves a gap */
    const char *label; /* may be NULL */
    double high;       /* a line is shaded up to it, where it is above y */
} Point;

void chart_begin(Report *report, const char *title, const char *caption, Axis x, Axis y);
/* Goes on with the chart's latest series if that has this name. A name has one colour on a page. */
void chart_series(Report *report, const char *name, Mark mark);
void chart_point(Report *report, Point point);
/* A MARK_LEVEL series with its point. */
void chart_level(Report *report, const char *name, double x, double y);
