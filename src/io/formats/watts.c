#include "io/formats/watts.h"

#include <math.h>

#include "base/command.h"
#include "core/energy/power.h"
#include "io/formats/rows.h"

/* More watts or more points are taken for an error in the file. No real node is near either. */
#define MOST_WATTS 1e7
#define MOST_POINTS 1000
#define NUMBER "(-?(?:[0-9]+(?:[.,][0-9]+)*|(?<![\\w.])\\.[0-9]+)(?:e[-+]?[0-9]+)?)"

double watts_in_unit(const char *unit)
{
    /* The percent sign of "w50%" belongs to the load. */
    if (!unit || command_word_in(unit, " w watt watts % "))
        return 1;
    return command_word_in(unit, " kw kilowatt kilowatts ")     ? 1e3
           : command_word_in(unit, " mw milliwatt milliwatts ") ? 1e-3
                                                                : NAN;
}

bool watts_cell(const char *text, Spelling *spelling, double *watts, GError **error)
{
    size_t length = strlen(text);
    while (length && g_ascii_isalpha(text[length - 1]))
        length--;
    g_autofree char *unit = g_ascii_strdown(text + length, -1);
    bool has_unit = !isnan(watts_in_unit(unit));
    g_autofree char *bare = g_strchomp(g_strndup(text, has_unit ? length : strlen(text)));
    if (!cell_number(bare, spelling, watts, error) ||
        !cell_convert(watts, watts_in_unit(has_unit ? unit : spelling->unit), "W or kW", error))
        return false;
    return !(*watts < 0 || *watts > MOST_WATTS) ||
           error_set(error, ERROR_USAGE, "'%.20s' is %s", text,
                     *watts < 0 ? "negative watts" : "too many watts");
}

bool watts_in_text(const char *text, double *watts, GError **error)
{
    /* A lone number is not watts if it has another unit, or a label such as power_mw. */
    static const char *const patterns[] = {NUMBER "\\s*([km]?W|(?:kilo|milli)?watts?)\\b",
                                           "(?s)^(?!.*(?<![a-z])[km]W\\b)[^0-9]*?" NUMBER
                                           "(?! *[a-z])[^0-9]*$"};
    for (size_t i = 0; i < G_N_ELEMENTS(patterns) && strlen(text) < 10000; i++) {
        g_autoptr(GRegex) regex = g_regex_new(patterns[i], G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(regex, text, 0, &match))
            continue;
        g_autofree char *cell = g_match_info_expand_references(match, "\\1\\2", NULL);
        /* A meter that prints 1.234 does not mean a thousand. */
        return watts_cell(cell, &(Spelling){.decimal_mark = strchr(cell, '.') ? '.' : 0}, watts,
                          error);
    }
    return error_set(error, ERROR_USAGE,
                     "'%.80s' is neither one number with no unit nor has one before W", text);
}

enum {
    LOAD,
    TARGET_LOAD,
    ACTUAL_LOAD,
    WATTS,
    POWER,
    ACTIVE_POWER,
    FIELDS
};

static const Heading headings[FIELDS + 1] = {
    [LOAD] = {"load", SHAPE_WORD},
    [TARGET_LOAD] = {"target load", SHAPE_WORD},
    [ACTUAL_LOAD] = {"actual load", SHAPE_WORD},
    [WATTS] = {"watts", SHAPE_NUMBER},
    [POWER] = {"power", SHAPE_NUMBER},
    [ACTIVE_POWER] = {"average active power", SHAPE_NUMBER},
};

static bool cell_load(const char *text, Spelling *spelling, double *load, GError **error)
{
    g_autofree char *bare = g_strchomp(g_strndup(text, strcspn(text, "%")));
    return cell_number(strcasestr(text, "idle") ? "0" : bare, spelling, load, error);
}

static int first_of(const Rows *rows, int from, int to)
{
    while (from < to && !rows_has(rows, from))
        from++;
    return from;
}

bool watts_read_table(const char *path, PowerCurve *curve, GError **error)
{
    static const Dialect dialect = {.headings = headings};
    g_auto(Reading) reading = {0};
    g_autoptr(Source) source = source_open(path, error);
    g_autoptr(Rows) rows =
        source ? rows_open(source, (const Dialect *const[]){&dialect, NULL}, &reading, error)
               : NULL;
    int load = rows ? first_of(rows, LOAD, WATTS) : WATTS,
        watts = rows ? first_of(rows, WATTS, FIELDS) : FIELDS;
    if (load == WATTS || watts == FIELDS)
        return !*error &&
               error_set(error, ERROR_USAGE, "%s:1: needs a header with the columns load and watts",
                         source_name(source));
    *curve = (PowerCurve){.points = g_new(PowerPoint, MOST_POINTS)};
    double highest = 0;
    while (rows_next(rows, error)) {
        PowerPoint point = {rows_value(rows, load, cell_load), rows_value(rows, watts, watts_cell)};
        if (!(point.load >= 0 && point.load <= 100) || isnan(point.watts))
            rows_refuse(rows, "needs a load from 0 to 100%%, and its watts");
        for (size_t i = 0; i < curve->count; i++)
            if (curve->points[i].load == point.load)
                rows_refuse(rows, "repeats the load %g", point.load);
        if (curve->count == MOST_POINTS)
            rows_refuse(rows, "is past the limit of %d rows", MOST_POINTS);
        if (rows_is_sound(rows))
            curve->points[curve->count++] = point;
        highest = fmax(highest, point.load);
    }
    for (size_t i = 0; i < curve->count && highest > 1; i++)
        curve->points[i].load /= 100;
    power_sort(curve);
    return !*error && (power_is_known(curve) ||
                       error_set(error, ERROR_USAGE, "%s needs the watts at two loads or more",
                                 source_name(source)));
}
