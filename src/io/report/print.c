/* A report on stdout. */

#include "io/report/contents.h"
#include "io/report/report.h"
#include "io/report/table.h"
#include "io/report/terminal.h"

/* The last column has more room than the others. */
#define MOST_LAST_CHARACTERS 300
/* The finding is wrapped to the usual width of a terminal. */
#define LINE_CHARACTERS 80

static void print_wrapped(const char *text)
{
    g_autofree char *safe = terminal_safe(text, 0);
    char *line = safe, *gap = NULL;
    for (char *at = safe; *at; at++) {
        gap = *at == ' ' ? at : gap;
        if (gap && at - line >= LINE_CHARACTERS) {
            *gap = '\n';
            line = gap + 1;
            gap = NULL;
        }
    }
    puts(safe);
}

static void print_sheet(const Sheet *sheet)
{
    const Column *columns[SHEET_MOST_COLUMNS];
    size_t count = sheet_columns(sheet, columns);
    if (!count)
        return;
    g_auto(GStrv) headings = g_new0(char *, count + 1);
    for (size_t j = 0; j < count; j++)
        headings[j] =
            g_strconcat(columns[j]->style <= AS_FLAG ? "" : ">", columns[j]->heading, NULL);
    g_autoptr(Table) table = table_new((const char *const *)headings);
    for (size_t i = 0; i < sheet_rows(sheet); i++) {
        g_auto(GStrv) cells = g_new0(char *, count + 1);
        for (size_t j = 0; j < count; j++) {
            g_autofree char *text = sheet_cell(sheet, i, columns[j]);
            cells[j] = terminal_safe(text, j + 1 < count ? REPORT_MOST_CELL_CHARACTERS
                                                         : MOST_LAST_CHARACTERS);
        }
        table_add(table, (const char *const *)cells);
    }
    putchar('\n');
    if (sheet->caption)
        print_wrapped(sheet->caption);
    table_print(table);
}

void report_print(const Report *report, bool as_json)
{
    if (as_json) {
        json_print(json_incref(report->values));
        return;
    }
    if (report->finding->len)
        print_wrapped(report->finding->str);
    if (report->finding->len && report->facts->len)
        putchar('\n');
    for (guint i = 0; i < report->facts->len; i += 2)
        table_fact(report->facts->pdata[i], "%s", (const char *)report->facts->pdata[i + 1]);
    for (guint i = 0; i < report->sheets->len; i++)
        print_sheet(&g_array_index(report->sheets, Sheet, i));
}
