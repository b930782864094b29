#include "io/report/table.h"

#include <libsmartcols.h>
#include <locale.h>

#include "io/report/terminal.h"

struct Table {
    struct libscols_table *columns;
};

Table *table_new(const char *const *headings)
{
    /* Only for the widths of characters: numbers keep their decimal point. */
    setlocale(LC_CTYPE, "C.UTF-8");
    Table *table = g_new(Table, 1);
    table->columns = scols_new_table();
    scols_table_enable_noencoding(table->columns, true);
    scols_table_set_column_separator(table->columns, "  ");
    for (; *headings; headings++) {
        bool right = **headings == '>';
        int flags = (right ? SCOLS_FL_RIGHT : 0) | (headings[1] ? 0 : SCOLS_FL_TRUNC);
        scols_table_new_column(table->columns, *headings + right, 0, flags);
    }
    return table;
}

void table_add(Table *table, const char *const *cells)
{
    struct libscols_line *line = scols_table_new_line(table->columns, NULL);
    for (size_t i = 0; i < scols_table_get_ncols(table->columns); i++)
        scols_line_refer_data(line, i, terminal_safe(cells[i], 0));
}

void table_print(Table *table)
{
    scols_print_table(table->columns);
    for (size_t i = 0; i + 1 < scols_table_get_ncols(table->columns); i++) {
        struct libscols_column *column = scols_table_get_column(table->columns, i);
        scols_column_set_whint(column, (double)scols_column_get_width(column));
    }
    scols_table_remove_lines(table->columns);
    scols_table_enable_noheadings(table->columns, true);
}

void table_destroy(Table *table)
{
    if (table)
        scols_unref_table(table->columns);
    g_free(table);
}

void table_fact(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = terminal_safe(value, 0);
    printf("%s:%*s%s\n", label, (int)MAX(1, 12 - (int)strlen(label)), "", safe);
}
