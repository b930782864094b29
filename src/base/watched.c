#include "base/watched.h"

#include <math.h>

static const Layout point_layout[] = {
    LAYOUT_NUMBER(MemoryPoint, cpu_time, float),
    LAYOUT_NUMBER(MemoryPoint, bytes, float),
    {0},
};

static const Layout curve_layout[] = {
    LAYOUT_NUMBER(MemoryCurve, count, uint32_t),
    LAYOUT_NUMBER(MemoryCurve, spacing, float),
    LAYOUT_ARRAY(MemoryCurve, at, MemoryPoint, [96], point_layout),
    {0},
};

const Field watched_fields[] = {
    RUN_FIELDS,
    NAMED_FIELD(Watched, INTEGER, user),
    NAMED_FIELD(Watched, LABEL, name),
    NAMED_FIELD(Watched, INTEGER, arguments),
    NAMED_FIELD(Watched, REAL, started),
    PACKED_FIELD(Watched, "memory", memory, curve_layout),
    NAMED_FIELD(Watched, REAL, offset_miss),
    {0},
};

void memory_curve_add(MemoryCurve *curve, MemoryPoint point)
{
    if (curve->count && point.cpu_time <= curve->at[curve->count - 1].cpu_time + curve->spacing)
        return;
    if (curve->count == MEMORY_CURVE_POINTS) {
        curve->count /= 2;
        for (size_t i = 0; i < curve->count; i++)
            curve->at[i] = curve->at[2 * i];
        /* A little under the new mean, so that samples that come on time are not missed. */
        curve->spacing = 0.75F * (point.cpu_time - curve->at[0].cpu_time) / (float)curve->count;
    }
    curve->at[curve->count++] = point;
}

double memory_curve_at(const MemoryCurve *curve, double cpu_time)
{
    size_t i = 0;
    while (i + 1 < curve->count && curve->at[i].cpu_time + curve->at[i + 1].cpu_time < 2 * cpu_time)
        i++;
    return curve->count ? curve->at[i].bytes : NAN;
}

bool watched_is_sound(const Watched *watched)
{
    return run_is_sound(&watched->run) && watched->run.cpu_time > 0 &&
           watched->run.cpu_time < 1e10 && isfinite(watched->started + watched->run.ended) &&
           watched->memory.count <= MEMORY_CURVE_POINTS;
}

void running_process_sample(RunningProcess *running, MemoryPoint point)
{
    memory_curve_add(&running->so_far.memory, point);
    memmove(running->latest + 1, running->latest, (RUNNING_PROCESS_SAMPLES - 1) * sizeof point);
    running->latest[0] = point;
    running->samples += running->samples < RUNNING_PROCESS_SAMPLES;
}
