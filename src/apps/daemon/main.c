/* brimd: the daemon. Until it listens, its errors go to whoever started it. */

#include "apps/daemon/daemon.h"
#include "io/host/revival.h"

int main(int argc, char **argv)
{
    Daemon daemon;
    g_autoptr(GError) error = NULL;
    bool stays = argc == 2 && g_str_equal(argv[1], "--foreground");
    bool is_prepared = daemon_prepare(&daemon, stays, &error);
    daemon.is_revived = argc == 2 && g_str_equal(argv[1], REVIVAL_FLAG);
    if (is_prepared && daemon_open(&daemon, &error))
        daemon_serve(&daemon);
    return daemon_close(&daemon, error);
}
