#include "io/host/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "io/host/file.h"

/* Columns of /proc/PID/stat, as proc(5) numbers them. */
enum {
    STAT_PARENT = 4,
    STAT_GROUP = 5,
    STAT_SESSION = 6,
    STAT_FLAGS = 9,
    STAT_USER_TIME = 14,
    STAT_SYSTEM_TIME = 15,
    STAT_CHILDREN_SYSTEM_TIME = 17,
    STAT_NICE = 19,
    STAT_THREADS = 20,
    STAT_START = 22,
    STAT_RESIDENT = 24,
    STAT_STACK = 28,
    STAT_CPU = 39,
    STAT_POLICY = 41,
};

/* The kernel's flag for its own threads, from linux/sched.h. */
#define PF_KTHREAD 0x200000

typedef struct {
    int pid;
    int parent;
} Child;

typedef struct {
    Child *at;
    size_t count;
    size_t capacity;
} Children;

static bool parse_stat(const char *text, Process *process)
{
    /* The name can hold anything, so it ends at the last parenthesis. */
    const char *name = strchr(text, '('), *cursor = strrchr(text, ')');
    if (!name || !cursor || cursor < name || strlen(cursor) < 4)
        return false;
    snprintf(process->name, sizeof process->name, "%.*s", (int)(cursor - name - 1), name + 1);
    process->state = cursor[2];
    cursor += 3;
    long long column[STAT_POLICY + 1];
    for (int i = STAT_PARENT; i <= STAT_POLICY; i++) {
        char *end;
        column[i] = strtoll(cursor, &end, 10);
        if (end == cursor && i <= STAT_RESIDENT)
            return false;
        cursor = end;
    }
    double tick = 1 / (double)sysconf(_SC_CLK_TCK);
    process->cpu_time = 0;
    for (int i = STAT_USER_TIME; i <= STAT_CHILDREN_SYSTEM_TIME; i++) {
        process->cpu_time += (double)column[i] * tick;
        if (i == STAT_SYSTEM_TIME)
            process->own_cpu_time = process->cpu_time;
    }
    process->is_kernel_thread = column[STAT_FLAGS] & PF_KTHREAD;
    process->stack = column[STAT_STACK];
    process->parent = (int)column[STAT_PARENT];
    process->group = (int)column[STAT_GROUP];
    process->session = (int)column[STAT_SESSION];
    process->threads = (int)column[STAT_THREADS];
    process->nice = (int)column[STAT_NICE];
    process->policy = (int)column[STAT_POLICY];
    process->cpu = (unsigned)column[STAT_CPU];
    process->start = column[STAT_START];
    process->memory = (double)column[STAT_RESIDENT] * (double)sysconf(_SC_PAGESIZE);
    return true;
}

bool process_open(int proc, int pid, Process *process)
{
    char text[1024];
    snprintf(text, sizeof text, "%d", pid);
    *process = (Process){.directory = openat(proc, text, O_RDONLY | O_CLOEXEC), .pid = pid};
    if (file_read(process->directory, "stat", text, sizeof text) && parse_stat(text, process))
        return true;
    process_close(process);
    return false;
}

bool process_read(int proc, int pid, Process *process)
{
    char path[24], text[1024];
    snprintf(path, sizeof path, "%d/stat", pid);
    *process = (Process){.directory = -1, .pid = pid};
    return file_read(proc, path, text, sizeof text) && parse_stat(text, process);
}

int process_self(int proc)
{
    char text[16] = "";
    return readlinkat(proc, "self", text, sizeof text - 1) > 0 ? (int)strtol(text, NULL, 10) : 0;
}

bool process_has_ended(const Process *process)
{
    return (process->state == 'Z' || process->state == 'X') && process->threads <= 1;
}

void process_close(const Process *process)
{
    file_close(&process->directory);
}

int64_t process_start(int proc, int pid)
{
    Process process;
    return process_read(proc, pid, &process) && !process_has_ended(&process) ? process.start : -1;
}

bool process_signal(const Process *process, int signal)
{
    return syscall(SYS_pidfd_send_signal, process->directory, signal, NULL, 0) == 0;
}

void process_signal_again(int proc, const Process *seen, int signal)
{
    Process process;
    if (!process_open(proc, seen->pid, &process))
        return;
    if (process.start == seen->start)
        process_signal(&process, signal);
    process_close(&process);
}

bool process_read_thread(const Process *process, int id, Thread *thread)
{
    char path[48], text[96], *end;
    snprintf(path, sizeof path, "task/%d/schedstat", id);
    if (!file_read(process->directory, path, text, sizeof text))
        return false;
    thread->id = id;
    thread->run = (double)strtoull(text, &end, 10) / 1e9;
    thread->wait = (double)strtoull(end, NULL, 10) / 1e9;
    return true;
}

static void add_child(Children *children, Child child)
{
    if (children->count == children->capacity) {
        size_t capacity = 2 * children->capacity + 16;
        Child *grown = reallocarray(children->at, capacity, sizeof *grown);
        if (!grown)
            return;
        children->at = grown;
        children->capacity = capacity;
    }
    children->at[children->count++] = child;
}

static void read_children(const Process *process, int thread, Children *children)
{
    char text[4096];
    snprintf(text, sizeof text, "task/%d/children", thread);
    auto_fd int fd = openat(process->directory, text, O_RDONLY | O_CLOEXEC);
    int pid = 0;
    for (ssize_t length; fd >= 0 && (length = read(fd, text, sizeof text)) > 0;) {
        for (ssize_t i = 0; i < length; i++) {
            if (text[i] >= '0' && text[i] <= '9') {
                pid = 10 * pid + (text[i] - '0');
            } else if (pid) {
                add_child(children, (Child){pid, process->pid});
                pid = 0;
            }
        }
    }
}

static void visit_thread(const Process *process, int id, const TreeVisitor *visitor,
                         Children *children)
{
    Thread thread;
    if (visitor && visitor->thread && process_read_thread(process, id, &thread))
        visitor->thread(&thread, visitor->data);
    if (children)
        read_children(process, id, children);
}

static void visit_threads(const Process *process, const TreeVisitor *visitor, Children *children)
{
    if (process->threads == 1) {
        visit_thread(process, process->pid, visitor, children);
        return;
    }
    DIR *tasks = file_list(process->directory, "task");
    for (int id; (id = file_next_number(tasks)) >= 0;)
        visit_thread(process, id, visitor, children);
}

/* A command in a job may have started the daemon. That job's supervisor then adopts the daemon, and
 * the daemon's children when it exits. */
bool process_serves_the_queue(const Process *process)
{
    return process->group == process->pid &&
           (!strcmp(process->name, "brimd") || !strcmp(process->name, "brim-spawner") ||
            !strcmp(process->name, "brim-supervisor"));
}

void process_visit_tree(int proc, int root, const TreeVisitor *visitor)
{
    Children children = {0};
    Process process;
    if (!process_open(proc, root, &process))
        return;
    visit_threads(&process, NULL, &children);
    process_close(&process);
    for (size_t i = 0; i < children.count; i++) {
        Child child = children.at[i];
        if (!process_open(proc, child.pid, &process))
            continue;
        /* Another parent means that the PID was reused since it was listed. */
        if ((process.parent == child.parent || process.parent == root) &&
            !process_serves_the_queue(&process)) {
            /* Children are listed first, since a signal from the visitor may end their parent. */
            visit_threads(&process, visitor, &children);
            visitor->process(&process, visitor->data);
        }
        process_close(&process);
    }
    free(children.at);
}

void process_visit_threads(const Process *process, const TreeVisitor *visitor)
{
    visit_threads(process, visitor, NULL);
}
