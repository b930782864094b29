/* The supervisor: one for each running job. It owns the job's process tree and writes down how
 * the job ended, so that the job needs no daemon. Only libc, because it starts for every job. */

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/clock.h"
#include "host/command_start.h"
#include "host/file.h"
#include "host/handover.h"
#include "host/process.h"

#define POLL_SECONDS 0.1

typedef struct {
    Command command;
    Record record;
    int proc;
    int cgroup_parent;
    int cgroup;
    char cgroup_name[32];
    bool command_ended;
    bool childless;
    double kill_at; /* NAN until the job is told to end */
} Supervisor;

/* Static, because it points to memory that lives until the process ends. */
static Supervisor supervisor = {.cgroup = -1, .kill_at = NAN};

typedef struct {
    int signal;
    int found;
    int in_session; /* live processes that have not detached themselves */
    int moving;     /* that have not stopped yet */
} Sweep;

static void sweep_process(const Process *process, void *data)
{
    Sweep *sweep = data;
    bool live = !process_has_ended(process);
    sweep->found++;
    sweep->in_session += live && process->session == supervisor.record.supervisor;
    if (sweep->signal && process_signal(process, sweep->signal))
        sweep->moving += live && process->state != 'T';
}

static Sweep sweep_tree(int signal)
{
    Sweep sweep = {.signal = signal};
    process_visit_tree(supervisor.proc, getpid(), &(TreeVisitor){sweep_process, NULL, &sweep});
    return sweep;
}

static double seconds_run(void)
{
    return record_seconds(&supervisor.record, clock_steady());
}

/* Written down, so that a later daemon knows how long the job has run. */
static void note_pause(bool paused)
{
    record_pause(&supervisor.record, paused, clock_steady());
    record_write(&supervisor.record, RECORD_FD);
}

static void pause_tree(void)
{
    if (!isnan(supervisor.kill_at))
        return;
    note_pause(true);
    /* A process can fork between being listed and being stopped. */
    for (int round = 0; round < 50 && sweep_tree(SIGSTOP).moving; round++)
        usleep(2000);
}

static void resume_tree(void)
{
    if (isnan(supervisor.record.paused_at))
        return;
    note_pause(false);
    sweep_tree(SIGCONT);
}

static void end_tree(Trouble why, double grace)
{
    double kill_at = clock_steady() + grace;
    if (isnan(supervisor.kill_at)) {
        /* Stopped first, so that no shell sees its child die and goes on to the next command. */
        pause_tree();
        sweep_tree(SIGTERM);
        resume_tree();
        supervisor.record.trouble = (int32_t)why;
    } else if (kill_at > supervisor.kill_at) {
        return;
    }
    supervisor.kill_at = kill_at;
}

static void obey(const siginfo_t *signal)
{
    int order = signal->si_signo == SIGRTMIN ? signal->si_value.sival_int : 0;
    if (order == ORDER_PAUSE)
        pause_tree();
    else if (order == ORDER_RESUME)
        resume_tree();
    else if (order == ORDER_END || signal->si_signo == SIGTERM)
        end_tree(TROUBLE_ENDED_BY_ORDER, END_GRACE_SECONDS);
    else if (order == ORDER_KILL)
        end_tree(TROUBLE_ENDED_BY_ORDER, 0);
}

static void note_main_thread(void)
{
    Process process;
    Thread thread;
    if (!process_open(supervisor.proc, supervisor.record.command, &process))
        return;
    if (process_read_thread(&process, process.pid, &thread)) {
        supervisor.record.main_run = thread.run;
        supervisor.record.main_wait = thread.wait;
    }
    process_close(&process);
}

static void reap(void)
{
    for (;;) {
        /* Looked at before it is reaped, while /proc still has its figures. */
        siginfo_t child = {0};
        supervisor.childless = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0;
        if (!child.si_pid)
            return;
        bool is_command = !supervisor.command_ended && child.si_pid == supervisor.record.command;
        if (is_command)
            note_main_thread();
        waitpid(child.si_pid, is_command ? &supervisor.record.status : NULL, __WALL);
        supervisor.command_ended |= is_command;
    }
}

/* Work put in the background with & is part of the job. A process that left the session, such
 * as ssh-agent, means to outlive it. */
static bool job_is_over(void)
{
    if (supervisor.childless)
        return true;
    if (!supervisor.command_ended)
        return false;
    if (!isnan(supervisor.kill_at))
        return !sweep_tree(0).found;
    /* Twice, since one sweep can miss a process that is being handed to a new parent. */
    for (int round = 0; round < 2; round++)
        if (sweep_tree(0).in_session)
            return false;
    reap();
    return true;
}

static double seconds_to_sleep(void)
{
    if (supervisor.command_ended || !isnan(supervisor.kill_at))
        return POLL_SECONDS;
    double left = supervisor.command.launch.limit - seconds_run();
    if (!(left < 3600) || !isnan(supervisor.record.paused_at))
        return 3600;
    return left > 0 ? left : 0;
}

static void watch(const sigset_t *signals)
{
    for (reap(); !job_is_over(); reap()) {
        if (seconds_run() >= supervisor.command.launch.limit)
            end_tree(TROUBLE_TIME_LIMIT, END_GRACE_SECONDS);
        if (clock_steady() >= supervisor.kill_at) {
            file_write(supervisor.cgroup, "cgroup.kill", "1");
            sweep_tree(SIGKILL);
        }
        double seconds = seconds_to_sleep();
        struct timespec timeout = {.tv_sec = (time_t)seconds};
        timeout.tv_nsec = (long)((seconds - (double)timeout.tv_sec) * 1e9);
        siginfo_t signal;
        if (sigtimedwait(signals, &signal, &timeout) > 0)
            obey(&signal);
    }
}

static void make_cgroup(void)
{
    if (!*supervisor.command.cgroup_parent)
        return;
    snprintf(supervisor.cgroup_name, sizeof supervisor.cgroup_name, JOB_CGROUP_FORMAT, getpid());
    supervisor.cgroup_parent = file_open_directory("", supervisor.command.cgroup_parent);
    if (mkdirat(supervisor.cgroup_parent, supervisor.cgroup_name, 0755) == 0)
        supervisor.cgroup =
            openat(supervisor.cgroup_parent, supervisor.cgroup_name, O_RDONLY | O_CLOEXEC);
}

static void release_process(const Process *process, void *unused __attribute__((unused)))
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", process->pid);
    file_write(supervisor.cgroup_parent, "cgroup.procs", pid);
}

static void remove_cgroup(void)
{
    if (supervisor.cgroup < 0)
        return;
    if (!supervisor.childless)
        process_visit_tree(supervisor.proc, getpid(), &(TreeVisitor){.process = release_process});
    unlinkat(supervisor.cgroup_parent, supervisor.cgroup_name, AT_REMOVEDIR);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void note_output(Record *record)
{
    struct stat out, err;
    struct statvfs disk;
    if (fstat(STDOUT_FILENO, &out) || fstat(STDERR_FILENO, &err))
        return;
    record->output_bytes = out.st_size + (out.st_ino == err.st_ino ? 0 : err.st_size);
    /* Many programs ignore a failed write and exit with 0. */
    if (!record->trouble && fstatvfs(STDOUT_FILENO, &disk) == 0 && disk.f_blocks &&
        !(geteuid() == 0 ? disk.f_bfree : disk.f_bavail))
        record->trouble = TROUBLE_DISK_FULL;
}

static void note_end(Record *record)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    record->stage = RECORD_ENDED;
    record->ended = clock_unix();
    record->seconds = seconds_run();
    record->cpu_time = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    /* The cgroup also counts children that nobody waited for. */
    double in_cgroup = file_read_value(supervisor.cgroup, "cpu.stat", "usage_usec") / 1e6;
    if (in_cgroup > record->cpu_time)
        record->cpu_time = in_cgroup;
    record->peak_memory = (double)usage.ru_maxrss * 1024;
    record->disk_bytes = (double)(usage.ru_inblock + usage.ru_oublock) * 512;
    note_output(record);
    remove_cgroup();
    record->supervisor_cpu_time = clock_cpu_of(0);
}

int main(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    prctl(PR_SET_NAME, "brim-spawner");
    if (!handover_serve() || fcntl(RECORD_FD, F_SETFD, FD_CLOEXEC) ||
        !command_read(&supervisor.command))
        return 1;
    prctl(PR_SET_NAME, "brim-supervisor");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    supervisor.proc = file_open_directory("", "/proc");

    Record *record = &supervisor.record;
    *record = (Record){.stage = RECORD_STARTED,
                       .supervisor = getpid(),
                       .started = clock_unix(),
                       .began = clock_steady(),
                       .paused_at = NAN};
    if (!record_write(record, RECORD_FD))
        return 1;
    make_cgroup();
    record->began = clock_steady();
    command_start(&supervisor.command, supervisor.cgroup, record);
    record->command_start = process_start(supervisor.proc, record->command);
    record_write(record, RECORD_FD);
    watch(&signals);
    note_end(record);
    return record_write(record, RECORD_FD) ? 0 : 1;
}
