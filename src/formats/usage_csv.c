#include "formats/usage_csv.h"

#include <math.h>

#include "formats/csv_out.h"
#include "model/command.h"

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

const Dialect usage_csv_dialect = {headings, false};

static double cores_in(const char *unit)
{
    if (!unit || command_word_in(unit, " core cores cpu cpus vcpu vcpus "))
        return 1;
    return command_word_in(unit, " m mcpu mcores millicpu millicore millicores ") ? 1e-3 : NAN;
}

/* Also 250m, as Kubernetes writes a quarter of a core. */
static bool cell_cores(const char *text, Spelling *spelling, double *cores, GError **error)
{
    size_t digits = strspn(text, G_CSET_DIGITS);
    if (!digits || !g_str_equal(text + digits, "m"))
        return cell_number(text, spelling, cores, error) &&
               cell_convert(cores, cores_in(spelling->unit), "cores or millicores", error);
    *cores = g_ascii_strtod(text, NULL) / 1000;
    return true;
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

bool usage_csv_read(Rows *rows, Intake *intake, GError **error)
{
    const Header *header = rows_header(rows);
    const int needed[] = {TASK, TIME, CPU, isnan(intake->request) ? REQUEST : -1, -1};
    if (!rows_require(rows, needed, error))
        return false;
    if (strchr(header->names[header->columns[CPU]], '%'))
        return error_set(error, ERROR_USAGE, "%s:%zu: has CPU use in percent; it must be in cores",
                         intake->file, header->line);
    g_autoptr(GArray) furthers = further_columns(header);
    g_autoptr(GString) name = g_string_new("");
    while (!intake->is_full && rows_next(rows, error)) {
        UsageSample sample = usage_sample_blank();
        sample.task = rows_text(rows, TASK);
        sample.machine = rows_text(rows, MACHINE);
        if (g_string_assign(name, rows_text(rows, USER))->len)
            g_string_append_c(name, '/');
        sample.name = g_string_append(name, rows_text(rows, NAME))->str;
        sample.time = rows_value(rows, TIME, cell_time);
        sample.cpu = rows_value(rows, CPU, cell_cores);
        sample.request = rows_value(rows, REQUEST, cell_cores);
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
