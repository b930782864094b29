#include "io/host/niced.h"

#include <math.h>
#include <string.h>

/* At this nice value a process has under a third of the kernel's usual weight. */
#define LEAST_NICE 5

bool process_is_niced(const Process *process)
{
    return process->nice >= LEAST_NICE || process->policy == SCHED_IDLE;
}

/* A tree counts once, at its top. Jobs of brim are counted as its own. */
static bool is_top_of_niced_work(const Counted *counted)
{
    for (const Counted *above = counted; above; above = above->parent)
        if (process_serves_the_queue(&above->process) ||
            (above != counted && process_is_niced(&above->process)))
            return false;
    return true;
}

void niced_read(NicedLoad *load, int proc, double now)
{
    g_autoptr(Census) before = load->census;
    load->census = census_take(proc, before, now);
    memset(load->cores, 0, sizeof load->cores);
    for (guint i = 0; i < load->census->processes->len; i++) {
        const Counted *counted = &g_array_index(load->census->processes, Counted, i);
        const Process *process = &counted->process;
        if (!process_is_niced(process) || process->cpu >= CPU_SETSIZE ||
            !is_top_of_niced_work(counted))
            continue;
        double cores = counted->seconds > 0 ? counted->gain / counted->seconds : 0;
        /* One that has only just begun has used next to nothing. */
        load->cores[process->cpu] += !before && process->state == 'R' ? fmax(cores, 1) : cores;
    }
}

void niced_clear(NicedLoad *load)
{
    census_destroy(load->census);
    *load = (NicedLoad){0};
}
