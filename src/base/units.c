#include "base/units.h"

#include <float.h>
#include <math.h>

/* Larger values are taken for typing errors. They are far beyond any machine or job. */
#define MOST_CORES 1e6
#define MOST_SECONDS (100 * 365 * 86400.0)
#define MOST_BYTES 0x1p60
#define MEBIBYTE 0x1p20
/* Longer than any name below, so one that is cut to this matches none. */
#define LONGEST_UNIT 16

typedef struct {
    const char *names; /* each between spaces */
    double value;
} Unit;

static const Unit time_units[] = {
    {" ns nsec nanosecond nanoseconds ", 1e-9},
    /* With the micro sign, and with the Greek letter. */
    {" us \302\265s \316\274s usec micros microsecond microseconds ", 1e-6},
    {" ms msec millis millisecond milliseconds ", 1e-3},
    {" s sec secs second seconds ", 1},
    {" m min mins minute minutes ", 60},
    {" h hr hrs hour hours ", 3600},
    {" d day days ", 86400},
    {" w week weeks ", 7 * 86400},
    {0},
};

static const Unit size_units[] = {
    {" b byte bytes ", 1},     {" k kb ki kib ", 0x1p10}, {" m mb mi mib ", 0x1p20},
    {" g gb gi gib ", 0x1p30}, {" t tb ti tib ", 0x1p40}, {0},
};

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

/* A number of 0 or more and the spaces around it; NAN if there is none. */
static double take_number(const char **cursor)
{
    const char *start = skip_spaces(*cursor);
    if (!g_ascii_isdigit(start[*start == '.']) || !g_ascii_strncasecmp(start, "0x", 2))
        return NAN;
    char *end;
    /* Nearly all are whole, and strtod would take much of the time of reading a log. */
    double value = (double)strtoll(start, &end, 10);
    if (*end == '.' || g_ascii_tolower(*end) == 'e' || end - start > DBL_DIG)
        value = g_ascii_strtod(start, &end);
    *cursor = skip_spaces(end);
    return value;
}

static double take_unit(const char **cursor, const Unit *units)
{
    int length = 0;
    while (g_ascii_isalpha((*cursor)[length]) || (*cursor)[length] & 0x80)
        length++;
    char name[LONGEST_UNIT + sizeof "  "] = " ";
    for (int i = 0; i < length && i < LONGEST_UNIT; i++)
        name[i + 1] = g_ascii_tolower((*cursor)[i]);
    name[strlen(name)] = ' ';
    *cursor = skip_spaces(*cursor + length);
    for (; units->names; units++)
        if (strstr(units->names, name))
            return units->value;
    return NAN;
}

static bool refuse(const char *text, const char *wanted, GError **error)
{
    const char *comma = strchr(text, ',');
    bool in_number = comma && g_ascii_isdigit(comma[1]);
    return error_set(error, ERROR_USAGE, "'%.60s' is not %s%s", text, wanted,
                     in_number ? " (write numbers with a decimal point and no comma)" : "");
}

bool units_parse_count(const char *text, int64_t least, int64_t most, int64_t *count,
                       GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdup(text));
    if (g_ascii_string_to_signed(bare, 10, least, most, count, NULL))
        return true;
    g_autofree char *wanted = g_strdup_printf(
        "a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, least, most);
    return refuse(text, wanted, error);
}

bool units_parse_cores(const char *text, double *cores, GError **error)
{
    const char *cursor = text;
    double value = take_number(&cursor);
    if (*cursor || !(value <= MOST_CORES))
        return refuse(text, "a number of cores, such as 2 or 0.5", error);
    *cores = value;
    return true;
}

/* [DAYS-]H:MM:SS */
static double parse_clock(const char *cursor)
{
    double days = 0, hours = take_number(&cursor);
    if (*cursor == '-') {
        cursor++;
        days = hours;
        hours = take_number(&cursor);
    }
    double seconds = days * 24 + hours;
    for (int part = 0; part < 2; part++) {
        if (*cursor++ != ':')
            return NAN;
        seconds = 60 * seconds + take_number(&cursor);
    }
    return *cursor ? NAN : seconds;
}

static double parse_time_parts(const char *cursor)
{
    double seconds = take_number(&cursor);
    if (*cursor)
        seconds *= take_unit(&cursor, time_units);
    while (*cursor && !isnan(seconds)) {
        double count = take_number(&cursor);
        seconds += count * take_unit(&cursor, time_units);
    }
    return seconds;
}

bool units_parse_duration(const char *text, double *seconds, GError **error)
{
    const char *colon = strchr(text, ':');
    if (colon && !strchr(colon + 1, ':'))
        return error_set(error, ERROR_USAGE,
                         "'%.60s' could be hours and minutes or minutes and seconds; "
                         "write it like 1h30m or 1:30:00",
                         text);
    double value = colon ? parse_clock(text) : parse_time_parts(text);
    if (!(value <= MOST_SECONDS))
        return refuse(text, "a time, such as 90s, 10m or 1h30m", error);
    *seconds = value;
    return true;
}

bool units_parse_size(const char *text, double *bytes, GError **error)
{
    const char *cursor = text;
    double value = take_number(&cursor);
    if (*cursor)
        value *= take_unit(&cursor, size_units);
    else if (value > 0 && value < MEBIBYTE) /* Slurm would read megabytes, most others bytes. */
        return error_set(error, ERROR_USAGE, "'%.60s' needs a unit, such as %gM or %gG", text,
                         value, value);
    if (*cursor || !(value <= MOST_BYTES))
        return refuse(text, "a size, such as 512M or 2G", error);
    *bytes = value;
    return true;
}

bool units_parse_share(const char *text, double *share, GError **error)
{
    const char *cursor = text;
    double value = take_number(&cursor);
    if (*cursor == '%') {
        value /= 100;
        cursor = skip_spaces(cursor + 1);
    }
    if (*cursor || !(value <= 1))
        return refuse(text, "a share from 0 to 1, such as 0.01 or 1%", error);
    *share = value;
    return true;
}

G_GNUC_PRINTF(1, 2) static Shown show(const char *format, ...)
{
    Shown shown;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(shown.text, sizeof shown.text, format, arguments);
    va_end(arguments);
    return shown;
}

/* Two significant digits, or all of those before the point. */
static Shown show_short(double value, const char *unit)
{
    if (!isfinite(value))
        return show("?");
    return fabs(value) < 9.95 ? show("%.2g%s", value, unit) : show("%.0f%s", value, unit);
}

static Shown show_pair(double small_units, double in_large, char large, char small)
{
    double count = round(small_units);
    return show("%.0f%c%02.0f%c", floor(count / in_large), large, fmod(count, in_large), small);
}

Shown units_duration(double seconds)
{
    if (seconds <= 0)
        return show("0s");
    if (seconds < 0.095)
        return show("%.0fms", ceil(seconds * 1e3));
    if (!isfinite(seconds) || seconds < 59.5)
        return show_short(seconds < 10 ? round(seconds * 10) / 10 : seconds, "s");
    if (seconds < 3600 - 0.5)
        return show_pair(seconds, 60, 'm', 's');
    if (seconds < 86400 - 30)
        return show_pair(seconds / 60, 60, 'h', 'm');
    return show_pair(seconds / 3600, 24, 'd', 'h');
}

Shown units_energy(double joules)
{
    double watt_hours = joules / 3600;
    return watt_hours < 1       ? show_short(joules, " J")
           : watt_hours < 999.5 ? show_short(watt_hours, " Wh")
                                : show_short(watt_hours / 1000, " kWh");
}

Shown units_size(double bytes)
{
    static const char *const names[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB"};
    size_t unit = 0;
    for (; bytes >= 1023.5 && unit + 1 < G_N_ELEMENTS(names); unit++)
        bytes /= 1024;
    return show_short(bytes, names[unit]);
}

Shown units_share(double share)
{
    return share > 0 && share < 1e-6 ? show("<0.0001%%") : show_short(100 * share, "%");
}

Shown units_cores(double cores)
{
    return show_short(round(cores * 100) / 100, "");
}

Shown units_named_cores(double cores)
{
    Shown number = units_cores(cores);
    return show("%s core%s", number.text, g_str_equal(number.text, "1") ? "" : "s");
}

Shown units_count(double count)
{
    Shown shown = {"?"};
    if (!(fabs(count) < 1e18))
        return shown;
    size_t length = (size_t)g_snprintf(shown.text, sizeof shown.text, "%.0f", count);
    for (size_t end = length; end > 3U + (count < 0); end -= 3) {
        memmove(shown.text + end - 2, shown.text + end - 3, ++length - (end - 3));
        shown.text[end - 3] = ',';
    }
    return shown;
}
