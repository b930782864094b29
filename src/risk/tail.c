/* The widest tasks are convolved on a grid, and the rest enter by the saddlepoint. */

#include "risk/tail.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "risk/saddlepoint.h"

#define CELLS 192
#define MOST_EXACT 10
/* A side of the density has under 1e-10 of its mass beyond this many scales. */
#define REACH 23.0
#define ROUNDING 1e-9

typedef struct {
    Mixture mixture;
    double low; /* cores */
    double high;
} Task;

/* A task's distance below its highest use, in cells. Mass between two cells is split so that its
 * mean stays, and mass beyond the grid is dropped. */
typedef struct {
    double mass[CELLS + 2];
    size_t length;
} Kernel;

static Task task_of(Mixture mixture)
{
    bool spread = mixture.p_zero + mixture.p_full < 1 - ROUNDING;
    double low = spread ? fmax(0, mixture.mu - REACH / mixture.alpha) : 1;
    double high = spread ? fmin(1, mixture.mu + REACH / mixture.alpha) : 0;
    return (Task){mixture, mixture.p_zero > 0 ? 0 : mixture.quota * low,
                  mixture.quota * (mixture.p_full > 0 ? 1 : high)};
}

static Task mirrored(const Task *task)
{
    const Mixture *m = &task->mixture;
    return (Task){{m->quota, m->p_full, m->p_zero, 1 - m->mu, m->alpha},
                  m->quota - task->high,
                  m->quota - task->low};
}

static int widest_first(const void *a, const void *b)
{
    const Task *left = a, *right = b;
    double first = left->high - left->low, second = right->high - right->low;
    return (first < second) - (first > second);
}

static void add_mass(Kernel *kernel, double position, double mass)
{
    if (!(mass > 0) || position >= CELLS + 1)
        return;
    position = position > 0 ? position : 0;
    size_t cell = (size_t)position;
    double part = position - (double)cell;
    kernel->mass[cell] += mass * (1 - part);
    kernel->mass[cell + 1] += mass * part;
    kernel->length = MAX(kernel->length, cell + 2);
}

/* Adds a density that falls at rate from its value at position, until end. */
static void add_side(Kernel *kernel, double position, double end, double density, double rate)
{
    double direction = end > position ? 1 : -1, last = CELLS + 1;
    if (position > last) {
        density *= exp(-rate * (position - last));
        position = last;
    }
    end = fmin(end, last);
    Slope whole = mixture_slope(rate, 1);
    double left = direction * (end - position);
    double length = direction > 0 ? floor(position) + 1 - position : position - ceil(position) + 1;
    while (left > ROUNDING) {
        length = length < left ? length : left;
        Slope slope = length == 1 ? whole : mixture_slope(rate, length);
        add_mass(kernel, position + direction * slope.mean, density * slope.mass);
        density *= 1 - rate * slope.mass;
        position += direction * length;
        left -= length;
        length = 1;
    }
}

static Kernel kernel_of(const Task *task, double cell)
{
    const Mixture *m = &task->mixture;
    Kernel kernel = {0};
    add_mass(&kernel, 0, m->p_full);
    add_mass(&kernel, task->high / cell, m->p_zero);
    double cells = m->quota / cell, peak = (task->high - m->mu * m->quota) / cell;
    double density = mixture_peak(m) / cells, reach = REACH / m->alpha * cells;
    if (density > 0) {
        add_side(&kernel, peak, fmax(0, peak - reach), density, m->alpha / cells);
        add_side(&kernel, peak, fmin(task->high / cell, peak + reach), density, m->alpha / cells);
    }
    kernel.length = MIN(kernel.length, CELLS + 1);
    return kernel;
}

/* Adds a task to the distribution of the summed distances. */
static void convolve(Kernel *sum, const Kernel *kernel)
{
    Kernel result = {.length = MIN(sum->length + kernel->length, CELLS + 1)};
    for (size_t shift = 0; shift < kernel->length; shift++) {
        double mass = kernel->mass[shift];
        size_t count = mass > 0 ? MIN(sum->length, CELLS + 1 - shift) : 0;
        for (size_t i = 0; i < count; i++)
            result.mass[shift + i] += mass * sum->mass[i];
    }
    *sum = result;
}

/* The probability that the tasks together stay within slack of their highest use. */
static double near_top(const Task *tasks, size_t count, double slack)
{
    /* The saddlepoint needs more than a handful. */
    size_t exact = count < 2 * (size_t)MOST_EXACT ? count : MOST_EXACT;
    double width = 0;
    for (size_t i = 0; i < exact; i++)
        width += tasks[i].high - tasks[i].low;
    /* Rounding can move each task out by a cell. */
    double cell = fmin(slack / CELLS, width / (double)(CELLS - exact));
    Kernel sum = {{1}, 1};
    for (size_t i = 0; i < exact; i++) {
        Kernel kernel = kernel_of(&tasks[i], cell);
        convolve(&sum, &kernel);
    }

    double probability = 0;
    if (exact == count) {
        sum.mass[CELLS] /= 2;
        for (size_t i = 0; i <= CELLS; i++)
            probability += sum.mass[i];
        return probability;
    }
    g_autofree Mixture *rest = g_new(Mixture, count - exact);
    double rest_high = 0, tails[CELLS + 1];
    for (size_t i = exact; i < count; i++) {
        rest[i - exact] = tasks[i].mixture;
        rest_high += tasks[i].high;
    }
    saddlepoint_tails(rest, count - exact, rest_high - slack + CELLS * cell, cell, tails,
                      CELLS + 1);
    for (size_t i = 0; i <= CELLS; i++)
        probability += sum.mass[i] * tails[CELLS - i];
    return probability;
}

double tail_probability(const Mixture *mixtures, size_t count, double capacity)
{
    g_autofree Task *tasks = g_new(Task, count);
    size_t varying = 0;
    double low = 0, high = 0;
    for (size_t i = 0; i < count; i++) {
        Task task = task_of(mixtures[i]);
        low += task.low;
        high += task.high;
        if (task.high - task.low > ROUNDING)
            tasks[varying++] = task;
    }
    if (high <= capacity + ROUNDING)
        return 0;
    if (low > capacity || !varying)
        return 1;
    qsort(tasks, varying, sizeof *tasks, widest_first);
    /* The grid is finer if it starts from the nearer end of the range. */
    if (high - capacity <= capacity - low)
        return fmin(near_top(tasks, varying, high - capacity), 1);
    for (size_t i = 0; i < varying; i++)
        tasks[i] = mirrored(&tasks[i]);
    return fmax(1 - near_top(tasks, varying, capacity - low + ROUNDING), 0);
}
