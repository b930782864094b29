#include "io/host/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/priority.h"
#include "io/host/process.h"

static _Noreturn void become(char *const *argv, char *const *environment, bool gives_way,
                             pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
    if (gives_way)
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + GIVING_WAY_NICE);
    execvpe(argv[0], argv, environment);
    int cause = errno;
    g_autofree char *name = g_strescape(argv[0], NULL);
    fprintf(stderr, "brim: cannot run %s: %s\n", name,
            cause == ENOENT ? "no such program" : g_strerror(cause));
    _exit(cause == ENOENT ? 127 : 126);
}

bool child_start(Child *child, char *const *argv, char *const *environment, bool gives_way,
                 GError **error)
{
    const int taken[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t set, before;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(taken); i++)
        sigaddset(&set, taken[i]);
    sigprocmask(SIG_BLOCK, &set, &before);
    /* If it stayed ignored, the kernel would discard the exit status. */
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    pid_t self = getpid();
    *child = (Child){.signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)};
    child->pid = child->signals < 0 ? -1 : fork();
    if (child->pid == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &before, NULL);
        become(argv, environment, gives_way, self);
    }
    return child->pid > 0 || error_system(error, "cannot start a process");
}

bool child_poll(Child *child, ExecResult *result)
{
    for (struct signalfd_siginfo got; read(child->signals, &got, sizeof got) > 0;) {
        if (got.ssi_signo == SIGCHLD)
            continue;
        /* The terminal sends its keys' signals to the child too. */
        if (got.ssi_code != SI_KERNEL || (got.ssi_signo != SIGINT && got.ssi_signo != SIGQUIT))
            kill(child->pid, (int)got.ssi_signo);
        child->is_signalled |= got.ssi_signo == SIGHUP || got.ssi_signo == SIGINT ||
                               got.ssi_signo == SIGQUIT || got.ssi_signo == SIGTERM;
    }
    if (child->is_signalled)
        child_resume();
    int status;
    struct rusage usage;
    if (wait4(child->pid, &status, WNOHANG, &usage) <= 0)
        return false;
    *result = (ExecResult){status, clock_cpu_in(&usage), (double)usage.ru_maxrss * 1024,
                           (double)(usage.ru_inblock + usage.ru_oublock) * 512};
    return true;
}

ExecResult child_wait(Child *child)
{
    ExecResult result;
    while (!child_poll(child, &result))
        poll(&(struct pollfd){child->signals, POLLIN, 0}, 1, -1);
    return result;
}

static void resume_process(const Process *process, void *unused G_GNUC_UNUSED)
{
    if (process->state == 'T')
        process_signal(process, SIGCONT);
}

void child_resume(void)
{
    auto_fd int proc = file_open_directory("", "/proc");
    process_visit_tree(proc, process_self(proc), &(TreeVisitor){.process = resume_process});
}

int child_mirror(const ExecResult *result)
{
    int status = (int)result->status;
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    /* A core file of this process would replace the command's. */
    prctl(PR_SET_DUMPABLE, 0);
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, WTERMSIG(status));
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}
