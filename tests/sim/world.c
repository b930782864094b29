#include "sim/world.h"

#include <math.h>

/* The kernel's weights: each nice level counts a fifth less, and SCHED_IDLE as 3 of 1,024. */
#define NICE_FACTOR 1.25
#define IDLE_WEIGHT (3.0 / 1024)
#define DISK_BYTES_A_SECOND 200e6
/* A program that has a core faults in this much memory a second, and small amounts at once. */
#define FAULT_BYTES_A_SECOND 2e9
#define INSTANT_BYTES 32e6
#define OVERLOAD_MARGIN 0.05
/* The steady clock of a real machine is never near 0, and code may rely on that. */
#define FIRST_SECOND 1000.0
#define FIRST_PID 100
#define ROUNDING 1e-9

static struct {
    Hardware hardware;
    double now;
    GPtrArray *programs; /* by PID */
    GPtrArray *live;
    bool is_stale; /* the rates are */
    double runnable;
    Usage usage;
    double step_demand;
    bool step_counts;
    bool step_is_crowded;
} world;

void world_open(Hardware hardware)
{
    hardware.memory = hardware.memory > 0 ? hardware.memory : 0x1p31 * hardware.cores;
    hardware.disk_streams = hardware.disk_streams > 0 ? hardware.disk_streams : 1;
    hardware.service_slots = hardware.service_slots > 0 ? hardware.service_slots : INFINITY;
    memset(&world, 0, sizeof world);
    world.hardware = hardware;
    world.now = FIRST_SECOND;
    world.programs = g_ptr_array_new();
    world.live = g_ptr_array_new();
}

void world_close(void)
{
    g_ptr_array_unref(world.programs);
    g_ptr_array_unref(world.live);
}

Hardware world_hardware(void)
{
    return world.hardware;
}

double world_now(void)
{
    return world.now;
}

Usage world_usage(void)
{
    return world.usage;
}

Program *world_program(int pid)
{
    guint place = (guint)(pid - FIRST_PID);
    return place < world.programs->len ? world.programs->pdata[place] : NULL;
}

static const Phase *phase_of(const Program *program)
{
    return &(program->script ? program->script : program->phases)[program->phase];
}

/* NULL past its last. */
static const Phase *phase_at(const Program *program, size_t place)
{
    const Phase *phase = program->script  ? &program->script[place]
                         : place < PHASES ? &program->phases[place]
                                          : NULL;
    return phase && phase->seconds > 0 ? phase : NULL;
}

guint world_running(void)
{
    return world.live->len;
}

double world_memory_used(void)
{
    double bytes = 0;
    for (guint i = 0; i < world.live->len; i++)
        bytes += ((const Program *)world.live->pdata[i])->memory;
    return bytes;
}

static void end(Program *program, End how)
{
    program->end = how;
    program->memory = 0;
    program->ended = world.now;
    g_ptr_array_remove(world.live, program);
    world.is_stale = true;
}

static void kill_for_memory(void)
{
    while (world_memory_used() > world.hardware.memory) {
        Program *biggest = NULL;
        for (guint i = 0; i < world.live->len; i++) {
            Program *program = world.live->pdata[i];
            if (!program->is_other && (!biggest || program->memory >= biggest->memory))
                biggest = program;
        }
        g_assert_nonnull(biggest);
        end(biggest, END_OOM);
    }
}

/* A stopped client keeps its connection, and asks nothing of the disk. */
static int count_users(bool of_disk)
{
    int users = 0;
    for (guint i = 0; i < world.live->len; i++) {
        const Program *program = world.live->pdata[i];
        users += of_disk ? phase_of(program)->uses_disk && !program->is_stopped
                         : phase_of(program)->uses_service;
    }
    return users;
}

static void enter_phase(Program *program, size_t phase)
{
    world.is_stale = true;
    if (!phase_at(program, phase)) {
        end(program, END_SUCCESS);
        return;
    }
    program->phase = phase;
    program->left = phase_of(program)->seconds;
    double memory = phase_of(program)->memory;
    program->memory = memory < program->memory + INSTANT_BYTES ? memory : program->memory;
    program->peak_memory = fmax(program->peak_memory, program->memory);
    int limit = world.hardware.service_limit;
    if (limit && phase_of(program)->uses_service && count_users(false) > limit)
        end(program, END_REFUSED);
    kill_for_memory();
}

void world_start(Program *program)
{
    program->pid = FIRST_PID + (int)world.programs->len;
    program->started = world.now;
    program->threads = 1;
    for (size_t i = 0; phase_at(program, i); i++)
        program->threads = MAX(program->threads, (int)ceil(phase_at(program, i)->cores));
    g_ptr_array_add(world.programs, program);
    g_ptr_array_add(world.live, program);
    enter_phase(program, 0);
}

void world_stop(Program *program, bool is_stopped)
{
    world.is_stale |= program->is_stopped != is_stopped;
    program->is_stopped = is_stopped;
}

void world_weigh(Program *program, bool is_idle)
{
    world.is_stale |= program->is_idle != is_idle;
    program->is_idle = is_idle;
}

void world_kill(Program *program)
{
    if (!program->end)
        end(program, END_SIGNAL);
}

/* What programs wait for, beside the CPU: each second alone takes this many. */
typedef struct {
    double disk;
    double service;
} Delays;

/* The threads that want a CPU at a moment, and the cores that they get. */
typedef struct {
    double mean;
    double variance;
    double served;
} Runnable;

/* Gives each thread that wants a CPU its weight times level, up to a whole core. */
static Runnable share_at(double level, Delays delays)
{
    Runnable wanting = {0};
    for (guint i = 0; i < world.live->len; i++) {
        Program *program = world.live->pdata[i];
        const Phase *phase = phase_of(program);
        double threads = program->threads, duty = phase->cores / threads;
        double weight = program->is_idle ? IDLE_WEIGHT
                        : program->nice  ? pow(NICE_FACTOR, -program->nice)
                                         : 1;
        double asleep = (1 - duty) * (phase->uses_disk ? delays.disk : 1) *
                        (phase->uses_service ? delays.service : 1);
        program->share = fmin(1, level * weight);
        program->speed = program->is_stopped ? 0 : 1 / (duty / program->share + asleep);
        double runnable = fmin(program->speed * duty / program->share, 1);
        wanting.mean += threads * runnable;
        wanting.variance += threads * runnable * (1 - runnable);
        wanting.served += program->speed * phase->cores;
    }
    return wanting;
}

/* Bursts meet by chance, so threads queue before the machine is full. The number that want a CPU is
 * taken to be normal, and this is the mean of that number or the cores, whichever is less. */
static double cores_in_use(Runnable wanting)
{
    double cores = world.hardware.cores, deviation = sqrt(wanting.variance);
    if (deviation < ROUNDING || world.hardware.is_smooth)
        return fmin(wanting.mean, cores);
    double z = (wanting.mean - cores) / deviation;
    double excess = exp(-z * z / 2) / sqrt(2 * G_PI) + z * erfc(-z / G_SQRT2) / 2;
    return wanting.mean - deviation * excess;
}

static void share_machine(void)
{
    if (!world.is_stale)
        return;
    world.is_stale = false;
    Delays delays = {fmax(1, count_users(true) / world.hardware.disk_streams),
                     fmax(1, count_users(false) / world.hardware.service_slots)};
    double low = 1e-5, high = 1 / IDLE_WEIGHT, threads = 0;
    for (guint i = 0; i < world.live->len; i++)
        threads += ((const Program *)world.live->pdata[i])->threads;
    Runnable wanting = share_at(high, delays);
    bool all_fit =
        threads <= world.hardware.cores || wanting.served <= cores_in_use(wanting) + ROUNDING;
    for (int round = 0; !all_fit && round < 24; round++) {
        double level = sqrt(low * high);
        wanting = share_at(level, delays);
        *(wanting.served > cores_in_use(wanting) ? &high : &low) = level;
    }
    world.runnable = wanting.mean;
}

double world_runnable(void)
{
    share_machine();
    return world.runnable;
}

double world_niced_cores(void)
{
    share_machine();
    double cores = 0;
    for (guint i = 0; i < world.live->len; i++) {
        const Program *program = world.live->pdata[i];
        cores += program->is_other && program->nice ? program->speed * phase_of(program)->cores : 0;
    }
    return cores;
}

static double memory_rate(const Program *program)
{
    bool grows = program->memory < phase_of(program)->memory && !program->is_stopped;
    return grows ? FAULT_BYTES_A_SECOND * program->share : 0;
}

/* The seconds until a program has all its memory, or the machine has none left. */
static double time_to_memory_event(void)
{
    double seconds = INFINITY, rate = 0;
    for (guint i = 0; i < world.live->len; i++) {
        const Program *program = world.live->pdata[i];
        double own = memory_rate(program);
        rate += own;
        seconds =
            own > 0 ? fmin(seconds, (phase_of(program)->memory - program->memory) / own) : seconds;
    }
    if (rate > 0)
        seconds = fmin(seconds, (world.hardware.memory - world_memory_used()) / rate);
    return seconds + 1e3 * ROUNDING;
}

static void pass(double seconds)
{
    int own = 0;
    for (guint i = 0; i < world.live->len; i++) {
        Program *program = world.live->pdata[i];
        const Phase *phase = phase_of(program);
        double done = seconds * program->speed, run = done * phase->cores;
        program->left -= done;
        program->run += run;
        program->wait += run / program->share - run;
        program->disk_bytes += phase->uses_disk ? done * DISK_BYTES_A_SECOND : 0;
        program->memory = fmin(program->memory + seconds * memory_rate(program), phase->memory);
        program->peak_memory = fmax(program->peak_memory, program->memory);
        world.usage.cpu_time += run;
        if (program->is_stopped || program->is_idle || program->nice > 0)
            continue;
        world.step_demand += seconds * phase->cores;
        world.step_counts |= !program->is_other;
        world.step_is_crowded |= program->is_other || ++own > world.hardware.cores;
    }
    world.usage.io_stalled += count_users(true) ? seconds : 0;
}

static void close_step(void)
{
    bool is_over = world.step_demand > world.hardware.cores * (1 + OVERLOAD_MARGIN);
    world.usage.steps += world.step_counts;
    world.usage.overloaded_steps += world.step_counts && world.step_is_crowded && is_over;
    world.step_demand = 0;
    world.step_counts = world.step_is_crowded = false;
}

static Program *find_due(void)
{
    for (guint i = 0; i < world.live->len; i++)
        if (((const Program *)world.live->pdata[i])->left < ROUNDING)
            return world.live->pdata[i];
    return NULL;
}

void world_advance(double until)
{
    for (guint live = world.live->len; world.now < until && world.live->len == live;) {
        share_machine();
        double step_end = floor(world.now) + 1,
               next = fmin(fmin(until, step_end), world.now + time_to_memory_event());
        for (guint i = 0; i < live; i++) {
            const Program *program = world.live->pdata[i];
            next =
                program->speed > 0 ? fmin(next, world.now + program->left / program->speed) : next;
        }
        pass(next - world.now);
        world.now = next;
        if (next == step_end)
            close_step();
        kill_for_memory();
        for (Program *due; (due = find_due());)
            enter_phase(due, due->phase + 1);
    }
}
