#include "drivers/slurm/advisor.h"

#include <math.h>

#include "drivers/learn/calibration.h"
#include "drivers/learn/stores.h"
#include "drivers/slurm/head_starts.h"
#include "drivers/slurm/journal.h"
#include "drivers/slurm/knowledge.h"
#include "drivers/slurm/probe.h"
#include "drivers/slurm/setup.h"
#include "io/host/clock.h"
#include "io/store/journal.h"
#include "io/store/logged.h"

/* Seconds. */
#define DAY 86400.0
/* Each read of sacct goes back this far. A judgement: slurmdbd may hear of an end minutes late. */
#define OVERLAP_SECONDS 600
/* The most that a cycle spends on old history. A judgement: a third of the default interval. */
#define CATCH_UP_SECONDS 5
/* A read of sacct that takes longer is reported. A judgement: three of Slurm's time-outs. */
#define STALLED_SECONDS 30
/* A cycle begins no command after this long. A judgement: the next must renew a reservation. */
#define COMMAND_SECONDS 10
/* From a move to the cycle that reserves its node. Slurm started such jobs within a second. */
#define SHUT_SECONDS 2
/* Between probes, and between those that find a blocker. A judgement: the list of associations is
 * long, and seldom changes. */
#define PROBE_SECONDS 300
#define BLOCKED_PROBE_SECONDS 60
/* The nodes are saved for the dashboard at most this often. A judgement: it spares the disk. */
#define NODES_SECONDS 10
/* Closed changes are kept this long. A judgement: a quarter's report can use them. */
#define JOURNAL_SECONDS (92 * DAY)
/* Undoing reports failure after this many rounds. A judgement: one normally suffices. */
#define UNDO_ROUNDS 5

Advisor *advisor_open(Home *home, const AdvisorSetup *setup, GError **error)
{
    if (!home_lock_slurm(home, error)) {
        if (!*error)
            error_set(error, ERROR_FAILED,
                      "`brim slurm serve` is running in %s; stopping it undoes its changes",
                      home_path(home));
        return NULL;
    }
    g_autoptr(Advisor) advisor = g_new(Advisor, 1);
    *advisor =
        (Advisor){*setup,
                  .complaints = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                  .weight_tries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                  .probed = findings_new(),
                  .overruns = overruns_new(),
                  .opened = clock_unix(),
                  .history = job_history_new(),
                  .namesakes = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
                  .job_states = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                  .samples = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                  .steps = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free)};
    g_mutex_init(&advisor->lock);
    advisor->journal = stores_open(home, STORE_SLURM, STORE_WRITER, STORES_PATIENCE, error);
    if (!advisor->journal)
        return NULL;
    advisor->changes = store_open_changes(advisor->journal);
    advisor->scoreboard = store_scoreboard(advisor->journal);
    /* Undoing must work even if the accounting store is damaged, so it does not open that. */
    if (setup->history >= 0 && !(advisor->accounting = stores_open(
                                     home, STORE_ACCOUNTING, STORE_WRITER, STORES_PATIENCE, error)))
        return NULL;
    knowledge_load(advisor);
    advisor->calibration = calibration_load(advisor->accounting, CALIBRATION_SLURM);
    return store_check(advisor->journal, error) ? g_steal_pointer(&advisor) : NULL;
}

void advisor_destroy(Advisor *advisor)
{
    if (!advisor)
        return;
    sacct_call_destroy(advisor->sacct);
    g_array_unref(advisor->probed);
    store_destroy(advisor->journal);
    store_destroy(advisor->accounting);
    g_clear_pointer(&advisor->changes, g_array_unref);
    g_hash_table_unref(advisor->complaints);
    g_hash_table_unref(advisor->weight_tries);
    g_hash_table_unref(advisor->job_states);
    g_hash_table_unref(advisor->samples);
    g_hash_table_unref(advisor->steps);
    slurm_state_destroy(advisor->state);
    overruns_destroy(advisor->overruns);
    job_history_destroy(advisor->history);
    g_hash_table_unref(advisor->namesakes);
    g_mutex_clear(&advisor->lock);
    g_free(advisor);
}

/* The store tells which jobs are new, so they are learned only once it has committed them. */
static bool store_and_learn(Advisor *advisor, const JobLog *ended, GError **error)
{
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    store_begin(advisor->accounting, false);
    for (guint i = 0; i < ended->jobs->len; i++)
        if (store_add_logged(advisor->accounting, job_log_at(ended, i)))
            g_ptr_array_add(fresh, (void *)job_log_at(ended, i));
    if (!store_commit(advisor->accounting, error))
        return false;
    g_mutex_lock(&advisor->lock);
    for (guint i = 0; i < fresh->len; i++)
        knowledge_learn(advisor, fresh->pdata[i]);
    g_mutex_unlock(&advisor->lock);
    if (fresh->len)
        stores_save_learner(advisor->accounting, &advisor->history->learner);
    return store_check(advisor->accounting, error);
}

/* Reads a day at a time, to keep each query to slurmdbd small. A read that is slow is left for a
 * later cycle. */
static bool learn(Advisor *advisor, double now, GError **error)
{
    const AdvisorSetup *setup = &advisor->setup;
    Scoreboard *scoreboard = &advisor->scoreboard;
    double deadline = clock_steady() + CATCH_UP_SECONDS;
    do {
        bool is_new = !advisor->sacct;
        if (is_new) {
            double from = fmax(scoreboard->read_until, now - setup->history);
            advisor->sacct = sacct_call_start(&setup->control, fmin(from, now) - OVERLAP_SECONDS,
                                              fmin(from + DAY, now));
            advisor->sacct_began = now;
        }
        double wait = setup->sacct_seconds > 0 ? setup->sacct_seconds : INFINITY, until;
        if (!sacct_call_wait(advisor->sacct, is_new ? wait : 0))
            return now < advisor->sacct_began + STALLED_SECONDS ||
                   error_set(error, ERROR_FAILED, "sacct has not answered for %d seconds",
                             STALLED_SECONDS);
        g_autoptr(SacctCall) call = g_steal_pointer(&advisor->sacct);
        g_autoptr(JobLog) ended = sacct_call_take(call, &until, error);
        if (!ended || !store_and_learn(advisor, ended, error))
            return false;
        scoreboard->read_until = until;
    } while (scoreboard->read_until < now && clock_steady() < deadline);
    return true;
}

static void probe(Advisor *advisor, double now)
{
    const AdvisorSetup *setup = &advisor->setup;
    if (!setup->overcommits || now < advisor->next_probe)
        return;
    g_array_set_size(advisor->probed, 0);
    probe_overcommit(&setup->control, setup->partitions, setup->over, advisor->probed);
    advisor->next_probe = now + (advisor->probed->len ? BLOCKED_PROBE_SECONDS : PROBE_SECONDS);
}

static bool has_opted_in(const AdvisorSetup *setup, const SlurmJob *job)
{
    return (!setup->users && !setup->accounts && !setup->qos) ||
           slurm_list_has(setup->users, job->user) ||
           slurm_list_has(setup->accounts, job->account) || slurm_list_has(setup->qos, job->qos);
}

static bool look(Advisor *advisor, double now, GError **error)
{
    SlurmState *state = control_read_state(&advisor->setup.control, now, error);
    if (!state) {
        /* The controller may come back with another configuration. */
        advisor->next_probe = 0;
        return false;
    }
    g_autoptr(GError) unread = NULL;
    if (!control_read_priorities(&advisor->setup.control, state, &unread))
        advisor_complain(advisor, "cannot give head starts: %s", unread->message);
    for (guint i = 0; i < state->jobs->len; i++) {
        SlurmJob *job = &g_array_index(state->jobs, SlurmJob, i);
        job->opts_out |= !has_opted_in(&advisor->setup, job);
    }
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&advisor->lock);
    slurm_state_destroy(advisor->state);
    advisor->state = state;
    return true;
}

static bool may(Advisor *advisor, const GArray *findings, Feature feature, bool is_wanted)
{
    const Finding *blocker = is_wanted ? setup_blocker(findings, feature) : NULL;
    if (blocker)
        advisor_complain(advisor, "%s is only advised: %s. See `brim slurm check`",
                         feature_names[feature], blocker->text);
    return is_wanted && !blocker;
}

static void make_plan(Advisor *advisor, ChangePlan *plan)
{
    const AdvisorSetup *setup = &advisor->setup;
    plan->partitions = setup->partitions ? setup->partitions : setup_default_partition(plan->state);
    g_autoptr(GArray) findings = setup_review(plan->state, plan->partitions, setup->over);
    plan->is_on[CHANGE_TIME_MIN] = may(advisor, findings, FEATURE_RUN_TIMES, setup->sets_run_times);
    plan->is_on[CHANGE_MOVE] = may(advisor, advisor->probed, FEATURE_OVERCOMMIT,
                                   may(advisor, findings, FEATURE_OVERCOMMIT, setup->overcommits));
    /* Jobs that were moved before a blocker came still share their nodes. */
    plan->is_on[CHANGE_SHUT] = setup->overcommits;
    plan->is_on[CHANGE_WEIGHT] = may(advisor, findings, FEATURE_ENERGY, setup->sets_weights);
    plan->is_on[CHANGE_HEAD_START] =
        may(advisor, findings, FEATURE_HEAD_START, setup->gives_head_starts);
    advisor->scoreboard.risk = plan->is_on[CHANGE_MOVE] ? setup->risk : NAN;
    knowledge_refresh(advisor);
    head_starts_observe(advisor);
    head_starts_reconcile(advisor, plan->is_on[CHANGE_HEAD_START]);
    journal_reconcile(advisor, plan->is_on);
    for (size_t kind = 0; kind < CHANGE_KINDS; kind++)
        plan->open[kind] = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < advisor->changes->len; i++) {
        Change *change = &g_array_index(advisor->changes, Change, i);
        if (change_is_open(change))
            g_hash_table_insert(plan->open[change->kind], change->target, change);
    }
    plan_overcommit(plan);
    plan_head_starts(plan);
    plan_run_times(plan);
    plan_weights(plan);
    for (size_t kind = 0; kind < CHANGE_KINDS; kind++)
        g_hash_table_unref(plan->open[kind]);
}

static bool save_nodes_and_prune(Advisor *advisor, const GArray *nodes, double now, GError **error)
{
    if (now < advisor->saved_nodes + NODES_SECONDS)
        return true;
    advisor->saved_nodes = now;
    /* Losing the latest steps of the calibration does no harm, so a busy store is no error. */
    if (advisor->scoreboard.shared_steps > 0) {
        store_begin(advisor->accounting, false);
        calibration_save(advisor->accounting, CALIBRATION_SLURM, &advisor->calibration);
        store_commit(advisor->accounting, NULL);
    }
    store_begin(advisor->journal, false);
    store_save_nodes(advisor->journal, nodes);
    if (now > advisor->forgot + DAY) {
        store_forget_changes(advisor->journal, now - JOURNAL_SECONDS);
        g_hash_table_remove_all(advisor->complaints);
        advisor->forgot = now;
    }
    return store_commit(advisor->journal, error);
}

bool advisor_cycle(Advisor *advisor, double now, GError **error)
{
    /* While slurmdbd is down or slow, the cycle goes on with the history that it has. */
    g_autoptr(GError) unlearned = NULL;
    double began = clock_steady();
    if (!learn(advisor, now, &unlearned))
        advisor_complain(advisor, "cannot learn: %s", unlearned->message);
    probe(advisor, now);
    now += clock_steady() - began;
    if (!look(advisor, now, error))
        return false;
    g_autoptr(GArray) states = journal_states(advisor), wanted = changes_new(),
                      nodes = g_array_new(false, false, sizeof(NodeView));
    g_mutex_lock(&advisor->lock);
    make_plan(advisor, &(ChangePlan){advisor, advisor->state, .wanted = wanted, .nodes = nodes});
    g_mutex_unlock(&advisor->lock);
    advisor->scoreboard.since = advisor->scoreboard.since > 0 ? advisor->scoreboard.since : now;
    advisor->scoreboard.cycled = now;
    bool is_saved = journal_save(advisor, states, wanted, error);
    journal_carry_out(advisor, ADVISOR_MOST_COMMANDS, COMMAND_SECONDS);
    return is_saved && save_nodes_and_prune(advisor, nodes, now, error);
}

double advisor_pause(const Advisor *advisor, double interval)
{
    return advisor->must_shut_soon ? fmin(interval, SHUT_SECONDS) : interval;
}

static size_t count_in_force(const GArray *changes, ChangeKind kind)
{
    size_t count = 0;
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        count += change->kind == kind && change->state == CHANGE_APPLIED;
    }
    return count;
}

bool advisor_undo(Advisor *advisor, Undone *undone, GError **error)
{
    *undone = (Undone){0};
    for (int round = 0; advisor->changes->len; round++) {
        if (!look(advisor, clock_unix(), error))
            return false;
        g_autoptr(GArray) states = journal_states(advisor);
        g_mutex_lock(&advisor->lock);
        head_starts_reconcile(advisor, false);
        journal_reconcile(advisor, (bool[CHANGE_KINDS]){false});
        g_mutex_unlock(&advisor->lock);
        g_autoptr(GError) unsaved = NULL;
        if (!journal_save(advisor, states, NULL, &unsaved))
            advisor_complain(advisor, "%s", unsaved->message);
        size_t told = journal_carry_out(advisor, SIZE_MAX, INFINITY);
        undone->undone = MAX(undone->undone, told);
        undone->running = count_in_force(advisor->changes, CHANGE_MOVE);
        undone->time_mins = count_in_force(advisor->changes, CHANGE_TIME_MIN);
        if (!told)
            break;
        if (round == UNDO_ROUNDS)
            return error_set(error, ERROR_FAILED,
                             "Slurm still holds %zu changes; `brim slurm undo` tries again", told);
    }
    return true;
}
