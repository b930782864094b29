#include "io/formats/sacct.h"

#include <math.h>

bool sacct_clock(const char *text, Spelling *spelling, double *seconds, GError **error)
{
    const char *colon = strchr(text, ':');
    if (g_ascii_isalpha(*text) && g_str_has_suffix(text, "+"))
        return cell_duration("", spelling, seconds, error);
    if (g_str_has_suffix(text, "+"))
        return error_set(error, ERROR_USAGE, "'%.60s' was cut to fit its column; use sacct -P",
                         text);
    if (colon && strspn(strrchr(text, ':') + 1, G_CSET_DIGITS) < 2)
        return error_set(error, ERROR_USAGE, "'%.60s' is not a whole time; is it cut?", text);
    /* Slurm leaves out the hours of a short time. */
    g_autofree char *full = colon && !strchr(colon + 1, ':') ? g_strconcat("0:", text, NULL) : NULL;
    return cell_duration(full ? full : text, spelling, seconds, error);
}

/* Old releases add n or c, for each node or core, and sometimes a question mark. */
bool sacct_scaled(const char *text, Spelling *spelling, double *value, GError **error)
{
    size_t length = strlen(text);
    length -= g_ascii_isdigit(*text) && strchr("nc?", text[length - 1]);
    g_autofree char *bare = g_strndup(text, g_str_has_suffix(text, "+") ? 0 : length);
    return cell_size(bare, spelling, value, error);
}

/* As seconds, 20250314 would be in 1970. */
static bool is_bare_date(const char *text)
{
    return strlen(text) == strlen("20250314") && !text[strspn(text, G_CSET_DIGITS)] &&
           g_str_has_prefix(text, "20");
}

bool sacct_time(const char *text, Spelling *spelling, double *seconds, GError **error)
{
    g_autoptr(GError) failure = NULL;
    double number;
    if (cell_time(text, spelling, seconds, &failure) && !strchr(text, ':') &&
        (is_bare_date(text) || !cell_number(text, spelling, &number, NULL)))
        error_set(&failure, ERROR_USAGE, "'%.60s' has no time of day", text);
    if (failure && g_str_has_suffix(text, "+"))
        return error_set(error, ERROR_USAGE,
                         "'%.60s' was cut to fit its column; use sacct -P, with no "
                         "SLURM_TIME_FORMAT set",
                         text);
    return !failure ||
           error_set(error, ERROR_USAGE, "%s. If sacct wrote it, unset SLURM_TIME_FORMAT",
                     failure->message);
}

/* "" if the list lacks the item, or was cut in it to fit its column. */
static bool parse_item(const char *list, const char *key, CellParser *parse, Spelling *spelling,
                       double *value, GError **error)
{
    while (*list && !g_str_has_prefix(list, key)) {
        list += strcspn(list, ",");
        list += *list == ',';
    }
    list += *list ? strlen(key) : 0;
    g_autofree char *item = g_strndup(list, strcspn(list, ","));
    *value = NAN;
    return !*item || g_str_has_suffix(item, "+") || parse(item, spelling, value, error);
}

bool sacct_tres_cpus(const char *text, Spelling *spelling, double *count, GError **error)
{
    return parse_item(text, "cpu=", sacct_scaled, spelling, count, error);
}

bool sacct_tres_cpu_time(const char *text, Spelling *spelling, double *seconds, GError **error)
{
    return parse_item(text, "cpu=", sacct_clock, spelling, seconds, error);
}

bool sacct_tres_memory(const char *text, Spelling *spelling, double *bytes, GError **error)
{
    return parse_item(text, "mem=", sacct_scaled, spelling, bytes, error);
}

bool sacct_has_ended(const char *state)
{
    static const char *const unended[] = {"PEND", "RUNN", "SUSP", "CONF", "COMPLETI", "STOP"};
    for (size_t i = 0; i < G_N_ELEMENTS(unended); i++)
        if (!g_ascii_strncasecmp(state, unended[i], strlen(unended[i])))
            return false;
    return true;
}

bool sacct_is_completed(const char *state)
{
    return !g_ascii_strncasecmp(state, "COMP", strlen("COMP"));
}

char *sacct_job_id(double id, double array, double task, double heterogeneous, double offset)
{
    if (array > 0 && task >= 0)
        return g_strdup_printf("%.0f_%.0f", array, task);
    if (heterogeneous > 0 && offset >= 0)
        return g_strdup_printf("%.0f+%.0f", heterogeneous, offset);
    return g_strdup_printf("%.0f", id);
}

double sacct_step_memory(const StepUsage *step)
{
    double each = step->mean_task_memory > 0 ? step->mean_task_memory : step->task_memory;
    double all = step->memory > 0 ? step->memory : each * step->tasks;
    return fmax(fmax(all, step->task_memory), 0);
}

double sacct_step_cpu_time(const StepUsage *step)
{
    double sampled = step->sampled_cpu_time > 0 ? step->sampled_cpu_time
                                                : step->mean_task_cpu_time * step->tasks;
    return fmax(fmax(step->cpu_time, sampled), 0);
}
