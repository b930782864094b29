#include "apps/cli/failure.h"

#include "io/report/terminal.h"

#define MOST_COMMAND_CHARACTERS 120

void failure_tell(const JobView *job, int64_t number)
{
    g_autoptr(GString) how = g_string_new(job->state);
    if (g_str_equal(job->state, "failed") && job->exit > 0)
        g_string_append_printf(how, " with exit status %.0f", job->exit);
    if (job->tries > 1)
        g_string_append_printf(how, " on try %" G_GINT64_FORMAT, job->tries);
    if (job->reason)
        g_string_append_printf(how, " (%s)", job->reason);
    g_autofree char *command = terminal_safe(job->command, MOST_COMMAND_CHARACTERS);
    terminal_say("job %" G_GINT64_FORMAT " %s: %s", number, how->str, command);
}
