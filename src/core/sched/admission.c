#include "core/sched/admission.h"

#include <glib.h>
#include <math.h>

#include "base/cpus.h"
#include "core/sched/tally.h"

#define HIGH_MEMORY_PRESSURE 0.1
/* Jobs that together demand less than this leave the machine as good as empty. */
#define NEGLIGIBLE_CORES 0.1
/* A job that demands less than this is in nobody's way. */
#define IDLE_CORES 0.02

double load_cores(const Load *load)
{
    return load->stopped ? 0 : load->cores;
}

static bool competes(const Load *load, const Load *candidate)
{
    if (load == candidate || load->stopped || (load->background && !candidate->background))
        return false;
    return !load->cpus || !candidate->cpus || cpus_overlap(load->cpus, candidate->cpus);
}

static double risk_up_to(const Room *room, Loads running, const Load *candidate, double enough)
{
    g_auto(Tally) tally = {0};
    tally_reset(&tally, room->cores * (1 + room->margin) - room->others, room->burst_headroom);
    for (size_t i = 0; i < running.count; i++)
        if (competes(running.at[i], candidate))
            tally_add(&tally, running.at[i]->forecast.cores);
    return tally_risk(&tally, candidate->forecast.cores, enough);
}

double admission_risk(const Room *room, Loads running, const Load *candidate)
{
    return risk_up_to(room, running, candidate, 1);
}

double admission_busy(Loads running, const Load *candidate)
{
    double busy = 0;
    for (size_t i = 0; i < running.count; i++)
        if (competes(running.at[i], candidate) && !running.at[i]->foreign)
            busy += load_cores(running.at[i]);
    return busy;
}

double admission_others(const Room *room, Loads running)
{
    double others = room->others;
    for (size_t i = 0; i < running.count; i++)
        others += running.at[i]->foreign ? running.at[i]->cores : 0;
    return fmax(others, 0);
}

static Verdict check_contention(const Room *room, Loads running, const Load *candidate, double busy)
{
    double jobs = 0, limit = room->cores * contention_load(&room->contention);
    for (size_t i = 0; i < running.count; i++)
        jobs += competes(running.at[i], candidate) && !running.at[i]->foreign &&
                running.at[i]->cores >= IDLE_CORES;
    double others = admission_others(room, running), cores = busy + candidate->cores + others;
    bool held = cores > limit && candidate->cores >= IDLE_CORES && jobs + 1 > room->cores - others;
    return (Verdict){held ? HOLD_CONTENTION : HOLD_NONE, cores, limit, 0};
}

Verdict admission_check_cpu(const Room *room, Loads running, const Load *candidate)
{
    /* However busy others keep the machine, one job runs, unless it was asked to give way. */
    double busy = admission_busy(running, candidate);
    if (busy + (candidate->background ? admission_others(room, running) : 0) < NEGLIGIBLE_CORES)
        return (Verdict){0};
    double share = room->cores * (1 + room->margin) / (room->rivals + 1);
    if (room->rivals && busy + candidate->cores > share)
        return (Verdict){HOLD_RIVAL, busy + candidate->cores, share, 0};
    double risk = risk_up_to(room, running, candidate, room->risk);
    if (risk > room->risk)
        return (Verdict){HOLD_CPU, risk, room->risk, 0};
    return check_contention(room, running, candidate, busy);
}

static Verdict check_resources(const Room *room, Loads running, const Load *candidate)
{
    for (int kind = 0; kind < RESOURCE_KINDS; kind++) {
        if (!candidate->resources[kind])
            continue;
        int spare = room->resources[kind];
        for (size_t i = 0; i < running.count; i++)
            spare -= running.at[i]->resources[kind];
        if (candidate->resources[kind] > spare)
            return (Verdict){HOLD_RESOURCE, candidate->resources[kind], MAX(spare, 0), kind};
    }
    return (Verdict){0};
}

static Verdict check_memory(const Room *room, Loads running, const Load *candidate)
{
    size_t jobs = 0;
    for (size_t i = 0; i < running.count; i++)
        jobs += !running.at[i]->foreign;
    if (!jobs)
        return (Verdict){0};
    if (room->memory_pressure > HIGH_MEMORY_PRESSURE)
        return (Verdict){HOLD_MEMORY_PRESSURE, room->memory_pressure, HIGH_MEMORY_PRESSURE, 0};
    double spare = room->memory;
    for (size_t i = 0; i < running.count; i++)
        spare -= running.at[i]->memory;
    Hold hold = candidate->memory > spare ? HOLD_MEMORY : HOLD_NONE;
    return (Verdict){hold, candidate->memory, fmax(spare, 0), 0};
}

Verdict admission_check(const Room *room, Loads running, const Load *candidate)
{
    Verdict verdict = check_resources(room, running, candidate);
    if (!verdict.hold)
        verdict = check_memory(room, running, candidate);
    return verdict.hold ? verdict : admission_check_cpu(room, running, candidate);
}
