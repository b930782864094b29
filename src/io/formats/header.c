#include "io/formats/header.h"

#include <stdint.h>

#include "io/formats/cell.h"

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

Header *header_new(char **names, const Dialect *const *dialects, char *const *renames,
                   size_t *known)
{
    g_assert(*dialects);
    Header *header = g_new(Header, 1);
    *header = (Header){.names = names, .count = MIN(g_strv_length(names), HEADER_MOST_COLUMNS)};
    const Dialect *chosen = *dialects;
    for (Fit best = {SIZE_MAX, 0}; *dialects; dialects++) {
        Fit fit = apply(header, *dialects, renames);
        if ((*dialects)->needs_first_field && header->columns[0] < 0)
            continue;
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

bool header_check(const Header *header, char *const *renames, GError **error)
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

bool header_reads_whole(const Header *header, size_t column)
{
    return header->fields[column] >= 0 && header->shapes[column] != SHAPE_SCRIPT;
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
