#include "drivers/watch/host_load.h"

#include <math.h>

#include "drivers/watch/subject.h"

/* With this many cores idle, nobody waits for want of one. */
#define IDLE_CORES 0.5
#define CROWDED 1.05
#define REST_SECONDS 3.0
#define VACANCIES_KEPT 0.8
#define LEAST_RATIO 1e-3

static void read_machine(const Watch *watch, HostLoad *host_load, double seconds)
{
    Counters now;
    machine_read_counters(watch->machine, &now);
    cpu_set_t cpus;
    if (*watch->setup.root || sched_getaffinity(0, sizeof cpus, &cpus))
        memset(&cpus, -1, sizeof cpus);
    double count = 0, idle = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &cpus) && !isnan(now.idle[cpu])) {
            count++;
            idle += now.idle[cpu] - host_load->counters.idle[cpu];
        }
    }
    double in_quota = (now.quota.cpu_time - host_load->counters.quota.cpu_time) / seconds;
    host_load->cores = fmin(fmax(count, 1), now.quota.cores);
    host_load->busy =
        host_load->cores < count && !isnan(in_quota) ? in_quota : count - idle / seconds;
    host_load->busy = isnan(host_load->busy) ? NAN : CLAMP(host_load->busy, 0, host_load->cores);
    host_load->counters = now;
}

/* served is the part of all demand that was met. */
static void read_standing(Subject *subject, const HostLoad *host_load, double served,
                          double seconds)
{
    if (!subject_is_busy(subject) || !(subject->latest.direct_demand > 0) || subject->looks < 2)
        return;
    double own = fmax(subject->latest.direct_use / subject->latest.direct_demand, LEAST_RATIO);
    /* The kernel evens out its cores only slowly, so one interval never says all. */
    double share = fmin(subject_news_share(subject, seconds), 0.5);
    if (host_load->cores - host_load->busy >= IDLE_CORES)
        subject->reach += share * (own - subject->reach);
    else if (host_load->is_crowded)
        subject->favour += share * (own / served - subject->favour);
}

void host_load_read(Watch *watch, double seconds, double newcomers)
{
    HostLoad *host_load = &watch->host_load;
    read_machine(watch, host_load, seconds);
    double use = 0, demand = 0, used = host_load->ended_cpu_time, survivors = 0;
    g_autoptr(GList) subjects = g_hash_table_get_values(watch->subjects);
    for (const GList *link = subjects; link; link = link->next) {
        const Subject *subject = link->data;
        use += subject->latest.direct_use;
        demand += subject->latest.direct_demand;
        used += subject->latest.direct_use * fmin(seconds, subject->age);
        survivors += subject->looks > 1 && subject_is_busy(subject);
    }
    if (host_load->is_crowded && survivors > 0) {
        double kept = pow(VACANCIES_KEPT, host_load->ended);
        host_load->vacancies = kept * host_load->vacancies + host_load->ended;
        host_load->refills = kept * host_load->refills + fmin(host_load->ended, newcomers);
    }
    host_load->is_crowded = demand > CROWDED * use && demand > host_load->cores - host_load->rest;
    if (isnan(seconds)) {
        host_load->busy = fmin(use, host_load->cores);
        host_load->rest = 0;
    } else {
        double share = watch->scans == 1 ? 1 : -expm1(-seconds / REST_SECONDS);
        host_load->rest =
            fmax(0, host_load->rest + share * (host_load->busy - used / seconds - host_load->rest));
    }
    for (const GList *link = subjects; link && host_load->ended + newcomers == 0; link = link->next)
        read_standing(link->data, host_load, use / demand, seconds);
    host_load->ended = host_load->ended_cpu_time = 0;
}

double host_load_refill(const HostLoad *host_load)
{
    return host_load->refills / (host_load->vacancies + 0.1);
}
