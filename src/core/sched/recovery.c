#include "core/sched/recovery.h"

/* Demand is taken back at once at the first multiple of the cores, and after two samples at the
 * second. They are a judgement: tasks that work in bursts pass smaller ones by chance. */
#define STEEP_SURGE 2.0
#define SURGE 1.25
#define SURGE_SAMPLES 2
/* A task that uses fewer cores gains nobody anything by pausing, and may hold a connection. */
#define LEAST_PAUSED_CORES 0.1
/* Memory has grown if it rose by this share and so many bytes, and counts as growing for so many
 * seconds after. They are a judgement: allocators and samples vary by less. */
#define GROWTH_SHARE 0.02
#define GROWTH_BYTES (4 * 0x1p20)
#define GROWING_SECONDS 1.0
/* A task beyond one a core that has outgrown what was known of it, or whose like has, is taken to
 * need this many times what that one holds. Pausing for less than so many bytes is not worth a
 * broken connection. Both are judgements. */
#define SURPRISE_FACTOR 3
#define LEAST_CLAIM (16 * 0x1p20)
/* Among a build's steps that have not run before, the oldest keeps room to reach this many times
 * what the biggest of them holds, up to this share of all memory. So two that climb together stop
 * being two at a fifth of it, and light ones go on beside a heavy one. Each other one keeps room to
 * grow by the last factor. All three are judgements. */
#define LEAD_FACTOR 4
#define LEAD_SHARE 0.85
#define FOLLOWER_FACTOR 1.5
/* If nothing uses a CPU so many seconds after the latest pause, a task that lacks memory gets
 * another turn, because the others may be waiting for a lock that it holds. It is a judgement. */
#define STALLED_SECONDS 30.0

bool recovery_observe_memory(Task *task, double memory)
{
    bool has_grown = memory > task->level_memory * (1 + GROWTH_SHARE) + GROWTH_BYTES;
    task->held_memory = memory;
    task->level_memory = has_grown ? memory : fmin(task->level_memory, memory);
    task->grew_at = has_grown ? task->age : task->grew_at;
    return has_grown;
}

void recovery_observe(NodeState *node, double demand)
{
    node->surges = demand > STEEP_SURGE * node->cores ? SURGE_SAMPLES
                   : demand > SURGE * node->cores     ? MIN(node->surges + 1, SURGE_SAMPLES)
                                                      : 0;
}

/* What the older tasks take, as the review goes from the oldest to the youngest. */
typedef struct {
    double slots;
    double cores;
    int running;
    double claimed; /* the memory that they may yet add */
    double spare[TASK_POOLS];
    const Pool *pools[TASK_POOLS]; /* that spare is for */
    const Task *surprise;          /* the biggest task whose need is unknown, or NULL */
    const Task *lead;              /* the oldest that is_new_step, or NULL */
    double biggest_step;           /* the most that one of those holds */
    bool is_stalled;
} Review;

/* The memory that no task holds, in the tightest of the task's pools. */
static double spare_memory(const Cluster *cluster, Review *review, const Task *task)
{
    double spare = INFINITY;
    for (size_t i = 0; i < TASK_POOLS; i++) {
        const Pool *pool = task->pools[i];
        if (pool && pool != review->pools[i]) {
            review->pools[i] = pool;
            review->spare[i] = pool_room(pool, task->limits, RESOURCE_MEMORY);
            for (guint n = 0; n < cluster->nodes->len; n++) {
                const GPtrArray *tasks = ((const NodeState *)cluster->nodes->pdata[n])->tasks;
                for (guint place = 0; place < tasks->len; place++) {
                    const Task *other = tasks->pdata[place];
                    review->spare[i] -= other->pools[i] == pool ? other->held_memory : 0;
                }
            }
        }
        spare = pool ? fmin(spare, review->spare[i]) : spare;
    }
    return spare;
}

static bool follows_surprise(const Review *review, const Task *task)
{
    const Task *surprise = review->surprise;
    return surprise && surprise->held_memory > 2 * task->held_memory + LEAST_CLAIM &&
           surprise->run->signature.key[MATCH_PROGRAM] == task->run->signature.key[MATCH_PROGRAM];
}

/* Whether it is a step of a build whose own runs do not say what it will take. */
static bool is_new_step(const Task *task)
{
    return task->limits->is_build_step && !task->is_repeat && isnan(task->stated_memory) &&
           task->state != TASK_SUSPENDED;
}

/* The memory that it may yet add. */
static double claim_of(const Review *review, const Task *task, bool has_slot)
{
    double need = task->needs[RESOURCE_MEMORY];
    if (task == review->lead)
        need = fmin(LEAD_FACTOR * review->biggest_step, LEAD_SHARE * task_memory_room(task));
    else if (has_slot && is_new_step(task))
        need = FOLLOWER_FACTOR * task->held_memory;
    else if (!has_slot && follows_surprise(review, task))
        need = SURPRISE_FACTOR * review->surprise->held_memory;
    else if (!has_slot && !task->memory.is_known)
        need = fmin(need, SURPRISE_FACTOR * task->held_memory);
    return fmax(0, need - task->held_memory);
}

/* As in the banker's algorithm, older tasks keep room to reach their bounds. Only a task that is
 * growing can take that from them, or one that is about to. */
static bool lacks_memory(const Cluster *cluster, Review *review, const Task *task, bool has_slot)
{
    if (task->paused_for == HOLD_RESOURCE && review->is_stalled) {
        review->is_stalled = false;
        return false;
    }
    if (!review->running || !(node_is_beyond_slots(task->node) || task->limits->is_build_step))
        return false;
    double spare = spare_memory(cluster, review, task) - review->claimed;
    double claim = claim_of(review, task, has_slot);
    bool is_growing = task->level_memory > 0 && task->age - task->grew_at < GROWING_SECONDS;
    if (has_slot)
        return is_growing && spare < 0;
    return (is_growing || follows_surprise(review, task)) && claim > fmax(spare, LEAST_CLAIM);
}

static bool lacks_cpu(const NodeState *node, const Review *review, const Task *task, bool has_slot)
{
    double cores = node_cores(node, task->limits), before = review->cores + node_other_work(node);
    bool is_restrained = task->gives_way || task->paused_for == HOLD_CPU;
    /* An exact number of tasks is the user's choice, and no bet of the scheduler's. */
    if (!review->running || task->limits->is_exact)
        return false;
    /* One that filled idle cores goes on giving way until it fits. */
    if (has_slot)
        return task->gives_way && node_other_work(node) > 0 &&
               before + task->latest_cores > cores * (1 + task->limits->margin);
    return (is_restrained || node->surges == SURGE_SAMPLES) &&
           task->latest_cores >= LEAST_PAUSED_CORES && before >= cores * (1 - task->limits->margin);
}

static void change(GArray *changes, ActionKind kind, Task *task)
{
    g_array_append_vals(changes, &(Action){kind, task, task->node, 0}, 1);
}

static void review_task(const Cluster *cluster, Review *review, Task *task, GArray *changes)
{
    const NodeState *node = task->node;
    review->slots += task_slots(task);
    bool has_slot = review->slots <= node_slots(node) + NODE_ROUNDING;
    bool is_short = lacks_memory(cluster, review, task, has_slot);
    bool yields = !task->is_background && lacks_cpu(node, review, task, has_slot);
    /* A pause may break a connection, but a time limit does not count it as it would a crawl. */
    bool is_weighed = task->can_weigh && isnan(task->time_limit);
    task->paused_for = is_short                             ? HOLD_RESOURCE
                       : yields && !is_weighed && !has_slot ? HOLD_CPU
                                                            : HOLD_NONE;
    /* It may have been paused in the middle of its rise. Samples will tell once it has resumed. */
    if (task->paused_for == HOLD_CPU)
        task->latest_cores = fmax(task->latest_cores, 1);
    if (!task->paused_for) {
        review->running++;
        review->cores += yields ? 0 : task->latest_cores;
    }
    if (!is_short)
        review->claimed += claim_of(review, task, has_slot);
    if (task->is_background)
        return;
    if (is_weighed && yields != task->gives_way)
        change(changes, ACTION_WEIGH, task);
    if ((task->paused_for != HOLD_NONE) != (task->state == TASK_PAUSED))
        change(changes, task->paused_for ? ACTION_PAUSE : ACTION_RESUME, task);
}

void recovery_review(const Cluster *cluster, NodeState *node, double now, GArray *changes)
{
    Review review = {.is_stalled = true};
    for (guint i = 0; i < node->tasks->len; i++) {
        const Task *task = node->tasks->pdata[i];
        if (!task->is_foreign && !task->memory.is_known &&
            task->held_memory > (review.surprise ? review.surprise->held_memory : 0))
            review.surprise = task;
        if (is_new_step(task)) {
            review.lead = review.lead ? review.lead : task;
            review.biggest_step = fmax(review.biggest_step, task->held_memory);
        }
        review.is_stalled &=
            task->is_foreign || (now > task->paused_at + STALLED_SECONDS &&
                                 (task->state != TASK_RUNNING || task->latest_cores < IDLE_CORES));
    }
    for (int is_background = 0; is_background <= 1; is_background++) {
        for (guint i = 0; i < node->tasks->len; i++) {
            Task *task = node->tasks->pdata[i];
            if (task->is_background == is_background && !task->is_foreign &&
                task->state != TASK_SUSPENDED)
                review_task(cluster, &review, task, changes);
        }
    }
}
