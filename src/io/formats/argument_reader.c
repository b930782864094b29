#include "io/formats/argument_reader.h"

#include "io/formats/source.h"
#include "io/formats/split.h"
#include "io/formats/text.h"

/* How many lines are searched for the header. A judgement: it covers a title, or the settings that
 * instruments write above their table. */
#define MOST_LINES_ABOVE 50
/* A row that is longer has a quote that is never closed, since Linux takes no such argument. */
#define LONGEST_OPEN_ROW ((size_t)128 << 10)
/* What spreadsheets put between cells. */
#define SHEET_SEPARATORS ",\t;|"

struct ArgumentReader {
    ArgumentGroup group; /* the words that are left */
    ArgumentFormat format;
    Source *source;  /* NULL for words */
    GPtrArray *held; /* the lines that the search for the header has read */
    size_t lines;    /* how many have been taken */
    size_t row_line;
    GString *row; /* its text, which may go on in the next line */
    GRegex *pattern;
    Cells *split;
    GPtrArray *cells;
    GPtrArray *headings;
    char separator[2]; /* empty if there is a pattern, or only one column */
    bool reads_quotes;
    bool has_told_of_quotes;
};

static void say_at(const ArgumentReader *reader, size_t line, const char *text)
{
    if (reader->source)
        reader->format.warn("%s:%zu: %s", source_name(reader->source), line, text);
    else
        reader->format.warn("%s", text);
}

static const char *next_line(ArgumentReader *reader, GError **error)
{
    size_t index = reader->lines++;
    if (!reader->source)
        return index < reader->group.count ? reader->group.words[index] : NULL;
    return index < reader->held->len ? reader->held->pdata[index]
                                     : source_line(reader->source, error);
}

static bool is_continued(const GString *command)
{
    size_t backslashes = 0;
    while (backslashes < command->len && command->str[command->len - 1 - backslashes] == '\\')
        backslashes++;
    return backslashes % 2;
}

static void end_command(GString *command, GPtrArray *cells)
{
    while (command->len && g_ascii_isspace(command->str[command->len - 1])) {
        char space = command->str[command->len - 1];
        if (is_continued(g_string_truncate(command, command->len - 1))) {
            g_string_append_c(command, space);
            break;
        }
    }
    if (command->len)
        g_ptr_array_add(cells, g_strdup(command->str));
    g_string_truncate(command, 0);
}

/* Joins the lines that a shell would join. It stops once the command is too long to run. */
static void add_command_line(GString *command, GPtrArray *cells, const char *line)
{
    if (command->len)
        g_string_truncate(command, command->len - 1);
    else if (*(line += strspn(line, " \t\f")) == '#')
        return;
    if (!is_continued(g_string_append(command, line)) || command->len > SOURCE_LINE_BYTES)
        end_command(command, cells);
}

/* Replaces the cells. False if a quote is left open. */
static bool split(ArgumentReader *reader, const char *text)
{
    g_ptr_array_set_size(reader->cells, 0);
    if (reader->pattern && !*reader->separator) {
        g_auto(GStrv) cells = g_regex_split(reader->pattern, text, 0);
        for (char **cell = cells; cell && *cell; cell++)
            g_ptr_array_add(reader->cells, text_trim(g_strdup(*cell)));
        return true;
    }
    if (!*reader->separator) {
        g_ptr_array_add(reader->cells, g_strdup(text));
        return true;
    }
    if (!reader->reads_quotes || !strchr(text, '"'))
        cells_split(reader->split, text, reader->separator);
    else if (!cells_split_quoted(reader->split, text, *reader->separator))
        return false;
    for (size_t i = 0; i < cells_count(reader->split); i++)
        g_ptr_array_add(reader->cells, text_trim(g_strdup(cells_at(reader->split, i))));
    return true;
}

/* How many cells there are up to the last that has text. */
static guint filled_width(const GPtrArray *cells)
{
    guint width = cells->len;
    while (width && !*(const char *)cells->pdata[width - 1])
        width--;
    return width;
}

static bool repeats_header(const ArgumentReader *reader)
{
    const GPtrArray *headings = reader->headings;
    bool is_same = headings->len > 1 && filled_width(reader->cells) == headings->len;
    for (guint i = 0; is_same && i < headings->len; i++)
        is_same = g_str_equal(headings->pdata[i], reader->cells->pdata[i]);
    return is_same;
}

/* Drops a row that only fills the table, and refuses one that does not fit its header. */
static bool fit_row(ArgumentReader *reader, GError **error)
{
    GPtrArray *cells = reader->cells;
    guint columns = reader->headings->len, width = filled_width(cells);
    bool is_alone = columns > 1 && cells->len == 1;
    if (!width || repeats_header(reader) || (is_alone && *(const char *)cells->pdata[0] == '#')) {
        g_ptr_array_set_size(cells, 0);
    } else if (columns && (width > columns || is_alone)) {
        error_set(error, ERROR_USAGE, "has %u cell%s, and the header has %u; %s", width,
                  width == 1 ? "" : "s", columns,
                  is_alone ? "start a note with #"
                           : "check --colsep, and put quotes around a cell with the separator");
        return argument_reader_blame(reader, argument_reader_line(reader), error);
    } else if (columns && cells->len > columns) {
        g_ptr_array_set_size(cells, (gint)columns);
    }
    return true;
}

static bool refuse_open_quote(const ArgumentReader *reader, GError **error)
{
    error_set(error, ERROR_USAGE, "has a quote that is never closed");
    return argument_reader_blame(reader, argument_reader_line(reader), error);
}

static bool add_row_line(ArgumentReader *reader, const char *line, GError **error)
{
    const ArgumentFormat *format = &reader->format;
    bool goes_on = reader->row->len, keeps_blanks = format->is_null || !reader->source;
    if (!goes_on && !keeps_blanks && !line[strspn(line, " \t")])
        return true;
    if (goes_on)
        g_string_append(g_string_append_c(reader->row, '\n'), line);
    /* Only a line with a quote can close one, and splitting again for each would be slow. */
    if ((goes_on && !strchr(line, '"')) || !split(reader, goes_on ? reader->row->str : line)) {
        if (!goes_on)
            g_string_assign(reader->row, line);
        return reader->row->len <= LONGEST_OPEN_ROW || refuse_open_quote(reader, error);
    }
    g_string_truncate(reader->row, 0);
    for (guint i = 0; format->separator && !reader->reads_quotes && i < reader->cells->len; i++) {
        if (*(const char *)reader->cells->pdata[i] != '"' || reader->has_told_of_quotes)
            continue;
        say_at(reader, reader->row_line, "quotes stay in the arguments; --csv takes them off");
        reader->has_told_of_quotes = true;
    }
    bool is_sheet = format->is_csv || (format->has_header && reader->source);
    return !is_sheet || fit_row(reader, error);
}

const GPtrArray *argument_reader_next(ArgumentReader *reader, GError **error)
{
    g_ptr_array_set_size(reader->cells, 0);
    g_autoptr(GError) failure = NULL;
    const char *line = next_line(reader, &failure);
    if (!reader->row->len)
        reader->row_line = reader->lines;
    if (line && reader->format.is_job_file)
        add_command_line(reader->row, reader->cells, line);
    else if (line)
        add_row_line(reader, line, &failure);
    else if (!failure && reader->format.is_job_file)
        end_command(reader->row, reader->cells);
    else if (!failure && reader->row->len)
        refuse_open_quote(reader, &failure);
    if (!failure)
        return line || reader->cells->len ? reader->cells : NULL;
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

static void use_separator(ArgumentReader *reader, char separator)
{
    *reader->separator = separator;
    reader->reads_quotes =
        separator && (reader->format.is_csv || (reader->format.has_header && reader->source &&
                                                strchr(SHEET_SEPARATORS, separator)));
}

/* How many of the cells are named in the command. With NULL for the cells, whether any could be. */
static size_t count_named(const ArgumentReader *reader, const GPtrArray *cells)
{
    const char *const *command = reader->format.has_header ? reader->format.command : NULL;
    size_t count = 0;
    for (guint i = 0; command && i < (cells ? cells->len : 1); i++) {
        const char *const *word = command;
        while (*word && !place_is_named(*word, cells ? cells->pdata[i] : NULL))
            word++;
        count += *word != NULL;
    }
    return count;
}

typedef struct {
    size_t line; /* from 0 */
    size_t named;
    guint width;
    char separator;
} TableStart;

/* Reads the line with the separator that was asked for, and then with each of a spreadsheet's. */
static void try_line(ArgumentReader *reader, size_t index, char asked, bool is_first,
                     TableStart *best)
{
    bool may_guess = is_first && reader->format.is_csv && !reader->format.separator;
    char separators[] = "?" SHEET_SEPARATORS;
    *separators = asked;
    for (size_t i = 0; i < sizeof separators - 1; i++) {
        use_separator(reader, separators[i]);
        if (!split(reader, reader->held->pdata[index]))
            g_ptr_array_set_size(reader->cells, 0);
        TableStart start = {index, count_named(reader, reader->cells), reader->cells->len,
                            *reader->separator};
        if ((is_first && !i) || start.named > best->named ||
            (may_guess && !best->named && best->width == 1 && start.width > 1))
            *best = start;
    }
}

/* The header is the line with the most headings that the command names, or else the first. */
static bool find_start(ArgumentReader *reader, GError **error)
{
    char asked = *reader->separator;
    TableStart best = {.separator = asked};
    size_t first = G_MAXSIZE;
    g_autoptr(GError) failure = NULL;
    for (const char *line;
         reader->held->len < MOST_LINES_ABOVE && (line = source_line(reader->source, &failure));) {
        size_t index = reader->held->len;
        g_ptr_array_add(reader->held, g_strdup(line));
        /* Excel reads the separator from such a first line. */
        if (!index && g_str_has_prefix(line, "sep=") && strlen(line) == strlen("sep=,"))
            asked = line[strlen("sep=")];
        else if (line[strspn(line, " \"" SHEET_SEPARATORS)])
            try_line(reader, index, asked, (first = MIN(first, index)) == index, &best);
        if (first == index && ((best.named && best.width > 1) || !count_named(reader, NULL)))
            break;
    }
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (best.line > first)
        say_at(reader, best.line + 1, "this is the header, so the lines above it are skipped");
    if (reader->format.separator && best.separator != asked)
        say_at(reader, best.line + 1, "the header has another separator than --colsep; it is used");
    use_separator(reader, best.separator);
    reader->lines = best.line;
    return true;
}

static bool read_header(ArgumentReader *reader, GError **error)
{
    g_autoptr(GError) failure = NULL;
    const GPtrArray *cells;
    while ((cells = argument_reader_next(reader, &failure)) && !cells->len)
        continue;
    for (guint i = 0; cells && i < MAX(filled_width(cells), 1); i++)
        g_ptr_array_add(reader->headings, text_plain_spaces(g_strdup(cells->pdata[i])));
    if (!failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool choose_separator(ArgumentReader *reader, GError **error)
{
    const ArgumentFormat *format = &reader->format;
    const char *text = format->separator;
    if (!text)
        text = format->is_csv ? "," : format->has_header && reader->source ? "\t" : "";
    else if (g_str_equal(text, "\\t"))
        text = "\t";
    else if (*text == '\\' && g_ascii_ispunct(text[1]) && !text[2])
        text++;
    if (strlen(text) <= 1) {
        use_separator(reader, *text);
        return true;
    }
    if (format->is_csv)
        return error_set(error, ERROR_USAGE, "with --csv, --colsep takes one character");
    reader->pattern = g_regex_new(text, G_REGEX_RAW, 0, NULL);
    return (reader->pattern && !g_regex_match(reader->pattern, "", 0, NULL)) ||
           error_set(error, ERROR_USAGE,
                     "--colsep: '%.60s' is no character, nor a regular expression such as ' +'",
                     text);
}

ArgumentReader *argument_reader_new(const ArgumentGroup *group, const ArgumentFormat *format,
                                    GError **error)
{
    g_autoptr(ArgumentReader) reader = g_new(ArgumentReader, 1);
    *reader = (ArgumentReader){*group,
                               *format,
                               .held = g_ptr_array_new_with_free_func(g_free),
                               .row = g_string_new(""),
                               .split = cells_new(),
                               .cells = g_ptr_array_new_with_free_func(g_free),
                               .headings = g_ptr_array_new_with_free_func(g_free)};
    if (group->path && !(reader->source = (format->is_null ? source_open_records
                                                           : source_open)(group->path, error)))
        return NULL;
    bool is_sheet = reader->source && (format->has_header || format->is_csv);
    return choose_separator(reader, error) && (!is_sheet || find_start(reader, error)) &&
                   (!format->has_header || read_header(reader, error))
               ? g_steal_pointer(&reader)
               : NULL;
}

void argument_reader_destroy(ArgumentReader *reader)
{
    if (!reader)
        return;
    source_destroy(reader->source);
    g_ptr_array_unref(reader->held);
    g_string_free(reader->row, true);
    g_clear_pointer(&reader->pattern, g_regex_unref);
    cells_destroy(reader->split);
    g_ptr_array_unref(reader->cells);
    g_ptr_array_unref(reader->headings);
    g_free(reader);
}

const GPtrArray *argument_reader_headings(const ArgumentReader *reader)
{
    return reader->headings;
}

bool argument_reader_is_ready(ArgumentReader *reader)
{
    return !reader->source || reader->lines < reader->held->len || source_is_ready(reader->source);
}

int argument_reader_descriptor(const ArgumentReader *reader)
{
    return reader->source ? source_descriptor(reader->source) : -1;
}

size_t argument_reader_line(const ArgumentReader *reader)
{
    return reader->source ? reader->row_line : 0;
}

bool argument_reader_blame(const ArgumentReader *reader, size_t line, GError **error)
{
    return reader->source && source_blame(reader->source, line, error);
}
