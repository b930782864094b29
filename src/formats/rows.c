#include "formats/rows.h"

#include <math.h>

#include "formats/align.h"

#define MOST_LINES_IN_ROW 1000

struct Rows {
    Source *source;
    Reading *reading;
    Header *header;
    Spelling spelling;
    bool is_csv;
    GString *text;
    size_t line;
    Cells *cells;
    Cells *trial;
    GError *flaw;
};

Rows *rows_open(Source *source, const Dialect *const *dialects, Reading *reading, GError **error)
{
    Header *header = header_find(source, dialects, reading, error);
    if (!header)
        return NULL;
    const char *separator = header->separator ? header->separator : " ";
    Rows *rows = g_new(Rows, 1);
    *rows = (Rows){.source = source,
                   .reading = reading,
                   .header = header,
                   .spelling = {.separator = *separator, .dates = reading->dates},
                   .text = g_string_new(""),
                   .cells = cells_new(),
                   .trial = cells_new()};
    /* Commas, semicolons or quoted headings mean that a spreadsheet may have saved it. Between
     * tabs, a cell's quotes are taken off only where they enclose all of it. */
    rows->is_csv = !separator[1] && *separator != ' ' &&
                   (!header->dialect->is_unquoted || strchr(",;", *separator) ||
                    (*separator != '\t' && header->text && *header->text == '"'));
    return rows;
}

void rows_destroy(Rows *rows)
{
    if (!rows)
        return;
    header_destroy(rows->header);
    g_string_free(rows->text, true);
    cells_destroy(rows->cells);
    cells_destroy(rows->trial);
    g_clear_error(&rows->flaw);
    g_free(rows);
}

const Header *rows_header(const Rows *rows)
{
    return rows->header;
}

bool rows_has(const Rows *rows, int field)
{
    return rows->header->columns[field] >= 0;
}

bool rows_require(const Rows *rows, const int *fields, GError **error)
{
    while (*fields >= 0 && rows_has(rows, *fields))
        fields++;
    if (*fields < 0)
        return true;
    const char *name = rows->header->dialect->headings[*fields].name;
    error_set(error, ERROR_USAGE,
              "has no column '%s'; if it has another heading, give --columns %s=HEADING", name,
              name);
    return source_blame(rows->source, rows->header->line, error);
}

/* False if the text cannot be a whole row. */
static bool split(const Rows *rows, const char *text, Cells *cells)
{
    const Header *header = rows->header;
    if (!header->separator)
        return cells_split_fixed(cells, text, (const size_t *)header->ends->data, header->count);
    if (rows->is_csv)
        return cells_split_quoted(cells, text, *header->separator);
    cells_split(cells, text, header->separator);
    return true;
}

static bool is_filler(const Rows *rows, const char *line)
{
    const Header *header = rows->header;
    const char *at = line;
    while (*at && (strchr(" \t\"-", *at) || (header->separator && strchr(header->separator, *at))))
        at++;
    if (*line == '#')
        return !header->separator || !strstr(line, header->separator) || line[1] == ' ';
    return !*at || (header->text && g_str_equal(line, header->text));
}

static bool starts_row(const Rows *rows, const char *line, bool must_be_whole)
{
    const Header *header = rows->header;
    if (!split(rows, line, rows->trial) ||
        (must_be_whole && cells_count(rows->trial) < header->count))
        return false;
    bool has_number = false;
    for (size_t i = 0; i < MIN(header->count, cells_count(rows->trial)); i++) {
        const char *cell = cells_tidy(rows->trial, i);
        if (header_shape(header, i) == SHAPE_FREE && (has_number || header->fields[i] >= 0))
            return has_number || cells_count(rows->trial) >= header->count;
        if (!align_fits(header, i, cell))
            return false;
        has_number |= header_shape(header, i) == SHAPE_NUMBER && *cell;
    }
    return has_number;
}

/* Whether next is the rest of some text that had a newline in it, where nothing is quoted. */
static bool continues_row(const Rows *rows, const char *next)
{
    const Header *header = rows->header;
    size_t cells = cells_count(rows->cells);
    if (header->text && g_str_equal(next, header->text))
        return false;
    if (!header->separator)
        return rows->text->len < g_array_index(header->ends, size_t, header->count - 1) &&
               !is_filler(rows, next) && !starts_row(rows, next, true);
    if (cells < header->count)
        return !starts_row(rows, next, true);
    return header_shape(header, header->count - 1) == SHAPE_FREE && !is_filler(rows, next) &&
           !starts_row(rows, next, false);
}

/* Gathers the lines of one row, and splits it. */
static bool gather(Rows *rows, const char *line, GError **error)
{
    g_string_assign(rows->text, line);
    rows->line = source_line_number(rows->source);
    for (size_t lines = 1;; lines++) {
        bool is_open = !split(rows, rows->text->str, rows->cells) && rows->is_csv;
        if (!is_open && !rows->header->dialect->is_unquoted)
            return true;
        bool has_room = lines < MOST_LINES_IN_ROW && rows->text->len < SOURCE_LINE_BYTES / 16;
        const char *next = has_room ? source_line(rows->source, error) : NULL;
        if (next && (is_open || continues_row(rows, next))) {
            g_string_append(g_string_append_c(rows->text, '\n'), next);
            continue;
        }
        if (next)
            source_put_back(rows->source);
        if (is_open)
            rows_refuse(rows, "has a quote that is never closed");
        return !*error;
    }
}

static void fit_to_header(Rows *rows)
{
    const Header *header = rows->header;
    size_t count = cells_count(rows->cells), filled = count;
    while (filled > header->count && !*cells_at(rows->cells, filled - 1))
        filled--;
    size_t named = header->count;
    while (named && !*header->names[named - 1])
        named--;
    bool is_aligned =
        count > header->count && header->dialect->is_unquoted && align_cells(header, rows->cells);
    if (count < named || (filled > header->count && !is_aligned))
        rows_refuse(rows, "has %zu columns, where the header has %zu", count, named);
    for (size_t i = 0; i < header->count; i++)
        if (header->fields[i] >= 0)
            cells_tidy(rows->cells, i);
}

bool rows_next(Rows *rows, GError **error)
{
    for (;;) {
        if (rows->flaw) {
            g_propagate_error(error, g_steal_pointer(&rows->flaw));
            if (!reading_forgive(rows->reading, source_name(rows->source), rows->line, error))
                return false;
        }
        const char *line = source_line(rows->source, error);
        if (line && is_filler(rows, line))
            continue;
        if (!line || !gather(rows, line, error))
            return false;
        fit_to_header(rows);
        if (!rows->flaw)
            return true;
    }
}

size_t rows_line(const Rows *rows)
{
    return rows->line;
}

size_t rows_width(const Rows *rows)
{
    return cells_count(rows->cells);
}

const char *rows_text(const Rows *rows, int field)
{
    return rows_has(rows, field) ? cells_at(rows->cells, (size_t)rows->header->columns[field]) : "";
}

double rows_value_at(Rows *rows, size_t column, CellParser *parse)
{
    double value = NAN;
    if (rows->flaw)
        return NAN;
    const char *text = rows->header->fields[column] >= 0 ? cells_at(rows->cells, column)
                                                         : cells_tidy(rows->cells, column);
    rows->spelling.unit = rows->header->units[column];
    if (parse(text, &rows->spelling, &value, &rows->flaw))
        return value;
    g_prefix_error(&rows->flaw, "%.60s: ", rows->header->names[column]);
    return NAN;
}

double rows_value(Rows *rows, int field, CellParser *parse)
{
    return rows_has(rows, field) ? rows_value_at(rows, (size_t)rows->header->columns[field], parse)
                                 : NAN;
}

void rows_refuse(Rows *rows, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!rows->flaw)
        rows->flaw = g_error_new_valist(BRIM_ERROR, ERROR_USAGE, format, arguments);
    va_end(arguments);
}

bool rows_is_sound(const Rows *rows)
{
    return !rows->flaw;
}

void rows_skip(Rows *rows, const char *reason)
{
    reading_skip(rows->reading, reason, source_name(rows->source), rows->line);
}
