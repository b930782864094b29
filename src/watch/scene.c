#include "watch/scene.h"

#include <math.h>

#include "watch/subject.h"

/* With this many cores idle, nobody waits for want of one. */
#define IDLE_CORES 0.5
#define CROWDED 1.05
#define REST_SECONDS 3.0
#define VACANCIES_KEPT 0.8
#define LEAST_RATIO 1e-3

static void read_machine(const Watch *watch, Scene *scene, double seconds)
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
            idle += now.idle[cpu] - scene->counters.idle[cpu];
        }
    }
    double in_quota = (now.quota.cpu_time - scene->counters.quota.cpu_time) / seconds;
    scene->cores = fmin(fmax(count, 1), now.quota.cores);
    scene->busy = scene->cores < count && !isnan(in_quota) ? in_quota : count - idle / seconds;
    scene->busy = isnan(scene->busy) ? NAN : CLAMP(scene->busy, 0, scene->cores);
    scene->counters = now;
}

/* served is the part of all demand that was met. */
static void read_standing(Subject *subject, const Scene *scene, double served, double seconds)
{
    if (!subject_is_busy(subject) || !(subject->latest.direct_demand > 0) || subject->looks < 2)
        return;
    double own = fmax(subject->latest.direct_use / subject->latest.direct_demand, LEAST_RATIO);
    /* The kernel evens out its cores only slowly, so one interval never says all. */
    double share = fmin(subject_news_share(subject, seconds), 0.5);
    if (scene->cores - scene->busy >= IDLE_CORES)
        subject->reach += share * (own - subject->reach);
    else if (scene->is_crowded)
        subject->favour += share * (own / served - subject->favour);
}

void scene_read(Watch *watch, double seconds, double newcomers)
{
    Scene *scene = &watch->scene;
    read_machine(watch, scene, seconds);
    double use = 0, demand = 0, used = scene->ended_cpu_time, survivors = 0;
    g_autoptr(GList) subjects = g_hash_table_get_values(watch->subjects);
    for (const GList *link = subjects; link; link = link->next) {
        const Subject *subject = link->data;
        use += subject->latest.direct_use;
        demand += subject->latest.direct_demand;
        used += subject->latest.direct_use * fmin(seconds, subject->age);
        survivors += subject->looks > 1 && subject_is_busy(subject);
    }
    if (scene->is_crowded && survivors > 0) {
        double kept = pow(VACANCIES_KEPT, scene->ended);
        scene->vacancies = kept * scene->vacancies + scene->ended;
        scene->refills = kept * scene->refills + fmin(scene->ended, newcomers);
    }
    scene->is_crowded = demand > CROWDED * use && demand > scene->cores - scene->rest;
    if (isnan(seconds)) {
        scene->busy = fmin(use, scene->cores);
        scene->rest = 0;
    } else {
        double share = watch->scans == 1 ? 1 : -expm1(-seconds / REST_SECONDS);
        scene->rest = fmax(0, scene->rest + share * (scene->busy - used / seconds - scene->rest));
    }
    for (const GList *link = subjects; link && scene->ended + newcomers == 0; link = link->next)
        read_standing(link->data, scene, use / demand, seconds);
    scene->ended = scene->ended_cpu_time = 0;
}

double scene_refill(const Scene *scene)
{
    return scene->refills / (scene->vacancies + 0.1);
}
