#include "base/change.h"

const char *const change_kind_names[CHANGE_KINDS] = {"time-min", "move", "weight", "shut",
                                                     "head-start"};
const char *const change_state_names[CHANGE_STATES] = {
    "intended", "applied", "undoing", "advised", "failed", "undone", "ended", "superseded"};

const Field change_fields[] = {
    NAMED_FIELD(Change, INTEGER, id),
    NAMED_FIELD(Change, REAL, time),
    NAMED_FIELD(Change, INTEGER, kind),
    NAMED_FIELD(Change, INTEGER, state),
    NAMED_FIELD(Change, BYTES, target),
    NAMED_FIELD(Change, BYTES, old),
    NAMED_FIELD(Change, BYTES, new),
    NAMED_FIELD(Change, BYTES, reason),
    {0},
};

const Field scoreboard_fields[] = {
    NAMED_FIELD(Scoreboard, REAL, since),        NAMED_FIELD(Scoreboard, REAL, cycled),
    NAMED_FIELD(Scoreboard, REAL, read_until),   NAMED_FIELD(Scoreboard, REAL, jobs),
    NAMED_FIELD(Scoreboard, REAL, accuracy),     NAMED_FIELD(Scoreboard, REAL, in_range),
    NAMED_FIELD(Scoreboard, REAL, limited_jobs), NAMED_FIELD(Scoreboard, REAL, limit_accuracy),
    NAMED_FIELD(Scoreboard, REAL, shared_steps), NAMED_FIELD(Scoreboard, REAL, overloaded_steps),
    NAMED_FIELD(Scoreboard, REAL, risk),         {0},
};

const Field node_view_fields[] = {
    NAMED_FIELD(NodeView, BYTES, name),
    NAMED_FIELD(NodeView, BYTES, state),
    NAMED_FIELD(NodeView, REAL, cpus),
    NAMED_FIELD(NodeView, REAL, allocated),
    NAMED_FIELD(NodeView, REAL, used),
    NAMED_FIELD(NodeView, INTEGER, jobs),
    NAMED_FIELD(NodeView, INTEGER, extra_jobs),
    NAMED_FIELD(NodeView, REAL, weight),
    {0},
};

bool change_is_open(const Change *change)
{
    return change->state <= CHANGE_UNDOING;
}

void change_clear(Change *change)
{
    fields_clear(change_fields, change);
}

GArray *changes_new(void)
{
    GArray *changes = g_array_new(false, true, sizeof(Change));
    g_array_set_clear_func(changes, (GDestroyNotify)change_clear);
    return changes;
}

void node_view_clear(NodeView *view)
{
    fields_clear(node_view_fields, view);
}
