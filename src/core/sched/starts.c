#include "core/sched/starts.h"

#include <math.h>

#include "base/agenda.h"
#include "base/hash.h"
#include "base/order.h"
#include "core/sched/backlog.h"

/* A prime, so that every stride visits each quantile once. A judgement: each play stands for 5%. */
#define PLAYS 19
/* The range goes from the earliest play to the second latest, with the wait times these factors.
 * They were chosen on the public logs, with and without head starts, to hold 9 starts in 10. */
#define LOW_FACTOR 0.9
#define HIGH_FACTOR 2

typedef struct {
    BacklogJob job;
    double expected_end;
    double start;
    bool follows;
} PlayedJob;

typedef struct {
    const QueuedJob *jobs;
    PlayedJob *played;
    Backlog *backlog;
    Agenda ends;
    int number; /* of this play; -1 to go by the limits */
} Play;

static double quantile_of(int64_t user, int play)
{
    uint64_t hash = hash_number(HASH_START, (uint64_t)user) >> 16;
    uint64_t stride = 1 + hash / PLAYS % (PLAYS - 1);
    return ((double)((hash + stride * (uint64_t)play) % PLAYS) + 0.5) / PLAYS;
}

static void occupy(Play *play, size_t place, double now)
{
    const QueuedJob *job = &play->jobs[place];
    PlayedJob *played = &play->played[place];
    double elapsed = fmax(job->elapsed, 0);
    double left = fmax(fmin(job->limit, STARTS_NO_LIMIT) - elapsed, 0);
    if (job->duration && play->number >= 0)
        left =
            fmin(left, duration_left(job->duration, elapsed, quantile_of(job->user, play->number)));
    played->start = now;
    played->expected_end = now + job->planned - elapsed;
    backlog_hold(play->backlog, &played->job, played->expected_end);
    agenda_add(&play->ends, now + left, place);
}

/* Sets each job's start, until all that are asked have one. */
static void play_once(const QueuedJob *jobs, PlayedJob *played, size_t count, double processors,
                      int number)
{
    g_autoptr(Backlog) backlog = backlog_new(processors, false);
    Play play = {jobs, played, backlog, .number = number};
    size_t asked = 0;
    for (size_t i = 0; i < count; i++)
        played[i] = (PlayedJob){.job = {.id = i, jobs[i].rank, jobs[i].cpus, jobs[i].planned},
                                .start = NAN};
    for (size_t i = 0; i < count; i++)
        if (jobs[i].follower)
            played[jobs[i].follower - 1].follows = true;
    for (size_t i = 0; i < count; i++) {
        asked += jobs[i].is_asked && isnan(jobs[i].elapsed);
        if (!isnan(jobs[i].elapsed))
            occupy(&play, i, 0);
        else if (!played[i].follows && jobs[i].cpus <= processors)
            backlog_submit(backlog, &played[i].job);
    }
    double now = 0;
    while (asked && isfinite(now)) {
        for (Due due; agenda_take(&play.ends, now, &due);) {
            backlog_release(backlog, &played[due.id].job, played[due.id].expected_end);
            size_t follower = jobs[due.id].follower;
            if (follower && jobs[follower - 1].cpus <= processors)
                backlog_submit(backlog, &played[follower - 1].job);
        }
        for (const BacklogJob *job; (job = backlog_next(backlog, now));) {
            occupy(&play, job->id, now);
            asked -= jobs[job->id].is_asked;
        }
        now = agenda_next_time(&play.ends);
    }
    agenda_clear(&play.ends);
}

void starts_predict(QueuedJob *jobs, size_t count, double processors)
{
    g_autofree PlayedJob *played = g_new(PlayedJob, count);
    g_autofree double *starts = g_new(double, PLAYS *count);
    for (int play = 0; play < PLAYS; play++) {
        play_once(jobs, played, count, processors, play);
        for (size_t i = 0; i < count; i++)
            starts[PLAYS * i + (size_t)play] = played[i].start;
    }
    for (size_t i = 0; i < count; i++) {
        double *own = starts + PLAYS * i;
        if (!jobs[i].is_asked)
            continue;
        qsort(own, PLAYS, sizeof *own, compare_doubles);
        jobs[i].start = (Spread){LOW_FACTOR * own[0], own[PLAYS / 2], HIGH_FACTOR * own[PLAYS - 2]};
    }
}

void starts_by_limits(QueuedJob *jobs, size_t count, double processors)
{
    g_autofree PlayedJob *played = g_new(PlayedJob, count);
    play_once(jobs, played, count, processors, -1);
    for (size_t i = 0; i < count; i++)
        jobs[i].start = (Spread){NAN, played[i].start, NAN};
}
