#include "apps/cli/study/waste_report.h"

#include <math.h>

#include "apps/cli/study/charts.h"
#include "apps/cli/study/waste_finding.h"
#include "base/order.h"
#include "base/units.h"
#include "io/formats/csv_out.h"
#include "io/report/terminal.h"

#define MEBIBYTE 0x1p20
/* A chart has this many bars, and a bar's name this many characters, so that it fits a phone. */
#define MOST_BARS 10
#define MOST_BAR_CHARACTERS 16

const char *const waste_grouping_names[WASTE_GROUPINGS] = {"user", "account", "partition", "name"};

/* For programs. */

typedef struct {
    double held;
    double measured;
    double unused;
    double share;
} Figures;

typedef struct {
    const char *name;
    double jobs;
    Figures of[WASTE_RESOURCES];
    double out_of_memory;
    double timed_out;
    const char *advice_user;
    char *advice_name;
    double advice_jobs;
    double memory_request;
    double advised_memory;
    double limit;
    double advised_limit;
    double cpus;
    double advised_cpus;
    double gpus;
    double advised_gpus;
} Row;

#define FIGURES(unit, resource)                                                                    \
    {unit "_hours", NULL, AS_NUMBER, offsetof(Row, of[resource].held)},                            \
        {"measured_" unit "_hours", NULL, AS_NUMBER, offsetof(Row, of[resource].measured)},        \
        {"unused_" unit "_hours", NULL, AS_NUMBER, offsetof(Row, of[resource].unused)},            \
    {                                                                                              \
        "unused_" unit "_share", NULL, AS_SHARE, offsetof(Row, of[resource].share)                 \
    }

#define TOTAL_COLUMNS                                                                              \
    COLUMN(Row, jobs, NULL, COUNT), FIGURES("core", WASTE_CPU), FIGURES("gb", WASTE_MEMORY),       \
        FIGURES("gpu", WASTE_GPU), FIGURES("limit", WASTE_TIME),                                   \
        COLUMN(Row, out_of_memory, NULL, COUNT), COLUMN(Row, timed_out, NULL, COUNT)

static const Column total_columns[] = {TOTAL_COLUMNS, {0}};

static const Column row_columns[] = {
    COLUMN(Row, name, NULL, TEXT),
    TOTAL_COLUMNS,
    COLUMN(Row, advice_user, NULL, TEXT),
    COLUMN(Row, advice_name, NULL, TEXT),
    COLUMN(Row, advice_jobs, NULL, COUNT),
    COLUMN(Row, memory_request, NULL, BYTES),
    COLUMN(Row, advised_memory, NULL, BYTES),
    COLUMN(Row, limit, NULL, SECONDS),
    COLUMN(Row, advised_limit, NULL, SECONDS),
    COLUMN(Row, cpus, NULL, COUNT),
    COLUMN(Row, advised_cpus, NULL, COUNT),
    COLUMN(Row, gpus, NULL, COUNT),
    COLUMN(Row, advised_gpus, NULL, COUNT),
    {0},
};

static void row_clear(Row *row)
{
    g_free(row->advice_name);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Row, row_clear)

static Figures figures_of(const WasteSum *sum)
{
    bool is_measured = sum->measured > 0;
    return (Figures){sum->held > 0 ? sum->held : NAN, is_measured ? sum->measured : NAN,
                     is_measured ? sum->unused : NAN,
                     is_measured ? sum->unused / sum->measured : NAN};
}

static Row row_of(const WasteGroup *group)
{
    const WasteTotals *totals = &group->totals;
    const Mend *mend = group->mend;
    LoggedJob job = mend ? *mend->job : logged_blank();
    Row row = {group->name,
               totals->jobs,
               .out_of_memory = totals->out_of_memory,
               .timed_out = totals->timed_out,
               .advice_user = mend ? job.user : NULL,
               .advice_name = mend ? advice_kind_name(&job) : NULL,
               .advice_jobs = mend ? mend->jobs : NAN,
               .memory_request = job.memory_request,
               .advised_memory = mend ? mend->memory : NAN,
               .limit = job.limit,
               .advised_limit = mend ? mend->limit : NAN,
               .cpus = logged_cpus_asked(&job),
               .advised_cpus = mend ? mend->cpus : NAN,
               .gpus = job.gpus,
               .advised_gpus = mend ? mend->gpus : NAN};
    for (size_t i = 0; i < WASTE_RESOURCES; i++)
        row.of[i] = figures_of(&totals->of[i]);
    return row;
}

void waste_report_write_csv(FILE *file, const Waste *waste, WasteGrouping by)
{
    fputs(waste_grouping_names[by], file);
    for (const Column *column = row_columns + 1; column->key; column++)
        fprintf(file, ",%s", column->key);
    fputc('\n', file);
    for (guint i = 0; i < waste->groups->len; i++) {
        g_auto(Row) row = row_of(waste->groups->pdata[i]);
        for (const Column *column = row_columns; column->key; column++) {
            const void *member = (const char *)&row + column->offset;
            if (column != row_columns)
                fputc(',', file);
            if (column->style == AS_TEXT && *(const char *const *)member)
                csv_out_text(file, *(const char *const *)member);
            else if (column->style != AS_TEXT && !isnan(*(const double *)member))
                fprintf(file, "%.*g",
                        column->style == AS_SHARE    ? 4
                        : column->style == AS_NUMBER ? 9
                                                     : 17,
                        *(const double *)member);
        }
        fputc('\n', file);
    }
}

/* For people. */

typedef struct {
    const char *name;
    double jobs;
    const char *unused[WASTE_RESOURCES];
    const char *killed;
} UseLine;

#define USE_COLUMNS(heading)                                                                       \
    {                                                                                              \
        COLUMN(UseLine, name, heading, TEXT), COLUMN(UseLine, jobs, "JOBS", COUNT),                \
            COLUMN(UseLine, unused[WASTE_CPU], "CORE-HOURS", FIGURES),                             \
            COLUMN(UseLine, unused[WASTE_MEMORY], "GB-HOURS", FIGURES),                            \
            COLUMN(UseLine, unused[WASTE_GPU], "GPU-HOURS", FIGURES),                              \
            COLUMN(UseLine, unused[WASTE_TIME], "TIME LIMITS", FIGURES),                           \
            COLUMN(UseLine, killed, "RAN OUT OF", TEXT), {0},                                      \
    }

static const Column use_columns[WASTE_GROUPINGS][8] = {
    USE_COLUMNS("USER"), USE_COLUMNS("ACCOUNT"), USE_COLUMNS("PARTITION"), USE_COLUMNS("NAME")};

typedef struct {
    const char *name;
    const char *kind;
    const char *memory;
    const char *limit;
    const char *cpus;
    const char *gpus;
    double jobs;
} MendLine;

#define MEND_COLUMNS(heading, kind_heading)                                                        \
    {                                                                                              \
        COLUMN(MendLine, name, heading, TEXT), COLUMN(MendLine, kind, kind_heading, TEXT),         \
            COLUMN(MendLine, memory, "MEMORY", TEXT), COLUMN(MendLine, limit, "TIME LIMIT", TEXT), \
            COLUMN(MendLine, cpus, "CORES", TEXT), COLUMN(MendLine, gpus, "GPUS", TEXT),           \
            COLUMN(MendLine, jobs, "LIKE JOBS", COUNT), {0},                                       \
    }

static const Column mend_columns[WASTE_GROUPINGS][8] = {
    MEND_COLUMNS("USER", "JOB NAME"), MEND_COLUMNS("ACCOUNT", "USER: JOB NAME"),
    MEND_COLUMNS("PARTITION", "USER: JOB NAME"), MEND_COLUMNS("NAME", "USER")};

static const char *or_none(const char *name)
{
    return *name ? name : "(none)";
}

/* A workflow's processes differ at the ends of their names, so a long one loses its middle. */
static char *shorten(const char *name, size_t most)
{
    g_autofree char *safe = terminal_safe(or_none(name), 0);
    glong length = g_utf8_strlen(safe, -1), head = (glong)most / 4;
    if (length <= (glong)most)
        return g_steal_pointer(&safe);
    return g_strdup_printf("%.*s...%s", (int)(g_utf8_offset_to_pointer(safe, head) - safe), safe,
                           g_utf8_offset_to_pointer(safe, length - ((glong)most - head - 3)));
}

static Shown show_hours(double hours)
{
    if (hours > 0 && hours < 0.01)
        return (Shown){"<0.01"};
    return hours < 10 ? units_cores(hours) : units_count(hours);
}

static char *describe_unused(const Figures *figures, WasteResource resource)
{
    if (isnan(figures->unused))
        return isnan(figures->held) ? NULL
                                    : g_strconcat("? of ", show_hours(figures->held).text, NULL);
    Shown share = units_share(figures->share);
    return resource == WASTE_TIME
               ? g_strdup(share.text)
               : g_strdup_printf("%s (%s)", show_hours(figures->unused).text, share.text);
}

static void add_use_line(Report *report, const WasteGroup *group)
{
    g_auto(Row) row = row_of(group);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *name = shorten(row.name, REPORT_MOST_CELL_CHARACTERS);
    g_autoptr(GString) killed = g_string_new("");
    if (row.out_of_memory > 0)
        g_string_printf(killed, "memory %s", units_count(row.out_of_memory).text);
    if (row.timed_out > 0)
        g_string_append_printf(killed, "%stime %s", killed->len ? ", " : "",
                               units_count(row.timed_out).text);
    UseLine line = {name, row.jobs, .killed = killed->len ? killed->str : NULL};
    for (WasteResource i = 0; i < WASTE_RESOURCES; i++) {
        g_ptr_array_add(texts, describe_unused(&row.of[i], i));
        line.unused[i] = texts->pdata[i];
    }
    report_row(report, &line);
}

/* Never less than it is, since people will copy it. */
static Shown show_memory(double bytes)
{
    double mebibytes = ceil(bytes / MEBIBYTE);
    bool is_whole = fmod(mebibytes, 1024) == 0;
    Shown shown;
    g_snprintf(shown.text, sizeof shown.text, "%.0f%c", is_whole ? mebibytes / 1024 : mebibytes,
               is_whole ? 'G' : 'M');
    return shown;
}

static Shown show_limit(double seconds)
{
    double minutes = ceil(seconds / 60), hours = floor(minutes / 60);
    Shown shown;
    if (hours > 0 && minutes > 60 * hours)
        g_snprintf(shown.text, sizeof shown.text, "%.0fh%02.0fm", hours, minutes - 60 * hours);
    else
        g_snprintf(shown.text, sizeof shown.text, "%.0f%c", hours > 0 ? hours : minutes,
                   hours > 0 ? 'h' : 'm');
    return shown;
}

static char *describe_change(double advised, double request, Shown (*show)(double))
{
    if (isnan(advised) || advised == request)
        return NULL;
    return isnan(request) ? g_strdup(show(advised).text)
                          : g_strdup_printf("%s (was %s)", show(advised).text, show(request).text);
}

static void add_mend_line(Report *report, const WasteGroup *group, WasteGrouping by)
{
    g_auto(Row) row = row_of(group);
    g_autofree char *whose =
        by == WASTE_BY_NAME ? g_strdup(row.advice_user)
        : by == WASTE_BY_USER || !*row.advice_user
            ? g_strdup(or_none(row.advice_name))
            : g_strconcat(row.advice_user, ": ", or_none(row.advice_name), NULL);
    g_autofree char *name = shorten(row.name, REPORT_MOST_CELL_CHARACTERS);
    g_autofree char *kind = *whose ? shorten(whose, REPORT_MOST_CELL_CHARACTERS) : NULL;
    g_autofree char *memory = describe_change(row.advised_memory, row.memory_request, show_memory);
    g_autofree char *limit = describe_change(row.advised_limit, row.limit, show_limit);
    g_autofree char *cpus = describe_change(row.advised_cpus, row.cpus, units_count);
    g_autofree char *gpus = describe_change(row.advised_gpus, row.gpus, units_count);
    report_row(report, &(MendLine){name, kind, memory, limit, cpus, gpus, row.advice_jobs});
}

static int most_unused_first(const void *first, const void *second, void *resource)
{
    const WasteGroup *a = *(WasteGroup *const *)first, *b = *(WasteGroup *const *)second;
    WasteResource which = *(const WasteResource *)resource;
    return compare_numbers(b->totals.of[which].unused, a->totals.of[which].unused);
}

static void draw(Report *report, const Waste *waste, size_t shown)
{
    static const char *const titles[] = {"Unused core-hours", "Unused GB-hours", "Unused GPU-hours",
                                         "Unused time limits"};
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    for (size_t i = 0; i < shown; i++)
        g_ptr_array_add(groups, waste->groups->pdata[i]);
    for (WasteResource resource = 0; resource < WASTE_RESOURCES; resource++) {
        if (!(waste->totals.of[resource].unused > 0))
            continue;
        bool is_share = resource == WASTE_TIME;
        g_ptr_array_sort_with_data(groups, most_unused_first, &resource);
        charts_begin_bars(report, titles[resource],
                          is_share ? "The share of each row's limits that its jobs did not need."
                                   : "The rows that left the most unused.",
                          (Axis){titles[resource], is_share ? AS_SHARE : AS_NUMBER, false});
        for (size_t i = 0; i < MIN(shown, MOST_BARS); i++) {
            const WasteGroup *group = groups->pdata[i];
            Figures figures = figures_of(&group->totals.of[resource]);
            g_autofree char *name = shorten(group->name, MOST_BAR_CHARACTERS);
            if (figures.unused > 0)
                charts_add_bar(report, name, is_share ? figures.share : figures.unused);
        }
    }
}

static void add_facts(Report *report, const JobLog *log, const Waste *waste,
                      const WasteQuery *query, size_t shown)
{
    double first = job_log_at(log, 0)->submit, last = first;
    for (guint i = 0; i < log->jobs->len; i++)
        last = fmax(last, logged_end(job_log_at(log, i)));
    report_number(report, NULL, "Jobs", AS_COUNT, log->jobs->len);
    report_number(report, "span", "Span", AS_SECONDS, last - first);
    report_number(report, "risk", "Stated risk", AS_SHARE, query->risk);
    report_text(report, "by", NULL, waste_grouping_names[query->by]);
    report_number(report, "group_count", NULL, AS_COUNT, (double)waste->group_count);
    g_autofree char *rows =
        g_strdup_printf("the worst %s of %s; --top shows more", units_count((double)shown).text,
                        units_count((double)waste->group_count).text);
    if (shown < waste->group_count)
        report_text(report, NULL, "Rows", rows);
    g_auto(Row) total = row_of(&(WasteGroup){.totals = waste->totals});
    report_single_out(report, total_columns, &total);
}

void waste_report_fill(Report *report, const JobLog *log, const Waste *waste,
                       const WasteQuery *query, size_t shown, bool is_for_json)
{
    shown = MIN(shown, waste->groups->len);
    waste_finding_tell(report, log, &waste->totals, query->risk);
    add_facts(report, log, waste, query, shown);
    draw(report, waste, shown);

    report_table(report, NULL, use_columns[query->by], 0);
    report_caption(report, "Held and not used, the worst first:");
    for (size_t i = 0; i < shown; i++)
        add_use_line(report, waste->groups->pdata[i]);
    if (waste->group_count > 1)
        add_use_line(report, &(WasteGroup){(char *)"(all)", waste->totals, .mend = NULL});

    report_table(report, NULL, mend_columns[query->by], 0);
    report_caption(report, "What to ask for instead, for each row's most wasteful kind of job:");
    bool has_mends = false;
    for (size_t i = 0; i < shown; i++) {
        const WasteGroup *group = waste->groups->pdata[i];
        has_mends |= group->mend != NULL;
        if (group->mend)
            add_mend_line(report, group, query->by);
    }
    if (!has_mends)
        report_finding(report,
                       "No other request is advised: these fit, or too few like jobs have run.");

    report_table(report, "groups", row_columns, 0);
    for (guint i = 0; is_for_json && i < waste->groups->len; i++) {
        g_auto(Row) row = row_of(waste->groups->pdata[i]);
        report_row(report, &row);
    }
}
