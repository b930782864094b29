#include "core/risk/kernel.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/vectorised.h"

/* A mass far below the least risk that can be stated, and a length in cells that is rounding. */
#define NEGLIGIBLE 1e-11
#define ROUNDING 1e-9

/* Mass whose mean is at position, counted from point 0, with this variance around it. */
INLINED void add_mass(Kernel *kernel, double position, double mass, double variance)
{
    if (position >= KERNEL_CELLS) {
        kernel->beyond += mass;
        return;
    }
    if (position <= 0) {
        kernel->mass[0] += (float)mass;
        return;
    }
    int cell = (int)position;
    double part = position - cell;
    kernel->mass[cell] += (float)(mass * (1 - part));
    kernel->mass[cell + 1] += (float)(mass * part);
    kernel->blur += mass * (part * (1 - part) - variance);
}

INLINED void cover(Kernel *kernel, double from, double to)
{
    double low = from < to ? from : to, high = from < to ? to : from;
    kernel->lowest = low < kernel->lowest ? low : kernel->lowest;
    kernel->highest = high > kernel->highest ? high : kernel->highest;
}

INLINED void add_atom(Kernel *kernel, double position, double mass)
{
    if (mass > NEGLIGIBLE) {
        add_mass(kernel, position, mass, 0);
        cover(kernel, position, position);
    }
}

/* count whole cells from a point of the grid, all of them on it. Returns the density after them. */
INLINED double add_cells(Kernel *kernel, int point, int direction, int count, double density,
                         Slope whole, double rate)
{
    double kept = 1 - rate * whole.mass, mass = density * whole.mass, sum = 0, carried = 0;
    for (int i = 0; i < count; i++, point += direction) {
        kernel->mass[point] += (float)(carried + mass * (1 - whole.mean));
        carried = mass * whole.mean;
        sum += mass;
        mass *= kept;
    }
    kernel->mass[point] += (float)carried;
    kernel->blur += sum * (whole.mean * (1 - whole.mean) - whole.variance);
    return mass / whole.mass;
}

/* The side is in cells, and is cut at every point of the grid. */
INLINED void add_side(Kernel *kernel, Side side)
{
    double direction = side.end > side.peak ? 1 : -1, position = side.peak;
    double left = direction * (side.end - position), density = side.density;
    Slope whole = left >= 1 ? mixture_slope(side.rate, 1) : (Slope){0};
    double length = direction > 0 ? floor(position) + 1 - position : position - ceil(position) + 1;
    double reach = side.rate > 0 ? -log(NEGLIGIBLE) / side.rate : INFINITY;
    while (left > ROUNDING && density * left > NEGLIGIBLE) {
        double room = direction > 0 ? KERNEL_CELLS - position : position;
        if (length == 1 && left >= 1 && room >= 1 && room <= KERNEL_CELLS) {
            int count = (int)MIN(MIN(left, room), reach + 1);
            density = add_cells(kernel, (int)(position + 0.5), (int)direction, count, density,
                                whole, side.rate);
            position += direction * count;
            left -= count;
            continue;
        }
        /* What is off the grid needs no cutting. */
        if (position + direction / 2 > KERNEL_CELLS + 1)
            length = direction > 0 ? left : position - KERNEL_CELLS;
        else if (position + direction / 2 < -1)
            length = direction > 0 ? -position : left;
        length = length < left ? length : left;
        Slope slope = length == 1 ? whole : mixture_slope(side.rate, length);
        add_mass(kernel, position + direction * slope.mean, density * slope.mass, slope.variance);
        density *= 1 - side.rate * slope.mass;
        position += direction * length;
        left -= length;
        length = 1;
    }
    cover(kernel, side.peak,
          fabs(position - side.peak) < reach ? position : side.peak + direction * reach);
}

static double likeliest(const Mixture *task)
{
    double rest = 1 - task->p_zero - task->p_full - task->wide.mass - task->p_over;
    if (rest > task->p_zero && rest > task->p_full)
        return task->mu;
    return task->p_full > task->p_zero;
}

VECTORISED void kernel_fill(Kernel *kernel, const Mixture *task, double cell, bool keeps_top)
{
    double cells = task->quota / cell, anchor = likeliest(task) * cells;
    double shift = ceil(anchor) - anchor;
    shift -= keeps_top ? fmax(0, ceil(shift + cells) - (KERNEL_CELLS - 1)) : 0;
    *kernel = (Kernel){.origin = -shift, .lowest = INFINITY};
    if (cells > ROUNDING) {
        add_atom(kernel, shift, task->p_zero);
        add_atom(kernel, shift + cells, task->p_full);
        Side sides[MIXTURE_SIDES];
        for (size_t i = mixture_sides(task, sides); i-- > 0;)
            add_side(kernel, (Side){shift + sides[i].peak * cells, shift + sides[i].end * cells,
                                    sides[i].density / cells, sides[i].rate / cells});
    } else {
        add_atom(kernel, shift, 1);
    }
    kernel->first = (size_t)CLAMP(kernel->lowest, 0, KERNEL_CELLS);
    kernel->length = (size_t)CLAMP(kernel->highest + 2, 2, KERNEL_CELLS + 1);
    kernel->lowest -= shift;
    kernel->highest -= shift;
}
