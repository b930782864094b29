#include "formats/header.h"

#include "formats/separator.h"
#include "formats/split.h"

#define MOST_TITLE_LINES 100
#define LONGEST_HEADER (64 << 10)

/* "min" of "run (min)", and "%" of "memory %". */
static char *unit_of(const char *name)
{
    const char *bracket = *name ? strpbrk(name + 1, "([") : NULL;
    if (!bracket)
        return strchr(name, '%') ? g_strdup("%") : NULL;
    return g_strstrip(g_ascii_strdown(bracket + 1, (gssize)strcspn(bracket + 1, ")]")));
}

/* One that --columns gives, as in "time [ms]=stamp", comes before the heading's own. */
static char *stated_unit(const char *name, char *const *renames)
{
    for (char *const *pair = renames; pair && *pair; pair += 2) {
        char *unit = dialect_same_name(pair[1], name) ? unit_of(pair[0]) : NULL;
        if (unit)
            return unit;
    }
    return unit_of(name);
}

static int column_named(const Header *header, const char *name)
{
    for (size_t i = 0; i < header->count; i++)
        if (dialect_same_name(header->names[i], name))
            return (int)i;
    return -1;
}

/* A pair is FIELD, HEADING, or the other way round. Gives the place of the field, or -1. */
static int side_of_field(const Header *header, char *const *pair)
{
    for (int side = 0; side < 2; side++)
        if (dialect_field(header->dialect, pair[side], NULL) >= 0 &&
            column_named(header, pair[!side]) >= 0)
            return side;
    return -1;
}

/* Returns how many of the pairs are of no use. */
static size_t map_columns(Header *header, char *const *renames)
{
    size_t unused = 0;
    for (char *const *pair = renames; pair && *pair; pair += 2) {
        int side = side_of_field(header, pair);
        unused += side < 0;
        if (side < 0)
            continue;
        int field = dialect_field(header->dialect, pair[side], NULL);
        int column = column_named(header, pair[!side]);
        header->fields[column] = field;
        header->columns[field] = column;
        header->is_mapped[field] = true;
    }
    return unused;
}

/* Gives each field that is not mapped the first column that has its best name. */
static void match_columns(Header *header)
{
    int ranks[HEADER_MOST_FIELDS] = {0};
    for (size_t i = 0; i < header->count; i++) {
        int rank, field = dialect_field(header->dialect, header->names[i], &rank);
        if (field < 0 || header->fields[i] >= 0 || header->is_mapped[field])
            continue;
        int other = header->columns[field];
        if (other >= 0 && rank > ranks[field])
            continue;
        header->fields[i] = field;
        if (other >= 0 && rank == ranks[field])
            continue;
        for (size_t earlier = 0; other >= 0 && earlier < i; earlier++)
            if (header->fields[earlier] == field)
                header->fields[earlier] = -1;
        header->columns[field] = (int)i;
        ranks[field] = rank;
    }
}

/* How well a dialect suits a header. */
typedef struct {
    size_t unused; /* pairs of --columns */
    size_t known;  /* columns */
} Fit;

static Fit apply(Header *header, const Dialect *dialect, char *const *renames)
{
    header->dialect = dialect;
    memset(header->columns, -1, sizeof header->columns);
    memset(header->is_mapped, 0, sizeof header->is_mapped);
    for (size_t i = 0; i < header->count; i++) {
        header->fields[i] = -1;
        g_free(header->units[i]);
        header->units[i] = stated_unit(header->names[i], renames);
    }
    Fit fit = {.unused = map_columns(header, renames)};
    match_columns(header);
    for (size_t i = 0; i < header->count; i++)
        fit.known += header->fields[i] >= 0;
    return fit;
}

/* Takes names. Chooses the dialect that knows the most of them, and sets known to how many. */
static Header *describe(char **names, const Dialect *const *dialects, char *const *renames,
                        size_t *known)
{
    g_assert(*dialects);
    Header *header = g_new(Header, 1);
    *header = (Header){.names = names, .count = MIN(g_strv_length(names), HEADER_MOST_COLUMNS)};
    const Dialect *chosen = *dialects;
    for (Fit best = {SIZE_MAX, 0}; *dialects; dialects++) {
        Fit fit = apply(header, *dialects, renames);
        if (fit.unused < best.unused || (fit.unused == best.unused && fit.known > best.known)) {
            chosen = *dialects;
            best = fit;
        }
    }
    *known = apply(header, chosen, renames).known;
    for (size_t i = 0; i < header->count; i++) {
        int field = header->fields[i];
        header->unread[i] = field < 0 && *known ? dialect_unread(chosen, names[i]) : NULL;
        header->shapes[i] = field >= 0          ? chosen->headings[field].shape
                            : header->unread[i] ? header->unread[i]->shape
                            : *names[i]         ? SHAPE_FREE
                                                : SHAPE_WORD;
        header->named = *names[i] ? i + 1 : header->named;
    }
    return header;
}

/* The usual ones, then the long ones, of which first_long is the place. */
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
        Header *header = describe(split_names(line, separators[i]), dialects, renames, &known);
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

static bool check_names(const Header *header, char *const *renames, GError **error)
{
    for (char *const *pair = renames; pair && *pair; pair += 2) {
        bool has_field = dialect_field(header->dialect, pair[0], NULL) >= 0 ||
                         dialect_field(header->dialect, pair[1], NULL) >= 0;
        bool has_heading = column_named(header, pair[1]) >= 0;
        if (side_of_field(header, pair) < 0)
            return error_set(error, ERROR_USAGE, "--columns has %.60s=%.60s, but %s", pair[0],
                             pair[1],
                             !has_field    ? "neither is a column that brim reads"
                             : has_heading ? "the first is not a column that brim reads"
                                           : "the header has no such heading");
    }
    for (size_t i = 0; i < header->count && !header->dialect->is_unquoted; i++)
        if (header->fields[i] >= 0 && header->columns[header->fields[i]] != (int)i)
            return error_set(error, ERROR_USAGE, "has two columns for '%.60s'", header->names[i]);
    return g_strv_length(header->names) <= HEADER_MOST_COLUMNS ||
           error_set(error, ERROR_USAGE, "is over the limit of %d columns", HEADER_MOST_COLUMNS);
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
        if (!check_names(header, renames, error))
            source_blame(source, header->line, error);
        else if (take_rule(header, source, error))
            return g_steal_pointer(&header);
        break;
    }
    return NULL;
}

/* Its number of cells; 0 if it has no number in a column that should have one, as with a title. */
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
    for (size_t i = 0; i < header->count; i++) {
        if (header->shapes[i] == SHAPE_NUMBER && g_ascii_isdigit(*cells[i]) &&
            strpbrk(cells[i], "|\t"))
            return SIZE_MAX;
        misfits += !header_fits(header, i, cells[i]);
    }
    return 2 * misfits + (width > header->count + !*cells[width - 1]);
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
        describe(g_strsplit(reading->columns, ",", -1), dialects, NULL, &known);
    g_autoptr(GPtrArray) above = g_ptr_array_new_with_free_func(g_free);
    if (!check_names(header, NULL, error)) {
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

void header_destroy(Header *header)
{
    if (!header)
        return;
    if (header->ends)
        g_array_unref(header->ends);
    for (size_t i = 0; i < header->count; i++)
        g_free(header->units[i]);
    g_strfreev(header->names);
    g_free(header->separator);
    g_free(header->text);
    g_free(header);
}

bool header_may_break(const Header *header, size_t column)
{
    return header->shapes[column] == SHAPE_FREE || header->shapes[column] == SHAPE_SCRIPT;
}

/* A date may start with a word, but then has a time of day. */
static bool has_clock(const char *cell)
{
    const char *colon = strchr(cell, ':');
    return colon && colon > cell && g_ascii_isdigit(colon[-1]) && g_ascii_isdigit(colon[1]);
}

bool header_fits(const Header *header, size_t column, const char *cell)
{
    cell += strspn(cell, " \"");
    if (!*cell || header_may_break(header, column))
        return true;
    const char *newline = strchr(cell, '\n');
    if (newline && newline[strspn(newline, "\n ")])
        return false;
    bool is_number = g_ascii_isdigit(cell[*cell == '-']);
    Shape shape = header->shapes[column];
    return shape == SHAPE_NUMBER ? is_number || cell_is_unknown(cell) || has_clock(cell)
                                 : shape != SHAPE_NAME || !is_number;
}
