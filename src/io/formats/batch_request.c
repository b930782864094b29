#include "io/formats/batch_request.h"

#include <math.h>

#define MEBIBYTE 0x1p20
/* Slurm may send --signal this many seconds early. */
#define SIGNAL_SLACK 60

typedef struct {
    double tasks;
    double cpus;
    double nodes;
    bool may_spread; /* over several nodes */
} Shape;

static double number_or(const BatchScript *script, SbatchOption option, double otherwise)
{
    double number = script ? batch_script_number(script, option) : NAN;
    return isnan(number) ? otherwise : number;
}

static bool has(const BatchScript *script, SbatchOption option)
{
    return script && batch_script_text(script, option);
}

static Shape shape_of(const BatchScript *script, const LoggedJob *job)
{
    double nodes = number_or(script, SBATCH_NODES, NAN), seen_nodes = fmax(job->nodes, 1);
    double per_node = number_or(script, SBATCH_NTASKS_PER_NODE, 1);
    Shape shape = {.tasks = number_or(script, SBATCH_NTASKS, per_node * fmax(nodes, 1))};
    bool has_tasks = has(script, SBATCH_NTASKS) || has(script, SBATCH_NTASKS_PER_NODE);
    shape.cpus =
        has(script, SBATCH_CPUS_PER_GPU) || (!has_tasks && !has(script, SBATCH_CPUS_PER_TASK))
            ? fmax(isnan(job->cpus_request) ? job->cpus : job->cpus_request, shape.tasks)
            : shape.tasks * number_or(script, SBATCH_CPUS_PER_TASK, 1);
    if (!isnan(nodes))
        shape.nodes = fmin(nodes, shape.tasks);
    else if (has(script, SBATCH_NTASKS_PER_NODE))
        shape.nodes = ceil(shape.tasks / per_node);
    else
        shape.nodes = has_tasks ? fmin(seen_nodes, shape.tasks) : seen_nodes;
    shape.may_spread = shape.nodes > 1 || (isnan(nodes) && shape.tasks > per_node);
    return shape;
}

static SbatchOption memory_option(const BatchScript *script)
{
    return has(script, SBATCH_MEM_PER_CPU)   ? SBATCH_MEM_PER_CPU
           : has(script, SBATCH_MEM_PER_GPU) ? SBATCH_MEM_PER_GPU
                                             : SBATCH_MEM;
}

/* How many times the job gets the option's memory. */
static double memory_units(SbatchOption option, const Shape *shape, const LoggedJob *job)
{
    return option == SBATCH_MEM           ? shape->nodes
           : option == SBATCH_MEM_PER_CPU ? shape->cpus
           : job->gpus > 0                ? job->gpus
                                          : NAN;
}

void batch_request_read(const BatchScript *script, LoggedJob *job)
{
    Shape shape = shape_of(script, job);
    SbatchOption option = memory_option(script);
    double memory = number_or(script, option, NAN) * memory_units(option, &shape, job);
    double limit = number_or(script, SBATCH_TIME, job->limit);
    job->memory_request = isfinite(memory) ? memory : job->memory_request;
    job->limit = isfinite(limit) ? limit : NAN;
    job->cpus = job->cpus_request = shape.cpus;
    job->nodes = shape.nodes;
}

static void change_limit(const BatchScript *script, double wanted, BatchRequest *request)
{
    if (isnan(wanted))
        return;
    /* Most jobs stop at their signal, and sbatch refuses a limit below --time-min. */
    double limit = wanted + number_or(script, SBATCH_SIGNAL, -SIGNAL_SLACK) + SIGNAL_SLACK;
    limit = fmin(limit, wanted <= request->totals.limit ? request->totals.limit : INFINITY);
    double least = number_or(script, SBATCH_TIME_MIN, 0);
    limit = 60 * ceil(fmax(limit, isfinite(least) ? least : 0) / 60);
    request->totals.limit = request->numbers[SBATCH_TIME] = limit;
}

static void change_memory(const BatchScript *script, const LoggedJob *job, const Shape *shape,
                          double wanted, BatchRequest *request)
{
    SbatchOption option = request->memory_option;
    double units = memory_units(option, shape, job);
    /* With fewer CPUs, a request or a default that is for each CPU would shrink. */
    bool would_shrink =
        shape->cpus < job->cpus && (option == SBATCH_MEM_PER_CPU || !has(script, option));
    double even = (isnan(wanted) && would_shrink ? job->memory_request : wanted) / units;
    if (isnan(even))
        return;
    double each = even;
    if (shape->may_spread && !isnan(wanted)) {
        double on_one_node = option == SBATCH_MEM_PER_CPU ? floor(shape->cpus / shape->tasks) : 1;
        each = fmax(even, fmin(wanted / on_one_node, job->memory_request / units));
    }
    each = MEBIBYTE * ceil(each / MEBIBYTE);
    even = MEBIBYTE * ceil(even / MEBIBYTE);
    request->even_memory = even < each ? even : NAN;
    request->numbers[option] = each;
    request->totals.memory = each * units;
}

BatchRequest batch_request_change(const BatchScript *script, const LoggedJob *job, JobTotals wanted)
{
    Shape shape = shape_of(script, job);
    BatchRequest request = {.totals = {job->memory_request, job->limit, shape.cpus},
                            .memory_option = memory_option(script),
                            .even_memory = NAN};
    for (SbatchOption option = 0; option < SBATCH_OPTIONS; option++)
        request.numbers[option] = NAN;
    double per_task = ceil(wanted.cpus / shape.tasks);
    if (per_task < number_or(script, SBATCH_CPUS_PER_TASK, 0) && !has(script, SBATCH_EXCLUSIVE)) {
        request.numbers[SBATCH_CPUS_PER_TASK] = per_task;
        request.totals.cpus = shape.cpus = per_task * shape.tasks;
    }
    change_limit(script, wanted.limit, &request);
    change_memory(script, job, &shape, wanted.memory, &request);
    return request;
}
