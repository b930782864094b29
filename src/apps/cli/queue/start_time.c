#include "apps/cli/queue/start_time.h"

#include <math.h>
#include <stdlib.h>

#include "base/units.h"

static int number_in(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return digits ? (int)strtol(digits, NULL, 10) : 0;
}

/* NAN if the date or the time does not exist. */
static double moment_on(GDateTime *day, const GMatchInfo *match)
{
    g_autoptr(GDateTime) moment =
        g_date_time_new_local(day ? g_date_time_get_year(day) : number_in(match, 1),
                              day ? g_date_time_get_month(day) : number_in(match, 2),
                              day ? g_date_time_get_day_of_month(day) : number_in(match, 3),
                              number_in(match, 4), number_in(match, 5), number_in(match, 6));
    return moment ? (double)g_date_time_to_unix(moment) : NAN;
}

bool start_time_parse(const char *text, double now, double *time, GError **error)
{
    g_autoptr(GRegex) form = g_regex_new(
        "^(?:(\\d{4})-(\\d\\d)-(\\d\\d)(?:[T ]|$))?(?:(\\d\\d?):(\\d\\d)(?::(\\d\\d))?)?$",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GDateTime) today = g_date_time_new_from_unix_local((int64_t)now);
    g_autoptr(GDateTime) tomorrow = g_date_time_add_days(today, 1);
    *time = NAN;
    if (*text == '+' && units_parse_duration(text + 1, time, NULL)) {
        *time += now;
    } else if (*text && g_regex_match(form, text, 0, &match)) {
        bool has_date = strchr(text, '-');
        *time = moment_on(has_date ? NULL : today, match);
        *time = has_date || *time > now ? *time : moment_on(tomorrow, match);
    }
    if (!isfinite(*time))
        return error_set(error, ERROR_USAGE,
                         "--at: '%s' is not a time, such as 22:30, '2030-01-31 06:00' or +2h",
                         text);
    return *time >= now || error_set(error, ERROR_USAGE, "--at: %s has passed", text);
}
