/* brimd-http: the daemon of `brim serve --listen`, apart so that brimd loads no more than it needs.
 * Its arguments are the address, the token's file or "", and then the names of --allow-host. */

#include "apps/daemon/daemon.h"
#include "drivers/api/api.h"

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    Daemon daemon;
    g_autoptr(GError) error = NULL;
    /* It listens before it takes over, so that a port in use does not stop the running daemon. */
    Api *api = daemon_prepare(&daemon, true, &error)
                   ? api_listen(&(ApiSetup){daemon.home, daemon.settings, argv[1],
                                            *argv[2] ? argv[2] : NULL, argv + 3},
                                &error)
                   : NULL;
    if (api && daemon_open(&daemon, &error)) {
        api_attach(api, daemon.queue);
        daemon.forget = api_forget;
        daemon.forget_data = api;
        api_announce(api);
        daemon_serve(&daemon);
    }
    api_destroy(api);
    return daemon_close(&daemon, error);
}
