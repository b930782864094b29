#include "core/sched/similar.h"

SimilarTasks similar_new(void)
{
    SimilarTasks similar = {0};
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++)
        similar.groups[level] = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return similar;
}

void similar_clear(SimilarTasks *similar)
{
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++)
        g_hash_table_unref(similar->groups[level]);
}

static SimilarGroup *find(const SimilarTasks *similar, const Task *task, MatchLevel level)
{
    return g_hash_table_lookup(similar->groups[level], &task->run->signature.key[level]);
}

void similar_add(SimilarTasks *similar, Task *task)
{
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++) {
        SimilarGroup *group = find(similar, task, level);
        if (!group) {
            group = g_new0(SimilarGroup, 1);
            group->key = task->run->signature.key[level];
            g_hash_table_add(similar->groups[level], group);
        }
        group->changed_at = similar->now;
        if (level == RAMP_LEVEL)
            task->first_crowd = group->running[0] + group->running[1] + 1;
        task->similar_links[level] = (GList){.data = task};
        g_queue_push_tail_link(&group->tasks, &task->similar_links[level]);
    }
}

void similar_remove(SimilarTasks *similar, Task *task)
{
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++) {
        SimilarGroup *group = find(similar, task, level);
        g_queue_unlink(&group->tasks, &task->similar_links[level]);
        if (!group->tasks.length)
            g_hash_table_remove(similar->groups[level], group);
    }
}

static int count_time(SimilarGroup *group, double now)
{
    int running = group->running[0] + group->running[1];
    group->seconds += running ? now - group->counted_at : 0;
    group->job_seconds += running * (now - group->counted_at);
    group->counted_at = now;
    return running;
}

void similar_count(SimilarTasks *similar, const Task *task, int sign)
{
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++) {
        SimilarGroup *group = find(similar, task, level);
        int running = count_time(group, similar->now) + sign;
        group->running[task->is_background] += sign;
        group->widened_at = running > group->widest ? similar->now : group->widened_at;
        group->widest = MAX(group->widest, running);
    }
    similar->disk_tasks[task->is_background] += task->forecast.waits_for_disk ? sign : 0;
}

RampSample similar_end(SimilarTasks *similar, const Task *task)
{
    SimilarGroup *group = find(similar, task, RAMP_LEVEL);
    int running = count_time(group, similar->now);
    const GList *oldest =
        group->tasks.head->data == task ? group->tasks.head->next : group->tasks.head;
    RampSample sample = {.first_crowd = task->first_crowd,
                         .last_crowd = running,
                         .length = similar->now - task->started_at,
                         .oldest =
                             oldest ? similar->now - ((const Task *)oldest->data)->started_at : 0,
                         .seconds = group->seconds,
                         .job_seconds = group->job_seconds,
                         .is_first = !group->has_ended};
    group->has_ended = true;
    group->seconds = group->job_seconds = 0;
    group->changed_at = similar->now;
    return sample;
}

const SimilarGroup *similar_group(const SimilarTasks *similar, const Task *task, MatchLevel level)
{
    static const SimilarGroup none;
    const SimilarGroup *group = find(similar, task, level);
    return group ? group : &none;
}
