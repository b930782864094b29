#include "apps/cli/slurm/options.h"

#include "drivers/slurm/control.h"
#include "drivers/slurm/setup.h"
#include "io/formats/settings.h"

void server_options_clear(ServerOptions *options)
{
    g_strfreev(options->servers);
    g_free(options->munge_socket);
}

/* The primary controller and then its backups, each of which is NAME or NAME(ADDRESS). */
static char **controllers_of(const SlurmState *state)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (int i = 0;; i++) {
        g_autofree char *key = g_strdup_printf("SlurmctldHost[%d]", i);
        const char *host = slurm_value(state->config, key), *bracket = strchr(host, '(');
        if (i && !*host)
            return g_strv_builder_end(builder);
        host = bracket ? bracket + 1 : host;
        g_autofree char *server =
            g_strdup_printf(strchr(host, ':') ? "[%.*s]:" SLURM_PORT : "%.*s:" SLURM_PORT,
                            (int)strcspn(host, ")"), host);
        g_strv_builder_add(builder, server);
    }
}

bool server_options_complete(ServerOptions *options, const char *server, GError **error)
{
    if (!options->servers) {
        g_autoptr(Settings) settings = settings_load(error);
        if (!settings)
            return false;
        server = server ? server : settings->slurm_server;
        options->servers = server ? g_strsplit(*server ? server : " ", ",", -1) : NULL;
    }
    if (options->has_asked_slurm || (options->servers && options->munge_socket))
        return true;
    g_autoptr(SlurmState) state =
        control_read_setup(&(Control){0}, 0, options->servers ? NULL : error);
    if (!state && !options->servers)
        g_prefix_error(error, "give --server HOST:PORT, since Slurm does not say where it runs: ");
    if (!state)
        return options->servers != NULL;
    options->has_asked_slurm = true;
    if (!options->servers)
        options->servers = controllers_of(state);
    if (!options->munge_socket)
        options->munge_socket = setup_munge_socket(state);
    return true;
}
