#include "io/host/orphan.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/pidfd.h>
#include <sys/stat.h>

#include "io/host/file.h"
#include "io/host/process.h"
#include "io/host/pump.h"

/* A process can fork between being listed and being stopped, so stopping is repeated up to this
 * many times. A judgement: it ends as soon as a round finds nothing new. */
#define MOST_ROUNDS 20

struct Orphan {
    Record record;
    int proc;
    int events; /* epoll, of the pidfd and the pipes */
    int pid;
    int pidfd;
    bool is_killed;
    GArray *members; /* Process, without directories */
    Pump pumps[2];
};

static bool is_among(const GArray *members, int pid, int64_t start)
{
    for (guint i = 0; i < members->len; i++) {
        const Process *member = &g_array_index(members, Process, i);
        if (member->pid == pid && (start < 0 || member->start == start))
            return true;
    }
    return false;
}

static bool file_has(int pid, const char *name, const char *text)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    g_autofree char *bytes = NULL;
    size_t length;
    return g_file_get_contents(path, &bytes, &length, NULL) &&
           memmem(bytes, length, text, strlen(text));
}

static bool is_marked(const Orphan *orphan, const Process *process)
{
    const Record *record = &orphan->record;
    g_autofree char *tag = g_strdup_printf(RECORD_TAG_VARIABLE "=" RECORD_TAG_FORMAT, record->tag);
    return is_among(orphan->members, process->pid, process->start) ||
           (record->tag && file_has(process->pid, "environ", tag));
}

/* The session and the cgroup are named after the supervisor's PID, which may have been used again.
 * They count only while a known process is in them. A session that the job shares with its caller
 * says nothing, so there the process group counts. */
static bool is_related(const Orphan *orphan, const GArray *members, const Process *process)
{
    int supervisor = orphan->record.supervisor;
    g_autofree char *cgroup = g_strdup_printf("/" JOB_CGROUP_FORMAT "\n", supervisor);
    if (is_among(members, process->parent, -1))
        return true;
    bool is_shared = orphan->record.shares_session && process->session == orphan->record.session;
    for (guint i = 0; i < members->len; i++) {
        const Process *member = &g_array_index(members, Process, i);
        if (is_shared ? member->group == process->group : member->session == process->session)
            return true;
    }
    return members->len && file_has(process->pid, "cgroup", cgroup) &&
           file_has(g_array_index(members, Process, 0).pid, "cgroup", cgroup);
}

/* Returns how many are new. */
static guint find_members(Orphan *orphan)
{
    g_autoptr(GArray) others = g_array_new(false, false, sizeof(Process));
    GArray *members = g_array_new(false, false, sizeof(Process));
    DIR *listing = file_list(orphan->proc, ".");
    Process process;
    for (int pid; (pid = file_next_number(listing)) >= 0;)
        if (process_read(orphan->proc, pid, &process) && !process_has_ended(&process) &&
            process.start >= orphan->record.command_start && !process_serves_the_queue(&process) &&
            pid != getpid())
            g_array_append_val(is_marked(orphan, &process) ? members : others, process);
    for (guint before = 0; before < members->len;) {
        before = members->len;
        for (guint i = 0; i < others->len; i++) {
            if (is_related(orphan, members, &g_array_index(others, Process, i))) {
                g_array_append_val(members, g_array_index(others, Process, i));
                g_array_remove_index_fast(others, i--);
            }
        }
    }
    guint new = 0;
    for (guint i = 0; i < members->len; i++) {
        const Process *member = &g_array_index(members, Process, i);
        new += !is_among(orphan->members, member->pid, member->start);
    }
    g_array_unref(orphan->members);
    orphan->members = members;
    return new;
}

static void watch(const Orphan *orphan, int fd)
{
    epoll_ctl(orphan->events, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN});
}

static void open_pipes_of(Orphan *orphan, int pid)
{
    g_autofree char *folder = g_strdup_printf("%d/fd", pid);
    DIR *listing = file_list(orphan->proc, folder);
    for (int fd; (fd = file_next_number(listing)) >= 0;) {
        g_autofree char *path = g_strdup_printf("%s/%d", folder, fd);
        struct stat info;
        if (fstatat(orphan->proc, path, &info, 0) || !S_ISFIFO(info.st_mode))
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(orphan->pumps); i++) {
            Pump *pump = &orphan->pumps[i];
            if (pump->pipe >= 0 || info.st_ino != orphan->record.pipes[i])
                continue;
            pump->pipe = openat(orphan->proc, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
            watch(orphan, pump->pipe);
        }
    }
}

static void add_member(Orphan *orphan, int pid, int64_t start)
{
    g_array_append_vals(orphan->members, &(Process){.pid = pid, .start = start}, 1);
}

Orphan *orphan_new(const Record *record, const int files[static 2], const GArray *seen)
{
    Orphan *orphan = g_new0(Orphan, 1);
    orphan->record = *record;
    orphan->proc = file_open_directory("", "/proc");
    orphan->events = epoll_create1(EPOLL_CLOEXEC);
    orphan->pidfd = -1;
    orphan->members = g_array_new(false, false, sizeof(Process));
    for (size_t i = 0; i < G_N_ELEMENTS(orphan->pumps); i++) {
        orphan->pumps[i].pipe = -1;
        orphan->pumps[i].file = files[i];
    }
    add_member(orphan, record->command, record->command_start);
    for (guint i = 0; seen && i < seen->len; i++) {
        int pid = g_array_index(seen, Thread, i).id;
        add_member(orphan, pid, process_start(orphan->proc, pid));
    }
    find_members(orphan);
    for (guint i = 0; i < orphan->members->len; i++)
        open_pipes_of(orphan, g_array_index(orphan->members, Process, i).pid);
    return orphan;
}

void orphan_destroy(Orphan *orphan)
{
    if (!orphan)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(orphan->pumps); i++) {
        file_close(&orphan->pumps[i].pipe);
        file_close(&orphan->pumps[i].file);
    }
    file_close(&orphan->pidfd);
    file_close(&orphan->events);
    file_close(&orphan->proc);
    g_array_unref(orphan->members);
    g_free(orphan);
}

int orphan_fd(const Orphan *orphan)
{
    return orphan->events;
}

int orphan_pid(const Orphan *orphan)
{
    return orphan->pid;
}

static void signal_members(const Orphan *orphan, int signal)
{
    for (guint i = 0; i < orphan->members->len; i++)
        process_signal_again(orphan->proc, &g_array_index(orphan->members, Process, i), signal);
}

void orphan_signal(Orphan *orphan, int signal)
{
    find_members(orphan);
    /* All are stopped first, since a process whose parent ends can no longer be traced to it. */
    for (int round = 0; signal != SIGCONT && round < MOST_ROUNDS; round++) {
        signal_members(orphan, SIGSTOP);
        if (!find_members(orphan))
            break;
    }
    signal_members(orphan, signal);
    orphan->is_killed |= signal == SIGKILL;
}

/* As under a supervisor, a process that left the session means to outlive the job. */
static bool follow_next(Orphan *orphan)
{
    if (orphan->is_killed)
        orphan_signal(orphan, SIGKILL);
    else
        find_members(orphan);
    for (guint i = 0; i < orphan->members->len; i++) {
        const Process *member = &g_array_index(orphan->members, Process, i);
        if (!orphan->is_killed && member->pid != orphan->record.command &&
            member->session != record_session(&orphan->record))
            continue;
        file_close(&orphan->pidfd);
        orphan->pid = member->pid;
        orphan->pidfd = pidfd_open(member->pid, 0);
        if (orphan->pidfd >= 0 && process_start(orphan->proc, member->pid) == member->start) {
            watch(orphan, orphan->pidfd);
            return true;
        }
    }
    return false;
}

bool orphan_goes_on(Orphan *orphan)
{
    bool lives = orphan->pidfd >= 0 && !poll(&(struct pollfd){orphan->pidfd, POLLIN, 0}, 1, 0);
    lives = lives || follow_next(orphan);
    for (size_t i = 0; i < G_N_ELEMENTS(orphan->pumps); i++) {
        pump_step(&orphan->pumps[i]);
        /* The job will not count as a success, so its output need not wait for a full disk. */
        pump_give_up(&orphan->pumps[i]);
    }
    return lives;
}
