#include "io/host/supervised.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/cpus.h"
#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/handover.h"
#include "io/host/input.h"
#include "io/host/job_files.h"
#include "io/host/orphan.h"
#include "io/host/spares.h"

/* How soon to look again at a record that is locked and names no live supervisor. */
#define LOOK_AGAIN_NANOSECONDS 10000000
/* A job of `brim run` fails after this long on a full disk, where a submitted job would wait. A
 * judgement: someone is waiting for the run. */
#define RUN_DISK_PATIENCE_SECONDS 30
/* /proc shows a supervisor's earlier jobs too. Its job is measured only once it is this many times
 * as old as their CPU time. A judgement: the first sample is then off by a fifth of a core at most.
 */
#define AGE_PER_EARLIER_CPU 5

/*  starting --> supervised --> over
 *      |             |          ^
 *      '-------------'-> orphan -'
 *
 * Orders wait while it starts. For the daemon that started the job, fd is the socket of its
 * reports. Without that, it is a timer while the job starts, and then the supervisor's pidfd. */
struct Supervised {
    const Home *home;
    int64_t job;
    int64_t batch;        /* that may have its supervisor next; 0 for none */
    double measured_from; /* on the steady clock */
    int record_fd;        /* only until the spawner has it */
    int launch_fd;        /* likewise, unless its supervisor may serve another job */
    int fd;
    int pid; /* of the supervisor, while it lives */
    Orphan *orphan;
    Order order;      /* the latest, unless an earlier one ends the job; 0 for none */
    bool has_reports; /* fd is their socket */
    Record record;
};

static Supervised *supervised_new(const Home *home, int64_t job)
{
    Supervised *supervised = g_new(Supervised, 1);
    *supervised =
        (Supervised){.home = home, .job = job, .record_fd = -1, .launch_fd = -1, .fd = -1};
    return supervised;
}

void supervised_destroy(Supervised *supervised)
{
    if (supervised) {
        file_close(&supervised->record_fd);
        file_close(&supervised->launch_fd);
        file_close(&supervised->fd);
        orphan_destroy(supervised->orphan);
    }
    g_free(supervised);
}

static int open_file(const Supervised *supervised, JobFile file, int flags)
{
    return home_open_job_file(supervised->home, supervised->job, file, flags);
}

static int write_record(const Supervised *supervised, int64_t name, int flags)
{
    int fd = home_open_job_file(supervised->home, name, FILE_RECORD, O_RDWR | flags);
    if (fd >= 0 && !flock(fd, LOCK_EX | LOCK_NB) && record_write(&supervised->record, fd))
        return fd;
    file_close(&fd);
    return -1;
}

/* The file is blank before it gets its new name. */
static int reuse_record(const Supervised *supervised)
{
    int64_t earlier = spares_take_record();
    int fd = earlier ? write_record(supervised, earlier, 0) : -1;
    if (fd >= 0 && job_files_pass_record(supervised->home, earlier, supervised->job))
        return fd;
    if (earlier)
        home_remove_job_file(supervised->home, earlier, FILE_RECORD);
    file_close(&fd);
    return -1;
}

Supervised *supervised_prepare(const Home *home, int64_t job, GError **error)
{
    g_autoptr(Supervised) supervised = supervised_new(home, job);
    supervised->record = (Record){.version = RECORD_VERSION,
                                  .tag = (uint64_t)g_random_int() << 32 | g_random_int() | 1,
                                  .job = job,
                                  .began = clock_steady(),
                                  .paused_at = NAN};
    supervised->record_fd = reuse_record(supervised);
    /* Writing the record now reserves its space, so that a full disk cannot lose the exit
     * status. */
    if (supervised->record_fd < 0)
        supervised->record_fd = write_record(supervised, job, O_CREAT);
    if (supervised->record_fd < 0) {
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

/* Most brief jobs print nothing, and need no files. With a joblog, the files also show that the
 * job's row is still to be written. */
static bool defers_files(const Start *start)
{
    return start->is_brief && !start->batch->joblog;
}

static GString *make_launch(const Supervised *supervised, const Start *start)
{
    const Batch *batch = start->batch;
    Launch launch = {
        .umask = (uint32_t)batch->umask,
        .nice = (int32_t)MIN(batch->nice + (start->gives_way ? GIVING_WAY_NICE : 0), PRIO_MAX - 1),
        .priority = {(int32_t)batch->policy, (int32_t)batch->io_priority},
        .background = batch->background,
        /* Where the kernel shares the CPU among sessions first, a job must be in its caller's to
         * push that one's niced work aside, and for its own nice value to count. */
        .keeps_session = batch->attached && !batch->background,
        /* `brim run` prints the two streams separately. A log merges them, which keeps
         * their order. */
        .has_two_outputs = batch->attached,
        .limit = batch->limit,
        .boot = start->boot,
        .disk_patience = batch->attached ? RUN_DISK_PATIENCE_SECONDS : INFINITY};
    for (JobFile file = FILE_OUTPUT; defers_files(start) && file <= FILE_ERRORS; file++) {
        g_autofree char *name = job_files_name(supervised->home, supervised->job, file);
        g_strlcpy(launch.output_paths[file], name, sizeof launch.output_paths[file]);
    }
    cpus_parse(batch->affinity, &launch.cpus);
    char *const *hard = start->surroundings->hard_limits;
    for (char **soft = batch->rlimits; soft && *soft && launch.rlimit_count < RLIM_NLIMITS; soft++)
        launch.rlimits[launch.rlimit_count++] =
            (struct rlimit){strtoull(*soft, NULL, 10), strtoull(*hard++, NULL, 10)};

    GString *message = g_string_set_size(g_string_sized_new(8192), sizeof launch);
    const char *cgroup = start->cgroup_parent ? start->cgroup_parent : "";
    g_autofree char *mark =
        g_strdup_printf(RECORD_TAG_VARIABLE "=" RECORD_TAG_FORMAT, supervised->record.tag);
    append_strings(message, (const char *const[]){batch->directory, cgroup,
                                                  start->output ? start->output : "", NULL});
    launch.arguments = append_strings(message, start->argv);
    launch.variables = append_strings(message, start->environment);
    launch.variables += append_strings(message, (const char *const[]){mark, NULL});
    memcpy(message->str, &launch, sizeof launch);
    return message;
}

/* A longer launch of an earlier job may remain behind it, and is never looked at. */
static bool write_launch(int fd, const GString *launch)
{
    return pwrite(fd, launch->str, launch->len, 0) == (ssize_t)launch->len;
}

static bool hand_to_spare(Supervised *supervised, const GString *launch,
                          int descriptors[static JOB_FDS])
{
    SpareSupervisor spare;
    if (!spares_take_supervisor(supervised->batch, &spare))
        return false;
    descriptors[LAUNCH_FD] = spare.launch;
    if (!write_launch(spare.launch, launch) || !handover_send(spare.socket, descriptors, JOB_FDS)) {
        spares_dismiss(spare);
        return false;
    }
    supervised->fd = spare.socket;
    supervised->launch_fd = spare.launch;
    supervised->pid = spare.pid;
    supervised->measured_from = clock_steady() + AGE_PER_EARLIER_CPU * spare.cpu_time;
    return true;
}

static bool hand_to_spawner(Supervised *supervised, int spawner, const GString *launch,
                            int descriptors[static HANDED_FDS])
{
    auto_fd int file = memfd_create("brim-launch", MFD_CLOEXEC);
    int ends[2];
    if (file < 0 || !write_launch(file, launch) ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return false;
    supervised->fd = ends[0];
    supervised->launch_fd = supervised->batch ? fcntl(file, F_DUPFD_CLOEXEC, 0) : -1;
    auto_fd int other_end = ends[1];
    descriptors[LAUNCH_FD] = file;
    descriptors[REPORT_FD] = other_end;
    return handover_send(spawner, descriptors, HANDED_FDS);
}

bool supervised_start(Supervised *supervised, const Start *start, GError **error)
{
    const Batch *batch = start->batch;
    const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
    bool has_out = !defers_files(start), has_err = has_out && batch->attached;
    auto_fd int out = has_out ? open_file(supervised, FILE_OUTPUT, flags) : -1;
    auto_fd int err = has_err ? open_file(supervised, FILE_ERRORS, flags) : -1;
    if ((has_out && out < 0) || (has_err && err < 0))
        return error_system(error, "cannot write in %s", home_path(supervised->home));
    auto_fd int in = start->input > 0
                         ? fcntl(start->input, F_DUPFD_CLOEXEC, 0)
                         : input_open(supervised->home, batch->has_input ? batch->token : NULL);
    g_autoptr(GString) launch = in < 0 ? NULL : make_launch(supervised, start);
    auto_fd int record = supervised->record_fd;
    supervised->record_fd = -1;
    supervised->has_reports = true;
    supervised->batch = start->is_brief ? batch->id : 0;
    /* The input, which is read-only, holds the place of a file that does not exist yet. */
    int first = has_out ? out : in;
    int descriptors[HANDED_FDS] = {
        in, first, has_err ? err : first, [RECORD_FD] = record, [PROC_FD] = start->proc};
    return (launch && (hand_to_spare(supervised, launch, descriptors) ||
                       hand_to_spawner(supervised, start->spawner, launch, descriptors))) ||
           error_system(error, "cannot start a supervisor");
}

static bool is_locked(int record_fd)
{
    return flock(record_fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
}

static bool is_readable(int fd)
{
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, 0) > 0;
}

/* With no record, the job may have run. A power cut can leave that of another job. */
static void read_record(Supervised *supervised, int fd)
{
    if (!record_read(&supervised->record, fd) ||
        (supervised->record.job && supervised->record.job != supervised->job))
        supervised->record = (Record){.stage = RECORD_STARTED};
}

static bool find_supervisor(Supervised *supervised, int record_fd)
{
    int pid = supervised->record.supervisor, pidfd = pid > 0 ? pidfd_open(pid, 0) : -1;
    /* If the lock is still held now, the PID was still the supervisor's a moment ago. */
    if (pidfd < 0 || !is_locked(record_fd) || is_readable(pidfd)) {
        file_close(&pidfd);
        return false;
    }
    supervised->fd = pidfd;
    supervised->pid = pid;
    return true;
}

/* The lock is on its way to a supervisor, or with a command that is about to begin. */
static void look_again_soon(Supervised *supervised)
{
    const struct itimerspec soon = {.it_value.tv_nsec = LOOK_AGAIN_NANOSECONDS};
    supervised->fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    timerfd_settime(supervised->fd, 0, &soon, NULL);
    /* The job cannot be followed, but it must not be taken for one that never began. */
    if (supervised->fd < 0)
        supervised->record.stage = RECORD_STARTED;
}

static void order_orphan(Supervised *supervised, Order order)
{
    record_pause(&supervised->record, order == ORDER_PAUSE, clock_steady());
    auto_fd int fd = open_file(supervised, FILE_RECORD, O_WRONLY);
    record_write(&supervised->record, fd);
    orphan_signal(supervised->orphan, order == ORDER_PAUSE    ? SIGSTOP
                                      : order == ORDER_RESUME ? SIGCONT
                                                              : SIGKILL);
}

static void signal_supervisor(const Supervised *supervised)
{
    siginfo_t info = {.si_signo = SIGRTMIN, .si_code = SI_QUEUE};
    info.si_value.sival_int = (int)supervised->order;
    auto_fd int opened = supervised->has_reports ? pidfd_open(supervised->pid, 0) : -1;
    /* If the socket is still silent now, the PID was still the supervisor's a moment ago. */
    if (!is_readable(supervised->fd))
        pidfd_send_signal(supervised->has_reports ? opened : supervised->fd, SIGRTMIN, &info, 0);
}

static void give_order(Supervised *supervised)
{
    if (supervised->order && supervised->orphan)
        order_orphan(supervised, supervised->order);
    else if (supervised->order && supervised->pid)
        signal_supervisor(supervised);
}

static void let_go(Supervised *supervised)
{
    file_close(&supervised->fd);
    supervised->fd = -1;
    supervised->pid = 0;
    supervised->has_reports = false;
}

/* False if no report has come, as when the supervisor was killed. */
static bool take_report(Supervised *supervised)
{
    Report report;
    if (!supervised->has_reports ||
        recv(supervised->fd, &report, sizeof report, MSG_DONTWAIT) != sizeof report)
        return false;
    supervised->record = report.record;
    supervised->pid = report.record.supervisor;
    if (report.is_last) {
        SpareSupervisor spare = {supervised->batch, supervised->fd, supervised->launch_fd,
                                 supervised->pid, report.cpu_time};
        /* An order may still be on its way, and must not reach the next job. */
        if (spare.launch >= 0 && report.takes_more && !supervised->order)
            spares_add_supervisor(spare);
        else
            spares_dismiss(spare);
        supervised->fd = supervised->launch_fd = -1;
        let_go(supervised);
    }
    give_order(supervised);
    return true;
}

/* Goes by the record and its lock alone, so that it works alike after any kill. */
static void find(Supervised *supervised, const GArray *seen)
{
    const Record *record = &supervised->record;
    let_go(supervised);
    auto_fd int fd = open_file(supervised, FILE_RECORD, O_RDWR);
    bool was_locked = is_locked(fd);
    read_record(supervised, fd);
    if (was_locked && !find_supervisor(supervised, fd)) {
        read_record(supervised, fd);
        if (record->stage != RECORD_ENDED)
            look_again_soon(supervised);
    } else if (!was_locked && record->stage == RECORD_STARTED && record->command > 0) {
        /* A run's job, which has two pipes, may have no files yet. */
        int flags = O_WRONLY | O_APPEND | (record->pipes[1] ? O_CREAT : 0);
        const int files[] = {open_file(supervised, FILE_OUTPUT, flags),
                             open_file(supervised, FILE_ERRORS, flags)};
        supervised->orphan = orphan_new(record, files, seen);
    }
    give_order(supervised);
}

bool supervised_collect(Supervised *supervised, const GArray *seen)
{
    if (!supervised->orphan && !take_report(supervised))
        find(supervised, seen);
    if (supervised->orphan && !orphan_goes_on(supervised->orphan))
        g_clear_pointer(&supervised->orphan, orphan_destroy);
    return supervised_fd(supervised) < 0;
}

Supervised *supervised_adopt(const Home *home, int64_t job, bool is_ending)
{
    Supervised *supervised = supervised_new(home, job);
    /* The earlier daemon may have died between storing an order and giving it. */
    supervised->order = is_ending ? ORDER_END : 0;
    supervised_collect(supervised, NULL);
    return supervised;
}

Supervised *supervised_recall(const Home *home, int64_t job)
{
    Supervised *supervised = supervised_new(home, job);
    auto_fd int fd = open_file(supervised, FILE_RECORD, O_RDONLY);
    read_record(supervised, fd);
    return supervised;
}

int supervised_fd(const Supervised *supervised)
{
    return supervised->orphan ? orphan_fd(supervised->orphan) : supervised->fd;
}

int supervised_pid(const Supervised *supervised)
{
    return supervised->orphan ? orphan_pid(supervised->orphan) : supervised->pid;
}

bool supervised_is_running(const Supervised *supervised)
{
    return supervised->orphan || (supervised->pid && clock_steady() >= supervised->measured_from &&
                                  !is_readable(supervised->fd));
}

const Record *supervised_record(const Supervised *supervised)
{
    return &supervised->record;
}

bool supervised_waits_for_room(const Supervised *supervised)
{
    auto_fd int fd = open_file(supervised, FILE_RECORD, O_RDONLY);
    Record record;
    return supervised->pid && record_read(&record, fd) && record.waits_for_room;
}

void supervised_keep_limit(Supervised *supervised, double limit)
{
    if (supervised->orphan && record_seconds(&supervised->record, clock_steady()) >= limit) {
        supervised->record.trouble = TROUBLE_TIME_LIMIT;
        supervised_order(supervised, ORDER_KILL);
    }
}

void supervised_order(Supervised *supervised, Order order)
{
    if (supervised->order >= ORDER_END && order < supervised->order)
        return;
    supervised->order = order;
    give_order(supervised);
}
