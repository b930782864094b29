#include "apps/cli/kube/survey.h"

#include <math.h>

#include "base/command.h"
#include "base/units.h"
#include "drivers/kube/workload_list.h"
#include "io/report/terminal.h"

/* Kubernetes cuts a long name to make those of its pods, but never to fewer characters than this.
 */
#define KEPT_CHARACTERS 40

const char *const survey_qos_names[] = {[KUBE_BURSTABLE] = "Burstable",
                                        [KUBE_GUARANTEED] = "Guaranteed",
                                        [KUBE_BEST_EFFORT] = "BestEffort"};

/* Sets name to what follows the slash. */
static const WorkloadKind *parse_workload(const char *word, const char **name, GError **error)
{
    const char *slash = strchr(word, '/');
    g_autofree char *spelled = g_strndup(word, strcspn(word, "/"));
    const WorkloadKind *kind = slash && slash[1] ? workload_kind_named(spelled) : NULL;
    *name = kind ? slash + 1 : NULL;
    if (!kind)
        error_set(
            error, ERROR_USAGE,
            "'%.100s' is not deployment/NAME, statefulset/NAME, daemonset/NAME or cronjob/NAME",
            word);
    return kind;
}

bool survey_begin(Survey *survey, const Usage *own, char **argv, GError **error)
{
    Look *look = &survey->look;
    if (!look_begin(look, own, "the chance that use passes a request (1%)", argv, error))
        return false;
    const char *name;
    for (char **word = look->operands; *word; word++)
        if (!parse_workload(*word, &name, error))
            return false;
    if (survey->is_everywhere && (survey->namespace || *look->operands))
        return error_set(error, ERROR_USAGE, "--all-namespaces takes no namespace or workload");
    if (!survey->namespace && !survey->is_everywhere)
        survey->namespace = g_strdup(kube_client_namespace(look->client));
    return !survey->namespace ||
           g_regex_match_simple("^[a-z0-9][-a-z0-9]{0,62}\\z", survey->namespace, G_REGEX_RAW, 0) ||
           error_set(error, ERROR_USAGE, "'%.100s' is no name for a namespace", survey->namespace);
}

/* The named workloads, or else all. */
static GPtrArray *choose(const Survey *survey, GError **error)
{
    const GPtrArray *all = workloads_all(survey->workloads);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (guint i = 0; !*survey->look.operands && i < all->len; i++)
        g_ptr_array_add(chosen, all->pdata[i]);
    for (char **word = survey->look.operands; *word; word++) {
        const char *name;
        const WorkloadKind *kind = parse_workload(*word, &name, error);
        const KubeWorkload *workload =
            workloads_find(survey->workloads, kind->name, survey->namespace, name);
        if (!workload) {
            error_set(error, ERROR_USAGE, "the namespace %s has no %.100s", survey->namespace,
                      *word);
            return NULL;
        }
        if (!g_ptr_array_find(chosen, workload, NULL))
            g_ptr_array_add(chosen, (void *)workload);
    }
    if (chosen->len)
        return g_steal_pointer(&chosen);
    if (survey->namespace)
        error_set(error, ERROR_FAILED,
                  "the namespace %s has no workload; give --namespace or --all-namespaces",
                  survey->namespace);
    else
        error_set(error, ERROR_FAILED, "the cluster has no workload");
    return NULL;
}

static void clear_advice(void *advice)
{
    workload_advice_clear(advice);
}

bool survey_read(Survey *survey, GError **error)
{
    Look *look = &survey->look;
    survey->workloads = workloads_list(look->client, survey->namespace, error);
    g_autoptr(GPtrArray) chosen = survey->workloads ? choose(survey, error) : NULL;
    if (!chosen)
        return false;
    bool is_one = *look->operands && chosen->len == 1;
    g_autofree char *prefix =
        is_one ? g_strndup(((const KubeWorkload *)chosen->pdata[0])->name, KEPT_CHARACTERS) : NULL;
    const UsageScope scope = {.namespace = survey->namespace, .pod_prefix = prefix};
    survey->past = prometheus_usage_containers(look->prometheus, &scope, look->range, error);
    survey->use =
        survey->past ? workload_use_new(survey->workloads, survey->past, look->range) : NULL;
    if (!survey->use || !look_read(look, &scope, workload_use_take, survey->use, error))
        return false;
    workload_use_finish(survey->use);
    survey->advice = g_array_new(false, false, sizeof(WorkloadAdvice));
    g_array_set_clear_func(survey->advice, clear_advice);
    bool is_known = false;
    for (guint i = 0; i < chosen->len; i++) {
        WorkloadAdvice advice = workload_advise(chosen->pdata[i], survey->use,
                                                (AdviceRules){look->risk, survey->may_change_qos});
        g_array_append_val(survey->advice, advice);
        for (guint j = 0; j < advice.containers->len; j++)
            is_known |= g_array_index(advice.containers, SizedContainer, j).use != NULL;
    }
    report_number(look->report, "history", "History", AS_SECONDS,
                  fmin(workload_use_totals(survey->use).seconds, look_seconds(look)));
    return is_known || look_refuse_empty(look, is_one ? *look->operands : "these workloads", error);
}

void survey_clear(Survey *survey)
{
    g_clear_pointer(&survey->advice, g_array_unref);
    workload_use_destroy(survey->use);
    g_clear_pointer(&survey->past, g_hash_table_unref);
    workloads_destroy(survey->workloads);
    g_free(survey->namespace);
    look_clear(&survey->look);
}

char *survey_name(const KubeWorkload *workload)
{
    g_autofree char *kind = g_ascii_strdown(workload->kind, -1);
    return g_strconcat(kind, "/", workload->name, NULL);
}

void survey_add_saving(Saving *saving, const WorkloadAdvice *advice)
{
    for (guint i = 0; i < advice->containers->len; i++) {
        const SizedContainer *sized = &g_array_index(advice->containers, SizedContainer, i);
        for (size_t j = 0; sized->container->role != KUBE_INIT && j < KUBE_RESOURCES; j++) {
            double request = sized->container->of[j].request;
            saving->requested[j] += sized->pods * request;
            if (workload_can_patch(advice->workload, sized->container))
                saving->saved[j] += sized->pods * (request - sized->of[j].request);
        }
    }
}

static char *describe_saving(Shown amount, double saved, double requested, const char *what)
{
    if (saved == 0)
        return g_strdup_printf("as much %s as now", what);
    g_autofree char *share =
        requested > 0 ? g_strdup_printf(" (%s)", units_share(fabs(saved) / requested).text) : NULL;
    return g_strdup_printf("%s %s %s%s", amount.text, saved > 0 ? "less" : "more", what,
                           share ? share : "");
}

void survey_tell_saving(const Survey *survey)
{
    Saving all = {0};
    size_t patches = 0;
    for (guint i = 0; i < survey->advice->len; i++) {
        const WorkloadAdvice *advice = &g_array_index(survey->advice, WorkloadAdvice, i);
        json_auto_t *patch = workload_advice_patch(advice);
        patches += patch != NULL;
        survey_add_saving(&all, advice);
    }
    double cores = all.saved[KUBE_CPU], bytes = all.saved[KUBE_MEMORY];
    g_autofree char *cpu =
        describe_saving(units_named_cores(fabs(cores)), cores, all.requested[KUBE_CPU], "CPU");
    g_autofree char *memory =
        describe_saving(units_size(fabs(bytes)), bytes, all.requested[KUBE_MEMORY], "memory");
    Report *report = survey->look.report;
    if (patches)
        report_finding(report, "With %s patch%s, pods would request %s, and %s.",
                       units_count((double)patches).text, patches > 1 ? "es" : "", cpu, memory);
    else
        report_finding(report, "There is nothing to patch.");
    report_number(report, "cpu_request", NULL, AS_NUMBER, all.requested[KUBE_CPU]);
    report_number(report, "cpu_saved", NULL, AS_NUMBER, cores);
    report_number(report, "memory_request", NULL, AS_BYTES, all.requested[KUBE_MEMORY]);
    report_number(report, "memory_saved", NULL, AS_BYTES, bytes);
}

char *survey_command(const Survey *survey, const WorkloadAdvice *advice)
{
    json_auto_t *patch = workload_advice_patch(advice);
    if (!patch)
        return NULL;
    g_autofree char *text = json_dumps(patch, JSON_COMPACT), *name = survey_name(advice->workload);
    const KubeSetup *setup = &survey->look.kube;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "kubectl");
    if (setup->kubeconfig)
        g_strv_builder_add_many(builder, "--kubeconfig", setup->kubeconfig, NULL);
    if (setup->context)
        g_strv_builder_add_many(builder, "--context", setup->context, NULL);
    g_strv_builder_add_many(builder, "patch", name, "-n", advice->workload->namespace, "-p", text,
                            NULL);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return command_line((const char *const *)words);
}

static char *describe_qos(const WorkloadAdvice *advice)
{
    if (advice->needed_qos == advice->qos)
        return NULL;
    g_autofree char *name = survey_name(advice->workload);
    bool changes = advice->new_qos != advice->qos;
    return g_strdup_printf("The pods of %s in %s %s from %s to %s%s.", name,
                           advice->workload->namespace, changes ? "change" : "would change",
                           survey_qos_names[advice->qos], survey_qos_names[advice->needed_qos],
                           changes ? "" : ", which needs --change-qos");
}

void survey_print_commands(const Survey *survey, size_t most, bool follows_text)
{
    g_autoptr(GString) lines = g_string_new("");
    for (guint i = 0; i < MIN(survey->advice->len, most); i++) {
        const WorkloadAdvice *advice = &g_array_index(survey->advice, WorkloadAdvice, i);
        g_autofree char *command = survey_command(survey, advice), *qos = describe_qos(advice);
        g_autofree char *comment = qos ? terminal_safe(qos, 0) : NULL;
        if (comment)
            g_string_append_printf(lines, "# %s\n", comment);
        if (command)
            g_string_append_printf(lines, "%s\n", command);
    }
    printf("%s%s", follows_text && lines->len ? "\n" : "", lines->str);
}
