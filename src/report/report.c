#include "report/report.h"

#include <math.h>

#include "model/units.h"
#include "report/json.h"
#include "report/table.h"
#include "report/terminal.h"

#define MOST_COLUMNS 16
#define MOST_CELL_CHARACTERS 40
#define MOST_LAST_CHARACTERS 300
#define LINE_CHARACTERS 80

typedef struct {
    const Column *columns;
    json_t *rows;
    size_t most_shown;
} Sheet;

struct Report {
    json_t *values;
    GString *finding;
    GPtrArray *facts; /* label, then text */
    GArray *sheets;
};

Report *report_new(void)
{
    Report *report = g_new(Report, 1);
    *report = (Report){json_object(), g_string_new(""), g_ptr_array_new_with_free_func(g_free),
                       g_array_new(false, false, sizeof(Sheet))};
    return report;
}

void report_destroy(Report *report)
{
    if (!report)
        return;
    json_decref(report->values);
    g_string_free(report->finding, true);
    g_ptr_array_unref(report->facts);
    g_array_unref(report->sheets);
    g_free(report);
}

void report_finding(Report *report, const char *format, ...)
{
    g_string_append(report->finding, report->finding->len ? " " : "");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(report->finding, format, arguments);
    va_end(arguments);
    json_object_set_new(report->values, "finding", json_of_text(report->finding->str));
}

static char *shown(Style style, const json_t *value)
{
    if (json_is_null(value))
        return g_strdup("-");
    double number = json_number_value(value);
    switch (style) {
    case AS_TEXT:
        return g_strdup(json_string_value(value));
    case AS_FLAG:
        return g_strdup(json_is_true(value) ? "yes" : "no");
    case AS_COUNT:
        return g_strdup(units_count(number).text);
    case AS_NUMBER:
        return g_strdup_printf(fabs(number) < 10 ? "%.3g" : "%.1f", number);
    case AS_SCORE:
        return g_strdup_printf("%.3f", number);
    case AS_SHARE:
        return g_strdup(units_share(number).text);
    case AS_SECONDS:
        return g_strdup(units_duration(number).text);
    case AS_BYTES:
        return g_strdup(units_size(number).text);
    default:
        return terminal_time(number, 0);
    }
}

static void add_fact(Report *report, const char *key, const char *label, Style style, json_t *value)
{
    if (label && !json_is_null(value)) {
        g_ptr_array_add(report->facts, g_strdup(label));
        g_ptr_array_add(report->facts, shown(style, value));
    }
    if (key)
        json_object_set(report->values, key, value);
    json_decref(value);
}

void report_number(Report *report, const char *key, const char *label, Style style, double value)
{
    add_fact(report, key, label, style, json_of_real(value));
}

void report_text(Report *report, const char *key, const char *label, const char *text)
{
    add_fact(report, key, label, AS_TEXT, json_of_text(text));
}

void report_table(Report *report, const char *key, const Column *columns, size_t most_shown)
{
    Sheet sheet = {columns, json_array(), most_shown ? most_shown : SIZE_MAX};
    json_object_set_new(report->values, key, sheet.rows);
    g_array_append_val(report->sheets, sheet);
}

static json_t *set_members(json_t *object, const Column *columns, const void *row)
{
    for (; columns->key; columns++) {
        const void *member = (const char *)row + columns->offset;
        json_object_set_new(object, columns->key,
                            columns->style == AS_TEXT   ? json_of_text(*(const char *const *)member)
                            : columns->style == AS_FLAG ? json_boolean(*(const bool *)member)
                                                        : json_of_real(*(const double *)member));
    }
    return object;
}

void report_row(Report *report, const void *row)
{
    const Sheet *sheet = &g_array_index(report->sheets, Sheet, report->sheets->len - 1);
    json_array_append_new(sheet->rows, set_members(json_object(), sheet->columns, row));
}

void report_single_out(Report *report, const Column *columns, const void *row)
{
    set_members(report->values, columns, row);
}

static bool has_news(const Sheet *sheet, const Column *column, size_t rows)
{
    for (size_t i = 0; column->heading && i < rows; i++) {
        const json_t *value = json_object_get(json_array_get(sheet->rows, i), column->key);
        if (!json_is_null(value) && !json_is_false(value) &&
            g_strcmp0(json_string_value(value), ""))
            return true;
    }
    return false;
}

static void print_sheet(const Sheet *sheet)
{
    size_t rows = MIN(json_array_size(sheet->rows), sheet->most_shown), count = 0;
    const Column *columns[MOST_COLUMNS];
    g_auto(GStrv) headings = g_new0(char *, MOST_COLUMNS + 1);
    for (const Column *column = sheet->columns; column->key && count < MOST_COLUMNS; column++) {
        if (!has_news(sheet, column, rows))
            continue;
        headings[count] = g_strconcat(column->style <= AS_FLAG ? "" : ">", column->heading, NULL);
        columns[count++] = column;
    }
    if (!count)
        return;
    g_autoptr(Table) table = table_new((const char *const *)headings);
    for (size_t i = 0; i < rows; i++) {
        g_auto(GStrv) cells = g_new0(char *, count + 1);
        for (size_t j = 0; j < count; j++) {
            g_autofree char *text =
                shown(columns[j]->style,
                      json_object_get(json_array_get(sheet->rows, i), columns[j]->key));
            cells[j] =
                terminal_safe(text, j + 1 < count ? MOST_CELL_CHARACTERS : MOST_LAST_CHARACTERS);
        }
        table_add(table, (const char *const *)cells);
    }
    putchar('\n');
    table_print(table);
}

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
