/* The CPU requests of `brim kube advise` on long tasks. Each day a task gets a request from its
 * week before. Usage: bench-requests FOLDER */

#include <math.h>
#include <stdio.h>

#include "core/cpu/cpu_request.h"
#include "io/formats/traces.h"

#define DAY 86400.0
#define WEEK (7 * DAY)
/* The control learns nothing, and keeps this share of each request. */
#define CONTROL_SHARE 0.4

typedef struct {
    double steps, passed, requested, advised;
} Score;

static double advise(const Trace *trace, const TraceTask *task, size_t row, double risk)
{
    CpuUses uses = {0};
    for (size_t past = task->first; past < row; past++)
        if (trace->time[past] >= trace->time[row] - WEEK)
            cpu_uses_add(&uses, trace->cpu[past]);
    return isnan(risk)  ? CONTROL_SHARE * trace->request[row]
           : uses.count ? cpu_request_at_risk(&uses, trace->request[row], risk)
                        : trace->request[row];
}

static void print_score(const Trace *trace, const char *name, double risk)
{
    Score score = {0};
    for (const TraceTask *task = trace->tasks; task < trace->tasks + trace->task_count; task++) {
        double next = trace->time[task->first] + WEEK, request = NAN;
        for (size_t row = task->first; row < task->first + task->rows; row++) {
            if (trace->time[row] >= next) {
                request = advise(trace, task, row, risk);
                next = trace->time[row] + DAY;
            }
            if (!isnan(request))
                score = (Score){score.steps + 1, score.passed + (trace->cpu[row] > request),
                                score.requested + trace->request[row], score.advised + request};
        }
    }
    g_autofree char *rule = isnan(risk)
                                ? g_strdup_printf("%g%% of the request", 100 * CONTROL_SHARE)
                                : g_strdup_printf("brim at %g%%", 100 * risk);
    printf("| %s | %s | %.1f%% | %.2f%% |\n", name, rule,
           100 * (1 - score.advised / score.requested), 100 * score.passed / score.steps);
}

int main(int argc, char **argv)
{
    puts("| Trace | Rule | Saved | Steps above the request |\n|---|---|---|---|");
    const char *const names[] = {"vm-long", "google2019"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_strdup_printf("%s/%s.csv.gz", argc > 1 ? argv[1] : ".", names[i]);
        g_auto(Reading) reading = {0};
        g_autoptr(GError) error = NULL;
        g_autoptr(Trace) trace =
            traces_read(&(TraceFiles){{(char *[]){path, NULL}}, 0, NAN}, &reading, &error);
        if (!trace)
            return fprintf(stderr, "%s\n", error->message) > 0;
        const double risks[] = {0.1, 0.01, 0.001, NAN};
        for (size_t j = 0; j < G_N_ELEMENTS(risks); j++)
            print_score(trace, names[i], risks[j]);
    }
    return 0;
}
