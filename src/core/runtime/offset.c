#include "core/runtime/offset.h"

#include <math.h>

double offset_bytes_left(const OffsetSample *sample)
{
    return sample->size - sample->offset + sample->to_come;
}

static bool is_next_argument(const OffsetSample *sample, const OffsetSample *before)
{
    return sample->is_argument && sample->reader == before->reader &&
           offset_bytes_left(sample) < before->to_come;
}

void offsets_add(Offsets *offsets, OffsetSample sample)
{
    const OffsetSample *latest = &offsets->latest;
    bool is_same = sample.file == latest->file;
    if (is_same ? sample.offset < latest->offset : !is_next_argument(&sample, latest))
        offsets->first = offsets->moved = sample;
    else if (!is_same || sample.offset > latest->offset)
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
    bool is_one_file = moved->file == first->file;
    double bytes = is_one_file ? moved->offset - first->offset
                               : offset_bytes_left(first) - offset_bytes_left(moved);
    if (!moved->file || !(bytes > 0 && seen > 0))
        return NAN;
    double pace = seen / bytes, whole_pace = then / moved->offset;
    /* If the two paces agree within a factor of 2, it has probably read this file all its life,
     * and the longer measurement is the better. */
    if (is_one_file && whole_pace < 2 * pace && pace < 2 * whole_pace)
        pace = whole_pace;
    double left = pace * offset_bytes_left(&offsets->latest);
    left -= clock_of(&offsets->latest, in_cpu_time) - then;
    return left > 0 ? left : NAN;
}
