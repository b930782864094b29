#include "drivers/watch/watch.h"

#include <math.h>

#include "core/published/tanno.h"
#include "drivers/watch/followed.h"
#include "drivers/watch/scan.h"
#include "io/host/clock.h"

static gboolean on_timer(void *watch)
{
    watch_scan(watch, clock_steady());
    return G_SOURCE_CONTINUE;
}

void watch_scan(Watch *watch, double now)
{
    if (watch->rules.watching)
        scan_take(watch, now, true, NULL, 0);
    else if (watch->census && now > watch->asked_at + WATCH_DEFAULT_RULES.interval)
        scan_drop(watch);
}

static void follow_rules(Watch *watch, const WatchRules *rules)
{
    watch->rules = *rules;
    watch->step = forecast_step(FORECAST_HORIZONS * rules->interval);
    watch->has_changed = true;
    g_clear_handle_id(&watch->timer, g_source_remove);
    if (*watch->setup.root)
        return;
    double period = rules->watching ? rules->interval : WATCH_DEFAULT_RULES.interval;
    watch->timer = g_timeout_add((guint)lround(period * 1e3), on_timer, watch);
    on_timer(watch);
}

Watch *watch_open(const WatchSetup *setup)
{
    Watch *watch = g_new0(Watch, 1);
    watch->setup = *setup;
    watch->machine = machine_open(setup->root);
    watch->history = process_history_open(setup->home);
    watch->processes = g_hash_table_new_full(NULL, NULL, NULL, followed_destroy);
    WatchRules rules = process_history_rules(watch->history);
    follow_rules(watch, &rules);
    return watch;
}

void watch_destroy(Watch *watch)
{
    if (!watch)
        return;
    g_clear_handle_id(&watch->timer, g_source_remove);
    scan_drop(watch);
    g_hash_table_unref(watch->processes);
    process_history_destroy(watch->history);
    machine_destroy(watch->machine);
    g_free(watch);
}

bool watch_is_on(const Watch *watch)
{
    return watch->rules.watching;
}

bool watch_set_rules(Watch *watch, const WatchRules *rules, GError **error)
{
    if (!watch_rules_are_sound(rules))
        return error_set(error, ERROR_USAGE, "the interval must be from %g to %g seconds",
                         WATCH_LEAST_INTERVAL, WATCH_MOST_INTERVAL);
    WatchRules next = rules->watching ? *rules : watch->rules;
    next.watching = rules->watching;
    if ((next.watching || watch->rules.watching) &&
        !process_history_save_rules(watch->history, &next, error))
        return false;
    follow_rules(watch, &next);
    return true;
}

bool watch_forget(Watch *watch, double seconds, int64_t *count, GError **error)
{
    return process_history_forget(
        watch->history, clock_unix() - fmin(seconds, SIMILAR_HISTORY_SECONDS), count, error);
}
