#include "io/formats/metric_names.h"

#include <glib.h>
#include <math.h>

#include "base/command.h"

/* Within a role, the better measure comes first. */
static const struct {
    const char *name;
    MetricKind kind;
} known[] = {
    {"container_cpu_usage_seconds_total", {METRIC_CPU, 1, .is_counter = true}},
    {"cgroup_cpu_total_seconds", {METRIC_CPU, 1, .is_counter = true}},
    {"slurm_job_core_usage_total", {METRIC_CPU, 1e-9, .is_counter = true}},
    {"cgroup_cpus", {METRIC_REQUEST, .worth = 1}},
    {"container_memory_working_set_bytes", {METRIC_MEMORY, .worth = 1}},
    {"container_memory_rss", {METRIC_MEMORY, .worth = 1}},
    {"container_memory_usage_bytes", {METRIC_MEMORY, .worth = 1}},
    {"cgroup_memory_rss_bytes", {METRIC_MEMORY, .worth = 1}},
    {"cgroup_memory_used_bytes", {METRIC_MEMORY, .worth = 1}},
    {"slurm_job_memory_rss", {METRIC_MEMORY, .worth = 1}},
    {"slurm_job_memory_usage", {METRIC_MEMORY, .worth = 1}},
    {"process_resident_memory_bytes", {METRIC_MEMORY, .worth = 1}},
    {"cgroup_memory_total_bytes", {METRIC_MEMORY_REQUEST, .worth = 1}},
    {"slurm_job_memory_limit", {METRIC_MEMORY_REQUEST, .worth = 1}},
};

enum {
    OTHER_RANK = G_N_ELEMENTS(known),
    SHARES_RANK, /* cgroup v2 rounds them, so a stated request is better */
    RANKS,
};

/* Kubernetes gives 1,024 shares for a core, and 2 where there is no request. */
static const MetricKind shares = {METRIC_REQUEST, 1.0 / 1024, 2, false, SHARES_RANK};

/* Whether one of the parts of name is in a list as for command_word_in. */
static bool has_word(const char *name, const char *list)
{
    g_auto(GStrv) words = g_strsplit_set(name, "_:.", -1);
    for (char **word = words; *word; word++)
        if (command_word_in(*word, list))
            return true;
    return false;
}

/* NAN for a share of something that the series does not give. */
static double worth_of(const char *name)
{
    static const struct {
        const char *words;
        double worth;
    } units[] = {
        {" percent percentage pct ratio quota period periods weight mhz hertz ticks jiffies ", NAN},
        {" nanoseconds nanocores ns ", 1e-9},
        {" microseconds microcores usec ", 1e-6},
        {" milliseconds millicores millicpu ms ", 1e-3},
        {" kilobytes kibibytes kb kib ", 0x1p10},
        {" megabytes mebibytes mb mib ", 0x1p20},
        {" gigabytes gibibytes gb gib ", 0x1p30},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (has_word(name, units[i].words))
            return units[i].worth;
    return 1;
}

/* A recording rule, which has a colon, often keeps the name of the counter whose rate it holds. */
static bool is_counter(const char *name)
{
    return has_word(name, " total seconds milliseconds microseconds nanoseconds usec ") &&
           !strchr(name, ':') && !has_word(name, " rate irate cores ");
}

static MetricRole role_of(const char *name, const char *resource, MetricRole given)
{
    bool is_memory = has_word(name, " memory mem bytes ") || g_str_equal(resource, "memory");
    if (*resource && !is_memory && !g_str_equal(resource, "cpu"))
        return METRIC_ROLES;
    if (*resource && (given != METRIC_CPU || !*name))
        return is_memory ? METRIC_MEMORY_REQUEST : METRIC_REQUEST;
    bool is_use = strstr(name, "cpu_usage") || strstr(name, "cpu_seconds");
    if (given == METRIC_REQUEST)
        return is_memory || is_use || has_word(name, " seconds ") ? METRIC_ROLES : given;
    if (given != METRIC_CPU)
        return has_word(name, " cpu cpus cores ") ? METRIC_ROLES : given;
    /* An init container has ended before the others start. */
    if (strstr(name, "request") && !has_word(name, " init "))
        return is_memory                          ? METRIC_MEMORY_REQUEST
               : *resource || strstr(name, "cpu") ? METRIC_REQUEST
                                                  : METRIC_ROLES;
    return !*name || is_use ? METRIC_CPU : METRIC_ROLES;
}

static MetricKind kind_of(const char *name, const char *resource, MetricRole given)
{
    if (g_str_has_suffix(name, "cpu_shares"))
        return shares;
    for (int i = 0; i < (int)G_N_ELEMENTS(known); i++) {
        if (!g_str_equal(name, known[i].name))
            continue;
        MetricKind kind = known[i].kind;
        kind.rank = i;
        return kind;
    }
    MetricKind kind = {role_of(name, resource, given), worth_of(name), .rank = OTHER_RANK};
    kind.role = isnan(kind.worth) ? METRIC_ROLES : kind.role;
    kind.is_counter = kind.role == METRIC_CPU && is_counter(name);
    return kind;
}

MetricKind metric_kind(const char *name, const char *resource, MetricRole given)
{
    MetricKind kind = kind_of(name, resource, given);
    if (given != METRIC_CPU && !*resource && kind.role != given)
        kind.role = METRIC_ROLES;
    /* What the user named for a role comes before what was only found. */
    kind.rank += given == METRIC_CPU ? RANKS : 0;
    return kind;
}
