#include "drivers/kube/workload_advice.h"

#include <math.h>

#include "core/memory/distribution.h"
#include "core/memory/history.h"

#define DAY 86400.0 /* seconds */
/* A service needs samples for a day, since load follows the day. Where pods come and go, it needs
 * this many. A judgement: two may agree by chance. */
#define LEAST_PODS 3
/* A request is not changed by less than this share. A judgement: a patch restarts the pods. */
#define LEAST_CHANGE 0.1
/* The lowest CPU request, in cores, as Robusta KRR has it. */
#define LEAST_CORES 0.01
/* With no memory request, the predictor takes this many times the highest peak for one. A
 * judgement: its own stand-in is a whole node, which suits only batch jobs. */
#define UNSTATED_FACTOR 2.0

/* The units in a core or a byte: millicores and MiB. */
static const double per_unit[KUBE_RESOURCES] = {1000, 0x1p-20};

/* Allows for the rounding of decimal fractions. */
static double round_up(size_t resource, double amount)
{
    return ceil(amount * per_unit[resource] - 1e-6) / per_unit[resource];
}

char *workload_quantity(size_t resource, double amount)
{
    double units = amount * per_unit[resource];
    if (resource == KUBE_CPU)
        return g_strdup_printf("%.0fm", units);
    return units == floor(units) ? g_strdup_printf("%.0fMi", units)
                                 : g_strdup_printf("%.0f", floor(amount));
}

static bool has_history(const KubeWorkload *workload, const ContainerUse *use)
{
    const WorkloadKind *kind = workload_kind_named(workload->kind);
    return kind && kind->is_periodic ? use->pods >= LEAST_PODS : use->seconds >= DAY;
}

static void size_cpu(SizedResource *sized, const ContainerUse *use, bool is_enough, double risk)
{
    sized->typical = cpu_uses_above(&use->cpu, 0.5);
    sized->highest = cpu_uses_above(&use->cpu, 0);
    if (is_enough && use->cpu.count >= LEAST_PODS)
        sized->need = round_up(
            KUBE_CPU, fmax(cpu_request_at_risk(&use->cpu, sized->request, risk),
                           sized->request > 0 ? fmin(sized->request, LEAST_CORES) : LEAST_CORES));
}

/* Each day counts as a job, whose peak is the highest of any pod. Returns the most that a container
 * had when it was killed, or 0. */
static double size_memory(SizedResource *sized, const ContainerUse *use, bool is_enough,
                          double risk)
{
    const MemoryDay *days = (const MemoryDay *)use->days->data;
    double highest = 0, killed_at = 0;
    for (guint i = 0; i < use->days->len; i++) {
        highest = fmax(highest, days[i].peak);
        killed_at = fmax(killed_at, days[i].killed_at);
    }
    LoggedJob job = logged_blank();
    job.memory_request =
        sized->request > 0 ? sized->request : UNSTATED_FACTOR * fmax(highest, killed_at);
    job.run = DAY;
    MemoryHistory history = {0};
    for (guint i = use->days->len; i-- > 0;) {
        LoggedJob day = job;
        day.is_out_of_memory = days[i].killed_at > 0;
        day.memory = fmax(days[i].peak, days[i].killed_at);
        /* What it had then may be less than it requests now. */
        if (day.is_out_of_memory)
            day.memory_request = fmin(job.memory_request, day.memory);
        memory_history_add(&history, &day, 1);
    }
    MemorySize size =
        memory_history_size(&(MemoryQuery){&job, &history, &(MemoryOverruns){0}, NAN, 1, risk});
    memory_history_clear(&history);
    sized->typical = size.typical;
    sized->highest = size.highest;
    /* The predictor trusts a tight request, so its own advice would tighten from run to run. */
    double least = fmin(MEMORY_SAFETY * size.highest, job.memory_request);
    /* A kill is reason enough to raise a request, but not to lower one. */
    if (!isnan(size.bytes) && (is_enough || (killed_at > 0 && size.bytes > sized->request)))
        sized->need = round_up(KUBE_MEMORY, fmax(size.bytes, least));
    return killed_at;
}

/* A limit that has killed must rise with the request. It stays equal to that if it was. */
static double raised_limit(const Allotment *own, double need)
{
    double limit = round_up(KUBE_MEMORY, own->request < own->limit ? MEMORY_SAFETY * need : need);
    return fmax(own->limit, own->most > 0 ? fmin(limit, own->most) : limit);
}

static void fit(SizedResource *sized, const Allotment *own, size_t resource, bool has_killed)
{
    if (isnan(sized->need)) {
        sized->bound = BOUND_HISTORY;
        return;
    }
    double limit = has_killed ? raised_limit(own, sized->need) : own->limit;
    double least = fmax(own->least, own->most_ratio > 0 ? limit / own->most_ratio : 0);
    double request = fmax(sized->need, round_up(resource, least));
    sized->bound = request > sized->need ? BOUND_LIMIT_RANGE : BOUND_NONE;
    if (limit > 0 && request > limit) {
        request = limit;
        sized->bound = has_killed ? BOUND_LIMIT_RANGE : BOUND_LIMIT;
    }
    if (!has_killed && own->is_scaled_on) {
        sized->bound = BOUND_AUTOSCALER;
    } else if (!has_killed && request <= own->request &&
               request > (1 - LEAST_CHANGE) * own->request) {
        sized->bound = sized->bound == BOUND_NONE ? BOUND_NEAR : sized->bound;
    } else {
        sized->request = request;
        sized->limit = limit;
    }
}

static double count_pods(const KubeWorkload *workload, const ContainerUse *use, double seconds)
{
    const WorkloadKind *kind = workload_kind_named(workload->kind);
    if (kind && kind->is_periodic)
        return use && seconds > 0 ? use->pod_seconds / seconds : 0;
    double count = 0;
    for (guint i = 0; i < workload->pods->len; i++)
        count += !kube_pod_is_finished(workload->pods->pdata[i]);
    return count;
}

static SizedContainer size_container(const KubeWorkload *workload, const WorkloadContainer *own,
                                     const WorkloadUse *all, double risk)
{
    const ContainerUse *use = workload_use_of(all, own);
    SizedContainer sized = {own, use,
                            .pods = count_pods(workload, use, workload_use_totals(all).seconds)};
    for (size_t i = 0; i < KUBE_RESOURCES; i++)
        sized.of[i] =
            (SizedResource){NAN, own->of[i].request, own->of[i].limit, NAN, NAN, BOUND_HISTORY};
    /* An init container ends too soon to be sampled well. */
    if (!use || own->role == KUBE_INIT)
        return sized;
    bool is_enough = has_history(workload, use);
    size_cpu(&sized.of[KUBE_CPU], use, is_enough, risk);
    if (workload->is_batch)
        sized.of[KUBE_CPU].bound = BOUND_BATCH;
    else
        fit(&sized.of[KUBE_CPU], &own->of[KUBE_CPU], KUBE_CPU, false);
    const Allotment *memory = &own->of[KUBE_MEMORY];
    double killed_at = size_memory(&sized.of[KUBE_MEMORY], use, is_enough, risk);
    fit(&sized.of[KUBE_MEMORY], memory, KUBE_MEMORY,
        memory->limit > 0 && killed_at >= memory->limit);
    return sized;
}

bool workload_can_patch(const KubeWorkload *workload, const WorkloadContainer *container)
{
    return workload->patchable && container->is_in_template && !workload->has_pod_resources;
}

/* By Kubernetes' rule, which counts init containers too. */
static KubeQos qos_of(const WorkloadAdvice *advice, bool is_patched)
{
    bool has_any = false, is_guaranteed = true;
    for (guint i = 0; i < advice->containers->len; i++) {
        const SizedContainer *sized = &g_array_index(advice->containers, SizedContainer, i);
        bool is_new = is_patched && workload_can_patch(advice->workload, sized->container);
        for (size_t j = 0; j < KUBE_RESOURCES; j++) {
            double request = is_new ? sized->of[j].request : sized->container->of[j].request;
            double limit = is_new ? sized->of[j].limit : sized->container->of[j].limit;
            has_any |= request > 0 || limit > 0;
            is_guaranteed &= limit > 0 && request == limit;
        }
    }
    return !has_any ? KUBE_BEST_EFFORT : is_guaranteed ? KUBE_GUARANTEED : KUBE_BURSTABLE;
}

/* Takes back the changes, or all but those that raise a limit. */
static void hold_back(WorkloadAdvice *advice, bool keeps_raises)
{
    for (guint i = 0; i < advice->containers->len; i++) {
        SizedContainer *sized = &g_array_index(advice->containers, SizedContainer, i);
        for (size_t j = 0; j < KUBE_RESOURCES; j++) {
            const Allotment *own = &sized->container->of[j];
            SizedResource *new = &sized->of[j];
            if ((keeps_raises && new->limit > own->limit) ||
                (new->request == own->request &&new->limit == own->limit))
                continue;
            new->request = own->request;
            new->limit = own->limit;
            new->bound = BOUND_QOS;
        }
    }
    advice->new_qos = qos_of(advice, true);
}

WorkloadAdvice workload_advise(const KubeWorkload *workload, const WorkloadUse *use,
                               AdviceRules rules)
{
    WorkloadAdvice advice = {.workload = workload,
                             .containers = g_array_new(false, false, sizeof(SizedContainer))};
    for (guint i = 0; i < workload->containers->len; i++) {
        SizedContainer sized = size_container(
            workload, &g_array_index(workload->containers, WorkloadContainer, i), use, rules.risk);
        g_array_append_val(advice.containers, sized);
    }
    advice.qos = qos_of(&advice, false);
    advice.needed_qos = advice.new_qos = qos_of(&advice, true);
    if (!rules.may_change_qos && advice.new_qos != advice.qos)
        hold_back(&advice, true);
    if (!rules.may_change_qos && advice.new_qos != advice.qos)
        hold_back(&advice, false);
    return advice;
}

void workload_advice_clear(WorkloadAdvice *advice)
{
    g_clear_pointer(&advice->containers, g_array_unref);
}

/* The object at a path of keys, which is made where it is missing. */
static json_t *object_at(json_t *object, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    for (char **key = keys; *key; object = json_object_get(object, *key++))
        if (!json_object_get(object, *key))
            json_object_set_new(object, *key, json_object());
    return object;
}

static void set_amount(json_t *container, const char *list, size_t resource, double amount)
{
    g_autofree char *text = workload_quantity(resource, amount);
    json_object_set_new(object_at(container, list), kube_resource_names[resource],
                        json_string(text));
}

static void add_container(json_t *spec, const SizedContainer *sized)
{
    json_auto_t *container = json_pack("{ss}", "name", sized->container->name);
    for (size_t i = 0; i < KUBE_RESOURCES; i++) {
        const Allotment *own = &sized->container->of[i];
        /* A request that is not stated would follow a new limit. */
        if (sized->of[i].request != own->request || sized->of[i].limit != own->limit)
            set_amount(container, "resources.requests", i, sized->of[i].request);
        if (sized->of[i].limit != own->limit)
            set_amount(container, "resources.limits", i, sized->of[i].limit);
    }
    if (!json_object_get(container, "resources"))
        return;
    const char *list = sized->container->role == KUBE_MAIN ? "containers" : "initContainers";
    if (!json_object_get(spec, list))
        json_object_set_new(spec, list, json_array());
    json_array_append(json_object_get(spec, list), container);
}

json_t *workload_advice_patch(const WorkloadAdvice *advice)
{
    if (!advice->workload->patchable)
        return NULL;
    json_auto_t *patch = json_object();
    json_t *spec = object_at(patch, advice->workload->patchable->pod_spec);
    for (guint i = 0; i < advice->containers->len; i++) {
        const SizedContainer *sized = &g_array_index(advice->containers, SizedContainer, i);
        if (workload_can_patch(advice->workload, sized->container))
            add_container(spec, sized);
    }
    return json_object_size(spec) ? json_incref(patch) : NULL;
}
