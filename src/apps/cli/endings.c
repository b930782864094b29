#include "apps/cli/endings.h"

#include <glib.h>
#include <math.h>
#include <signal.h>

static sigset_t endings(void)
{
    static const int others[] = {SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    /* One that is ignored, as under nohup, stays so. */
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        struct sigaction action;
        if (!sigaction(others[i], NULL, &action) && action.sa_handler != SIG_IGN)
            sigaddset(&signals, others[i]);
    }
    return signals;
}

void endings_hold(void)
{
    sigset_t signals = endings();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
}

bool endings_rest(double seconds)
{
    sigset_t signals = endings();
    static bool has_come;
    has_come = has_come || sigtimedwait(&signals, NULL,
                                        &(struct timespec){(time_t)seconds,
                                                           (long)(fmod(seconds, 1) * 1e9)}) >= 0;
    return !has_come;
}
