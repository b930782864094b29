#include <math.h>

#include "apps/cli/commands.h"
#include "apps/cli/kube/survey.h"
#include "base/order.h"
#include "base/units.h"

#define WORKLOADS_SHOWN 20

typedef struct {
    double request, limit, advised, advised_limit, need, typical, highest, saved;
    const char *bound;
} Amounts;

typedef struct {
    const char *namespace, *shown_namespace, *workload, *container;
    const char *cpu_text, *new_cpu_text, *memory_text, *new_memory_text, *saving, *basis;
    Amounts of[KUBE_RESOURCES];
    double pods, seconds, sampled_pods, kills;
    bool is_sidecar, is_patchable;
} Row;

#define AMOUNT(key, resource, member, style)                                                       \
    {                                                                                              \
        key, NULL, AS_##style, offsetof(Row, of[resource].member)                                  \
    }
#define AMOUNTS(name, resource)                                                                    \
    AMOUNT(name, resource, advised, NUMBER), AMOUNT(name "_request", resource, request, NUMBER),   \
        AMOUNT(name "_limit", resource, limit, NUMBER),                                            \
        AMOUNT(name "_new_limit", resource, advised_limit, NUMBER),                                \
        AMOUNT(name "_need", resource, need, NUMBER),                                              \
        AMOUNT(name "_typical", resource, typical, NUMBER),                                        \
        AMOUNT(name "_highest", resource, highest, NUMBER),                                        \
        AMOUNT(name "_saved", resource, saved, NUMBER),                                            \
        AMOUNT(name "_bound", resource, bound, TEXT)

static const Column json_columns[] = {COLUMN(Row, namespace, NULL, TEXT),
                                      COLUMN(Row, workload, NULL, TEXT),
                                      COLUMN(Row, container, NULL, TEXT),
                                      COLUMN(Row, is_sidecar, NULL, FLAG),
                                      COLUMN(Row, is_patchable, NULL, FLAG),
                                      COLUMN(Row, pods, NULL, NUMBER),
                                      AMOUNTS("cpu", KUBE_CPU),
                                      AMOUNTS("memory", KUBE_MEMORY),
                                      COLUMN(Row, seconds, NULL, SECONDS),
                                      COLUMN(Row, sampled_pods, NULL, COUNT),
                                      COLUMN(Row, kills, NULL, COUNT),
                                      COLUMN(Row, basis, NULL, TEXT),
                                      {0}};

static const Column shown_columns[] = {COLUMN(Row, shown_namespace, "NAMESPACE", TEXT),
                                       COLUMN(Row, workload, "WORKLOAD", TEXT),
                                       COLUMN(Row, container, "CONTAINER", TEXT),
                                       COLUMN(Row, cpu_text, "CPU", FIGURES),
                                       COLUMN(Row, new_cpu_text, "NEW CPU", FIGURES),
                                       COLUMN(Row, memory_text, "MEMORY", FIGURES),
                                       COLUMN(Row, new_memory_text, "NEW MEMORY", FIGURES),
                                       COLUMN(Row, saving, "SAVES", FIGURES),
                                       COLUMN(Row, basis, "RESTS ON", TEXT),
                                       {0}};

/* For JSON, and for people where it needs saying. */
static const char *const bounds[][2] = {
    [BOUND_NONE] = {NULL, NULL},
    [BOUND_NEAR] = {"near", NULL},
    [BOUND_HISTORY] = {"history", "too little history"},
    [BOUND_LIMIT] = {"limit", "held by its limit"},
    [BOUND_LIMIT_RANGE] = {"limit_range", "held by a LimitRange"},
    [BOUND_AUTOSCALER] = {"autoscaler", "an autoscaler goes by the request"},
    [BOUND_BATCH] = {"batch", "a batch pod requests none"},
    [BOUND_QOS] = {"qos", "held by its QoS class"},
};

static char *describe_basis(const KubeWorkload *workload, const SizedContainer *sized)
{
    const ContainerUse *use = sized->use;
    if (!use)
        return g_strdup("no samples");
    GString *text = g_string_new("");
    g_string_printf(text, "%s of %s pod%s", units_duration(use->seconds).text,
                    units_count((double)use->pods).text, use->pods == 1 ? "" : "s");
    if (use->kills)
        g_string_append_printf(text, ", %s OOM-killed", units_count((double)use->kills).text);
    const SizedResource *memory = &sized->of[KUBE_MEMORY];
    if (memory->limit != sized->container->of[KUBE_MEMORY].limit) {
        g_autofree char *limit = workload_quantity(KUBE_MEMORY, memory->limit);
        g_string_append_printf(text, "; the limit rises to %s", limit);
    }
    const char *of_cpu = bounds[sized->of[KUBE_CPU].bound][1],
               *of_memory = bounds[memory->bound][1];
    if (of_cpu)
        g_string_append_printf(text, "; %s%s", of_cpu == of_memory ? "" : "CPU: ", of_cpu);
    if (of_memory && of_memory != of_cpu)
        g_string_append_printf(text, "; memory: %s", of_memory);
    if (!workload_can_patch(workload, sized->container))
        g_string_append(text, !workload->patchable          ? "; brim cannot patch its owner"
                              : workload->has_pod_resources ? "; no patch with pod-level resources"
                                                            : "; not in the template");
    return g_string_free(text, false);
}

static double or_unknown(double amount)
{
    return amount > 0 ? amount : NAN;
}

static void add_row(const Survey *survey, const KubeWorkload *workload, const SizedContainer *sized)
{
    g_autofree char *name = survey_name(workload), *basis = describe_basis(workload, sized);
    const ContainerUse *use = sized->use;
    Row row = {workload->namespace,
               survey->namespace ? NULL : workload->namespace,
               name,
               sized->container->name,
               .basis = basis,
               .pods = sized->pods,
               .seconds = use ? use->seconds : 0,
               .sampled_pods = use ? (double)use->pods : 0,
               .kills = use ? (double)use->kills : 0,
               .is_sidecar = sized->container->role == KUBE_SIDECAR,
               .is_patchable = workload_can_patch(workload, sized->container)};
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < KUBE_RESOURCES; i++) {
        const Allotment *own = &sized->container->of[i];
        const SizedResource *new = &sized->of[i];
        row.of[i] = (Amounts){or_unknown(own->request),
                              or_unknown(own->limit),
                              or_unknown(new->request),
                              or_unknown(new->limit),
                              new->need,
                              new->typical,
                              new->highest,
                              sized->pods *(own->request - new->request),
                              bounds[new->bound][0]};
        g_ptr_array_add(texts,
                        own->request > 0 ? workload_quantity(i, own->request) : g_strdup("none"));
        g_ptr_array_add(texts, new->request != own->request ? workload_quantity(i, new->request)
                                                            : g_strdup("same"));
    }
    g_autofree char *saving = g_strdup_printf("%.0fm, %.0fMi", 1000 * row.of[KUBE_CPU].saved,
                                              row.of[KUBE_MEMORY].saved / 0x1p20);
    row.saving = row.of[KUBE_CPU].saved != 0 || row.of[KUBE_MEMORY].saved != 0 ? saving : "-";
    row.cpu_text = texts->pdata[0];
    row.new_cpu_text = texts->pdata[1];
    row.memory_text = texts->pdata[2];
    row.new_memory_text = texts->pdata[3];
    report_row(survey->look.report, &row);
}

static void add_rows(const Survey *survey, size_t most)
{
    for (guint i = 0; i < MIN(survey->advice->len, most); i++) {
        const WorkloadAdvice *advice = &g_array_index(survey->advice, WorkloadAdvice, i);
        for (guint j = 0; j < advice->containers->len; j++) {
            const SizedContainer *sized = &g_array_index(advice->containers, SizedContainer, j);
            if (sized->container->role != KUBE_INIT)
                add_row(survey, advice->workload, sized);
        }
    }
}

typedef struct {
    const char *namespace, *workload, *qos, *new_qos, *patch, *command;
} PatchRow;

static void add_patches(const Survey *survey)
{
    static const Column columns[] = {COLUMN(PatchRow, namespace, NULL, TEXT),
                                     COLUMN(PatchRow, workload, NULL, TEXT),
                                     COLUMN(PatchRow, qos, NULL, TEXT),
                                     COLUMN(PatchRow, new_qos, NULL, TEXT),
                                     COLUMN(PatchRow, patch, NULL, TEXT),
                                     COLUMN(PatchRow, command, NULL, TEXT),
                                     {0}};
    Report *report = survey->look.report;
    report_table(report, "patches", columns, 0);
    for (guint i = 0; i < survey->advice->len; i++) {
        const WorkloadAdvice *advice = &g_array_index(survey->advice, WorkloadAdvice, i);
        json_auto_t *patch = workload_advice_patch(advice);
        if (!patch)
            continue;
        g_autofree char *name = survey_name(advice->workload),
                        *text = json_dumps(patch, JSON_COMPACT);
        g_autofree char *command = survey_command(survey, advice);
        report_row(report,
                   &(PatchRow){advice->workload->namespace, name, survey_qos_names[advice->qos],
                               survey_qos_names[advice->new_qos], text, command});
    }
}

/* How large a change is, with each resource as a share of all that is requested. A kill comes
 * first. */
static double urgency(const WorkloadAdvice *advice, const Saving *all)
{
    Saving own = {0};
    survey_add_saving(&own, advice);
    double sum = 0;
    for (size_t i = 0; i < KUBE_RESOURCES; i++)
        sum += all->requested[i] > 0 ? fabs(own.saved[i]) / all->requested[i] : 0;
    for (guint i = 0; i < advice->containers->len; i++) {
        const ContainerUse *use = g_array_index(advice->containers, SizedContainer, i).use;
        sum += use && use->kills ? KUBE_RESOURCES : 0;
    }
    return sum;
}

static int compare_advice(const void *a, const void *b, void *all)
{
    return compare_numbers(urgency(b, all), urgency(a, all));
}

static void sort_advice(const Survey *survey)
{
    Saving all = {0};
    for (guint i = 0; i < survey->advice->len; i++)
        survey_add_saving(&all, &g_array_index(survey->advice, WorkloadAdvice, i));
    g_array_sort_with_data(survey->advice, compare_advice, &all);
}

static void tell_findings(const Survey *survey)
{
    Report *report = survey->look.report;
    double containers = 0, unknown = 0, reclassed = 0, held = 0;
    for (guint i = 0; i < survey->advice->len; i++) {
        const WorkloadAdvice *advice = &g_array_index(survey->advice, WorkloadAdvice, i);
        reclassed += advice->new_qos != advice->qos;
        held += advice->new_qos != advice->needed_qos;
        for (guint j = 0; j < advice->containers->len; j++) {
            const SizedContainer *sized = &g_array_index(advice->containers, SizedContainer, j);
            containers += sized->container->role != KUBE_INIT;
            unknown += sized->container->role != KUBE_INIT && isnan(sized->of[KUBE_CPU].need);
        }
    }
    survey_tell_saving(survey);
    Shown risk = units_share(survey->look.risk);
    if (unknown < containers)
        report_finding(
            report,
            "A container should pass a new CPU request in at most %s of its steps of %s, "
            "and a new memory request on about %s of days.",
            risk.text, units_duration(survey->look.range.step).text, risk.text);
    if (unknown > 0)
        report_finding(report, "For %s of %s containers there is too little history.",
                       units_count(unknown).text, units_count(containers).text);
    if (reclassed > 0)
        report_finding(report, "The QoS class changes for %s of the workloads.",
                       units_count(reclassed).text);
    if (held > 0)
        report_finding(report,
                       "For %s of the workloads, advice is held back to keep the QoS class; see "
                       "--change-qos.",
                       units_count(held).text);
    if (survey->advice->len > WORKLOADS_SHOWN)
        report_finding(report,
                       "These are the %d of %s workloads that change most; --json and --patches "
                       "have all.",
                       WORKLOADS_SHOWN, units_count(survey->advice->len).text);
}

static void fill_report(const Survey *survey)
{
    Report *report = survey->look.report;
    tell_findings(survey);
    report_table(report, NULL, shown_columns, 0);
    add_rows(survey, WORKLOADS_SHOWN);
    report_table(report, "containers", json_columns, 0);
    add_rows(survey, SIZE_MAX);
    add_patches(survey);
    report_note(report, NOTE_TERM, "CPU", "What the container requests now, as is MEMORY.");
    report_note(report, NOTE_TERM, "NEW CPU",
                "What it should request, as is NEW MEMORY. `brim kube advise --patches` prints the "
                "commands that set them.");
    report_note(report, NOTE_TERM, "SAVES",
                "The CPU and the memory that its running pods would no longer request.");
    report_note(report, NOTE_TERM, "RESTS ON",
                "For how long its use is known and in how many pods, and what else decided.");
}

int command_kube_advise(char **argv, GError **error)
{
    g_auto(Survey) survey = {0};
    gboolean wants_patches = false;
    const GOptionEntry entries[] = {
        OPTIONS_SURVEY(&survey),
        OPTION_FLAG("patches", 0, &wants_patches, "print only the kubectl commands, all of them"),
        {0},
    };
    const Usage usage = {
        "kube advise --prometheus URL [OPTION...] [KIND/NAME...]",
        "Say how much CPU and memory each container of a workload should request, at a\n"
        "stated risk of using more, and print the patches that set it. It changes nothing.",
        {entries},
        false};
    if (!survey_begin(&survey, &usage, argv, error))
        return 0;
    if (wants_patches && (survey.look.as_json || survey.look.html))
        return error_set(error, ERROR_USAGE, "--patches takes no --json or --html");
    if (!survey_read(&survey, error))
        return 0;
    sort_advice(&survey);
    if (!wants_patches)
        fill_report(&survey);
    if (wants_patches || look_finish(&survey.look, error))
        survey_print_commands(&survey, wants_patches ? SIZE_MAX : WORKLOADS_SHOWN, !wants_patches);
    return 0;
}
