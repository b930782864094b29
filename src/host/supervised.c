#include "host/supervised.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/clock.h"
#include "host/file.h"
#include "host/process.h"
#include "model/cpus.h"

struct Supervised {
    const Home *home;
    int64_t job;
    int record_fd; /* only until the supervisor has it */
    int pidfd;
    int pid;
    bool orphaned; /* pid is the command, whose supervisor was killed */
    Record record;
};

static Supervised *supervised_new(const Home *home, int64_t job)
{
    Supervised *supervised = g_new(Supervised, 1);
    *supervised = (Supervised){.home = home, .job = job, .record_fd = -1, .pidfd = -1};
    return supervised;
}

void supervised_destroy(Supervised *supervised)
{
    if (supervised) {
        file_close(&supervised->record_fd);
        file_close(&supervised->pidfd);
    }
    g_free(supervised);
}

Supervised *supervised_prepare(const Home *home, int64_t job, GError **error)
{
    g_autoptr(Supervised) supervised = supervised_new(home, job);
    int fd = supervised->record_fd = home_open_job_file(home, job, FILE_RECORD, O_RDWR | O_CREAT);
    /* Writing it now takes the space, so that a full disk cannot lose the exit status. */
    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) || !record_write(&supervised->record, fd)) {
        error_system(error, "cannot write in %s", home_path(home));
        home_remove_job_file(home, job, FILE_RECORD);
        return NULL;
    }
    return g_steal_pointer(&supervised);
}

static uint32_t append_strings(GString *message, const char *const *strings)
{
    uint32_t count = 0;
    for (; strings[count]; count++)
        g_string_append_len(message, strings[count], (gssize)strlen(strings[count]) + 1);
    return count;
}

static int write_launch(const Start *start)
{
    const Batch *batch = start->batch;
    Launch launch = {.umask = (uint32_t)batch->umask,
                     .nice = (int32_t)batch->nice,
                     .priority = {(int32_t)batch->policy, (int32_t)batch->io_priority},
                     .background = batch->background,
                     .limit = batch->limit};
    cpus_parse(batch->affinity, &launch.cpus);
    for (char **soft = batch->rlimits; soft && *soft && launch.rlimit_count < RLIM_NLIMITS; soft++)
        launch.rlimits[launch.rlimit_count++] = strtoull(*soft, NULL, 10);

    g_autoptr(GString) message = g_string_set_size(g_string_sized_new(8192), sizeof launch);
    const char *cgroup = start->cgroup_parent ? start->cgroup_parent : "";
    append_strings(message, (const char *const[]){batch->directory, cgroup, NULL});
    launch.arguments = append_strings(message, start->argv);
    launch.variables = append_strings(message, start->environment);
    memcpy(message->str, &launch, sizeof launch);

    int fd = memfd_create("brim-launch", MFD_CLOEXEC);
    if (fd >= 0 && write(fd, message->str, message->len) == (ssize_t)message->len)
        return fd;
    file_close(&fd);
    return -1;
}

static bool read_record(int fd, Record *record)
{
    return pread(fd, record, sizeof *record, 0) == (ssize_t)sizeof *record;
}

static bool supervisor_lives(int record_fd)
{
    return flock(record_fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
}

static void let_go(Supervised *supervised)
{
    file_close(&supervised->pidfd);
    supervised->pidfd = -1;
}

/* If the supervisor was killed, the command still does the user's work and holds its share. */
static void follow_orphan(Supervised *supervised)
{
    const Record *record = &supervised->record;
    if (record->stage != RECORD_STARTED || record->command <= 0 || record->command_start < 0)
        return;
    auto_fd int proc = file_open_directory("", "/proc");
    supervised->orphaned = true;
    supervised->pid = record->command;
    supervised->pidfd = pidfd_open(record->command, 0);
    if (process_start(proc, record->command) != record->command_start)
        let_go(supervised);
}

/* False if there is no record to go by. */
static bool find_by_record(Supervised *supervised, bool same_boot)
{
    Record *record = &supervised->record;
    auto_fd int fd = home_open_job_file(supervised->home, supervised->job, FILE_RECORD, O_RDWR);
    /* A supervisor that was only just started has yet to write down its PID. */
    for (int waited = 0; same_boot && supervisor_lives(fd); waited++) {
        if (read_record(fd, record) && record->stage != RECORD_BLANK)
            break;
        if (waited == 10000)
            return false;
        g_usleep(1000);
    }
    if (same_boot && record->supervisor > 0) {
        supervised->pid = record->supervisor;
        supervised->pidfd = pidfd_open(supervised->pid, 0);
        /* If the lock is still held now, the PID was still the supervisor's a moment ago. */
        if (supervisor_lives(fd) && supervised->pidfd >= 0)
            return true;
        let_go(supervised);
    }
    if (!read_record(fd, record))
        return false;
    if (same_boot)
        follow_orphan(supervised);
    return true;
}

Supervised *supervised_adopt(const Home *home, int64_t job, bool same_boot)
{
    g_autoptr(Supervised) supervised = supervised_new(home, job);
    return find_by_record(supervised, same_boot) ? g_steal_pointer(&supervised) : NULL;
}

bool supervised_start(Supervised *supervised, const Start *start, GError **error)
{
    const Home *home = supervised->home;
    const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
    auto_fd int out = home_open_job_file(home, start->job, FILE_OUTPUT, flags);
    /* A run hands the two streams back apart. A queued job's log keeps them in order. */
    auto_fd int err =
        start->batch->attached ? home_open_job_file(home, start->job, FILE_ERRORS, flags) : -1;
    if (out < 0 || (start->batch->attached && err < 0))
        return error_system(error, "cannot write in %s", home_path(home));
    auto_fd int launch = write_launch(start);
    int descriptors[] = {out, err < 0 ? out : err, launch, supervised->record_fd};
    supervised->pid = launch < 0 ? -1 : spawner_start(start->spawner, descriptors);
    if (supervised->pid < 0)
        return error_system(error, "cannot start a supervisor");
    /* Closing this first leaves a descriptor free for the pidfd. */
    close(supervised->record_fd);
    supervised->record_fd = -1;
    supervised->pidfd = supervised->pid ? pidfd_open(supervised->pid, 0) : -1;
    if (supervised->pidfd < 0 && !find_by_record(supervised, true))
        supervised->record.stage = RECORD_STARTED;
    return true;
}

int supervised_fd(const Supervised *supervised)
{
    return supervised->pidfd;
}

int supervised_pid(const Supervised *supervised)
{
    return supervised->pid;
}

bool supervised_has_ended(const Supervised *supervised)
{
    return poll(&(struct pollfd){supervised->pidfd, POLLIN, 0}, 1, 0) > 0;
}

bool supervised_collect(Supervised *supervised)
{
    waitid(P_PIDFD, (id_t)supervised->pidfd, &(siginfo_t){0}, WEXITED | WNOHANG);
    let_go(supervised);
    if (supervised->orphaned)
        return true;
    auto_fd int fd = home_open_job_file(supervised->home, supervised->job, FILE_RECORD, O_RDONLY);
    if (!read_record(fd, &supervised->record))
        supervised->record = (Record){.stage = RECORD_STARTED};
    follow_orphan(supervised);
    return supervised->pidfd < 0;
}

const Record *supervised_record(const Supervised *supervised)
{
    return &supervised->record;
}

static void stop_and_hold(const Process *process, void *held)
{
    process_signal(process, SIGSTOP);
    g_array_append_vals(held,
                        &(Process){.directory = fcntl(process->directory, F_DUPFD_CLOEXEC, 0)}, 1);
}

static void order_orphan(Supervised *supervised, Order order)
{
    record_pause(&supervised->record, order == ORDER_PAUSE, clock_steady());
    auto_fd int fd = home_open_job_file(supervised->home, supervised->job, FILE_RECORD, O_WRONLY);
    record_write(&supervised->record, fd);
    int signal = order == ORDER_PAUSE ? SIGSTOP : order == ORDER_RESUME ? SIGCONT : SIGKILL;
    auto_fd int proc = file_open_directory("", "/proc");
    if (pidfd_send_signal(supervised->pidfd, SIGSTOP, NULL, 0))
        return;
    /* All are found first: with no supervisor, a process whose parent ends leaves the tree. */
    g_autoptr(GArray) held = g_array_new(false, false, sizeof(Process));
    process_visit_tree(proc, supervised->pid, &(TreeVisitor){stop_and_hold, NULL, held});
    for (guint i = 0; i < held->len; i++) {
        process_signal(&g_array_index(held, Process, i), signal);
        process_close(&g_array_index(held, Process, i));
    }
    pidfd_send_signal(supervised->pidfd, signal, NULL, 0);
}

void supervised_keep_limit(Supervised *supervised, double limit)
{
    if (supervised->orphaned && record_seconds(&supervised->record, clock_steady()) >= limit) {
        supervised->record.trouble = TROUBLE_TIME_LIMIT;
        order_orphan(supervised, ORDER_KILL);
    }
}

void supervised_order(Supervised *supervised, Order order)
{
    if (supervised->orphaned) {
        order_orphan(supervised, order);
        return;
    }
    siginfo_t info = {.si_signo = SIGRTMIN, .si_code = SI_QUEUE};
    info.si_value.sival_int = (int)order;
    pidfd_send_signal(supervised->pidfd, SIGRTMIN, &info, 0);
}
