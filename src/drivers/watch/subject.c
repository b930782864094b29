#include "drivers/watch/subject.h"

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

/* Its rates are averaged over this share of its life. */
#define MEMORY_SHARE 0.15
#define LONGEST_MEMORY 300.0
#define SHELL_SHARE 0.1
#define WOKEN_CORES 0.5
#define TICKS 0.03

static double no_file_size(const char *directory G_GNUC_UNUSED, const char *path G_GNUC_UNUSED)
{
    return NAN;
}

static void describe(Subject *subject, const Process *process, Watched *watched)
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
        subject->command = command_line(argv);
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
    /* In a ring of parents, which reused PIDs can feign, each is still waiting. */
    for (; counted && !counted->waiting && watch->setup.job_of && !job; counted = counted->parent)
        job = watch->setup.job_of(counted->process.pid, watch->setup.data);
    return job;
}

static gboolean on_end(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    Subject *subject = data;
    subject->end_source = 0;
    Process zombie;
    bool is_there =
        process_read(machine_proc(subject->watch->machine), subject->process.pid, &zombie) &&
        zombie.start == subject->process.start;
    subject_end(subject, is_there ? zombie.cpu_time : NAN, clock_steady());
    return G_SOURCE_REMOVE;
}

/* The period would leave the end vague. The process is open, so a signal of 0 shows that the PID
 * was still its own; being refused shows that too. */
static void await_end(Subject *subject, const Process *process)
{
    subject->end_fd = *subject->watch->setup.root ? -1 : pidfd_open(process->pid, 0);
    if (subject->end_fd >= 0 && (process_signal(process, 0) || errno == EPERM))
        subject->end_source = g_unix_fd_add(subject->end_fd, G_IO_IN, on_end, subject);
}

Subject *subject_adopt(Watch *watch, const Counted *counted, bool is_exec)
{
    Process process;
    if (g_hash_table_size(watch->subjects) >= WATCH_MOST_FOLLOWED ||
        !process_open(machine_proc(watch->machine), counted->process.pid, &process))
        return NULL;
    auto_fd int directory = process.directory;
    int64_t user = inspect_user(&process);
    if (user < 0 || process.start != counted->process.start || directory < 0)
        return NULL;
    double earlier = counted->tree_time - counted->gain,
           age = is_exec ? counted->seconds : counted->age;
    Subject *subject = g_new(Subject, 1);
    *subject = (Subject){.watch = watch,
                         .process = counted->process,
                         .job = job_of(watch, counted),
                         .is_plumbing = command_word_in(
                             process.name, " brim brimd brim-spawner brim-supervisor brim-top "),
                         .time_before = is_exec ? earlier : 0,
                         .age = age - counted->seconds,
                         .first_seen = watch->census->time,
                         .busy_at = watch->census->time,
                         .favour = 1,
                         .reach = 1,
                         .offset_left = NAN,
                         .told = NAN};
    Watched *watched = &subject->underway.so_far;
    *watched = (Watched){
        .run = {.request = NAN}, .user = user, .started = clock_unix() - age, .offset_miss = NAN};
    describe(subject, &process, watched);
    profile_add(&watched->run.profile, subject->age, earlier / subject->age);
    await_end(subject, &process);
    g_hash_table_insert(watch->subjects, GINT_TO_POINTER(process.pid), subject);
    return subject;
}

void subject_destroy(void *data)
{
    Subject *subject = data;
    g_clear_handle_id(&subject->end_source, g_source_remove);
    file_close(&subject->end_fd);
    g_free(subject->command);
    g_free(subject);
}

static void follow_offset(Subject *subject, const Process *process)
{
    OffsetSample sample = inspect_offset(process);
    sample.cpu_time = subject->underway.so_far.run.cpu_time;
    sample.age = subject->age;
    offsets_add(&subject->offsets, sample);
    double left = offsets_left(&subject->offsets, true);
    if (!isnan(left) && (2 * sample.offset < sample.size || isnan(subject->offset_left))) {
        subject->offset_at = sample.cpu_time;
        subject->offset_left = left;
    }
}

/* Returns the seconds that its threads ran in the interval, or NAN. */
static double look_closer(Subject *subject)
{
    Process process;
    if (!process_open(machine_proc(subject->watch->machine), subject->process.pid, &process))
        return NAN;
    double run = NAN;
    if (process.start == subject->process.start) {
        Thread threads = inspect_threads(&process);
        run = threads.run - subject->threads.run;
        /* The sums fall when a thread ends. */
        if (run > 0 && threads.wait >= subject->threads.wait)
            subject->wait_ratio = (threads.wait - subject->threads.wait) / run;
        subject->threads = threads;
        follow_offset(subject, &process);
    }
    process_close(&process);
    return run;
}

double subject_news_share(const Subject *subject, double seconds)
{
    double memory = fmin(MEMORY_SHARE * subject->age, LONGEST_MEMORY);
    /* The first look may only have seen the mean of a long life, so the second replaces it. */
    return fmin(
        1, fmax(-expm1(-seconds / memory), seconds / (subject->seen_at - subject->first_seen)));
}

static void average(Rates *usual, const Rates *latest, double share)
{
    usual->use += share * (latest->use - usual->use);
    usual->demand += share * (latest->demand - usual->demand);
    usual->direct_use += share * (latest->direct_use - usual->direct_use);
    usual->direct_demand += share * (latest->direct_demand - usual->direct_demand);
}

static void add_work(Subject *subject, double cpu_time, double seconds)
{
    double demand = subject->latest.demand, unqueued = fmin(seconds, cpu_time / demand);
    profile_add(&subject->underway.so_far.run.profile, unqueued, demand);
    trail_add(&subject->trail, unqueued, demand, subject->watch->step);
}

void subject_sample(Subject *subject, const Counted *counted, Below below, bool is_periodic)
{
    Run *run = &subject->underway.so_far.run;
    double seconds = counted->seconds;
    bool was_active = counted->process.own_cpu_time > subject->process.own_cpu_time;
    subject->process = counted->process;
    subject->age += seconds;
    subject->seen_at = subject->watch->census->time;
    subject->worker = below.worker;
    run->cpu_time = counted->tree_time - subject->time_before;
    run->peak_memory = fmax(run->peak_memory, counted->process.memory);
    /* One that uses next to no CPU may still move through a file. */
    bool is_asked = subject->seen_at <= subject->watch->asked_at;
    double exact = was_active || is_asked || !subject->looks ? look_closer(subject) : NAN;
    double direct = fmax(0, counted->gain - below.gain - subject->inherited);
    direct = fabs(exact - direct) < TICKS ? fmax(exact, 0) : direct;
    subject->inherited = 0;
    subject->looks++;

    Rates *latest = &subject->latest;
    latest->direct_use = direct / seconds;
    latest->direct_demand = demand_of_passing(direct, subject->wait_ratio, seconds);
    latest->use = below.gain > 0 ? counted->gain / seconds : latest->direct_use;
    latest->demand = fmax(latest->use, latest->direct_demand + below.demand);
    if (subject_is_stopped(subject) && subject->looks > 1)
        return;
    /* What a process did before it woke, or a shell before its last command, says nothing. */
    bool is_shell = counted->process.own_cpu_time < SHELL_SHARE * counted->tree_time;
    bool has_turned = subject->usual.demand < subject->watch->rules.min_use
                          ? latest->demand > WOKEN_CORES
                          : is_shell && latest->demand == 0;
    average(&subject->usual, latest, has_turned ? 1 : subject_news_share(subject, seconds));
    add_work(subject, latest->use * seconds, seconds);
    if (latest->demand >= subject->watch->rules.min_use)
        subject->busy_at = subject->seen_at;
    if (is_periodic || !subject->underway.samples)
        underway_sample(&subject->underway,
                        (MemoryPoint){(float)run->cpu_time, (float)counted->process.memory});
}

/* A program may rename itself, so the name counts only where the stack is hidden. */
bool subject_has_execed(const Subject *subject, const Process *now)
{
    const Process *before = &subject->process;
    return now->stack && before->stack ? now->stack != before->stack
                                       : !g_str_equal(now->name, before->name);
}

bool subject_lives_on(const Subject *subject)
{
    return subject->end_source && !poll(&(struct pollfd){subject->end_fd, POLLIN, 0}, 1, 0);
}

void subject_end(Subject *subject, double tree_time, double ended_at)
{
    Watch *watch = subject->watch;
    Watched *watched = &subject->underway.so_far;
    double seconds = fmax(0, ended_at - subject->seen_at);
    double last = isnan(tree_time)
                      ? subject->latest.use * seconds
                      : fmax(0, tree_time - subject->time_before - watched->run.cpu_time);
    add_work(subject, last, seconds);
    watched->run.cpu_time += last;
    watched->run.outcome = RUN_COMPLETE;
    watched->run.ended = clock_unix();
    watched->offset_miss = log((watched->run.cpu_time - subject->offset_at) / subject->offset_left);
    if (watch->rules.watching && !subject->is_plumbing &&
        watched->run.cpu_time >= watch->rules.min_cpu)
        archive_add(watch->archive, watched);

    Subject *parent =
        g_hash_table_lookup(watch->subjects, GINT_TO_POINTER(subject->process.parent));
    if (parent)
        parent->inherited += last;
    watch->host_load.ended += subject_is_busy(subject);
    watch->host_load.ended_cpu_time += fmin(last, subject->latest.direct_use * seconds);
    watch->has_news = true;
    g_hash_table_remove(watch->subjects, GINT_TO_POINTER(subject->process.pid));
}

bool subject_is_stopped(const Subject *subject)
{
    return g_ascii_toupper(subject->process.state) == 'T';
}

bool subject_is_busy(const Subject *subject)
{
    return !subject->is_plumbing && subject->usual.direct_demand >= subject->watch->rules.min_use;
}
