#include "io/formats/bitbrains.h"

#include <math.h>

enum {
    TIME,
    CORES,
    USAGE,
    CAPACITY,
    MEMORY,
    MEMORY_REQUEST,
    DISK_READ,
    DISK_WRITE,
    RECEIVED,
    SENT,
    FIELDS
};

static const Heading headings[FIELDS + 1] = {
    [TIME] = {"Timestamp", SHAPE_NUMBER},
    [CORES] = {"CPU cores", SHAPE_NUMBER},
    [USAGE] = {"CPU usage", SHAPE_NUMBER},
    [CAPACITY] = {"CPU capacity provisioned", SHAPE_NUMBER},
    [MEMORY] = {"Memory usage", SHAPE_NUMBER},
    [MEMORY_REQUEST] = {"Memory capacity provisioned", SHAPE_NUMBER},
    [DISK_READ] = {"Disk read throughput", SHAPE_NUMBER},
    [DISK_WRITE] = {"Disk write throughput", SHAPE_NUMBER},
    [RECEIVED] = {"Network received throughput", SHAPE_NUMBER},
    [SENT] = {"Network transmitted throughput", SHAPE_NUMBER},
};

const Dialect bitbrains_dialect = {.headings = headings, .is_unquoted = true};

/* Finds the column in percent, of two whose headings differ only in their unit. */
static int percent_column(const Header *header)
{
    for (size_t i = 0; i < header->count; i++)
        if (header->fields[i] == USAGE && strchr(header->names[i], '%'))
            return (int)i;
    return -1;
}

/* As published it is seconds, though the heading says ms. */
static bool cell_timestamp(const char *text, Spelling *spelling, double *seconds, GError **error)
{
    spelling->unit = NULL;
    bool is_time = cell_time(text, spelling, seconds, error);
    *seconds /= *seconds > INTAKE_LATEST_TIME ? 1000 : 1;
    return is_time;
}

static char *machine_name(const char *path)
{
    char *name = g_path_get_basename(path), *suffix = strcasestr(name, ".csv");
    if (suffix && suffix > name)
        *suffix = '\0';
    return name;
}

bool bitbrains_read(Rows *rows, Intake *intake, GError **error)
{
    int percent = percent_column(rows_header(rows)), places[FIELDS];
    const int needed[] = {TIME, CORES, USAGE, percent < 0 ? CAPACITY : -1, -1};
    if (!rows_require(rows, needed, error))
        return false;
    for (int field = MEMORY; field < FIELDS; field++) {
        const char *name = field == MEMORY           ? TRACE_MEMORY
                           : field == MEMORY_REQUEST ? TRACE_MEMORY_REQUEST
                                                     : headings[field].name;
        places[field] = rows_has(rows, field) ? collector_series(intake->collector, name) : -1;
    }
    g_autofree char *name = machine_name(intake->file);
    while (!intake->is_full && rows_next(rows, error)) {
        UsageSample sample = usage_sample_blank();
        sample.task = sample.name = name;
        sample.time = rows_value(rows, TIME, cell_timestamp);
        sample.request = rows_value(rows, CORES, cell_number);
        double share = percent < 0 ? rows_value(rows, USAGE, cell_number) /
                                         rows_value(rows, CAPACITY, cell_number)
                                   : rows_value_at(rows, (size_t)percent, cell_number) / 100;
        sample.cpu = isfinite(share) ? share * sample.request : NAN;
        for (int field = MEMORY; field < FIELDS; field++)
            if (places[field] >= 0)
                sample.series[places[field]] = 1024 * rows_value(rows, field, cell_number);
        if (rows_is_sound(rows))
            intake_offer(intake, &sample, rows_line(rows));
    }
    return !*error;
}
