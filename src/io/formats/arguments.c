#include "io/formats/arguments.h"

#include <sys/stat.h>

#include "base/units.h"

typedef struct {
    guint32 offset; /* in the text */
    guint32 line;
    guint32 width;
} Row;

typedef struct {
    ArgumentReader *reader;
    GString *text; /* each cell ended by NUL */
    GArray *rows;
    size_t width;
    size_t steps; /* the rows that it and those linked with it have in common */
    bool is_open; /* the reader has more */
    bool is_linked;
} Group;

struct Arguments {
    GArray *groups; /* only the first may be open, since it is the slowest to change */
    GPtrArray *headings;
};

static void group_clear(void *data)
{
    Group *group = data;
    argument_reader_destroy(group->reader);
    g_string_free(group->text, true);
    g_array_unref(group->rows);
}

static Group *group_at(const Arguments *arguments, size_t index)
{
    return &g_array_index(arguments->groups, Group, index);
}

bool arguments_refuse_size(GError **error)
{
    return error_set(error, ERROR_USAGE, "one run takes at most %d jobs and %s of commands",
                     ARGUMENTS_MAX_RECORDS, units_size(ARGUMENTS_MAX_BYTES).text);
}

static bool read_line(Group *group, GError **error)
{
    g_autoptr(GError) failure = NULL;
    const GPtrArray *cells = argument_reader_next(group->reader, &failure);
    size_t line = argument_reader_line(group->reader);
    if (cells && cells->len)
        g_array_append_vals(group->rows,
                            &(Row){(guint32)group->text->len, (guint32)line, cells->len}, 1);
    for (guint i = 0; cells && i < cells->len; i++)
        g_string_append_len(group->text, cells->pdata[i], (gssize)strlen(cells->pdata[i]) + 1);
    group->steps = group->rows->len;
    if (group->rows->len > ARGUMENTS_MAX_RECORDS || group->text->len > ARGUMENTS_MAX_BYTES) {
        arguments_refuse_size(&failure);
        argument_reader_blame(group->reader, line, &failure);
    }
    group->is_open = cells && !failure;
    if (!failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static double count_records(const Arguments *arguments)
{
    double records = 1;
    for (size_t i = 0; i < arguments->groups->len; i++)
        if (!group_at(arguments, i)->is_linked)
            records *= (double)group_at(arguments, i)->steps;
    return records;
}

static bool check_count(const Arguments *arguments, GError **error)
{
    return count_records(arguments) <= ARGUMENTS_MAX_RECORDS ||
           error_set(error, ERROR_USAGE,
                     "the arguments make more than %d jobs, the most for one run",
                     ARGUMENTS_MAX_RECORDS);
}

static bool is_pipe(const Group *group)
{
    struct stat info;
    return !fstat(argument_reader_descriptor(group->reader), &info) && !S_ISREG(info.st_mode);
}

/* Reads at least what shows the group's columns, and adds their headings. */
static bool read_group(Arguments *arguments, Group *group, const ArgumentFormat *format,
                       bool may_stream, GError **error)
{
    const GPtrArray *headings = argument_reader_headings(group->reader);
    bool needs_row = !headings->len && (format->separator || format->is_csv);
    bool streams = may_stream && is_pipe(group);
    while (group->is_open && (!streams || (needs_row && !group->rows->len)))
        if (!read_line(group, error))
            return false;
    group->width = MAX(headings->len, 1);
    for (guint i = 0; i < group->rows->len; i++)
        group->width = MAX(group->width, g_array_index(group->rows, Row, i).width);
    for (size_t i = 0; i < group->width; i++)
        g_ptr_array_add(arguments->headings, i < headings->len ? headings->pdata[i] : (char *)"");
    return true;
}

static void link_groups(Arguments *arguments, bool wraps, Warn warn)
{
    for (size_t first = 0, end; first < arguments->groups->len; first = end) {
        size_t least = group_at(arguments, first)->steps, most = least;
        for (end = first + 1; end < arguments->groups->len && group_at(arguments, end)->is_linked;
             end++) {
            least = MIN(least, group_at(arguments, end)->steps);
            most = MAX(most, group_at(arguments, end)->steps);
        }
        for (size_t i = first; i < end; i++)
            group_at(arguments, i)->steps = wraps && least ? most : least;
        if (least < most && !(wraps && least))
            warn("linked groups have from %zu to %zu arguments, so those after the first %zu are "
                 "left out",
                 least, most, least);
    }
}

Arguments *arguments_new(const ArgumentGroup *groups, size_t count, const ArgumentFormat *format,
                         bool wraps, GError **error)
{
    g_autoptr(Arguments) arguments = g_new(Arguments, 1);
    *arguments = (Arguments){g_array_new(false, false, sizeof(Group)), g_ptr_array_new()};
    g_array_set_clear_func(arguments->groups, group_clear);
    for (size_t i = 0; i < count; i++) {
        ArgumentReader *reader = argument_reader_new(&groups[i], format, error);
        if (!reader)
            return NULL;
        Group group = {reader, g_string_new(""), g_array_new(false, false, sizeof(Row)),
                       .is_open = true, .is_linked = i && groups[i].is_linked};
        g_array_append_val(arguments->groups, group);
        bool may_stream = !i && !(count > 1 && groups[1].is_linked);
        if (!read_group(arguments, group_at(arguments, i), format, may_stream, error))
            return NULL;
    }
    link_groups(arguments, wraps, format->warn);
    return check_count(arguments, error) ? g_steal_pointer(&arguments) : NULL;
}

void arguments_destroy(Arguments *arguments)
{
    if (!arguments)
        return;
    g_array_unref(arguments->groups);
    g_ptr_array_unref(arguments->headings);
    g_free(arguments);
}

bool arguments_read(Arguments *arguments, size_t records, bool waits, GError **error)
{
    Group *first = group_at(arguments, 0);
    while (first->is_open && arguments_count(arguments) < records &&
           (waits || argument_reader_is_ready(first->reader)))
        if (!read_line(first, error) || !check_count(arguments, error))
            return false;
    return true;
}

size_t arguments_count(const Arguments *arguments)
{
    return (size_t)MIN(count_records(arguments), ARGUMENTS_MAX_RECORDS);
}

int arguments_descriptor(const Arguments *arguments)
{
    const Group *first = group_at(arguments, 0);
    return first->is_open ? argument_reader_descriptor(first->reader) : -1;
}

const GPtrArray *arguments_headings(const Arguments *arguments)
{
    return arguments->headings;
}

static Row row_of(const Arguments *arguments, size_t index, size_t record)
{
    for (size_t later = index + 1; later < arguments->groups->len; later++)
        if (!group_at(arguments, later)->is_linked)
            record /= group_at(arguments, later)->steps;
    const Group *group = group_at(arguments, index);
    return g_array_index(group->rows, Row, record % group->steps % group->rows->len);
}

GPtrArray *arguments_records(const Arguments *arguments, size_t first, size_t count, size_t *width)
{
    /* A later row of a pipe can be wider than its first. */
    size_t extra = 0;
    for (size_t record = first; record < first + count; record++)
        extra = MAX(extra + group_at(arguments, 0)->width, row_of(arguments, 0, record).width) -
                group_at(arguments, 0)->width;
    *width = arguments->headings->len + extra;
    GPtrArray *values = g_ptr_array_new();
    for (size_t record = first; record < first + count; record++) {
        for (size_t i = 0; i < arguments->groups->len; i++) {
            const Group *group = group_at(arguments, i);
            Row row = row_of(arguments, i, record);
            char *cell = group->text->str + row.offset;
            for (size_t column = 0; column < group->width + (i ? 0 : extra); column++) {
                g_ptr_array_add(values, column < row.width ? cell : NULL);
                cell += column < row.width ? strlen(cell) + 1 : 0;
            }
        }
    }
    return values;
}

void arguments_blame(const Arguments *arguments, size_t record, GError **error)
{
    for (size_t i = arguments->groups->len; i-- > 0;)
        argument_reader_blame(group_at(arguments, i)->reader, row_of(arguments, i, record).line,
                              error);
}
