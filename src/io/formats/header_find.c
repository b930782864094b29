#include "io/formats/header_find.h"

#include "io/formats/separator.h"
#include "io/formats/split.h"

/* The search for a header gives up after this many lines, or at a line of this length. A judgement:
 * such a file is not a table. */
#define MOST_TITLE_LINES 100
#define LONGEST_HEADER (64 << 10)

/* Lists the usual separators and then the long ones. first_long gets the index of the first long
 * one. */
static char **separators_for(const char *line, size_t *first_long)
{
    g_auto(GStrv) usual = separator_candidates(line), longer = separator_long_candidates(line);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_addv(all, (const char **)usual);
    g_strv_builder_addv(all, (const char **)longer);
    *first_long = g_strv_length(usual);
    return g_strv_builder_end(all);
}

static char **split_names(const char *line, const char *separator)
{
    g_autoptr(Cells) cells = cells_new();
    if (strlen(separator) != 1 || *separator == ' ' || !cells_split_quoted(cells, line, *separator))
        cells_split(cells, line, separator);
    char **names = g_new0(char *, cells_count(cells) + 1);
    for (size_t i = 0; i < cells_count(cells); i++)
        names[i] = g_strdup(cells_tidy(cells, i));
    return names;
}

static Header *try_as_header(const char *line, const Dialect *const *dialects, char *const *renames)
{
    size_t most = 2, known, first_long;
    g_auto(GStrv) separators = separators_for(line, &first_long);
    Header *best = NULL;
    for (size_t i = 0; separators[i]; i++) {
        Header *header = header_new(split_names(line, separators[i]), dialects, renames, &known);
        /* Words in a title are not headings. */
        bool is_prose = *separators[i] == ' ' && (known < 3 || 3 * known < header->count) &&
                        !strstr(line, "  ");
        /* Names are matched without punctuation, so a part of the separator does as well as all. */
        bool wins_ties = !best || (i >= first_long && header->dialect->is_unquoted);
        if (known < most + !wins_ties || is_prose) {
            header_destroy(header);
            continue;
        }
        header_destroy(best);
        best = header;
        best->separator = g_strdup(separators[i]);
        most = known;
    }
    return best;
}

/* The line of dashes below a header gives the widths. */
static bool take_rule(Header *header, Source *source, GError **error)
{
    const char *line = source_line(source, error);
    if (!line)
        return !*error;
    if (*header->separator != ' ' || *line != '-' || line[strspn(line, "- ")]) {
        source_put_back(source);
        return true;
    }
    g_clear_pointer(&header->separator, g_free);
    header->ends = g_array_new(false, false, sizeof(size_t));
    for (size_t end = 1; line[end - 1]; end++)
        if (line[end - 1] == '-' && line[end] != '-')
            g_array_append_val(header->ends, end);
    return header->ends->len == header->count ||
           error_set(error, ERROR_USAGE, "%s:%zu: underlines %u columns, but the header has %zu",
                     source_name(source), source_line_number(source), header->ends->len,
                     header->count);
}

static Header *find_written(Source *source, const Dialect *const *dialects, char *const *renames,
                            GError **error)
{
    for (const char *line; source_line_number(source) < MOST_TITLE_LINES &&
                           (line = source_line(source, error)) && strlen(line) < LONGEST_HEADER;) {
        g_autoptr(Header) header = try_as_header(line, dialects, renames);
        if (!header)
            continue;
        header->text = g_strdup(line);
        header->line = source_line_number(source);
        if (!header_check(header, renames, error))
            source_blame(source, header->line, error);
        else if (take_rule(header, source, error))
            return g_steal_pointer(&header);
        break;
    }
    return NULL;
}

/* Returns the line's number of cells. It is 0 if a numeric column has no number, as in a title. */
static size_t width_as_row(const Header *header, const char *line, const char *separator)
{
    g_auto(GStrv) cells = split_names(line, separator);
    for (size_t i = 0; *line != '#' && cells[i] && i < header->count; i++)
        if ((header->shapes[i] == SHAPE_NUMBER && g_ascii_isdigit(*cells[i])) ||
            (*line && !line[strspn(line, G_CSET_DIGITS)]))
            return g_strv_length(cells);
    return 0;
}

/* Only the first whole row shows the separator, and so which lines above it were short rows. */
static bool check_above(const Header *header, const GPtrArray *lines, const char *file,
                        Reading *reading, GError **error)
{
    for (guint i = 0; i < lines->len; i++) {
        size_t width = width_as_row(header, lines->pdata[i], header->separator);
        if (!width)
            continue;
        error_set(error, ERROR_USAGE, "has %zu columns, where --columns names %zu", width,
                  header->count);
        if (!reading_forgive(reading, file, i + 1, error))
            return false;
    }
    return true;
}

/* How badly a separator suits a row that has no header; SIZE_MAX if it cannot be the one. */
static size_t misfit_of(const Header *header, const char *line, const char *separator)
{
    size_t width = width_as_row(header, line, separator);
    /* Blanks cannot separate the cells of a writer that leaves some empty. */
    if (width < MAX(header->count, 1) || (*separator == ' ' && header->dialect->is_unquoted))
        return SIZE_MAX;
    g_auto(GStrv) cells = split_names(line, separator);
    size_t misfits = 0;
    for (size_t i = 0; i < header->count && cells[i]; i++) {
        if (header->shapes[i] == SHAPE_NUMBER && g_ascii_isdigit(*cells[i]) &&
            strpbrk(cells[i], "|\t"))
            return SIZE_MAX;
        misfits += !header_fits(header, i, cells[i]);
    }
    return 2 * misfits + (width > header->count + (size_t)g_str_has_suffix(line, separator));
}

static char *separator_of_row(const Header *header, const char *line)
{
    size_t least = SIZE_MAX, first_long;
    g_auto(GStrv) separators = separators_for(line, &first_long);
    const char *best = NULL;
    for (size_t i = 0; separators[i] && (i < first_long || header->dialect->is_unquoted); i++) {
        size_t misfit = misfit_of(header, line, separators[i]);
        if (misfit < least || (misfit == least && best && i >= first_long)) {
            best = separators[i];
            least = misfit;
        }
    }
    return g_strdup(best);
}

/* sacct -p ends each row with the separator, which then belongs to no cell. */
static void allow_for_ending(Header *header, const char *line)
{
    g_auto(GStrv) cells = split_names(line, header->separator);
    size_t last = header->count;
    if (!header->dialect->is_unquoted || last == HEADER_MOST_COLUMNS ||
        g_strv_length(cells) <= last || !g_str_has_suffix(line, header->separator))
        return;
    /* One more cell may instead be a stray separator, in a row whose last cell is empty. */
    for (size_t i = 0; i < last && !cells[last + 1]; i++)
        if (!header_fits(header, i, cells[i]))
            return;
    header->names = g_renew(char *, header->names, last + 2);
    header->names[last] = g_strdup("");
    header->names[++header->count] = NULL;
    header->fields[last] = -1;
    header->shapes[last] = SHAPE_WORD;
}

static Header *find_named(Source *source, const Dialect *const *dialects, Reading *reading,
                          GError **error)
{
    size_t known;
    g_autoptr(Header) header =
        header_new(g_strsplit(reading->columns, ",", -1), dialects, NULL, &known);
    g_autoptr(GPtrArray) above = g_ptr_array_new_with_free_func(g_free);
    if (!header_check(header, NULL, error)) {
        g_prefix_error(error, "--columns ");
        return NULL;
    }
    for (const char *line;
         source_line_number(source) < MOST_TITLE_LINES && (line = source_line(source, error));) {
        if (!(header->separator = separator_of_row(header, line))) {
            g_ptr_array_add(above, g_strdup(line));
            continue;
        }
        if (!check_above(header, above, source_name(source), reading, error))
            return NULL;
        allow_for_ending(header, line);
        header->line = source_line_number(source);
        source_put_back(source);
        return g_steal_pointer(&header);
    }
    if (!*error)
        error_set(error, ERROR_USAGE,
                  "%s:1: has no row of the %zu columns that --columns names, %zu of which brim "
                  "knows (fixed-width text needs its header)",
                  source_name(source), header->count, known);
    return NULL;
}

Header *header_find(Source *source, const Dialect *const *dialects, Reading *reading,
                    GError **error)
{
    const char *columns = reading->columns;
    if (!columns)
        return find_written(source, dialects, NULL, error);
    if (!strchr(columns, '='))
        return find_named(source, dialects, reading, error);
    g_auto(GStrv) pairs = g_strsplit(columns, ",", -1), renames = g_strsplit_set(columns, ",=", -1);
    for (char **pair = pairs; *pair; pair++) {
        if (!strchr(*pair, '=') || strchr(*pair, '=') != strrchr(*pair, '=')) {
            error_set(error, ERROR_USAGE, "--columns: '%.60s' is not COLUMN=HEADING", *pair);
            return NULL;
        }
    }
    return find_written(source, dialects, renames, error);
}
