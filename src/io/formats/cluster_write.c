#include "io/formats/cluster_write.h"

#include <csv.h>
#include <fcntl.h>
#include <math.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/energy/power.h"
#include "io/formats/cluster.h"
#include "io/formats/draft.h"
#include "io/formats/split.h"
#include "io/formats/watts.h"

/* The file is edited in memory. This is room for CLUSTER_MOST_NODES rows. */
#define MOST_BYTES ((size_t)256 << 20)

typedef struct {
    size_t last_line;
    size_t width;
} RowEnd;

typedef struct {
    const Node *node;
    const char *mark;
    char **lines;
    GPtrArray *endings; /* for each line */
    char separator;
    bool has_decimal_comma;
    GPtrArray *names;
    GArray *fields;                             /* int, for each name */
    double watts_per_unit[HEADER_MOST_COLUMNS]; /* of the old columns */
    size_t old_count;                           /* of names */
    size_t header;                              /* these are indexes of lines */
    GArray *row_ends;                           /* RowEnd */
    size_t own_first;                           /* SIZE_MAX if it has no row yet */
    size_t own_last;
} Edit;

static Edit edit_of(const Node *node)
{
    return (Edit){node,
                  .mark = "",
                  .endings = g_ptr_array_new(),
                  .separator = ',',
                  .names = g_ptr_array_new_with_free_func(g_free),
                  .fields = g_array_new(false, false, sizeof(int)),
                  .row_ends = g_array_new(false, false, sizeof(RowEnd)),
                  .own_first = SIZE_MAX};
}

static void edit_clear(Edit *edit)
{
    g_ptr_array_unref(edit->endings);
    g_strfreev(edit->lines);
    g_ptr_array_unref(edit->names);
    g_array_unref(edit->fields);
    g_array_unref(edit->row_ends);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Edit, edit_clear)

static void add_column(Edit *edit, const char *name, int field)
{
    g_ptr_array_add(edit->names, g_strdup(name));
    g_array_append_val(edit->fields, field);
}

static bool is_blank(const char *path)
{
    struct stat info;
    return stat(path, &info) || !info.st_size;
}

static bool keep_lines(Edit *edit, const char *path, GError **error)
{
    g_autoptr(Source) source = source_open(path, error);
    if (!source)
        return false;
    if (source_layout(source).is_gzip)
        return error_set(error, ERROR_USAGE, "%s is gzip; unpack it to have it updated", path);
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    size_t bytes = 0;
    for (const char *line; (line = source_line(source, error));) {
        if ((bytes += strlen(line) + 1) > MOST_BYTES)
            return error_set(error, ERROR_USAGE, "%s is over the limit of %zu MiB", path,
                             MOST_BYTES >> 20);
        g_strv_builder_add(lines, line);
        g_ptr_array_add(edit->endings, (void *)source_layout(source).ending);
    }
    edit->mark = source_layout(source).mark;
    edit->lines = g_strv_builder_end(lines);
    return !*error;
}

static bool survey(Edit *edit, const char *path, GError **error)
{
    g_auto(Reading) reading = {0};
    g_autoptr(Source) source = source_open(path, error);
    g_autoptr(Rows) rows = source ? cluster_open(source, &reading, error) : NULL;
    if (!rows || !keep_lines(edit, path, error) || !edit->lines)
        return false;
    const Header *header = rows_header(rows);
    if (!header->separator || header->separator[1] || *header->separator == ' ')
        return error_set(error, ERROR_USAGE,
                         "%s must be separated by commas, semicolons or tabs to be updated", path);
    edit->separator = *header->separator;
    edit->header = header->line - 1;
    for (size_t i = 0; i < header->count; i++) {
        add_column(edit, header->names[i], header->fields[i]);
        edit->watts_per_unit[i] = watts_in_unit(header->units[i]);
    }
    edit->old_count = header->count;
    while (rows_next(rows, error)) {
        size_t last = source_line_number(source) - 1;
        g_array_append_vals(edit->row_ends, &(RowEnd){last, rows_width(rows)}, 1);
        edit->has_decimal_comma |=
            edit->separator != ',' && g_regex_match_simple("[;\t|]\"?[0-9]+,[0-9]+\"?([;\t|]|$)",
                                                           edit->lines[last], G_REGEX_RAW, 0);
        if (g_ascii_strcasecmp(rows_text(rows, CLUSTER_NODE), edit->node->name))
            continue;
        edit->own_first = rows_line(rows) - 1;
        edit->own_last = last;
    }
    return !*error;
}

static void add_columns(Edit *edit)
{
    size_t loads = 0;
    bool has[CLUSTER_FIELDS] = {0};
    for (guint i = 0; i < edit->names->len; i++) {
        int field = g_array_index(edit->fields, int, i);
        loads += cluster_load_of(edit->names->pdata[i]) >= 0;
        has[MAX(field, 0)] = true;
    }
    for (int field = 0; field < CLUSTER_FIELDS; field++)
        if (!has[field] &&
            (!edit->old_count ? field != CLUSTER_SPEED
                              : field == CLUSTER_GFLOPS || (field == CLUSTER_SOURCE &&
                                                            source_is_partial(edit->node->source))))
            add_column(edit, cluster_dialect.headings[field].name, field);
    /* If the file has as many columns of watts as the curve has points, they are used as they
     * are. */
    const PowerCurve *curve = &edit->node->curve;
    for (size_t point = 0; point < curve->count && loads < curve->count; point++) {
        g_autofree char *name =
            g_strdup_printf("w%g", round(1000 * curve->points[point].load) / 10);
        guint i = 0;
        while (i < edit->names->len &&
               cluster_load_of(edit->names->pdata[i]) != cluster_load_of(name))
            i++;
        if (i == edit->names->len)
            add_column(edit, name, -1);
    }
}

static char *number_cell(const Edit *edit, double value, double unit)
{
    value = round(100 * value) / 100 / unit;
    char *text = isnan(value) ? g_strdup("") : g_strdup_printf("%.10g", value);
    return edit->has_decimal_comma ? g_strdelimit(text, ".", ',') : text;
}

/* A speed that somebody stated is kept, since it may measure more than floating point. */
static char *new_cell(const Edit *edit, guint column, const char *old)
{
    const Node *node = edit->node;
    double load = cluster_load_of(edit->names->pdata[column]);
    switch (g_array_index(edit->fields, int, column)) {
    case CLUSTER_NODE:
        return g_strdup(*old ? old : node->name);
    case CLUSTER_MODEL:
        return g_strdup(*old ? old : node->model);
    case CLUSTER_SOURCE:
        return g_strdup(node->source);
    case CLUSTER_CORES:
        return number_cell(edit, node->cores, 1);
    case CLUSTER_MEMORY:
        return number_cell(edit, node->memory / GIGABYTE, 1);
    case CLUSTER_GFLOPS:
        return number_cell(edit, node->gflops, 1);
    default:
        return isnan(load)
                   ? g_strdup(old)
                   : number_cell(edit, power_at(&node->curve, load),
                                 column < edit->old_count ? edit->watts_per_unit[column] : 1);
    }
}

static void write_row(FILE *file, const Edit *edit)
{
    g_autoptr(GString) old = g_string_new("");
    for (size_t line = edit->own_first; line <= edit->own_last; line++)
        g_string_append_printf(old, "%s%s", line > edit->own_first ? "\n" : "", edit->lines[line]);
    g_autoptr(Cells) cells = cells_new();
    cells_split_quoted(cells, old->str, edit->separator);
    for (guint i = 0; i < edit->names->len; i++) {
        g_autofree char *cell = new_cell(edit, i, i < edit->old_count ? cells_at(cells, i) : "");
        if (i)
            fputc(edit->separator, file);
        if (strpbrk(cell, "\"\n") || strchr(cell, edit->separator))
            csv_fwrite(file, cell, strlen(cell));
        else
            fputs(cell, file);
    }
}

/* A line that is not the node's own, with a cell for each new column. end is NULL unless it ends a
 * row. */
static void write_other(FILE *file, const Edit *edit, size_t line, const RowEnd *end)
{
    fputs(edit->lines[line], file);
    if (end && edit->names->len > edit->old_count)
        for (size_t i = end->width; i < edit->names->len; i++)
            fputc(edit->separator, file);
    if (g_str_equal(edit->lines[line], edit->lines[edit->header]))
        for (size_t i = edit->old_count; i < edit->names->len; i++)
            fprintf(file, "%.*s%s", i > 0, &edit->separator, (const char *)edit->names->pdata[i]);
}

static void write_all(FILE *file, const Edit *edit)
{
    const char *ending = "\n";
    fputs(edit->mark, file);
    for (size_t line = 0, row = 0; edit->lines[line]; line++) {
        ending = edit->endings->pdata[line];
        const RowEnd *end =
            row < edit->row_ends->len ? &g_array_index(edit->row_ends, RowEnd, row) : NULL;
        end = end && end->last_line == line ? end : NULL;
        row += end != NULL;
        if (line < edit->own_first || line > edit->own_last)
            write_other(file, edit, line, end);
        else if (end)
            write_row(file, edit);
        else
            continue;
        fputs(ending, file);
    }
    if (edit->own_first == SIZE_MAX) {
        write_row(file, edit);
        fputs(ending, file);
    }
}

/* The file is replaced as a whole, so a lock counts only if the locked file is still at that
 * path. */
static int lock(const char *path)
{
    for (;;) {
        int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        struct stat own, named;
        if (fd < 0 || flock(fd, LOCK_EX) || fstat(fd, &own) || stat(path, &named) ||
            own.st_ino == named.st_ino)
            return fd;
        close(fd);
    }
}

static bool rewrite(const char *path, const Node *node, bool is_fresh, GError **error)
{
    g_auto(Edit) edit = edit_of(node);
    if (is_fresh) {
        g_ptr_array_add(edit.endings, (void *)"\n");
        edit.lines = g_strdupv((char **)(const char *[]){"", NULL});
    } else if (!survey(&edit, path, error)) {
        return false;
    }
    add_columns(&edit);
    g_autoptr(Draft) draft = draft_open(path, error);
    if (draft)
        write_all(draft_file(draft), &edit);
    return draft && draft_finish(draft, error);
}

bool cluster_check_writable(const char *path, const Node *node, GError **error)
{
    bool exists = g_file_test(path, G_FILE_TEST_EXISTS);
    if (draft_descriptor(path) >= 0 || (exists && !g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        return error_set(error, ERROR_USAGE,
                         "a cluster file is updated in place, so %s must be a plain file", path);
    if (exists && access(path, R_OK | W_OK))
        return error_system(error, "cannot write %s", path);
    g_auto(Edit) edit = edit_of(node);
    return (is_blank(path) || survey(&edit, path, error)) &&
           draft_check(path, (char *[]){NULL}, error);
}

bool cluster_write_alone(const char *path, const Node *node, GError **error)
{
    return rewrite(path, node, true, error);
}

bool cluster_write_node(const char *path, const Node *node, GError **error)
{
    int fd = lock(path);
    if (fd < 0)
        return error_system(error, "cannot write %s", path);
    bool is_written = rewrite(path, node, is_blank(path), error);
    close(fd);
    return is_written;
}
