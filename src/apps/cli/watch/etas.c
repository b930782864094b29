#include "apps/cli/watch/etas.h"

#include <math.h>

/* The pause between two samples, from which current rates are found. A judgement: long enough for
 * the ticks of /proc, and short enough to wait for. */
#define SECOND_LOOK_MICROSECONDS 550000

Message *etas_ask(Client *client, const Request *request, WatchView *view, GError **error)
{
    for (int look = 0;; look++) {
        g_autoptr(Message) reply = client_ask(client, client_request("eta", request), error);
        if (!reply)
            return NULL;
        message_take(reply, watch_view_fields, view);
        if (look || !view->is_first_look)
            return g_steal_pointer(&reply);
        g_usleep(SECOND_LOOK_MICROSECONDS);
    }
}

char *etas_range(double low, double high)
{
    return isnan(low + high)
               ? g_strdup("?")
               : g_strdup_printf("%s-%s", units_duration(low).text, units_duration(high).text);
}

Shown etas_percent(double share)
{
    Shown shown = {"?"};
    if (!isnan(share))
        g_snprintf(shown.text, sizeof shown.text, "%.0f%%", fmin(floor(100 * share), 99));
    return shown;
}

const char *etas_command(const ProcessView *process)
{
    return process->command ? process->command : process->name;
}

char *etas_free_core(const WatchView *view)
{
    if (view->free_core > 0)
        return g_strdup_printf("A core should be free in %s.",
                               units_duration(view->free_core).text);
    return g_strdup(view->free_core == 0 ? "A core is free now."
                                         : "It is not known when a core will be free.");
}
