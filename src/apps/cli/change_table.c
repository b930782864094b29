#include "apps/cli/change_table.h"

#include "base/change.h"

typedef struct {
    double time;
    const char *kind;
    const char *state;
    const char *target;
    const char *old;
    const char *new;
    const char *reason;
} ChangeRow;

static const Column entry_columns[] = {
    COLUMN(ChangeRow, time, "TIME", DATE),     COLUMN(ChangeRow, kind, "CHANGE", TEXT),
    COLUMN(ChangeRow, state, "STATE", TEXT),   COLUMN(ChangeRow, target, "OF", TEXT),
    COLUMN(ChangeRow, old, "FROM", TEXT),      COLUMN(ChangeRow, new, "TO", TEXT),
    COLUMN(ChangeRow, reason, "REASON", TEXT), {0}};

void change_table_add(Report *report, const GArray *changes, const char *const *kind_names)
{
    report_table(report, "changes", entry_columns, 0);
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        report_row(report, &(ChangeRow){change->time, kind_names[change->kind],
                                        change_state_names[change->state], change->target,
                                        change->old, change->new, change->reason});
    }
}
