#include "formats/header.h"

#include "formats/split.h"
#include "formats/text.h"

#define MOST_TITLE_LINES 100
#define LONGEST_HEADER (64 << 10)

/* Letters and digits in lower case, without any unit in brackets: "CPU time (s)" is "cputime". */
static char *plain_name(const char *name)
{
    GString *plain = g_string_new("");
    for (const char *at = name; *at && !(plain->len && strchr("([%", *at)); at++)
        if (text_space_length(at))
            at += text_space_length(at) - 1;
        else if (g_ascii_isalnum(*at) || *at & 0x80)
            g_string_append_c(plain, g_ascii_tolower(*at));
    return g_string_free(plain, false);
}

/* "min" of "run (min)", and "%" of "memory %". */
static char *unit_of(const char *name)
{
    const char *bracket = *name ? strpbrk(name + 1, "([") : NULL;
    if (!bracket)
        return strchr(name, '%') ? g_strdup("%") : NULL;
    return g_strstrip(g_ascii_strdown(bracket + 1, (gssize)strcspn(bracket + 1, ")]")));
}

static bool same_name(const char *a, const char *b)
{
    g_autofree char *plain_a = plain_name(a), *plain_b = plain_name(b);
    return *plain_a && g_str_equal(plain_a, plain_b);
}

static int field_named(const Dialect *dialect, const char *name)
{
    for (int field = 0; dialect->headings[field].name; field++)
        if (same_name(dialect->headings[field].name, name))
            return field;
    return -1;
}

/* renames holds FIELD, HEADING, FIELD, HEADING... A pair may also be the other way round. */
static int field_of(const Dialect *dialect, const char *name, char *const *renames)
{
    int own = field_named(dialect, name);
    for (char *const *pair = renames; pair && *pair; pair += 2) {
        int side = field_named(dialect, pair[0]) < 0, field = field_named(dialect, pair[side]);
        if (field >= 0 && same_name(pair[!side], name))
            return field;
        own = own == field ? -1 : own;
    }
    return own;
}

/* One that --columns gives, as in "time [ms]=stamp", comes before the heading's own. */
static char *stated_unit(const char *name, char *const *renames)
{
    for (char *const *pair = renames; pair && *pair; pair += 2) {
        char *unit = same_name(pair[1], name) ? unit_of(pair[0]) : NULL;
        if (unit)
            return unit;
    }
    return unit_of(name);
}

/* Takes names. Chooses the dialect that knows the most of them, and sets known to how many. */
static Header *describe(char **names, const Dialect *const *dialects, char *const *renames,
                        size_t *known)
{
    g_assert(*dialects);
    Header *header = g_new(Header, 1);
    *header = (Header){.dialect = *dialects, .names = names};
    header->count = MIN(g_strv_length(names), HEADER_MOST_COLUMNS);
    for (*known = 0; *dialects; dialects++) {
        size_t found = 0;
        for (size_t i = 0; i < header->count; i++)
            found += field_of(*dialects, names[i], renames) >= 0;
        header->dialect = found > *known ? *dialects : header->dialect;
        *known = MAX(*known, found);
    }
    memset(header->columns, -1, sizeof header->columns);
    for (size_t i = header->count; i-- > 0;) {
        header->units[i] = stated_unit(names[i], renames);
        if ((header->fields[i] = field_of(header->dialect, names[i], renames)) >= 0)
            header->columns[header->fields[i]] = (int)i;
    }
    return header;
}

/* The usual ones, and whatever follows the line's first word. */
static char **separators_for(const char *line)
{
    const char *word = line + strspn(line, "\"# ");
    word += strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_+.\"");
    g_autofree char *own = g_strndup(word, strcspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS));
    const char *all[] = {",", ";", "\t", "|", *g_strstrip(own) ? own : " ", " ", NULL};
    return g_strdupv((char **)all);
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
    g_auto(GStrv) separators = separators_for(line);
    Header *best = NULL;
    size_t most = 1, known;
    for (char **separator = separators; *separator; separator++) {
        Header *header = describe(split_names(line, *separator), dialects, renames, &known);
        /* Words in a title are not headings. */
        bool is_prose =
            **separator == ' ' && (known < 3 || 3 * known < header->count) && !strstr(line, "  ");
        if (known <= most || is_prose) {
            header_destroy(header);
            continue;
        }
        header_destroy(best);
        best = header;
        best->separator = g_strdup(*separator);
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
        int field = field_named(header->dialect, pair[0]);
        field = field < 0 ? field_named(header->dialect, pair[1]) : field;
        if (field < 0 || header->columns[field] < 0)
            return error_set(error, ERROR_USAGE, "--columns has %.60s=%.60s, but %s", pair[0],
                             pair[1],
                             field < 0 ? "neither is a column that brim reads"
                                       : "the header has no such heading");
    }
    for (size_t i = 0; i < header->count && !header->dialect->is_unquoted; i++)
        if (header->fields[i] >= 0 && header->columns[header->fields[i]] != (int)i)
            return error_set(error, ERROR_USAGE, "has two columns for '%s'",
                             header->dialect->headings[header->fields[i]].name);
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
        if ((header_shape(header, i) == SHAPE_NUMBER && g_ascii_isdigit(*cells[i])) ||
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
        g_auto(GStrv) separators = separators_for(line);
        /* Blanks cannot separate the cells of a writer that leaves some empty. */
        for (char **separator = separators; *separator; separator++) {
            if ((**separator == ' ' && header->dialect->is_unquoted) ||
                width_as_row(header, line, *separator) < MAX(header->count, 1))
                continue;
            header->separator = g_strdup(*separator);
            header->line = source_line_number(source);
            source_put_back(source);
            return check_above(header, above, source_name(source), reading, error)
                       ? g_steal_pointer(&header)
                       : NULL;
        }
        g_ptr_array_add(above, g_strdup(line));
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

Shape header_shape(const Header *header, size_t column)
{
    int field = header->fields[column];
    return field < 0 ? SHAPE_FREE : header->dialect->headings[field].shape;
}
