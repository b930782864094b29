#include "apps/cli/commands.h"
#include "apps/cli/endings.h"
#include "apps/cli/slurm/options.h"
#include "base/units.h"
#include "drivers/slurm/agent_endpoint.h"
#include "io/host/clock.h"
#include "io/report/terminal.h"

/* Tries each server, and puts the one that takes the samples first. Gives the first one's error if
 * none does. */
static GError *post_samples(ServerOptions *to, const char *from, const char *text)
{
    g_autoptr(GError) error = NULL;
    for (char **server = to->servers; *server; server++) {
        g_autofree char *answer = signed_post(&(SignedRoute){*server, from, to->munge_socket},
                                              ENDPOINT_SAMPLES_PATH, text, error ? NULL : &error);
        if (answer) {
            char *first = *to->servers;
            *to->servers = *server;
            *server = first;
            return NULL;
        }
    }
    return g_steal_pointer(&error);
}

int command_agent(char **argv, GError **error)
{
    g_autofree char *flag = NULL, *node = NULL, *from = NULL, *interval_text = NULL;
    g_auto(ServerOptions) to = {0};
    const GOptionEntry entries[] = {
        OPTION_SERVER(&flag),
        OPTION_VALUE("node", &node, "NAME", "the node's name in Slurm (the host's name)"),
        OPTION_VALUE("from", &from, "ADDRESS", "the address to send from, if there are several"),
        OPTION_VALUE("interval", &interval_text, "TIME", "between samples (30s)"),
        OPTION_MUNGE(&to.munge_socket),
        {0}};
    const Usage usage = {
        "agent [OPTION...]",
        "Sample the CPU use of this node's Slurm jobs, and send it to `brim slurm serve`. It\n"
        "runs as root or SlurmUser, and changes nothing on the node.",
        {entries},
        false};
    bool is_parsed = options_parse_none(&usage, argv, error);
    double interval = 30;
    if (!is_parsed ||
        !options_value("interval", interval_text, units_parse_duration, &interval, error))
        return 0;
    if (!server_options_complete(&to, flag, error))
        return 1;
    interval = CLAMP(interval, 0.1, ENDPOINT_MOST_INTERVAL);
    node = node ? node : g_strndup(g_get_host_name(), strcspn(g_get_host_name(), "."));
    endings_hold();
    g_autoptr(SlurmMeter) meter = slurm_meter_new("");
    g_autofree char *said = NULL;
    /* The pauses vary, so that agents that start together do not keep reporting at once. */
    do {
        g_autoptr(GArray) uses = slurm_meter_read(meter, clock_steady());
        g_autofree char *text = endpoint_samples_text(node, interval, uses);
        g_autoptr(GError) trouble = post_samples(&to, from, text);
        if (trouble)
            server_options_complete(&to, flag, NULL);
        const char *news = trouble ? trouble->message
                           : slurm_meter_has_walked(meter)
                               ? "its samples are being taken; some jobs have no cgroup, so "
                                 "processes that they detach are missed"
                               : "its samples are being taken";
        if (g_strcmp0(news, said))
            terminal_say("%s: %s", node, news);
        g_free(said);
        said = g_strdup(news);
    } while (endings_rest(interval * g_random_double_range(0.9, 1.1)));
    return 0;
}
