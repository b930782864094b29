#include "drivers/kube/reclaim_replay.h"

#include "drivers/replay/peak_oracle.h"
#include "drivers/replay/peaks.h"

/* Koordinator's cpuReclaimThresholdPercent is 60 by default. */
#define KOORDINATOR_THRESHOLD 0.6
/* The control reclaims about as much as brim does on vm-long, so that their risks compare. */
#define CONTROL_SHARE 0.6

const char *const reclaim_policy_names[RECLAIM_POLICIES] = {"brim", "koordinator", "fixed",
                                                            "oracle"};

typedef struct {
    double request;
    size_t step; /* the latest in which it was present */
    bool counts;
} PlayedPod;

typedef struct {
    const Trace *trace;
    const double *capacities;
    Reclaim *reclaim;
    PeakOracle *oracle;
    RunCounter *violations;
    GArray *decisions;
    PlayedPod *pods;   /* by task */
    GArray *told;      /* the tasks whose pods have not been deleted */
    double *largest;   /* by machine, the most that was requested so far */
    char (*names)[24]; /* by task, since an id may be longer than a pod's name */
    ReclaimReplay result;
    double scored_steps;
    double node_steps;
} Player;

void reclaim_replay_clear(ReclaimReplay *replay)
{
    g_clear_pointer(&replay->nodes, g_array_unref);
}

/* A trace with no machines is one node. */
static char *node_name(const Player *player, size_t machine)
{
    static char unnamed[] = "(all)";
    char *name = player->trace->machines->pdata[machine];
    return *name ? name : unnamed;
}

static void tell_pod(const Player *player, double now, size_t index, KubePhase phase)
{
    const TraceTask *task = &player->trace->tasks[index];
    char namespace[] = "", workload[24];
    g_snprintf(workload, sizeof workload, "%" G_GINT64_MODIFIER "x", (guint64)task->name);
    KubePod pod = {.meta = {.name = player->names[index], .namespace = namespace},
                   .node = node_name(player, task->machine),
                   .workload_kind = task->name ? workload : NULL,
                   .workload = task->name ? workload : NULL,
                   .requests = {.cores = player->pods[index].request},
                   .phase = phase};
    reclaim_set_pod(player->reclaim, now, &pod);
}

static void tell_node(Player *player, size_t machine, double requested)
{
    if (requested <= player->largest[machine] && player->largest[machine] > 0)
        return;
    player->largest[machine] = requested;
    double given = player->capacities ? player->capacities[machine] : NAN;
    KubeNode node = {.meta = {.name = node_name(player, machine)},
                     .allocatable = {.cores = isnan(given) ? requested : given}};
    reclaim_set_node(player->reclaim, &node);
}

/* Nothing says yet whether a task that is absent has ended, so its pod is deleted only later. */
static void tell_absent(Player *player, double now, size_t step)
{
    for (guint i = player->told->len; i-- > 0;) {
        size_t index = g_array_index(player->told, size_t, i);
        PlayedPod *pod = &player->pods[index];
        if (pod->counts && pod->step < step)
            tell_pod(player, now, index, KUBE_SUCCEEDED);
        pod->counts = pod->step == step;
        if (step - pod->step <= player->oracle->horizon)
            continue;
        reclaim_remove_pod(player->reclaim, "", player->names[index]);
        *player->names[index] = '\0';
        g_array_remove_index_fast(player->told, i);
    }
}

/* Tells of one machine in one step, and adds its samples. */
static void tell_machine(Player *player, double now, const Presence *from, const Presence *to,
                         GArray *samples)
{
    double requested = 0;
    for (const Presence *at = from; at < to; at++) {
        size_t index = at->moment.task;
        PlayedPod *pod = &player->pods[index], before = *pod;
        if (!*player->names[index]) {
            g_snprintf(player->names[index], sizeof *player->names, "task-%zu", index);
            g_array_append_val(player->told, index);
        }
        *pod = (PlayedPod){player->trace->request[at->moment.row], at->step, true};
        if (!before.counts || before.request != pod->request)
            tell_pod(player, now, index, KUBE_RUNNING);
        requested += pod->request;
        KubeSample sample = {node_name(player, at->machine),
                             "",
                             player->names[index],
                             "",
                             now,
                             .cores = player->trace->cpu[at->moment.row]};
        g_array_append_val(samples, sample);
    }
    tell_node(player, from->machine, requested);
}

/* Returns whether the offer was violated. */
static bool judge(ReclaimScore *score, const ReclaimNode *node, double offer, double peak)
{
    offer = fmax(offer, 0);
    double reclaimed = CLAMP(offer - fmax(0, node->capacity - node->requested), 0, node->requested);
    double shortfall = fmin(offer, peak - (node->capacity - offer));
    score->points++;
    score->requested += node->requested;
    score->used += node->used;
    score->offered += offer;
    score->reclaimed += reclaimed;
    score->share += node->requested > 0 ? reclaimed / node->requested : 0;
    if (shortfall <= PEAK_ROUNDING)
        return false;
    score->violation_rate++;
    score->severity += shortfall / peak;
    return true;
}

static void score_machine(Player *player, double now, const Presence *from, const Presence *to)
{
    ReclaimedNode *result = &g_array_index(player->result.nodes, ReclaimedNode, from->machine);
    const char *name = result->last.name;
    ReclaimNode *node = &result->last;
    reclaim_node(player->reclaim, now, node_name(player, from->machine), node);
    player->result.writes += node->offer != node->published;
    player->node_steps++;
    reclaim_published(player->reclaim, node->name, node->offer);
    node->name = name;
    double offer = (double)node->offer / 1000;
    if (player->decisions)
        g_array_append_vals(
            player->decisions,
            &(PeakDecision){name, player->trace->time[to[-1].moment.row], node->capacity - offer},
            1);
    if (!peak_oracle_scores(player->oracle, from->step))
        return;
    double peak = player->oracle->future[peak_oracle_look(player->oracle, from, to)];
    const double offers[RECLAIM_POLICIES] = {
        [RECLAIM_BY_BRIM] = offer,
        [RECLAIM_BY_KOORDINATOR] = KOORDINATOR_THRESHOLD * node->capacity - node->used,
        [RECLAIM_BY_SHARE] = node->capacity - (1 - CONTROL_SHARE) * node->requested,
        [RECLAIM_BY_ORACLE] = node->capacity - peak};
    for (ReclaimPolicy policy = 0; policy < RECLAIM_POLICIES; policy++) {
        judge(&player->result.scores[policy], node, offers[policy], peak);
        if (judge(&result->scores[policy], node, offers[policy], peak) && policy == RECLAIM_BY_BRIM)
            run_counter_add(player->violations, from->machine, from->step);
    }
}

/* Returns the end of the step. */
static const Presence *play_step(Player *player, const Presence *first)
{
    const PeakOracle *oracle = player->oracle;
    /* Each step of the trace must be one of the driver's, which are counted from 1970. */
    double step = player->trace->step;
    double now = (floor(player->trace->start / step) + (double)first->step) * step;
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(KubeSample));
    const Presence *end = first;
    for (const Presence *to; end < oracle->end && end->step == first->step; end = to) {
        to = peak_oracle_group_end(oracle, end);
        tell_machine(player, now, end, to, samples);
    }
    tell_absent(player, now, first->step);
    reclaim_observe(player->reclaim, now, &(KubeUsage){.containers = samples});
    for (const Presence *from = first, *to; from < end; from = to) {
        to = peak_oracle_group_end(oracle, from);
        score_machine(player, now, from, to);
    }
    player->scored_steps += peak_oracle_scores(oracle, first->step);
    return end;
}

/* Turns sums into means. The cores are divided by steps. */
static void average(ReclaimScore *scores, double steps)
{
    for (ReclaimScore *score = scores; score < scores + RECLAIM_POLICIES; score++) {
        double points = score->points > 0 ? score->points : NAN, each = steps > 0 ? steps : NAN;
        *score = (ReclaimScore){score->points,
                                score->requested / each,
                                score->used / each,
                                score->offered / each,
                                score->reclaimed / each,
                                score->share / points,
                                score->violation_rate / points,
                                score->severity / points};
    }
}

ReclaimReplay reclaim_replay(const Trace *trace, const ReclaimRules *rules,
                             const double *capacities, GArray *decisions)
{
    ReclaimRules played = *rules;
    played.step = trace->step;
    played.stale = fmax(rules->stale, trace->step);
    guint machines = trace->machines->len;
    g_autoptr(Reclaim) reclaim = reclaim_new(&played, NULL);
    g_autoptr(PeakOracle) oracle =
        peak_oracle_new(trace, (size_t)fmax(1, round(rules->horizon / trace->step)));
    g_autoptr(RunCounter) violations = run_counter_new(machines, rules->risk);
    g_autoptr(GArray) told = g_array_new(false, false, sizeof(size_t));
    g_autofree PlayedPod *pods = g_new0(PlayedPod, trace->task_count);
    g_autofree double *largest = g_new0(double, machines);
    Player player = {trace,      capacities,
                     reclaim,    oracle,
                     violations, decisions,
                     pods,       told,
                     largest,    .names = g_malloc0_n(trace->task_count, sizeof *player.names)};
    ReclaimReplay *result = &player.result;
    result->nodes = g_array_sized_new(false, false, sizeof(ReclaimedNode), machines);
    for (guint i = 0; i < machines; i++) {
        ReclaimedNode node = {
            .last = {trace->machines->pdata[i], NAN, NAN, NAN, NAN, NAN, .sample_age = NAN}};
        g_array_append_val(result->nodes, node);
    }
    for (const Presence *at = oracle->first; at < oracle->end;)
        at = play_step(&player, at);
    g_free(player.names);
    average(result->scores, player.scored_steps);
    for (guint i = 0; i < machines; i++) {
        ReclaimScore *scores = g_array_index(result->nodes, ReclaimedNode, i).scores;
        average(scores, scores->points);
    }
    result->violations = run_counter_totals(violations, result->scores[RECLAIM_BY_BRIM].points);
    result->busy_nodes = result->scores[RECLAIM_BY_BRIM].points / player.scored_steps;
    result->writes /= player.node_steps * trace->step / 86400;
    return *result;
}
