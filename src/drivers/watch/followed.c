#include "drivers/watch/followed.h"

#include <glib-unix.h>
#include <math.h>
#include <poll.h>
#include <sys/pidfd.h>

#include "base/command.h"
#include "base/hash.h"
#include "core/cpu/demand.h"
#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/inspect.h"
#include "io/host/reading.h"

/* Its rates are averaged over this share of its life, up to so many seconds. A judgement: a long
 * process gets a steady rate, and still follows a change within minutes. */
#define AVERAGING_SHARE 0.15
#define LONGEST_AVERAGING 300.0
/* Two judgements on when an average starts afresh. A process with less than SHELL_SHARE of its
 * tree's CPU time is a shell, and an idle one that demands WOKEN_CORES has woken. */
#define SHELL_SHARE 0.1
#define WOKEN_CORES 0.5
/* Three ticks of /proc's 100 Hz clock. Within them, the threads' exact time replaces the ticks. */
#define TICKS 0.03

static double no_file_size(const char *directory G_GNUC_UNUSED, const char *path G_GNUC_UNUSED)
{
    return NAN;
}

static void describe(FollowedProcess *followed, const Process *process, Watched *watched)
{
    g_auto(GStrv) words = inspect_arguments(process);
    const char *const *argv = (const char *const *)words;
    g_autofree char *directory = inspect_directory(process);
    bool is_own = watched->user == getuid();
    g_strlcpy(watched->name, process->name, sizeof watched->name);
    uint64_t hash = HASH_START;
    for (size_t i = 1; argv[i]; i++)
        hash = hash_bytes(hash, argv[i], strlen(argv[i]) + 1);
    watched->arguments = hash_key(hash);
    Signature *signature = &watched->run.signature;
    *signature = signature_of_command(argv, directory, is_own ? inspect_file_size : no_file_size);
    if (is_own) {
        followed->command = command_line(argv);
        return;
    }
    /* The numbers and the script's name are arguments too. */
    for (size_t i = 0; i < SIGNATURE_SIZES; i++)
        signature->sizes[i] = NAN;
    memset(signature->program, 0, sizeof signature->program);
}

static int64_t job_of(const Watch *watch, const Counted *counted)
{
    int64_t job = 0;
    /* Reused PIDs can make parents form a cycle. Its members stay marked as waiting, which ends the
     * loop. */
    for (; counted && !counted->waiting && watch->setup.job_of && !job; counted = counted->parent)
        job = watch->setup.job_of(counted->process.pid, watch->setup.data);
    return job;
}

static gboolean on_end(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    FollowedProcess *followed = data;
    followed->end_source = 0;
    Process zombie;
    bool is_there =
        process_read(machine_proc(followed->watch->machine), followed->process.pid, &zombie) &&
        zombie.start == followed->process.start;
    followed_end(followed, is_there ? zombie.cpu_time : NAN, clock_steady());
    return G_SOURCE_REMOVE;
}

/* A pidfd gives the exact end, which periodic scans would miss. The process is open, so a signal
 * of 0 shows that the PID was still its own, even if that is refused. */
static void await_end(FollowedProcess *followed, const Process *process)
{
    followed->end_fd = *followed->watch->setup.root ? -1 : pidfd_open(process->pid, 0);
    if (followed->end_fd >= 0 && (process_signal(process, 0) || errno == EPERM))
        followed->end_source = g_unix_fd_add(followed->end_fd, G_IO_IN, on_end, followed);
}

FollowedProcess *followed_new(Watch *watch, const Counted *counted, bool is_exec)
{
    Process process;
    if (g_hash_table_size(watch->processes) >= WATCH_MOST_FOLLOWED ||
        !process_open(machine_proc(watch->machine), counted->process.pid, &process))
        return NULL;
    auto_fd int directory = process.directory;
    int64_t user = inspect_user(&process);
    if (user < 0 || process.start != counted->process.start || directory < 0)
        return NULL;
    double earlier = counted->tree_time - counted->gain,
           age = is_exec ? counted->seconds : counted->age;
    FollowedProcess *followed = g_new(FollowedProcess, 1);
    *followed =
        (FollowedProcess){.watch = watch,
                          .process = counted->process,
                          .job = job_of(watch, counted),
                          .is_brim = command_word_in(
                              process.name, " brim brimd brim-spawner brim-supervisor brim-top "),
                          .time_before = is_exec ? earlier : 0,
                          .age = age - counted->seconds,
                          .first_seen = watch->census->time,
                          .busy_at = watch->census->time,
                          .weight_ratio = 1,
                          .attained = 1,
                          .offset_left = NAN,
                          .last_eta = NAN};
    Watched *watched = &followed->running.so_far;
    *watched = (Watched){
        .run = {.request = NAN}, .user = user, .started = clock_unix() - age, .offset_miss = NAN};
    describe(followed, &process, watched);
    profile_add(&watched->run.profile, followed->age, earlier / followed->age);
    await_end(followed, &process);
    g_hash_table_insert(watch->processes, GINT_TO_POINTER(process.pid), followed);
    return followed;
}

void followed_destroy(void *data)
{
    FollowedProcess *followed = data;
    g_clear_handle_id(&followed->end_source, g_source_remove);
    file_close(&followed->end_fd);
    g_free(followed->command);
    g_free(followed);
}

static void follow_offset(FollowedProcess *followed, const Process *process)
{
    OffsetSample sample =
        reading_offset(machine_proc(followed->watch->machine), followed->watch->census, process,
                       &followed->offsets.latest);
    sample.cpu_time = followed->running.so_far.run.cpu_time;
    sample.age = followed->age;
    offsets_add(&followed->offsets, sample);
    double left = offsets_left(&followed->offsets, true);
    if (!isnan(left) && (2 * sample.offset < sample.size || isnan(followed->offset_left))) {
        followed->offset_at = sample.cpu_time;
        followed->offset_left = left;
    }
}

/* Returns the seconds that its threads ran in the interval, or NAN. */
static double read_threads(FollowedProcess *followed)
{
    Process process;
    if (!process_open(machine_proc(followed->watch->machine), followed->process.pid, &process))
        return NAN;
    double run = NAN;
    if (process.start == followed->process.start) {
        Thread threads = inspect_threads(&process);
        run = threads.run - followed->threads.run;
        /* The sums fall when a thread ends. */
        if (run > 0 && threads.wait >= followed->threads.wait)
            followed->wait_ratio = (threads.wait - followed->threads.wait) / run;
        followed->threads = threads;
        follow_offset(followed, &process);
    }
    process_close(&process);
    return run;
}

double followed_latest_weight(const FollowedProcess *followed, double seconds)
{
    double memory = fmin(AVERAGING_SHARE * followed->age, LONGEST_AVERAGING);
    /* The first look may only have seen the mean of a long life, so the second replaces it. */
    return fmin(
        1, fmax(-expm1(-seconds / memory), seconds / (followed->seen_at - followed->first_seen)));
}

static void average(Rates *usual, const Rates *latest, double share)
{
    usual->use += share * (latest->use - usual->use);
    usual->demand += share * (latest->demand - usual->demand);
    usual->direct_use += share * (latest->direct_use - usual->direct_use);
    usual->direct_demand += share * (latest->direct_demand - usual->direct_demand);
}

static void add_work(FollowedProcess *followed, double cpu_time, double seconds)
{
    double demand = followed->latest.demand, unqueued = fmin(seconds, cpu_time / demand);
    profile_add(&followed->running.so_far.run.profile, unqueued, demand);
    followed->window.request = demand;
    double step_demand =
        usage_window_fill(&followed->window, unqueued, demand, followed->watch->step);
    if (!isnan(step_demand))
        usage_window_add(&followed->window, step_demand, demand, NULL);
}

void followed_sample(FollowedProcess *followed, const Counted *counted, DescendantUse below,
                     bool is_periodic)
{
    Run *run = &followed->running.so_far.run;
    double seconds = counted->seconds;
    bool was_active = counted->process.own_cpu_time > followed->process.own_cpu_time;
    followed->process = counted->process;
    followed->age += seconds;
    followed->seen_at = followed->watch->census->time;
    followed->worker = below.worker;
    run->cpu_time = counted->tree_time - followed->time_before;
    run->peak_memory = fmax(run->peak_memory, counted->process.memory);
    /* One that uses next to no CPU may still move through a file. */
    bool is_asked = followed->seen_at <= followed->watch->asked_at;
    double exact = was_active || is_asked || !followed->looks ? read_threads(followed) : NAN;
    double direct = fmax(0, counted->gain - below.gain - followed->inherited);
    direct = fabs(exact - direct) < TICKS ? fmax(exact, 0) : direct;
    followed->inherited = 0;
    followed->looks++;

    Rates *latest = &followed->latest;
    latest->direct_use = direct / seconds;
    latest->direct_demand = demand_of_passing(direct, followed->wait_ratio, seconds);
    latest->use = below.gain > 0 ? counted->gain / seconds : latest->direct_use;
    latest->demand = fmax(latest->use, latest->direct_demand + below.demand);
    if (followed_is_stopped(followed) && followed->looks > 1)
        return;
    /* What a process did before it woke, or a shell before its last command, says nothing. */
    bool is_shell = counted->process.own_cpu_time < SHELL_SHARE * counted->tree_time;
    bool has_turned = followed->usual.demand < followed->watch->rules.min_use
                          ? latest->demand > WOKEN_CORES
                          : is_shell && latest->demand == 0;
    average(&followed->usual, latest, has_turned ? 1 : followed_latest_weight(followed, seconds));
    add_work(followed, latest->use * seconds, seconds);
    if (latest->demand >= followed->watch->rules.min_use)
        followed->busy_at = followed->seen_at;
    if (is_periodic || !followed->running.samples)
        running_process_sample(&followed->running,
                               (MemoryPoint){(float)run->cpu_time, (float)counted->process.memory});
}

/* A program may rename itself, so the name counts only where the stack is hidden. */
bool followed_has_execed(const FollowedProcess *followed, const Process *now)
{
    const Process *before = &followed->process;
    return now->stack && before->stack ? now->stack != before->stack
                                       : !g_str_equal(now->name, before->name);
}

bool followed_is_alive(const FollowedProcess *followed)
{
    return followed->end_source && !poll(&(struct pollfd){followed->end_fd, POLLIN, 0}, 1, 0);
}

void followed_end(FollowedProcess *followed, double tree_time, double ended_at)
{
    Watch *watch = followed->watch;
    Watched *watched = &followed->running.so_far;
    double seconds = fmax(0, ended_at - followed->seen_at);
    double last = isnan(tree_time)
                      ? followed->latest.use * seconds
                      : fmax(0, tree_time - followed->time_before - watched->run.cpu_time);
    add_work(followed, last, seconds);
    watched->run.cpu_time += last;
    watched->run.outcome = RUN_COMPLETE;
    watched->run.ended = clock_unix();
    watched->offset_miss =
        log((watched->run.cpu_time - followed->offset_at) / followed->offset_left);
    if (watch->rules.watching && !followed->is_brim &&
        watched->run.cpu_time >= watch->rules.min_cpu &&
        !inspect_was_killed(machine_proc(watch->machine), &followed->process, followed->end_fd))
        process_history_add(watch->history, watched);

    FollowedProcess *parent =
        g_hash_table_lookup(watch->processes, GINT_TO_POINTER(followed->process.parent));
    if (parent)
        parent->inherited += last;
    watch->host_load.ended += followed_is_busy(followed);
    watch->host_load.ended_cpu_time += fmin(last, followed->latest.direct_use * seconds);
    watch->has_changed = true;
    g_hash_table_remove(watch->processes, GINT_TO_POINTER(followed->process.pid));
}

bool followed_is_stopped(const FollowedProcess *followed)
{
    return g_ascii_toupper(followed->process.state) == 'T';
}

bool followed_is_busy(const FollowedProcess *followed)
{
    return !followed->is_brim && followed->usual.direct_demand >= followed->watch->rules.min_use;
}
