#include "io/formats/usage_csv.h"

#include <math.h>

#include "base/command.h"
#include "io/formats/csv_out.h"

enum {
    TASK,
    TIME,
    CPU,
    REQUEST,
    NAME,
    USER,
    MACHINE,
    MEMORY,
    MEMORY_REQUEST,
    DEADLINE,
    FIELDS
};

static const Heading headings[FIELDS + 1] = {
    [TASK] = {"task", SHAPE_WORD},
    [TIME] = {"time", SHAPE_NUMBER},
    [CPU] = {"cpu", SHAPE_NUMBER},
    [REQUEST] = {"request", SHAPE_NUMBER},
    [NAME] = {"name", SHAPE_FREE},
    [USER] = {"user", SHAPE_WORD},
    [MACHINE] = {"machine", SHAPE_WORD},
    [MEMORY] = {TRACE_MEMORY, SHAPE_NUMBER},
    [MEMORY_REQUEST] = {TRACE_MEMORY_REQUEST, SHAPE_NUMBER},
    [DEADLINE] = {TRACE_DEADLINE, SHAPE_NUMBER},
};

const Dialect usage_csv_dialect = {.headings = headings};

static bool is_percent_of(const char *unit, const char *wholes)
{
    return unit && (g_str_has_prefix(unit, "% of ") || g_str_has_prefix(unit, "percent of ")) &&
           command_word_in(strrchr(unit, ' ') + 1, wholes);
}

static bool is_percent_of_core(const char *unit)
{
    return is_percent_of(unit, " core cpu vcpu ");
}

static bool is_percent_of_request(const char *unit)
{
    return is_percent_of(unit, " request requests ");
}

static double cores_in(const char *unit)
{
    if (!unit || command_word_in(unit, " core cores cpu cpus vcpu vcpus "))
        return 1;
    if (command_word_in(unit, " n nanocore nanocores "))
        return 1e-9;
    return command_word_in(unit, " m mcpu mcores millicpu millicore millicores ") ? 1e-3 : NAN;
}

/* Also 250m or 250000000n, as Kubernetes writes a quarter of a core. */
static bool cell_cores(const char *text, Spelling *spelling, double *cores, GError **error)
{
    size_t digits = strspn(text, G_CSET_DIGITS);
    const char *suffix = text + digits;
    if (!digits || !command_word_in(suffix, " m u n "))
        return cell_number(text, spelling, cores, error) &&
               cell_convert(cores, cores_in(spelling->unit), "cores or millicores", error);
    *cores = g_ascii_strtod(text, NULL) / (*suffix == 'm' ? 1e3 : *suffix == 'u' ? 1e6 : 1e9);
    return true;
}

/* Under a heading that says percent, a cell may say so again. */
static bool cell_percent(const char *text, Spelling *spelling, double *share, GError **error)
{
    g_autofree char *bare =
        g_strchomp(g_strndup(text, strlen(text) - (g_str_has_suffix(text, "%") ? 1 : 0)));
    bool is_number = cell_number(bare, spelling, share, error);
    *share /= 100;
    return is_number;
}

static bool cell_sample_time(const char *text, Spelling *spelling, double *seconds, GError **error)
{
    if (!cell_time(text, spelling, seconds, error))
        return false;
    /* Converting from a smaller unit leaves an error in the last digit. */
    if (spelling->unit)
        *seconds = round(*seconds * 1e6) / 1e6;
    return !(fabs(*seconds) > INTAKE_LATEST_TIME) ||
           error_set(error, ERROR_USAGE,
                     "'%.60s' cannot be in %s; give its unit in the heading, as `time [ms]`, `time "
                     "[us]` or `time [ns]`, or with --columns 'time [ms]=HEADING'",
                     text, spelling->unit ? "that unit" : "seconds");
}

/* A column of the user's own may hold anything. */
static bool cell_any_number(const char *text, Spelling *spelling, double *value,
                            GError **error G_GNUC_UNUSED)
{
    Spelling own = *spelling;
    if (!cell_number(text, &own, value, NULL))
        *value = NAN;
    return true;
}

typedef struct {
    size_t column;
    int place; /* in a sample; -1 until the column has shown a number */
} Further;

static void read_series(Rows *rows, Intake *intake, GArray *furthers, UsageSample *sample)
{
    const Header *header = rows_header(rows);
    for (guint i = 0; i < furthers->len; i++) {
        Further *further = &g_array_index(furthers, Further, i);
        int field = header->fields[further->column];
        double value = rows_value_at(rows, further->column,
                                     field < 0           ? cell_any_number
                                     : field == DEADLINE ? cell_duration
                                                         : cell_size);
        if (further->place < 0 && !isnan(value))
            further->place =
                collector_series(intake->collector,
                                 field < 0 ? header->names[further->column] : headings[field].name);
        if (further->place >= 0)
            sample->series[further->place] = value;
    }
}

static GArray *further_columns(const Header *header)
{
    GArray *furthers = g_array_new(false, false, sizeof(Further));
    for (int field = MEMORY; field <= DEADLINE; field++)
        if (header->columns[field] >= 0)
            g_array_append_vals(furthers, &(Further){(size_t)header->columns[field], -1}, 1);
    for (size_t i = 0; i < header->count; i++)
        if (header->fields[i] < 0 && *header->names[i])
            g_array_append_vals(furthers, &(Further){i, -1}, 1);
    return furthers;
}

/* Names all that are missing, so that one more try is enough. */
static bool check_columns(const Rows *rows, const Intake *intake, GError **error)
{
    const Header *header = rows_header(rows);
    g_autoptr(GString) names = g_string_new(""), mapping = g_string_new("");
    bool needs_request = isnan(intake->request) && !rows_has(rows, REQUEST);
    for (int field = TASK; field <= (needs_request ? REQUEST : CPU); field++) {
        if (rows_has(rows, field))
            continue;
        g_string_append_printf(names, "%s'%s'", names->len ? " or " : "", headings[field].name);
        g_string_append_printf(mapping, "%s%s=HEADING", mapping->len ? "," : "",
                               headings[field].name);
    }
    if (names->len)
        return error_set(error, ERROR_USAGE,
                         "%s:%zu: has no column %s; map your headings with --columns %s%s",
                         intake->file, header->line, names->str, mapping->str,
                         needs_request ? ", or give all tasks one --request" : "");
    const char *unit = header->units[header->columns[CPU]];
    if (unit && (strchr(unit, '%') || strstr(unit, "percent")) && !is_percent_of_core(unit) &&
        !is_percent_of_request(unit))
        return error_set(
            error, ERROR_USAGE,
            "%s:%zu: has CPU use in percent; say of what in the heading, as `cpu (%% of "
            "a core)` or `cpu (%% of request)`, or with --columns 'cpu (%% of a "
            "core)=HEADING'",
            intake->file, header->line);
    return true;
}

static double read_cpu(Rows *rows, const Intake *intake, double request)
{
    const Header *header = rows_header(rows);
    const char *unit = header->units[header->columns[CPU]];
    if (is_percent_of_request(unit))
        return rows_value(rows, CPU, cell_percent) * (request > 0 ? request : intake->request);
    return rows_value(rows, CPU, is_percent_of_core(unit) ? cell_percent : cell_cores);
}

bool usage_csv_read(Rows *rows, Intake *intake, GError **error)
{
    const Header *header = rows_header(rows);
    if (!check_columns(rows, intake, error))
        return false;
    g_autoptr(GArray) furthers = further_columns(header);
    g_autoptr(GString) name = g_string_new("");
    while (!intake->is_full && rows_next(rows, error)) {
        UsageSample sample = usage_sample_blank();
        sample.task = rows_text(rows, TASK);
        sample.machine = rows_text(rows, MACHINE);
        if (g_string_assign(name, rows_text(rows, USER))->len)
            g_string_append_c(name, '/');
        sample.name = g_string_append(name, rows_text(rows, NAME))->str;
        sample.time = rows_value(rows, TIME, cell_sample_time);
        sample.request = rows_value(rows, REQUEST, cell_cores);
        sample.cpu = read_cpu(rows, intake, sample.request);
        read_series(rows, intake, furthers, &sample);
        if (rows_is_sound(rows))
            intake_offer(intake, &sample, rows_line(rows));
    }
    return !*error;
}

void usage_csv_write_header(FILE *file)
{
    fputs("task,time,cpu,request,name,memory\n", file);
}

void usage_csv_write(FILE *file, const UsageSample *sample)
{
    csv_out_text(file, sample->task);
    csv_out_exact(file, sample->time);
    csv_out_exact(file, sample->cpu);
    csv_out_exact(file, sample->request);
    fputc(',', file);
    csv_out_text(file, sample->name);
    csv_out_exact(file, sample->series[0]);
    fputc('\n', file);
}
