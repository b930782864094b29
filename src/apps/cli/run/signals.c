#include "apps/cli/run/signals.h"

#include <signal.h>
#include <unistd.h>

#include "io/host/record.h"
#include "io/report/terminal.h"

/* What each further interruption does. */
enum {
    END_JOBS = 1,
    KILL_JOBS,
    LEAVE
};

/* Time for the jobs to end. A daemon or a reader that hangs must not keep the client for longer. */
#define PATIENCE_SECONDS (END_GRACE_SECONDS + 3)

static volatile sig_atomic_t interruptions, first_signal, wants_suspend;
static int served;

static void on_signal(int signal)
{
    if (signal == SIGTSTP) {
        wants_suspend = true;
    } else if (signal == SIGALRM) {
        /* The alarm repeats, so that every write that blocks is interrupted. */
        first_signal = interruptions ? first_signal : signal;
        interruptions = LEAVE;
        alarm(1);
    } else if (signal == SIGINT || !interruptions) {
        /* Only a repeated Ctrl-C escalates, since timeout(1) and hang-ups send their signals
         * twice. */
        first_signal = interruptions ? first_signal : signal;
        interruptions = MIN(interruptions + 1, LEAVE);
        if (signal != SIGINT)
            alarm(PATIENCE_SECONDS);
    }
}

void run_signals_catch(void)
{
    /* With no SA_RESTART, a signal also ends a write to a stalled pipe. */
    const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGALRM};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction before;
        sigaction(signals[i], NULL, &before);
        if (signals[i] != SIGHUP || before.sa_handler != SIG_IGN)
            sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static void order(Client *client, RunOrder which)
{
    g_autoptr(Message) message = client_request("order", &(Request){.number = which});
    client_tell(client, message);
}

bool run_signals_serve(Client *client)
{
    int count = interruptions;
    if (count > served)
        order(client, count == END_JOBS ? RUN_INTERRUPT : RUN_KILL);
    served = count;
    if (wants_suspend) {
        wants_suspend = false;
        terminal_status(NULL);
        order(client, RUN_SUSPEND);
        raise(SIGSTOP);
        order(client, RUN_CONTINUE);
    }
    return count < LEAVE;
}

void run_signals_raise(int signal)
{
    on_signal(signal);
}

void run_signals_repeat(void)
{
    served = 0;
}

int run_signals_interruption(void)
{
    return first_signal;
}
