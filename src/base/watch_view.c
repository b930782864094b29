#include "base/watch_view.h"

const char *const eta_predictor_names[ETA_CHOICES] = {"normal",  "args", "mem", "mem+args",
                                                      "similar", "brim", "all"};

/* Also for a struct that begins with the rules. */
#define RULES_FIELDS                                                                               \
    NAMED_FIELD(WatchRules, FLAG, watching), NAMED_FIELD(WatchRules, REAL, interval),              \
        NAMED_FIELD(WatchRules, REAL, min_cpu), NAMED_FIELD(WatchRules, REAL, min_use)

const Field watch_rules_fields[] = {RULES_FIELDS, {0}};

const Field process_view_fields[] = {
    NAMED_FIELD(ProcessView, INTEGER, pid),     NAMED_FIELD(ProcessView, BYTES, user),
    NAMED_FIELD(ProcessView, BYTES, name),      NAMED_FIELD(ProcessView, BYTES, command),
    NAMED_FIELD(ProcessView, REAL, job),        NAMED_FIELD(ProcessView, REAL, time),
    NAMED_FIELD(ProcessView, REAL, started),    NAMED_FIELD(ProcessView, REAL, cpu_time),
    NAMED_FIELD(ProcessView, REAL, cores),      NAMED_FIELD(ProcessView, REAL, memory),
    NAMED_FIELD(ProcessView, BYTES, predictor), NAMED_FIELD(ProcessView, REAL, progress),
    NAMED_FIELD(ProcessView, REAL, remaining),  NAMED_FIELD(ProcessView, REAL, low),
    NAMED_FIELD(ProcessView, REAL, high),       NAMED_FIELD(ProcessView, REAL, confidence),
    NAMED_FIELD(ProcessView, BYTES, basis),     {0},
};

const Field watch_view_fields[] = {
    RULES_FIELDS,
    NAMED_FIELD(WatchView, FLAG, is_first_look),
    NAMED_FIELD(WatchView, INTEGER, visible),
    NAMED_FIELD(WatchView, INTEGER, young),
    NAMED_FIELD(WatchView, INTEGER, learned_runs),
    NAMED_FIELD(WatchView, REAL, cores),
    NAMED_FIELD(WatchView, REAL, busy),
    NAMED_FIELD(WatchView, REAL, free_core),
    NAMED_FIELD(WatchView, BYTES, trouble),
    {0},
};

const Field load_view_fields[] = {
    NAMED_FIELD(LoadView, REAL, ahead), NAMED_FIELD(LoadView, REAL, cores),
    NAMED_FIELD(LoadView, REAL, low),   NAMED_FIELD(LoadView, REAL, high),
    NAMED_FIELD(LoadView, REAL, risk),  {0},
};

bool watch_rules_are_sound(const WatchRules *rules)
{
    return rules->interval >= WATCH_LEAST_INTERVAL && rules->interval <= WATCH_MOST_INTERVAL &&
           rules->min_cpu >= 0 && rules->min_use >= 0;
}

void process_view_clear(ProcessView *view)
{
    fields_clear(process_view_fields, view);
}

void watch_view_clear(WatchView *view)
{
    fields_clear(watch_view_fields, view);
}
