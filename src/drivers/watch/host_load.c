#include "drivers/watch/host_load.h"

#include <math.h>

#include "drivers/watch/followed.h"

/* These are judgements. With IDLE_CORES idle, no process waits for a core. The machine is crowded
 * when demand is CROWDED times use, which is more than sampling noise. */
#define IDLE_CORES 0.5
#define CROWDED 1.05
/* The load of processes that are not followed is averaged over this many seconds. */
#define REST_SECONDS 3.0
/* Each end multiplies the earlier ones' weight by this, so about the last five count. */
#define VACANCIES_KEPT 0.8
/* A floor on use over demand, which keeps weights above 0. */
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
static void learn_share(FollowedProcess *followed, const HostLoad *host_load, double served,
                        double seconds)
{
    if (!followed_is_busy(followed) || !(followed->latest.direct_demand > 0) || followed->looks < 2)
        return;
    double own = fmax(followed->latest.direct_use / followed->latest.direct_demand, LEAST_RATIO);
    /* The kernel balances its cores slowly, so one interval counts for at most half. */
    double share = fmin(followed_latest_weight(followed, seconds), 0.5);
    if (host_load->cores - host_load->busy >= IDLE_CORES)
        followed->attained += share * (own - followed->attained);
    else if (host_load->is_crowded)
        followed->weight_ratio += share * (own / served - followed->weight_ratio);
}

void host_load_read(Watch *watch, double seconds, double newcomers)
{
    HostLoad *host_load = &watch->host_load;
    read_machine(watch, host_load, seconds);
    double use = 0, demand = 0, used = host_load->ended_cpu_time, survivors = 0;
    g_autoptr(GList) processes = g_hash_table_get_values(watch->processes);
    for (const GList *link = processes; link; link = link->next) {
        const FollowedProcess *followed = link->data;
        use += followed->latest.direct_use;
        demand += followed->latest.direct_demand;
        used += followed->latest.direct_use * fmin(seconds, followed->age);
        survivors += followed->looks > 1 && followed_is_busy(followed);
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
    for (const GList *link = processes; link && host_load->ended + newcomers == 0;
         link = link->next)
        learn_share(link->data, host_load, use / demand, seconds);
    host_load->ended = host_load->ended_cpu_time = 0;
}

double host_load_refill(const HostLoad *host_load)
{
    return host_load->refills / (host_load->vacancies + 0.1);
}
