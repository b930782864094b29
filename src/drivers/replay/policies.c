#include "drivers/replay/policies.h"

const Policy *const policies[] = {&policy_request, &policy_borg, &policy_percentile,
                                  &policy_nsigma,  &policy_max,  &policy_ratio,
                                  &policy_verin,   &policy_brim, NULL};

double *policy_knob(PolicySetup *setup, Knob knob)
{
    double *const knobs[] = {[KNOB_PHI] = &setup->rules.phi,
                             [KNOB_PERCENTILE] = &setup->rules.percentile,
                             [KNOB_SIGMAS] = &setup->rules.sigmas,
                             [KNOB_RISK] = &setup->risk};
    return knobs[knob];
}

SchedulerParams replay_params(Forecaster *forecaster, RiskController *controller, double step)
{
    return (SchedulerParams){forecaster, controller, .step = step, .learns = forecaster != NULL};
}

void replay_observe(Scheduler *scheduler, NodeState *node, PolicyTasks tasks)
{
    double step = scheduler_step(scheduler), served = 0;
    for (size_t i = 0; i < tasks.count; i++) {
        PolicyTask *task = tasks.at[i];
        if (task->task.state == TASK_RUNNING)
            scheduler_observe_task(scheduler, &task->task,
                                   (TaskSample){step, step, task->served, task->series});
        served += task->served;
    }
    scheduler_observe(scheduler, node, step, served, NULL);
    for (size_t i = 0; i < tasks.count; i++)
        if (tasks.at[i]->has_ended)
            scheduler_end(scheduler, &tasks.at[i]->task);
}

typedef struct {
    PolicyState base;
    Forecaster forecaster;
    RiskController controller;
    Limits limits;
    Scheduler *scheduler;
    NodeState *node;
    double now; /* in steps */
} State;

static void open_step(PolicyState *base, PolicyTasks running G_GNUC_UNUSED)
{
    State *state = (State *)base;
    if (!state->scheduler) {
        state->forecaster.learner = base->setup.learner;
        state->limits.risk = base->setup.risk;
        SchedulerParams params = replay_params(&state->forecaster, &state->controller, 1);
        params.pauses = base->setup.pauses;
        state->scheduler = scheduler_new(&params);
        state->node =
            scheduler_add_node(state->scheduler, node_new(base->setup.cores, NULL, NULL, 0));
    }
    /* The host reads from each task's state whether it is paused. */
    while (scheduler_decide(state->scheduler, state->now, (Tasks){0}).kind)
        continue;
}

static bool admits(PolicyState *base, PolicyTask *candidate, bool must G_GNUC_UNUSED)
{
    State *state = (State *)base;
    Task *task = &candidate->task;
    task->limits = &state->limits;
    task->node = state->node;
    if (!scheduler_decide(state->scheduler, state->now, (Tasks){&task, 1}).kind)
        return false;
    scheduler_start(state->scheduler, state->now, task, state->node);
    return true;
}

static void close_step(PolicyState *base, PolicyTasks running)
{
    State *state = (State *)base;
    replay_observe(state->scheduler, state->node, running);
    state->now++;
}

static void clear(PolicyState *base)
{
    scheduler_destroy(((State *)base)->scheduler);
}

const Policy policy_brim = {"brim",    KNOB_RISK, "brim",     NULL, sizeof(State),
                            open_step, admits,    close_step, clear};
