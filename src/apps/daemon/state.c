#include "apps/daemon/state.h"

void daemon_leave(Daemon *daemon, Leave leave)
{
    if (leave == LEAVE_FOR_GOOD)
        home_want_daemon(daemon->home, false);
    daemon->is_leaving = true;
    g_main_loop_quit(daemon->loop);
}
