#include "drivers/slurm/setup.h"

#define SOFT_LIMIT "time_min_as_soft_limit"
/* The Slurm release that added that option. */
#define FIRST_SOFT_RELEASE 23.11

const char *const feature_names[FEATURES] = {"advice", "run-times", "overcommit", "energy", "eta"};

typedef struct {
    const SlurmState *state;
    GArray *findings;
    Feature feature;
} Review;

static const char *config(const SlurmState *state, const char *key)
{
    return slurm_value(state->config, key);
}

/* Takes over line. */
G_GNUC_PRINTF(4, 5)
static void find(const Review *review, bool blocks, char *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Finding finding = {review->feature, blocks, g_strdup_vprintf(format, arguments), NULL};
    va_end(arguments);
    finding.line = line;
    g_array_append_val(review->findings, finding);
}

static char *with_word(const SlurmState *state, const char *key, const char *word)
{
    const char *list = config(state, key);
    return g_strconcat(key, "=", list, *list ? "," : "", word, NULL);
}

static void review_run_times(const Review *review)
{
    const SlurmState *state = review->state;
    const char *version = config(state, "SLURM_VERSION");
    /* Older releases accept the option and ignore it. */
    if (!(g_ascii_strtod(version, NULL) >= FIRST_SOFT_RELEASE))
        find(review, true, NULL,
             "Slurm %s would kill a job at its TimeMin; this needs 23.11 or later", version);
    else if (!slurm_list_has(config(state, "SchedulerParameters"), SOFT_LIMIT))
        find(review, true, with_word(state, "SchedulerParameters", SOFT_LIMIT),
             "without " SOFT_LIMIT ", Slurm would kill a job at its TimeMin");
    if (!g_str_equal(config(state, "SchedulerType"), "sched/backfill"))
        find(review, true, g_strdup("SchedulerType=sched/backfill"),
             "only backfilling uses run times");
}

static void compare_partitions(const Review *review, GHashTable *main, GHashTable *over)
{
    static const char *const keys[] = {
        "TRESBillingWeights", "QoS",          "PreemptMode", "GraceTime", "AllowQos",     "DenyQos",
        "AllowAccounts",      "DenyAccounts", "AllowGroups", "MaxTime",   "OverTimeLimit"};
    const char *name = slurm_value(main, "PartitionName"),
               *over_name = slurm_value(over, "PartitionName");
    if (g_ascii_strtod(slurm_value(over, "PriorityTier"), NULL) <=
        g_ascii_strtod(slurm_value(main, "PriorityTier"), NULL))
        find(review, true,
             g_strdup_printf("PartitionName=%s ... PriorityTier=%.0f", over_name,
                             g_ascii_strtod(slurm_value(main, "PriorityTier"), NULL) + 1),
             "%s needs a higher PriorityTier than %s", over_name, name);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *own = slurm_value(main, keys[i]), *other = slurm_value(over, keys[i]);
        if (!g_str_equal(own, other))
            find(review, false,
                 *own ? g_strdup_printf("PartitionName=%s ... %s=%s", over_name, keys[i], own)
                      : NULL,
                 "a moved job would have %s %s, and not %s as in %s", keys[i],
                 *other ? other : "unset", *own ? own : "unset", name);
    }
}

static void review_partition(const Review *review, const char *name, GHashTable *over)
{
    GHashTable *main = slurm_partition(review->state, name);
    if (!main) {
        find(review, true, NULL, "there is no partition '%s'", name);
        return;
    }
    if (!g_str_equal(slurm_value(main, "OverSubscribe"), "FORCE:1"))
        find(review, true, g_strdup_printf("PartitionName=%s ... OverSubscribe=FORCE:1", name),
             "%s must have OverSubscribe=FORCE:1, which shares no core within it", name);
    if (strstr(config(review->state, "PreemptType"), "partition_prio") &&
        !g_str_equal(slurm_value(main, "PreemptMode"), "OFF"))
        find(review, true, g_strdup_printf("PartitionName=%s ... PreemptMode=OFF", name),
             "a moved job would preempt the jobs of %s", name);
    if (over && over != main)
        compare_partitions(review, main, over);
}

static char *over_line(const SlurmState *state, char *const *names, const char *over)
{
    GString *line = g_string_new("");
    double tier = 8;
    for (; *names; names++) {
        GHashTable *main = slurm_partition(state, *names);
        if (!main)
            continue;
        g_string_append_printf(line, "%s%s", line->len ? "," : "", slurm_value(main, "Nodes"));
        tier = MAX(tier, g_ascii_strtod(slurm_value(main, "PriorityTier"), NULL));
    }
    g_autofree char *nodes = g_string_free(line, false);
    return g_strdup_printf(
        "PartitionName=%s Nodes=%s OverSubscribe=FORCE:1 PriorityTier=%.0f Hidden=YES", over,
        *nodes ? nodes : "ALL", tier + 1);
}

static void review_overcommit(const Review *review, const char *partitions, const char *over_name)
{
    const SlurmState *state = review->state;
    g_auto(GStrv) names = g_strsplit(partitions, ",", -1);
    GHashTable *over = slurm_partition(state, over_name);
    if (!*names || slurm_list_has(partitions, over_name))
        find(review, true, NULL, "name the partitions to overcommit, other than %s", over_name);
    if (!over || !g_str_equal(slurm_value(over, "OverSubscribe"), "FORCE:1"))
        find(review, true, over_line(state, names, over_name),
             "it needs a second partition, %s, on the same nodes and with OverSubscribe=FORCE:1",
             over_name);
    for (char **name = names; *name; name++)
        review_partition(review, *name, over);
    if (!g_str_has_prefix(config(state, "SelectType"), "select/cons_"))
        find(review, true, g_strdup("SelectType=select/cons_tres"),
             "nodes must be allocated by core");
    if (!strcasestr(config(state, "SelectTypeParameters"), "_memory"))
        find(review, true, g_strdup("SelectTypeParameters=CR_Core_Memory"),
             "Slurm must count memory, or that would be overcommitted too");
    if (strcasestr(config(state, "PreemptMode"), "gang"))
        find(review, true, NULL, "gang scheduling would suspend one of the jobs that share a core");
    const char *gather = config(state, "JobAcctGatherType");
    if (!*gather || strstr(gather, "none"))
        find(review, true, g_strdup("JobAcctGatherType=jobacct_gather/linux"),
             "sacct must know how much CPU time jobs used");
    if (!slurm_list_has(config(state, "JobSubmitPlugins"), "lua"))
        find(review, true, with_word(state, "JobSubmitPlugins", "lua"),
             "only brim's job_submit.lua keeps users out of %s", over_name);
    if (setup_pins_cpus(state))
        find(review, false, NULL,
             "jobs are bound to cores, so a moved job must fit beside the busiest job of its node");
}

static void finding_clear(void *data)
{
    g_free(((Finding *)data)->text);
    g_free(((Finding *)data)->line);
}

GArray *setup_review(const SlurmState *state, const char *partitions, const char *over)
{
    Review review = {state, g_array_new(false, false, sizeof(Finding)), FEATURE_ADVICE};
    g_array_set_clear_func(review.findings, finding_clear);
    if (!strstr(config(state, "AccountingStorageType"), "slurmdbd"))
        find(&review, true, g_strdup("AccountingStorageType=accounting_storage/slurmdbd"),
             "brim learns from sacct, which needs slurmdbd");
    review.feature = FEATURE_RUN_TIMES;
    review_run_times(&review);
    review.feature = FEATURE_OVERCOMMIT;
    review_overcommit(&review, partitions, over);
    review.feature = FEATURE_ENERGY;
    if (!*config(state, "SuspendProgram"))
        find(&review, false, NULL, "with no SuspendProgram, nodes that are left empty stay on");
    for (guint i = 0; i < state->partitions->len; i++)
        if (g_str_equal(slurm_value(state->partitions->pdata[i], "LLN"), "YES"))
            find(&review, false, NULL, "%s spreads jobs over the least loaded nodes (LLN)",
                 slurm_value(state->partitions->pdata[i], "PartitionName"));
    review.feature = FEATURE_ETA;
    if (!strstr(config(state, "AuthType"), "munge"))
        find(&review, false, NULL,
             "agents and `brim slurm eta` sign with munge, which Slurm here does not use");
    return review.findings;
}

const Finding *setup_blocker(const GArray *findings, Feature feature)
{
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        if (finding->blocks && (finding->feature == feature ||
                                (finding->feature == FEATURE_ADVICE && feature != FEATURE_ENERGY)))
            return finding;
    }
    return NULL;
}

bool setup_pins_cpus(const SlurmState *state)
{
    return strstr(config(state, "TaskPlugin"), "affinity") ||
           strstr(config(state, "TaskPlugin"), "cgroup");
}

bool setup_trusts(const SlurmState *state, int64_t uid)
{
    const char *number = strrchr(config(state, "SlurmUser"), '(');
    return !uid || (number && g_ascii_strtoll(number + 1, NULL, 10) == uid);
}

const char *setup_default_partition(const SlurmState *state)
{
    for (guint i = 0; i < state->partitions->len; i++)
        if (g_str_equal(slurm_value(state->partitions->pdata[i], "Default"), "YES"))
            return slurm_value(state->partitions->pdata[i], "PartitionName");
    return "";
}
