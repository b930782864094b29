#include "io/formats/sacct.h"

#include <math.h>

#include "base/order.h"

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

bool sacct_tres_nodes(const char *text, Spelling *spelling, double *count, GError **error)
{
    return parse_item(text, "node=", sacct_scaled, spelling, count, error);
}

bool sacct_tres_gpus(const char *text, Spelling *spelling, double *count, GError **error)
{
    if (!parse_item(text, "gres/gpu=", sacct_scaled, spelling, count, error))
        return false;
    if (!isnan(*count) || !strchr(text, '=') || g_str_has_suffix(text, "+"))
        return true;
    /* A site may track only types of GPU, as in gres/gpu:a100=2. */
    *count = 0;
    for (const char *at = text; (at = strstr(at, "gres/gpu:"));) {
        double typed = 0;
        at += strcspn(at, "=,");
        if (*at == '=' && !parse_item(at, "=", sacct_scaled, spelling, &typed, error))
            return false;
        *count += typed;
    }
    return true;
}

bool sacct_tres_busy_gpus(const char *text, Spelling *spelling, double *count, GError **error)
{
    bool is_read = parse_item(text, "gres/gpuutil=", sacct_scaled, spelling, count, error);
    *count /= 100;
    return is_read;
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

bool sacct_is_out_of_memory(const char *state)
{
    return !g_ascii_strncasecmp(state, "OUT_OF_M", strlen("OUT_OF_M")) ||
           !g_ascii_strcasecmp(state, "OOM");
}

bool sacct_is_timed_out(const char *state)
{
    return !g_ascii_strcasecmp(state, "TIMEOUT") || !g_ascii_strcasecmp(state, "TO");
}

char *sacct_snakemake_rule(const char *comment)
{
    if (!g_str_has_prefix(comment, "rule_"))
        return NULL;
    const char *rule = comment + strlen("rule_"), *wildcards = strstr(rule, "_wildcards_");
    size_t length = wildcards ? (size_t)(wildcards - rule) : strlen(rule);
    bool is_identifier =
        length && strspn(rule, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_") >= length;
    return is_identifier ? g_strndup(rule, length) : NULL;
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

typedef struct {
    double time;
    double memory;
    double busy_gpus;
} StepChange;

static int by_time_ends_first(const void *first, const void *second)
{
    const StepChange *a = first, *b = second;
    return a->time != b->time ? compare_numbers(a->time, b->time)
                              : compare_numbers(a->memory + a->busy_gpus, b->memory + b->busy_gpus);
}

void sacct_fold_steps(LoggedJob *job, const GArray *steps)
{
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(StepChange));
    double cpu_time = 0, busy_gpus = NAN;
    for (guint i = 0; i < steps->len; i++) {
        const StepUsage *step = &g_array_index(steps, StepUsage, i);
        double memory = sacct_step_memory(step), busy = fmax(step->busy_gpus, 0);
        cpu_time += sacct_step_cpu_time(step);
        job->memory = fmax(job->memory, memory);
        busy_gpus = fmax(busy_gpus, step->busy_gpus);
        StepChange both[] = {{step->start, memory, busy},
                             {step->start + step->run, -memory, -busy}};
        if (step->start > 0 && step->run > 0)
            g_array_append_vals(changes, both, 2);
    }
    g_array_sort(changes, by_time_ends_first);
    StepChange sum = {0};
    for (guint i = 0; i < changes->len; i++) {
        sum.memory += g_array_index(changes, StepChange, i).memory;
        sum.busy_gpus += g_array_index(changes, StepChange, i).busy_gpus;
        job->memory = fmax(job->memory, sum.memory);
        busy_gpus = isnan(busy_gpus) ? NAN : fmax(busy_gpus, sum.busy_gpus);
    }
    if (cpu_time > 0)
        job->cpu_time = fmax(job->cpu_time, cpu_time);
    job->gpu_use = fmax(job->gpu_use, busy_gpus / job->gpus);
}
