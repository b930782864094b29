#include "sim/sim.h"

#include <glib/gstdio.h>
#include <math.h>
#include <signal.h>

#include "base/run.h"
#include "io/formats/settings.h"
#include "io/host/surroundings.h"
#include "sim/events.h"

/* Jobs that take longer than this are stuck. */
#define MOST_SECONDS 1e5
/* The client of a `brim exec` has this and its job's id for a PID. */
#define FIRST_CLIENT_PID 1000000

struct SimDaemon {
    char *path;
    Home *home;
    Queue *queue;
    GPtrArray *jobs; /* Program, by id from 1 */
};

static GPtrArray *daemons;
static GPtrArray *allocated;
static GRand *random_source;
static guint32 input_seed;
static char last_halt[200];

static void ignore_job(int64_t batch G_GNUC_UNUSED, const JobView *job G_GNUC_UNUSED,
                       void *data G_GNUC_UNUSED)
{
}

static void note_run(const RunView *run, void *data G_GNUC_UNUSED)
{
    g_strlcpy(last_halt, run->halted ? run->halted : "", sizeof last_halt);
}

const char *sim_last_halt(void)
{
    return last_halt;
}

int64_t sim_skip_ids(SimDaemon *daemon, int count)
{
    int64_t first = daemon->jobs->len + 1;
    g_ptr_array_set_size(daemon->jobs, (int)daemon->jobs->len + count);
    return first;
}

static void ignore(void *data G_GNUC_UNUSED)
{
}

static void on_exec_answered(int64_t job, ExecAnswer answer, void *data G_GNUC_UNUSED)
{
    if (answer != EXEC_START && answer != EXEC_START_NICED)
        return;
    Program *program = sim_job(events_owner(), job);
    program->nice = answer == EXEC_START_NICED ? 10 : 0;
    world_start(program);
}

void *sim_allocate(size_t bytes)
{
    g_ptr_array_add(allocated, g_malloc0(bytes));
    return allocated->pdata[allocated->len - 1];
}

SimDaemon *sim_add_daemon(void)
{
    SimDaemon *daemon = g_new(SimDaemon, 1);
    *daemon =
        (SimDaemon){.path = g_dir_make_tmp("brim-sim-XXXXXX", NULL), .jobs = g_ptr_array_new()};
    g_setenv("BRIM_HOME", daemon->path, true);
    events_set_owner(daemon);
    g_autoptr(GError) error = NULL;
    daemon->home = home_open(&error);
    g_assert_no_error(error);
    daemon->queue = queue_open(
        daemon->home, false,
        (QueueListener){ignore_job, note_run, ignore, ignore, on_exec_answered, NULL}, &error);
    g_assert_no_error(error);
    g_ptr_array_add(daemons, daemon);
    return daemon;
}

static void daemon_destroy(void *data)
{
    SimDaemon *daemon = data;
    events_set_owner(daemon);
    queue_destroy(daemon->queue);
    home_destroy(daemon->home);
    g_autofree char *store = g_build_filename(daemon->path, HOME_STORE, NULL);
    g_remove(store);
    g_rmdir(daemon->path);
    g_free(daemon->path);
    g_ptr_array_unref(daemon->jobs);
    g_free(daemon);
}

SimDaemon *sim_open(Hardware hardware, guint32 seed)
{
    world_open(hardware);
    events_open();
    daemons = g_ptr_array_new_with_free_func(daemon_destroy);
    allocated = g_ptr_array_new_with_free_func(g_free);
    random_source = g_rand_new_with_seed(seed);
    input_seed = g_rand_int(random_source);
    return sim_add_daemon();
}

void sim_close(void)
{
    g_ptr_array_unref(daemons);
    g_ptr_array_unref(allocated);
    g_rand_free(random_source);
    events_close();
    world_close();
}

static double no_file(const char *directory G_GNUC_UNUSED, const char *path G_GNUC_UNUSED)
{
    return NAN;
}

Job *sim_job_of(const char *command, int64_t number)
{
    g_autoptr(GString) line = g_string_new(command);
    g_autofree char *digits = g_strdup_printf("%d", (int)number);
    g_autofree char *word = g_strdup(digits);
    for (char *letter = word; *letter; letter++)
        *letter = (char)(*letter - '0' + 'a');
    g_string_replace(line, "{#}", digits, 0);
    g_string_replace(line, "{a}", word, 0);
    Job *job = job_new();
    job->number = number;
    job->argv = g_strsplit(line->str, " ", -1);
    job->signature = signature_of_command((const char *const *)job->argv, "/", no_file);
    return job;
}

char *sim_name_of(const char *command)
{
    g_autoptr(Job) job = sim_job_of(command, 1);
    return run_name(&(Run){.signature = job->signature});
}

Queue *sim_queue(const SimDaemon *daemon)
{
    return daemon->queue;
}

double sim_draw_factor(GRand *random, double spread)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));
    return exp(spread * radius * cos(2 * G_PI * g_rand_double(random)));
}

/* Makes their programs, and unless made is NULL their jobs. */
static Ids add_programs(SimDaemon *daemon, const Jobs *jobs, GQueue *made)
{
    Ids ids = {daemon->jobs->len + 1, daemon->jobs->len};
    g_autoptr(GRand) inputs = g_rand_new_with_seed(input_seed);
    for (; jobs->command; jobs++) {
        for (int i = 0; i < MAX(jobs->count, 1); i++) {
            Program *program = sim_allocate(sizeof *program);
            program->script = jobs->script;
            double factor =
                sim_draw_factor(inputs, jobs->spread) * sim_draw_factor(random_source, jobs->noise);
            for (size_t phase = 0; phase < PHASES; phase++) {
                program->phases[phase] = jobs->phases[phase];
                program->phases[phase].seconds *= factor;
            }
            g_ptr_array_add(daemon->jobs, program);
            if (made)
                g_queue_push_tail(made, sim_job_of(jobs->command, made->length + 1));
        }
    }
    ids.last = daemon->jobs->len;
    return ids;
}

static double or_unknown(double value)
{
    return value > 0 ? value : NAN;
}

static Job *pop_job(void *jobs)
{
    return g_queue_pop_head(jobs);
}

Batch *sim_batch_of(const SimDaemon *daemon, Flags flags, bool is_run)
{
    g_autoptr(Settings) defaults = settings_new();
    Batch *batch = batch_new();
    *batch = (Batch){.token = g_strdup_printf("%u", daemon->jobs->len),
                     .attached = is_run,
                     .directory = g_strdup("/"),
                     .affinity = g_strdup_printf("0-%d", world_hardware().cores - 1),
                     .risk = flags.risk > 0 ? flags.risk : defaults->risk,
                     .margin = flags.has_no_margin ? 0 : defaults->margin,
                     .leave_cpus = flags.leave_cpus,
                     .leave_mem = or_unknown(flags.leave_mem),
                     .max_jobs = flags.max_jobs,
                     .cpus = or_unknown(flags.cpus),
                     .memory = or_unknown(flags.memory),
                     .limit = or_unknown(flags.limit),
                     .background = flags.background,
                     .is_exact = flags.is_exact,
                     .delay = flags.delay};
    return batch;
}

static Ids add_batch(SimDaemon *daemon, const Jobs *jobs, Flags flags, bool is_run)
{
    g_autoptr(Batch) batch = sim_batch_of(daemon, flags, is_run);
    GQueue made = G_QUEUE_INIT;
    Ids ids = add_programs(daemon, jobs, &made);
    const char *const environment[] = {NULL};
    g_auto(Surroundings) caller = surroundings_of_self();
    g_auto(Receipt) receipt = {0};
    g_autoptr(GError) error = NULL;
    events_set_owner(daemon);
    queue_add(daemon->queue, batch, &caller, environment, (NewJobs){pop_job, &made, false},
              &receipt, &error);
    g_assert_no_error(error);
    if (is_run)
        queue_follow_run(daemon->queue, receipt.id, environment);
    return ids;
}

Ids sim_run(SimDaemon *daemon, const Jobs *jobs, Flags flags)
{
    return add_batch(daemon, jobs, flags, true);
}

int64_t sim_submit(SimDaemon *daemon, Jobs job, Flags flags)
{
    return add_batch(daemon, (const Jobs[]){job, {0}}, flags, false).first;
}

int64_t sim_exec(SimDaemon *daemon, Job *job, Program *program)
{
    g_autoptr(Batch) batch = sim_batch_of(daemon, (Flags){0}, true);
    g_auto(Surroundings) caller = surroundings_of_self();
    g_auto(Receipt) receipt = {0};
    g_ptr_array_add(daemon->jobs, program);
    events_set_owner(daemon);
    const ExecCall call = {&(ExecRequest){.started = NAN}, batch, job, &caller,
                           FIRST_CLIENT_PID + (int)daemon->jobs->len};
    g_assert_true(queue_exec(daemon->queue, &call, &receipt, NULL));
    g_assert_cmpint(receipt.id, ==, daemon->jobs->len);
    return receipt.id;
}

void sim_end_exec(SimDaemon *daemon, const Program *program)
{
    guint place = 0;
    g_assert_true(g_ptr_array_find(daemon->jobs, program, &place));
    events_set_owner(daemon);
    queue_end_exec(daemon->queue, place + 1,
                   &(ExecResult){program->end == END_OOM ? SIGKILL : 0, program->run,
                                 program->peak_memory, program->disk_bytes});
}

Program *sim_program_below(int root)
{
    return root > FIRST_CLIENT_PID ? sim_job(events_owner(), root - FIRST_CLIENT_PID)
                                   : world_program(root);
}

static void keep_view(const JobView *view, void *copy)
{
    fields_own(job_view_fields, memcpy(copy, view, sizeof *view));
}

void sim_cancel(SimDaemon *daemon, int64_t id)
{
    g_autofree char *word = g_strdup_printf("%d", (int)id);
    g_auto(JobView) view = {0};
    events_set_owner(daemon);
    g_assert_true(queue_cancel(daemon->queue, &(Request){.ids = (char *[]){word, NULL}}, keep_view,
                               &view, &(Page){0}, NULL));
}

Program *sim_start_other(Phase phase, int nice)
{
    Program *program = sim_allocate(sizeof *program);
    *program = (Program){.phases = {phase}, .nice = nice, .is_other = true};
    world_start(program);
    return program;
}

Program *sim_job(const SimDaemon *daemon, int64_t id)
{
    g_assert_true(id >= 1 && id <= daemon->jobs->len);
    return daemon->jobs->pdata[id - 1];
}

Ids sim_run_plainly(SimDaemon *daemon, const Jobs *jobs, int at_once)
{
    Ids ids = add_programs(daemon, jobs, NULL);
    for (int64_t next = ids.first, oldest = ids.first; oldest <= ids.last;) {
        int running = 0;
        for (int64_t id = oldest; id < next; id++)
            running += !sim_job(daemon, id)->end;
        if (oldest < next && sim_job(daemon, oldest)->end)
            oldest++;
        else if (running < at_once && next <= ids.last)
            world_start(sim_job(daemon, next++));
        else
            world_advance(world_now() + MOST_SECONDS);
    }
    return ids;
}

void sim_sleep(double seconds)
{
    for (double until = world_now() + seconds; world_now() < until;)
        events_step(until);
}

void sim_wait(SimDaemon *daemon, Ids ids)
{
    double deadline = world_now() + MOST_SECONDS;
    for (int64_t id = ids.first; id <= ids.last; id++) {
        while (!sim_job(daemon, id)->end) {
            g_assert_cmpfloat(world_now(), <, deadline);
            events_step(deadline);
        }
    }
    /* The queue has yet to hear of the last end. */
    sim_sleep(0.001);
}

JobView sim_show(SimDaemon *daemon, int64_t id)
{
    JobView view = {0};
    events_set_owner(daemon);
    g_assert_true(queue_show(daemon->queue, id, DETAIL_PREDICTIONS, keep_view, &view, NULL));
    return view;
}

static int running_at(double time)
{
    int count = 0;
    for (guint i = 0; i < daemons->len; i++) {
        const GPtrArray *jobs = ((const SimDaemon *)daemons->pdata[i])->jobs;
        for (guint job = 0; job < jobs->len; job++) {
            const Program *program = jobs->pdata[job];
            count += program->pid && program->started <= time &&
                     (!program->end || program->ended > time);
        }
    }
    return count;
}

int sim_most_at_once(double since)
{
    int most = running_at(since);
    for (guint i = 0; i < daemons->len; i++) {
        const GPtrArray *jobs = ((const SimDaemon *)daemons->pdata[i])->jobs;
        for (guint job = 0; job < jobs->len; job++) {
            const Program *program = jobs->pdata[job];
            if (program->pid && program->started > since)
                most = MAX(most, running_at(program->started));
        }
    }
    return most;
}
