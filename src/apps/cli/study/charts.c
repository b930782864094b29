#include "apps/cli/study/charts.h"

#include <math.h>

#include "base/order.h"
#include "base/units.h"
#include "core/energy/power.h"

/* The power curves in a chart, and the line segments in each. More would only clutter it. */
#define MOST_CURVES 6
#define CURVE_STEPS 20

void charts_begin_time(Report *report, const char *title, const char *caption, const char *quantity)
{
    chart_begin(report, title, caption, (Axis){"Time from the start", AS_SECONDS, false},
                (Axis){quantity, AS_NUMBER, false});
}

void charts_add_time_series(Report *report, const char *name, const TimeSeries *time_series,
                            double step, bool is_shaded)
{
    chart_series(report, name, MARK_LINE);
    for (size_t i = 0; i < time_series_bins(time_series); i++) {
        Bin bin = time_series_bin(time_series, i);
        chart_point(report, (Point){bin.middle * step, bin.mean, NULL, is_shaded ? bin.high : NAN});
    }
}

void charts_begin_pairs(Report *report, const char *caption, Style style, const char *predicted,
                        const char *actual)
{
    bool is_log = style == AS_SECONDS;
    chart_begin(report, "Predicted against actual", caption, (Axis){predicted, style, is_log},
                (Axis){actual, style, is_log});
    chart_series(report, "exactly right", MARK_DIAGONAL);
}

void charts_add_pairs(Report *report, const char *name, const Pairs *pairs)
{
    chart_series(report, name, MARK_CLOUD);
    for (size_t i = 0; i < pairs->count; i++)
        chart_point(report, (Point){pairs->at[i].predicted, .y = pairs->at[i].actual});
}

void charts_begin_calibration(Report *report, const char *seen)
{
    chart_begin(report, "Was the risk kept?",
                "On or below the line, it happened no more often than stated.",
                (Axis){"Stated risk", AS_SHARE, true}, (Axis){seen, AS_SHARE, true});
    chart_series(report, "as stated", MARK_DIAGONAL);
}

void charts_add_point(Report *report, const char *name, double x, double y, const char *label)
{
    if (isnan(x))
        return;
    chart_series(report, name, MARK_POINTS);
    chart_point(report, (Point){x, y, .label = label});
}

void charts_begin_bars(Report *report, const char *title, const char *caption, Axis axis)
{
    chart_begin(report, title, caption, (Axis){"", AS_TEXT, false}, axis);
    chart_series(report, axis.title, MARK_BARS);
}

void charts_add_bar(Report *report, const char *name, double value)
{
    chart_point(report, (Point){0, value, .label = name});
}

static double watts_for_work(const Node *node)
{
    return power_at(&node->curve, 1) / (node->cores * node->speed);
}

static int thriftiest_first(const void *a, const void *b)
{
    return compare_numbers(watts_for_work(*(const Node *const *)a),
                           watts_for_work(*(const Node *const *)b));
}

void charts_add_power_curves(Report *report, const Node *nodes, size_t count)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        if (power_is_known(&nodes[i].curve))
            g_ptr_array_add(known, (void *)&nodes[i]);
    g_ptr_array_sort(known, thriftiest_first);
    chart_begin(
        report, "Power curves",
        "Up to six nodes, from the one that does most work for a watt to the one that does least.",
        (Axis){"Load", AS_SHARE, false}, (Axis){"Watts", AS_NUMBER, false});
    size_t shown = MIN(known->len, MOST_CURVES);
    for (size_t i = 0; i < shown; i++) {
        const Node *node = known->pdata[i ? i * (known->len - 1) / (shown - 1) : 0];
        g_autofree char *name =
            g_strdup_printf("%s, %s", node->name, units_named_cores(node->cores).text);
        chart_series(report, name, MARK_LINE);
        for (int step = 0; step <= CURVE_STEPS; step++) {
            double load = (double)step / CURVE_STEPS;
            chart_point(report, (Point){load, .y = power_at(&node->curve, load)});
        }
    }
}
