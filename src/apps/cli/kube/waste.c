#include <math.h>

#include "apps/cli/commands.h"
#include "apps/cli/kube/survey.h"
#include "apps/cli/study/charts.h"
#include "base/order.h"
#include "base/units.h"

#define USUAL_ROWS 20
#define ROWS_DRAWN 10
#define HOUR 3600.0
#define GB 0x1p30

typedef struct {
    const char *namespace;
    const char *workload;
    const char *command;
    double core_hours, unused_core_hours, unused_core_share;
    double gb_hours, unused_gb_hours, unused_gb_share;
    double out_of_memory, cpu_saved, memory_saved, gb_saved;
} Row;

static const Column columns[] = {
    COLUMN(Row, namespace, "NAMESPACE", TEXT),
    COLUMN(Row, workload, "WORKLOAD", TEXT),
    COLUMN(Row, command, NULL, TEXT),
    COLUMN(Row, core_hours, NULL, NUMBER),
    COLUMN(Row, unused_core_hours, "UNUSED CORE-H", NUMBER),
    COLUMN(Row, unused_core_share, "OF CPU", SHARE),
    COLUMN(Row, gb_hours, NULL, NUMBER),
    COLUMN(Row, unused_gb_hours, "UNUSED GB-H", NUMBER),
    COLUMN(Row, unused_gb_share, "OF MEMORY", SHARE),
    COLUMN(Row, out_of_memory, "OOM", COUNT),
    COLUMN(Row, cpu_saved, "CORES SAVED", NUMBER),
    COLUMN(Row, memory_saved, NULL, NUMBER),
    COLUMN(Row, gb_saved, "GB SAVED", NUMBER),
    {0},
};

static const char *const terms[][2] = {
    {"UNUSED CORE-H", "Core-hours that pods requested and did not use."},
    {"OF CPU", "Their share of the core-hours that were requested, as for OF MEMORY."},
    {"UNUSED GB-H", "GB-hours that pods requested above their highest use in each step."},
    {"OOM", "Containers that were killed for memory."},
    {"CORES SAVED", "How much less its pods would request with brim's advice, as for GB SAVED."},
};

static void add_advice(Row *row, const WorkloadAdvice *advice)
{
    for (guint i = 0; i < advice->containers->len; i++) {
        const ContainerUse *use = g_array_index(advice->containers, SizedContainer, i).use;
        if (!use)
            continue;
        row->core_hours += use->held[KUBE_CPU].requested / HOUR;
        row->unused_core_hours += use->held[KUBE_CPU].unused / HOUR;
        row->gb_hours += use->held[KUBE_MEMORY].requested / HOUR / GB;
        row->unused_gb_hours += use->held[KUBE_MEMORY].unused / HOUR / GB;
        row->out_of_memory += (double)use->kills;
    }
    row->unused_core_share = row->unused_core_hours / row->core_hours;
    row->unused_gb_share = row->unused_gb_hours / row->gb_hours;
    Saving saving = {0};
    survey_add_saving(&saving, advice);
    row->cpu_saved += saving.saved[KUBE_CPU];
    row->memory_saved += saving.saved[KUBE_MEMORY];
    row->gb_saved = row->memory_saved / GB;
}

/* CPU and memory count alike, each as a share of all that was requested. */
static double badness(const Row *row, const Row *all)
{
    return fmax(row->unused_core_hours / all->core_hours, 0) +
           fmax(row->unused_gb_hours / all->gb_hours, 0);
}

static int compare_rows(const void *a, const void *b, void *all)
{
    return compare_numbers(badness(b, all), badness(a, all));
}

static int compare_advice(const void *a, const void *b, void *all)
{
    Row first = {0}, second = {0};
    add_advice(&first, a);
    add_advice(&second, b);
    return compare_rows(&first, &second, all);
}

/* One for each workload or namespace that was measured, the worst first. */
static GArray *make_rows(const Survey *survey, bool by_namespace, Row *all, GStringChunk *text)
{
    GArray *rows = g_array_new(false, false, sizeof(Row));
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < survey->advice->len; i++) {
        const WorkloadAdvice *advice = &g_array_index(survey->advice, WorkloadAdvice, i);
        char *namespace = advice->workload->namespace;
        size_t place = by_namespace ? GPOINTER_TO_SIZE(g_hash_table_lookup(places, namespace)) : 0;
        if (!place) {
            g_autofree char *name = by_namespace ? NULL : survey_name(advice->workload);
            g_autofree char *command = by_namespace ? NULL : survey_command(survey, advice);
            Row row = {namespace, name ? g_string_chunk_insert(text, name) : NULL,
                       .command = command ? g_string_chunk_insert(text, command) : NULL};
            place = g_array_append_val(rows, row)->len;
            g_hash_table_insert(places, namespace, GSIZE_TO_POINTER(place));
        }
        add_advice(&g_array_index(rows, Row, place - 1), advice);
    }
    for (guint i = 0; i < rows->len; i++) {
        Row *row = &g_array_index(rows, Row, i);
        row->unused_core_hours = row->core_hours > 0 ? row->unused_core_hours : NAN;
        row->unused_gb_hours = row->gb_hours > 0 ? row->unused_gb_hours : NAN;
    }
    g_array_sort_with_data(rows, compare_rows, all);
    return rows;
}

static void tell_totals(const Survey *survey, const Row *all)
{
    Report *report = survey->look.report;
    if (all->core_hours > 0)
        report_finding(report, "Pods left %s of the %s core-hours that they requested unused.",
                       units_share(all->unused_core_share).text, units_count(all->core_hours).text);
    if (all->gb_hours > 0)
        report_finding(report, "Of %s GB-hours of memory they left %s.",
                       units_count(all->gb_hours).text, units_share(all->unused_gb_share).text);
    if (!(all->core_hours + all->gb_hours > 0))
        report_finding(report, "No pod that was measured had a request.");
    /* From core_hours on. */
    report_single_out(report, columns + 3, all);
    survey_tell_saving(survey);
    size_t ownerless = workload_use_totals(survey->use).ownerless;
    if (ownerless && !*survey->look.operands)
        report_finding(report, "Containers whose owners are gone are left out: %s.",
                       units_count((double)ownerless).text);
}

static void fill_report(const Survey *survey, bool by_namespace, size_t most)
{
    Report *report = survey->look.report;
    Row all = {0};
    for (guint i = 0; i < survey->advice->len; i++)
        add_advice(&all, &g_array_index(survey->advice, WorkloadAdvice, i));
    g_array_sort_with_data(survey->advice, compare_advice, &all);
    tell_totals(survey, &all);
    g_autoptr(GStringChunk) text = g_string_chunk_new(4096);
    g_autoptr(GArray) rows = make_rows(survey, by_namespace, &all, text);
    if (rows->len > most)
        report_finding(report, "These are the worst %zu of %s; see --top.", most,
                       units_count(rows->len).text);
    charts_begin_bars(report, "Unused CPU", "The worst first.",
                      (Axis){"Core-hours", AS_NUMBER, false});
    report_table(report, "groups", columns, most);
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        g_autofree char *label = g_strjoin(" ", row->namespace, row->workload, NULL);
        report_row(report, row);
        if (i < ROWS_DRAWN)
            charts_add_bar(report, label, row->unused_core_hours);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(terms); i++)
        report_note(report, NOTE_TERM, terms[i][0], "%s", terms[i][1]);
}

int command_kube_waste(char **argv, GError **error)
{
    g_auto(Survey) survey = {0};
    g_autofree char *by = NULL, *top = NULL;
    const GOptionEntry entries[] = {
        OPTIONS_SURVEY(&survey),
        OPTION_VALUE("by", &by, "WHAT", "workload or namespace"),
        OPTION_VALUE("top", &top, "N", "how many rows to show (20)"),
        {0},
    };
    const Usage usage = {
        "kube waste --prometheus URL [OPTION...] [KIND/NAME...]",
        "Add up the CPU and memory that pods requested and did not use, the worst first,\n"
        "and print the patches that would mend it. It changes nothing.",
        {entries},
        false};
    if (!survey_begin(&survey, &usage, argv, error))
        return 0;
    int64_t most = USUAL_ROWS;
    int grouping =
        by ? options_choice("by", by, (const char *const[]){"workload", "namespace"}, 2, error) : 0;
    if (grouping < 0 || (top && !units_parse_count(top, 1, G_MAXINT, &most, error)) ||
        !survey_read(&survey, error))
        return 0;
    fill_report(&survey, grouping == 1, (size_t)most);
    if (look_finish(&survey.look, error) && grouping == 0)
        survey_print_commands(&survey, (size_t)most, true);
    return 0;
}
