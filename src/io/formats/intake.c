#include "io/formats/intake.h"

#include <math.h>

/* A value beyond these limits is taken for damage, since it would swamp every mean. */
#define MOST_CORES 1e7
#define LEAST_REQUEST 1e-6

/* A judgement: more warnings would not be read. */
#define MOST_WARNINGS 10

static const char *why_unusable(const UsageSample *sample)
{
    if (!*sample->task)
        return "no task id";
    if (isnan(sample->time))
        return "no time";
    if (fabs(sample->time) > INTAKE_LATEST_TIME)
        return "a time that cannot be in seconds";
    if (!(sample->cpu >= 0))
        return isnan(sample->cpu) ? "no CPU use" : "negative CPU use";
    if (!(sample->request >= LEAST_REQUEST))
        return SKIP_NO_REQUEST;
    if (fmax(sample->cpu, sample->request) > MOST_CORES)
        return "CPU figures too large to be cores";
    return NULL;
}

void intake_offer(Intake *intake, UsageSample *sample, size_t line)
{
    sample->request = sample->request >= LEAST_REQUEST ? sample->request : intake->request;
    const char *reason = why_unusable(sample);
    if (reason) {
        reading_skip(intake->reading, reason, intake->file, line);
        return;
    }
    UsageSample own = *sample;
    g_autofree char *placed = intake->reading->is_by_machine
                                  ? g_strconcat(sample->task, "\t", sample->machine, NULL)
                                  : NULL;
    own.task = placed ? placed : sample->task;
    intake->is_full |= !collector_add(intake->collector, &own);
}

void intake_warn(Intake *intake, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *warning = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (intake->warnings->len < MOST_WARNINGS &&
        !g_ptr_array_find_with_equal_func(intake->warnings, warning, g_str_equal, NULL))
        g_ptr_array_add(intake->warnings, g_steal_pointer(&warning));
}
