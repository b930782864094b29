#include "drivers/slurm/plan.h"

#include "drivers/slurm/knowledge.h"

void plan_want(ChangePlan *plan, ChangeKind kind, const char *target, char *old, char *new,
               const char *reason, ...)
{
    va_list arguments;
    va_start(arguments, reason);
    Change change = {0,
                     plan->state->time,
                     kind,
                     plan->is_on[kind] ? CHANGE_INTENDED : CHANGE_ADVISED,
                     g_strdup(target),
                     .reason = g_strdup_vprintf(reason, arguments)};
    va_end(arguments);
    change.old = old;
    change.new = new;
    g_array_append_val(plan->wanted, change);
}

bool plan_try(ChangePlan *plan, ChangeKind kind, const SlurmJob *job)
{
    uint8_t *tries = &knowledge_job(plan->advisor, job)->tries[kind];
    /* Advice is given once, and leaves tries for when the switch comes on. */
    if (*tries >= (plan->is_on[kind] ? MOST_TRIES : 1))
        return false;
    ++*tries;
    return true;
}
