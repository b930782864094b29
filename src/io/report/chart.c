#include "io/report/chart.h"

#include "io/report/contents.h"
#include "io/report/terminal.h"

/* A longer name is cut, so that a legend fits its chart. */
#define MOST_NAME_CHARACTERS 48

static json_t *json_of_axis(Axis axis)
{
    const char *unit = axis.style == AS_SHARE     ? "share"
                       : axis.style == AS_SECONDS ? "seconds"
                       : axis.style == AS_TEXT    ? "names"
                                                  : "number";
    return json_pack("{ss ss sb}", "title", axis.title, "unit", unit, "log", axis.is_log);
}

static json_t *json_of_name(const char *name)
{
    g_autofree char *safe = terminal_safe(name, MOST_NAME_CHARACTERS);
    return json_string(safe);
}

static json_t *last_of(const json_t *array)
{
    return json_array_get(array, json_array_size(array) - 1);
}

static json_t *latest_series(const Report *report)
{
    return json_object_get(last_of(report->charts), "series");
}

void chart_begin(Report *report, const char *title, const char *caption, Axis x, Axis y)
{
    json_array_append_new(report->charts,
                          json_pack("{ss ss so so s[]}", "title", title, "caption", caption, "x",
                                    json_of_axis(x), "y", json_of_axis(y), "series"));
}

void chart_series(Report *report, const char *name, Mark mark)
{
    static const char *const marks[] = {"line", "points", "cloud", "bars", "level", "diagonal"};
    json_auto_t *own = json_of_name(name);
    json_t *series = latest_series(report);
    if (!json_equal(own, json_object_get(last_of(series), "name")))
        json_array_append_new(series,
                              json_pack("{sO ss s[]}", "name", own, "mark", marks[mark], "points"));
}

void chart_point(Report *report, Point point)
{
    json_t *own =
        json_pack("{so so so* so*}", "x", json_of_real(point.x), "y", json_of_real(point.y),
                  "label", point.label ? json_of_name(point.label) : NULL, "high",
                  point.high > point.y && point.high > 0 ? json_of_real(point.high) : NULL);
    json_array_append_new(json_object_get(last_of(latest_series(report)), "points"), own);
}

void chart_level(Report *report, const char *name, double x, double y)
{
    chart_series(report, name, MARK_LEVEL);
    chart_point(report, (Point){x, .y = y});
}
