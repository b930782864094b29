#include "apps/cli/slurm/options.h"

#include <math.h>
#include <signal.h>

#include "drivers/slurm/control.h"
#include "io/formats/settings.h"

char *slurm_options_server(const char *flag, GError **error)
{
    g_autoptr(Settings) settings = settings_load(error);
    if (!settings || flag || settings->slurm_server)
        return settings ? g_strdup(flag ? flag : settings->slurm_server) : NULL;
    g_autoptr(SlurmState) state = control_read_setup(&(Control){0}, 0, error);
    if (!state) {
        g_prefix_error(error, "give --server HOST:PORT, since Slurm does not say where it runs: ");
        return NULL;
    }
    /* NAME or NAME(ADDRESS) */
    const char *host = slurm_value(state->config, "SlurmctldHost[0]"), *bracket = strchr(host, '(');
    host = bracket ? bracket + 1 : host;
    return g_strdup_printf("%.*s:6820", (int)strcspn(host, ")"), host);
}

static sigset_t endings(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

void slurm_hold_signals(void)
{
    sigset_t signals = endings();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
}

bool slurm_rest(double seconds)
{
    sigset_t signals = endings();
    return sigtimedwait(&signals, NULL,
                        &(struct timespec){(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)}) < 0;
}
