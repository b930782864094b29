#include "io/formats/rows.h"

#include <math.h>

#include "io/formats/align.h"

/* A judgement: a row with more lines has a quote that is never closed. */
#define MOST_LINES_IN_ROW 1000

struct Rows {
    Source *source;
    Reading *reading;
    Header *header;
    Aligner *aligner;
    Spelling spelling;
    bool is_csv;
    bool breaks_inside; /* a column before the last may have newlines */
    GString *text;
    size_t line;
    bool is_broken; /* the text has several lines, and no quotes say so */
    Cells *cells;
    Cells *trial;
    size_t trial_line; /* the line that the trial cells are of, or 0 */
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
                   .aligner = aligner_new(header),
                   .spelling = {.separator = *separator, .dates = reading->dates},
                   .text = g_string_new(""),
                   .cells = cells_new(),
                   .trial = cells_new()};
    /* Commas, semicolons or quoted headings mean that a spreadsheet may have saved it. Between
     * tabs, a cell's quotes are taken off only where they enclose all of it. */
    rows->is_csv = !separator[1] && *separator != ' ' &&
                   (!header->dialect->is_unquoted || strchr(",;", *separator) ||
                    (*separator != '\t' && header->text && *header->text == '"'));
    for (size_t i = 0; i + 1 < header->count; i++)
        rows->breaks_inside |= header_may_break(header, i);
    return rows;
}

void rows_destroy(Rows *rows)
{
    if (!rows)
        return;
    aligner_destroy(rows->aligner);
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

int rows_first(const Rows *rows, const int *fields)
{
    int first = -1;
    for (const int *field = fields; *field >= 0; field++) {
        if (rows->header->is_mapped[*field])
            return *field;
        first = first < 0 && rows_has(rows, *field) ? *field : first;
    }
    return first < 0 ? *fields : first;
}

bool rows_require(const Rows *rows, const int *fields, GError **error)
{
    while (*fields >= 0 && rows_has(rows, *fields))
        fields++;
    if (*fields < 0)
        return true;
    g_autofree char *name = dialect_name(rows->header->dialect, *fields);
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
    /* Text that was pasted from a ticket may end in a fence. */
    return !*at || g_str_equal(line, "```") || (header->text && g_str_equal(line, header->text));
}

/* Splits the line into the trial cells. */
static bool starts_row(Rows *rows, const char *line)
{
    rows->trial_line = 0;
    if (!split(rows, line, rows->trial))
        return false;
    rows->trial_line = rows->header->separator ? source_line_number(rows->source) : 0;
    for (size_t i = 0; !rows->header->separator && i < rows->header->count; i++)
        cells_tidy(rows->trial, i);
    return aligner_starts_row(rows->aligner, rows->trial);
}

/* Whether the row so far must have stopped within a column that may have newlines. */
static bool is_unfinished(const Rows *rows)
{
    const Header *header = rows->header;
    size_t count = cells_count(rows->cells);
    if (count >= header->count)
        return rows->breaks_inside && !aligner_is_row(rows->aligner, rows->cells);
    for (size_t i = 0; i < count; i++)
        if (header_may_break(header, i))
            return true;
    return false;
}

typedef enum {
    NEXT_IS_APART,
    NEXT_CONTINUES,
    NEXT_IS_UNREAD, /* it continues a column that is not read */
} NextLine;

/* Whether next is the rest of some text that had a newline in it, where nothing is quoted. A line
 * that looks like a piece of another row is left to be refused as such. */
static NextLine judge_next(Rows *rows, const char *next)
{
    const Header *header = rows->header;
    size_t last = header->count - 1;
    if (header->text && g_str_equal(next, header->text))
        return NEXT_IS_APART;
    if (!header->separator) {
        bool goes_on = rows->text->len < g_array_index(header->ends, size_t, last) &&
                       !is_filler(rows, next) && !starts_row(rows, next);
        return goes_on ? NEXT_CONTINUES : NEXT_IS_APART;
    }
    bool is_short = cells_count(rows->cells) < header->count;
    if (!is_short && !rows->breaks_inside && !header_may_break(header, last))
        return NEXT_IS_APART;
    bool starts = starts_row(rows, next);
    if (starts && cells_count(rows->trial) >= header->named)
        return NEXT_IS_APART;
    if (is_unfinished(rows)) {
        bool has_id = starts && cells_count(rows->trial) > 1 && *header->shapes == SHAPE_NUMBER;
        return has_id || (rows->is_csv && is_filler(rows, next)) ? NEXT_IS_APART : NEXT_CONTINUES;
    }
    if (is_short || !header_may_break(header, last) || starts ||
        aligner_ends_row(rows->aligner, rows->trial))
        return NEXT_IS_APART;
    if (!header_reads_whole(header, last))
        return NEXT_IS_UNREAD;
    return is_filler(rows, next) ? NEXT_IS_APART : NEXT_CONTINUES;
}

/* Most rows were already split, to see that they did not continue the one before. */
static bool split_text(Rows *rows)
{
    if (rows->trial_line != rows->line)
        return split(rows, rows->text->str, rows->cells);
    Cells *spare = rows->cells;
    rows->cells = rows->trial;
    rows->trial = spare;
    rows->trial_line = 0;
    return true;
}

/* Gathers the lines of one row, and splits it. */
static bool gather(Rows *rows, const char *line, GError **error)
{
    g_string_assign(rows->text, line);
    rows->line = source_line_number(rows->source);
    rows->is_broken = false;
    for (size_t lines = 1;; lines++) {
        bool is_open = !split_text(rows) && rows->is_csv;
        if (!is_open && !rows->header->dialect->is_unquoted)
            return true;
        bool has_room = lines < MOST_LINES_IN_ROW && rows->text->len < SOURCE_LINE_BYTES / 16;
        const char *next = has_room ? source_line(rows->source, error) : NULL;
        NextLine verdict = !next     ? NEXT_IS_APART
                           : is_open ? NEXT_CONTINUES
                                     : judge_next(rows, next);
        if (verdict == NEXT_CONTINUES) {
            g_string_append(g_string_append_c(rows->text, '\n'), next);
            rows->is_broken |= !is_open;
        }
        if (verdict != NEXT_IS_APART)
            continue;
        if (next)
            source_put_back(rows->source);
        if (is_open)
            rows_refuse(rows, "has a quote that is never closed");
        return !*error;
    }
}

static void check_breaks(Rows *rows)
{
    const Header *header = rows->header;
    for (size_t i = 0; i < header->count && !rows->flaw; i++) {
        if (!strchr(cells_tidy(rows->cells, i), '\n'))
            continue;
        if (!header_may_break(header, i))
            rows_refuse(rows, "is cut short in %.60s", header->names[i]);
        else if (header_reads_whole(header, i) && i + 1 == header->count)
            rows_doubt(rows, "a name or command that seems to go on in the next line");
    }
}

static void fit_to_header(Rows *rows)
{
    const Header *header = rows->header;
    size_t count = cells_count(rows->cells), filled = count;
    while (filled > header->count && !*cells_at(rows->cells, filled - 1))
        filled--;
    Alignment alignment = count > header->count && header->dialect->is_unquoted
                              ? aligner_mend(rows->aligner, rows->cells)
                              : ALIGN_FAILED;
    if (count < header->named || (filled > header->count && alignment == ALIGN_FAILED))
        rows_refuse(rows, "has %zu columns, where the header has %zu%s", count, header->named,
                    count < header->named ? "; is it cut?" : "");
    if (rows->is_broken)
        check_breaks(rows);
    for (size_t i = 0; i < header->count; i++)
        if (header->fields[i] >= 0)
            cells_tidy(rows->cells, i);
    if (alignment == ALIGN_DOUBTFUL)
        rows_doubt(rows, "two readings are possible, since some text holds the separator; brim "
                         "took the likelier, and a --delimiter for sacct that no text has would "
                         "settle it");
    else if (header->dialect->is_unquoted && !rows->flaw)
        aligner_learn(rows->aligner, rows->cells);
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

void rows_doubt(Rows *rows, const char *reason)
{
    reading_doubt(rows->reading, reason, source_name(rows->source), rows->line);
}

void rows_skip(Rows *rows, const char *reason)
{
    reading_skip(rows->reading, reason, source_name(rows->source), rows->line);
}
