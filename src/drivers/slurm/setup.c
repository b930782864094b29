#include "drivers/slurm/setup.h"

#include <math.h>

#define SOFT_LIMIT "time_min_as_soft_limit"
/* The Slurm release that added that option. */
#define FIRST_SOFT_RELEASE 23.11
/* From 25.05.4 on, Slurm plans a running job's end by its TimeMin too. */
#define FIRST_PLANNING_RELEASE 25.05
/* Slurm refuses a SiteFactor from about 2^31 on. */
#define MOST_POINTS 2e9
/* With less weight on age, head starts round to a few values. A judgement. */
#define LEAST_AGE_WEIGHT 100

const char *const feature_names[FEATURES] = {"advice",     "head-start", "run-times",
                                             "overcommit", "energy",     "eta"};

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

bool setup_release_allows(const SlurmState *state, Feature feature)
{
    return feature != FEATURE_RUN_TIMES || slurm_release(state) >= FIRST_SOFT_RELEASE;
}

static void review_run_times(const Review *review)
{
    const SlurmState *state = review->state;
    const char *version = config(state, "SLURM_VERSION");
    /* Older releases accept the option and ignore it. */
    if (!setup_release_allows(state, FEATURE_RUN_TIMES))
        find(review, true, NULL,
             "Slurm %s would kill a job at its TimeMin; this needs 23.11 or later", version);
    else if (!slurm_list_has(config(state, "SchedulerParameters"), SOFT_LIMIT))
        find(review, true, with_word(state, "SchedulerParameters", SOFT_LIMIT),
             "without " SOFT_LIMIT ", Slurm would kill a job at its TimeMin");
    if (!g_str_equal(config(state, "SchedulerType"), "sched/backfill"))
        find(review, true, g_strdup("SchedulerType=sched/backfill"),
             "only backfilling uses run times");
    if (slurm_release(state) >= FIRST_PLANNING_RELEASE)
        find(review, false, NULL,
             "from 25.05.4 on, Slurm also plans a running job's end by its TimeMin, which cannot "
             "be undone");
}

static double weight_of(const SlurmState *state, const char *key)
{
    return g_ascii_strtod(config(state, key), NULL);
}

double setup_age_points(const SlurmState *state, double seconds)
{
    double most_age = slurm_seconds(config(state, "PriorityMaxAge"));
    return most_age > 0 ? fmin(floor(seconds * weight_of(state, "PriorityWeightAge") / most_age),
                               MOST_POINTS)
                        : 0;
}

/* A job gains nothing by waiting past PriorityMaxAge. */
double setup_most_head_start(const SlurmState *state)
{
    return slurm_seconds(config(state, "PriorityMaxAge")) / 2;
}

static void review_head_start(const Review *review)
{
    const SlurmState *state = review->state;
    const char *plugin = config(state, "PrioritySiteFactorPlugin");
    double age = weight_of(state, "PriorityWeightAge");
    if (!strstr(config(state, "PriorityType"), "multifactor"))
        find(review, true, g_strdup("PriorityType=priority/multifactor"),
             "only multifactor priority has a SiteFactor");
    if (age < LEAST_AGE_WEIGHT)
        find(review, age < 2, g_strdup("PriorityWeightAge=10000"),
             "a head start counts as time waited, which has %s weight here",
             age < 2 ? "no" : "little");
    if (*plugin && !strstr(plugin, "none"))
        find(review, true, NULL, "the site's own plugin, %s, sets the SiteFactor", plugin);
    if (slurm_list_has(config(state, "PriorityFlags"), "INCR_ONLY"))
        find(review, true, NULL, "with PriorityFlags=INCR_ONLY, a head start might not be undone");
    if (age >= 2 && weight_of(state, "PriorityWeightFairShare") > age)
        find(review, false, NULL,
             "fair share weighs more than age, so a head start gains less here than in a replay");
}

static void compare_partitions(const Review *review, GHashTable *main, GHashTable *over)
{
    /* The first two are limits on all of a partition's jobs together, which moves would get round.
     */
    static const char *const keys[] = {"QoS",         "MaxCPUsPerNode", "TRESBillingWeights",
                                       "PreemptMode", "GraceTime",      "AllowQos",
                                       "DenyQos",     "AllowAccounts",  "DenyAccounts",
                                       "AllowGroups", "MaxTime",        "OverTimeLimit"};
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
            find(review, i < 2 && *own && !g_str_equal(own, "UNLIMITED"),
                 *own ? g_strdup_printf("PartitionName=%s ... %s=%s", over_name, keys[i], own)
                      : NULL,
                 "a moved job would have %s %s, and not %s as in %s", keys[i],
                 *other ? other : "unset", *own ? own : "unset", name);
    }
}

static void compare_nodes(const Review *review, GHashTable *main, const char *over)
{
    const char *name = slurm_value(main, "PartitionName");
    guint count = 0, shared = 0;
    for (guint i = 0; i < review->state->nodes->len; i++) {
        const char *partitions = g_array_index(review->state->nodes, SlurmNode, i).partitions;
        count += slurm_list_has(partitions, name);
        shared += slurm_list_has(partitions, name) && slurm_list_has(partitions, over);
    }
    if (shared < count)
        find(review, !shared,
             g_strdup_printf("PartitionName=%s ... Nodes=%s", over, slurm_value(main, "Nodes")),
             "%s has %u of the %u nodes of %s", over, shared, count, name);
}

static void review_over(const Review *review, GHashTable *over)
{
    static const char *const needs[][3] = {
        {"State", "UP", "no moved job would start"},
        {"RootOnly", "NO", "no moved job would start"},
        {"ReqResv", "NO", "no moved job would start"},
        {"Hidden", "NO", "a moved job would vanish from its owner's squeue"},
        {"Default", "NO", "jobs that name no partition would get past the guard"}};
    const char *name = slurm_value(over, "PartitionName");
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
        const char *key = needs[i][0], *value = slurm_value(over, key);
        if (*value && !g_str_equal(value, needs[i][1]))
            find(review, true,
                 g_strdup_printf("PartitionName=%s ... %s=%s", name, key, needs[i][1]),
                 "%s has %s=%s, so %s", name, key, value, needs[i][2]);
    }
}

static void review_agents(const Review *review)
{
    const char *auth = config(review->state, "AuthType");
    if (*auth && !strstr(auth, "munge"))
        find(review, true, NULL, "agents sign their samples with munge, but Slurm here uses %s",
             auth);
    if (!strstr(config(review->state, "ProctrackType"), "cgroup"))
        find(review, false, g_strdup("ProctrackType=proctrack/cgroup"),
             "without cgroups, agents miss the processes that a job detaches");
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
    if (over && over != main) {
        compare_partitions(review, main, over);
        compare_nodes(review, main, slurm_value(over, "PartitionName"));
    }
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
    return g_strdup_printf("PartitionName=%s Nodes=%s OverSubscribe=FORCE:1 PriorityTier=%.0f",
                           over, *nodes ? nodes : "ALL", tier + 1);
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
    if (over)
        review_over(review, over);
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
             "only a Lua guard can keep users out of %s", over_name);
    if (slurm_list_has(config(state, "JobSubmitPlugins"), "all_partitions"))
        find(review, true, NULL, "the plugin all_partitions would put jobs into %s", over_name);
    review_agents(review);
    if (setup_pins_cpus(state))
        find(review, false, NULL,
             "jobs are bound to cores, so a moved job must fit beside the busiest job of its node");
}

static void finding_clear(void *data)
{
    g_free(((Finding *)data)->text);
    g_free(((Finding *)data)->line);
}

GArray *findings_new(void)
{
    GArray *findings = g_array_new(false, false, sizeof(Finding));
    g_array_set_clear_func(findings, finding_clear);
    return findings;
}

GArray *setup_review(const SlurmState *state, const char *partitions, const char *over)
{
    Review review = {state, findings_new(), FEATURE_ADVICE};
    if (!strstr(config(state, "AccountingStorageType"), "slurmdbd"))
        find(&review, true, g_strdup("AccountingStorageType=accounting_storage/slurmdbd"),
             "brim learns from sacct, which needs slurmdbd");
    if (!slurm_list_has(config(state, "AccountingStoreFlags"), "job_comment"))
        find(&review, false, with_word(state, "AccountingStoreFlags", "job_comment"),
             "sacct keeps no comments, so a job with one has no like jobs");
    review.feature = FEATURE_HEAD_START;
    review_head_start(&review);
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
    if (slurm_list_has(config(state, "PrivateData"), "jobs"))
        find(&review, false, NULL,
             "users see only their own jobs, so their starts are Slurm's estimates unless they ask "
             "`serve --listen`%s",
             strstr(config(state, "AuthType"), "munge") ? "" : ", which needs munge");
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

char *setup_munge_socket(const SlurmState *state)
{
    const char *info = config(state, "AuthInfo"), *key = strstr(info, "socket=");
    if (key)
        return g_strndup(key + strlen("socket="), strcspn(key + strlen("socket="), ","));
    /* Slurm takes a value with no key for the socket. */
    return *info == '/' && !strchr(info, '=') ? g_strdup(info) : NULL;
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
