/* The supervisor: one for each running job. It owns the job's process tree, stores its output and
 * writes down how it ended, so that the job needs no daemon. Only libc, because it starts for every
 * job, but for the brief jobs of a run, of which it serves several in turn. */

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/host/cgroup.h"
#include "io/host/clock.h"
#include "io/host/command_start.h"
#include "io/host/file.h"
#include "io/host/handover.h"
#include "io/host/job_output.h"
#include "io/host/process.h"
#include "io/host/revival.h"

/* How often to look at a job when no signal would tell of a change. A judgement: cheap, and no
 * visible delay. */
#define POLL_SECONDS 0.1
/* What /proc shows for a supervisor includes its earlier jobs, so it takes no more once they have
 * used this much. Both are judgements: some dozens of empty jobs, and too little to mislead a
 * sample. */
#define MOST_EARLIER_CPU_SECONDS 0.04
#define MOST_EARLIER_DISK_BYTES 65536

typedef struct {
    Command command;
    Record record;
    int child; /* the command, by the PID that it has in this namespace */
    int session;
    int cgroup_parent;
    int cgroup;
    char cgroup_name[32];
    bool command_ended;
    bool childless;
    bool has_served;     /* an earlier job */
    double own_cpu_time; /* before this job */
    double all_cpu_time; /* with all its jobs, up to the latest end, as is the next */
    double all_disk_bytes;
    struct rusage usage; /* of the job's processes that it has reaped */
    double kill_at;      /* NAN until the job is told to end */
    double full_since;   /* when its output began to wait for room */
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
    sweep->in_session += live && process->session == record_session(&supervisor.record);
    if (sweep->signal && process_signal(process, sweep->signal))
        sweep->moving += live && process->state != 'T';
}

static Sweep sweep_tree(int signal)
{
    Sweep sweep = {.signal = signal};
    process_visit_tree(PROC_FD, supervisor.record.supervisor,
                       &(TreeVisitor){sweep_process, NULL, &sweep});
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

static void note_main_thread(void)
{
    /* Straight from /proc, since each folder on the way would be made for this one look. */
    char path[32], text[96], *end;
    snprintf(path, sizeof path, "%d/schedstat", supervisor.record.command);
    if (!file_read(PROC_FD, path, text, sizeof text))
        return;
    supervisor.record.main_run = (double)strtoull(text, &end, 10) / 1e9;
    supervisor.record.main_wait = (double)strtoull(end, NULL, 10) / 1e9;
}

static void add_usage(struct rusage *sum, const struct rusage *usage)
{
    timeradd(&sum->ru_utime, &usage->ru_utime, &sum->ru_utime);
    timeradd(&sum->ru_stime, &usage->ru_stime, &sum->ru_stime);
    sum->ru_maxrss = MAX(sum->ru_maxrss, usage->ru_maxrss);
    sum->ru_inblock += usage->ru_inblock;
    sum->ru_oublock += usage->ru_oublock;
}

static void reap(void)
{
    for (;;) {
        /* The child is examined before it is reaped, while /proc still has its figures. */
        siginfo_t child = {0};
        supervisor.childless = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0;
        if (!child.si_pid)
            return;
        bool is_command = !supervisor.command_ended && child.si_pid == supervisor.child;
        if (is_command)
            note_main_thread();
        struct rusage usage = {0};
        wait4(child.si_pid, is_command ? &supervisor.record.status : NULL, __WALL, &usage);
        add_usage(&supervisor.usage, &usage);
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

static void end_tree(Trouble why, double grace)
{
    double kill_at = clock_steady() + grace;
    if (isnan(supervisor.kill_at)) {
        /* Stopped first, so that no shell sees its child die and goes on to the next command. */
        pause_tree();
        reap();
        /* A job that has just come to its own end keeps its result, and so is not run again. */
        if (why == TROUBLE_ENDED_BY_ORDER && job_is_over() && job_output_flush()) {
            resume_tree();
            return;
        }
        sweep_tree(SIGTERM);
        resume_tree();
        supervisor.record.trouble = (int32_t)why;
    } else if (kill_at > supervisor.kill_at) {
        return;
    }
    supervisor.kill_at = kill_at;
}

static void obey(const struct signalfd_siginfo *signal)
{
    int order = (int)signal->ssi_signo == SIGRTMIN ? signal->ssi_int : 0;
    if (order == ORDER_PAUSE)
        pause_tree();
    else if (order == ORDER_RESUME)
        resume_tree();
    else if (order == ORDER_END || signal->ssi_signo == SIGTERM)
        end_tree(TROUBLE_ENDED_BY_ORDER, END_GRACE_SECONDS);
    else if (order == ORDER_KILL)
        end_tree(TROUBLE_ENDED_BY_ORDER, 0);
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

/* Returns false while the disk is full. The job then blocks on its pipes. */
static bool store_output(void)
{
    Record *record = &supervisor.record;
    bool is_full = !job_output_flush();
    if (is_full != record->waits_for_room) {
        supervisor.full_since = clock_steady();
        record->waits_for_room = is_full;
        record_write(record, RECORD_FD);
    }
    bool waits = is_full && isnan(supervisor.kill_at) &&
                 clock_steady() < supervisor.full_since + supervisor.command.launch.disk_patience;
    if (!waits)
        job_output_give_up();
    if (job_output_failure() && !record->trouble) {
        record->trouble_errno = job_output_failure();
        end_tree(TROUBLE_OUTPUT, END_GRACE_SECONDS);
    }
    return !waits;
}

static void watch(int signals)
{
    for (;;) {
        reap();
        /* In this order, so that nothing can be written after the last look at the pipes. */
        bool is_over = job_is_over();
        if (store_output() && is_over)
            return;
        if (!is_over && seconds_run() >= supervisor.command.launch.limit)
            end_tree(TROUBLE_TIME_LIMIT, END_GRACE_SECONDS);
        if (clock_steady() >= supervisor.kill_at) {
            file_write(supervisor.cgroup, "cgroup.kill", "1");
            sweep_tree(SIGKILL);
        }
        job_output_wait(signals, seconds_to_sleep());
        struct signalfd_siginfo signal;
        if (read(signals, &signal, sizeof signal) > 0)
            obey(&signal);
    }
}

static void make_cgroup(void)
{
    if (!*supervisor.command.cgroup_parent)
        return;
    snprintf(supervisor.cgroup_name, sizeof supervisor.cgroup_name, JOB_CGROUP_FORMAT,
             supervisor.record.supervisor);
    supervisor.cgroup_parent = file_open_directory("", supervisor.command.cgroup_parent);
    if (mkdirat(supervisor.cgroup_parent, supervisor.cgroup_name, 0755) == 0)
        supervisor.cgroup =
            openat(supervisor.cgroup_parent, supervisor.cgroup_name, O_RDONLY | O_CLOEXEC);
}

static void release_process(const Process *process, void *unused __attribute__((unused)))
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", process->pid);
    if (!file_write(supervisor.cgroup_parent, MAIN_CGROUP "/cgroup.procs", pid))
        file_write(supervisor.cgroup_parent, "cgroup.procs", pid);
}

static void remove_cgroup(void)
{
    if (supervisor.cgroup < 0)
        return;
    if (!supervisor.childless)
        process_visit_tree(PROC_FD, supervisor.record.supervisor,
                           &(TreeVisitor){.process = release_process});
    unlinkat(supervisor.cgroup_parent, supervisor.cgroup_name, AT_REMOVEDIR);
}

static void note_end(Record *record)
{
    const struct rusage usage = supervisor.usage;
    record->stage = RECORD_ENDED;
    record->ended = clock_unix();
    record->seconds = seconds_run();
    record->cpu_time = clock_cpu_in(&usage);
    /* The cgroup also counts children that nobody waited for. */
    double in_cgroup = file_read_value(supervisor.cgroup, "cpu.stat", "usage_usec") / 1e6;
    if (in_cgroup > record->cpu_time)
        record->cpu_time = in_cgroup;
    record->peak_memory = (double)usage.ru_maxrss * 1024;
    record->disk_bytes = (double)(usage.ru_inblock + usage.ru_oublock) * 512;
    record->output_bytes = job_output_bytes();
    record->waits_for_room = false;
    remove_cgroup();
    record->supervisor_cpu_time = clock_cpu_of(0) - supervisor.own_cpu_time;
    supervisor.own_cpu_time += record->supervisor_cpu_time;
    supervisor.all_cpu_time += record->supervisor_cpu_time + record->cpu_time;
    supervisor.all_disk_bytes += record->disk_bytes;
}

static bool report(bool is_last)
{
    static Report next;
    next.record = supervisor.record;
    next.cpu_time = supervisor.all_cpu_time;
    next.is_last = is_last;
    next.takes_more = supervisor.record.stage == RECORD_ENDED && supervisor.childless &&
                      !job_output_has_writer() && isnan(supervisor.kill_at) &&
                      supervisor.all_cpu_time < MOST_EARLIER_CPU_SECONDS &&
                      supervisor.all_disk_bytes < MOST_EARLIER_DISK_BYTES;
    return send(REPORT_FD, &next, sizeof next, MSG_NOSIGNAL) > 0;
}

/* Returns true if the answer brings a further job. Queued jobs must go on if the daemon was killed
 * while this one ran. Its lock proves nothing, since a killed process keeps that for a while, so
 * only its answer will do. */
static bool hand_in_result(void)
{
    flock(RECORD_FD, LOCK_UN);
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    sigprocmask(SIG_UNBLOCK, &term, NULL);
    /* This keeps the place free of the descriptors that come. */
    dup3(RECORD_FD, LAUNCH_FD, O_CLOEXEC);
    HandoverAnswer answer = report(true) ? handover_await_answer() : ANSWER_NONE;
    if (answer != ANSWER_NONE)
        return !sigprocmask(SIG_BLOCK, &term, NULL) && answer == ANSWER_JOB;
    /* A daemon that has taken the job over waits for this process to end, so another stays. */
    pid_t pid = fork();
    if (pid == 0)
        revival_await_removal(HOME_FD, RECORD_FD);
    else if (pid < 0)
        revival_attempt(HOME_FD, &(Revival){0});
    return false;
}

/* A supervisor's jobs are all of one batch, so the first decides. */
static bool choose_session(Record *record)
{
    bool shares = supervisor.command.launch.keeps_session;
    if (!supervisor.has_served) {
        Process self;
        if ((shares ? setpgid(0, 0) : setsid()) < 0 ||
            !process_read(PROC_FD, record->supervisor, &self))
            return false;
        supervisor.session = self.session;
    }
    record->shares_session = shares;
    record->session = supervisor.session;
    return true;
}

/* False if the command never began. */
static bool begin(Record *record)
{
    Command *command = &supervisor.command;
    record->supervisor = process_self(PROC_FD);
    record->started = clock_unix();
    record->began = clock_steady();
    record->paused_at = NAN;
    if (!record->supervisor || !command_read(command) || !choose_session(record) ||
        !job_output_open(command, record) ||
        (!supervisor.has_served && !record_write(record, RECORD_FD))) {
        record->trouble_errno = errno;
        return false;
    }
    if (!supervisor.has_served)
        report(false);
    record->boot = command->launch.boot;
    make_cgroup();
    record->began = clock_steady();
    supervisor.child = command_start(command, supervisor.cgroup, record);
    close(command->outputs[0]);
    if (command->launch.has_two_outputs)
        close(command->outputs[1]);
    if (record->stage != RECORD_BLANK)
        return true;
    wait(NULL);
    remove_cgroup();
    return false;
}

/* Sees one job through. Returns true if there is a further one. */
static bool serve(int signals)
{
    Record *record = &supervisor.record;
    if (!record_read(record, RECORD_FD))
        return false;
    supervisor.command_ended = supervisor.childless = false;
    supervisor.usage = (struct rusage){0};
    supervisor.cgroup = -1;
    bool has_begun = signals >= 0 && begin(record);
    if (has_begun) {
        watch(signals);
        note_end(record);
    }
    record_write(record, RECORD_FD);
    if (has_begun)
        job_output_leave();
    return hand_in_result();
}

int main(int argc __attribute__((unused)), char **argv)
{
    prctl(PR_SET_NAME, "brim-spawner");
    if (!handover_serve(argv))
        return 1;
    prctl(PR_SET_NAME, "brim-supervisor");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigset_t all;
    sigfillset(&all);
    int signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
    while (serve(signals))
        supervisor.has_served = true;
    return 0;
}
