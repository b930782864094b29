/* brimd: the daemon. Until it listens, its errors go to whoever started it. */

#include "apps/daemon/daemon.h"

int main(int argc, char **argv)
{
    Daemon daemon;
    g_autoptr(GError) error = NULL;
    bool stays = argc == 2 && g_str_equal(argv[1], "--foreground");
    if (daemon_prepare(&daemon, stays, &error) && daemon_open(&daemon, &error))
        daemon_serve(&daemon);
    return daemon_close(&daemon, error);
}
