#include "drivers/slurm/recent_jobs.h"

#include <math.h>
#include <unistd.h>

#include "drivers/slurm/control.h"
#include "io/formats/sacct.h"
#include "io/host/clock.h"

bool recent_jobs_are_available(void)
{
    g_autofree char *path = g_find_program_in_path("sacct");
    return path != NULL;
}

JobLog *recent_jobs_read(const RecentJobs *which, Reading *reading, GError **error)
{
    double now = ceil(clock_unix());
    /* With no user named, sacct would give root everyone's jobs. */
    g_autofree char *whose = which->job           ? g_strconcat("--jobs=", which->job, NULL)
                             : which->is_everyone ? g_strdup("--allusers")
                             : which->user        ? g_strconcat("--user=", which->user, NULL)
                                                  : g_strdup_printf("--user=%u", getuid());
    g_autofree char *start =
                        g_strdup_printf("--starttime=uts%.0f", fmax(now - which->seconds, 1e6)),
                    *end = g_strdup_printf("--endtime=uts%.0f", now);
    const char *const of_span[] = {whose, CONTROL_ENDED_STATES, start, end, NULL};
    const char *const of_job[] = {whose, NULL};
    /* The user cannot mend what sacct prints. */
    reading->skips_bad_rows = true;
    g_autoptr(GError) cause = NULL;
    JobLog *log = control_read_accounting(&(Control){0}, "--format=" SACCT_FIELDS,
                                          which->job ? of_job : of_span, reading, &cause);
    if (!log)
        error_set(error, ERROR_FAILED, "%s%s", cause->message,
                  strstr(cause->message, "Too wide") ? "; give a shorter --since" : "");
    return log;
}
