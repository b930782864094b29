#include "io/formats/split.h"

#include <csv.h>

#include "io/formats/text.h"

struct Cells {
    GString *text;  /* each cell ended by NUL */
    GArray *starts; /* size_t */
    struct csv_parser parser;
    bool is_whole;
    bool is_decoded;
};

Cells *cells_new(void)
{
    Cells *cells = g_new(Cells, 1);
    *cells = (Cells){.text = g_string_new(""), .starts = g_array_new(false, false, sizeof(size_t))};
    csv_init(&cells->parser, 0);
    return cells;
}

void cells_destroy(Cells *cells)
{
    if (!cells)
        return;
    csv_free(&cells->parser);
    g_string_free(cells->text, true);
    g_array_unref(cells->starts);
    g_free(cells);
}

static void clear(Cells *cells, bool is_decoded)
{
    g_string_truncate(cells->text, 0);
    g_array_set_size(cells->starts, 0);
    cells->is_decoded = is_decoded;
}

static void add(Cells *cells, const char *text, size_t length)
{
    g_array_append_val(cells->starts, cells->text->len);
    g_string_append_c(g_string_append_len(cells->text, text, (gssize)length), '\0');
}

void cells_split(Cells *cells, const char *text, const char *separator)
{
    clear(cells, false);
    if (*separator == ' ') {
        while (*(text += strspn(text, " \t"))) {
            add(cells, text, strcspn(text, " \t"));
            text += strcspn(text, " \t");
        }
        return;
    }
    for (const char *stop; (stop = strstr(text, separator)); text = stop + strlen(separator))
        add(cells, text, (size_t)(stop - text));
    add(cells, text, strlen(text));
}

static void take_cell(void *text, size_t length, void *cells)
{
    add(cells, length ? text : "", length);
}

static void take_row(int ending G_GNUC_UNUSED, void *cells)
{
    ((Cells *)cells)->is_whole = true;
}

bool cells_split_quoted(Cells *cells, const char *text, char separator)
{
    clear(cells, true);
    cells->is_whole = false;
    csv_set_delim(&cells->parser, (unsigned char)separator);
    csv_parse(&cells->parser, text, strlen(text), take_cell, take_row, cells);
    csv_parse(&cells->parser, "\n", 1, take_cell, take_row, cells);
    csv_fini(&cells->parser, NULL, NULL, NULL);
    return cells->is_whole;
}

bool cells_split_fixed(Cells *cells, const char *text, const size_t *ends, size_t count)
{
    clear(cells, true);
    size_t length = strlen(text), from = 0;
    bool fits = true;
    for (size_t i = 0; i < count; i++) {
        size_t to = MIN(ends[i], length);
        add(cells, text + from, to - from);
        fits &= to == length || text[to] == ' ';
        from = to;
    }
    return fits;
}

size_t cells_count(const Cells *cells)
{
    return cells->starts->len;
}

const char *cells_at(const Cells *cells, size_t index)
{
    return index < cells->starts->len
               ? cells->text->str + g_array_index(cells->starts, size_t, index)
               : "";
}

static void unquote(char *cell)
{
    size_t length = strlen(cell), quotes = 0;
    if (length < 2 || *cell != '"' || cell[length - 1] != '"')
        return;
    g_autoptr(GString) inside = g_string_new_len(cell + 1, (gssize)length - 2);
    for (const char *at = inside->str; *at; at++)
        quotes += *at == '"';
    if (2 * (size_t)g_string_replace(inside, "\"\"", "\"", 0) == quotes)
        g_strlcpy(cell, text_trim(inside->str), length);
}

const char *cells_tidy(Cells *cells, size_t index)
{
    if (index >= cells->starts->len)
        return "";
    char *cell = cells->text->str + g_array_index(cells->starts, size_t, index);
    /* A spreadsheet puts no blank before its quotes, so those after one are the text's own. */
    bool may_be_quoted = !cells->is_decoded && *cell == '"';
    text_trim(cell);
    if (may_be_quoted)
        unquote(cell);
    return cell;
}

void cells_join(Cells *cells, size_t index, size_t count, const char *separator)
{
    if (count < 2)
        return;
    g_autoptr(GString) all = g_string_new(cells_at(cells, index));
    for (size_t i = 1; i < count; i++)
        g_string_append(g_string_append(all, separator), cells_at(cells, index + i));
    g_array_remove_range(cells->starts, (guint)index + 1, (guint)count - 1);
    g_array_index(cells->starts, size_t, index) = cells->text->len;
    g_string_append_len(cells->text, all->str, (gssize)all->len + 1);
}
