#include "core/runtime/offset.h"

#include <math.h>

void offsets_add(Offsets *offsets, OffsetSample sample)
{
    if (sample.file != offsets->latest.file || sample.offset < offsets->latest.offset)
        offsets->first = offsets->moved = sample;
    else if (sample.offset > offsets->latest.offset)
        offsets->moved = sample;
    offsets->latest = sample;
}

static double clock_of(const OffsetSample *sample, bool in_cpu_time)
{
    return in_cpu_time ? sample->cpu_time : sample->age;
}

double offsets_left(const Offsets *offsets, bool in_cpu_time)
{
    const OffsetSample *first = &offsets->first, *moved = &offsets->moved;
    double then = clock_of(moved, in_cpu_time), seen = then - clock_of(first, in_cpu_time);
    if (!moved->file || !(moved->offset > first->offset && seen > 0))
        return NAN;
    double pace = seen / (moved->offset - first->offset), whole_pace = then / moved->offset;
    /* If the two paces agree within a factor of 2, it has probably read this file all its life,
     * and the longer measurement is the better. */
    if (whole_pace < 2 * pace && pace < 2 * whole_pace)
        pace = whole_pace;
    double left = pace * (offsets->latest.size - moved->offset);
    left -= clock_of(&offsets->latest, in_cpu_time) - then;
    return left > 0 ? left : NAN;
}
