#include "io/report/sheet.h"

#include <math.h>

#include "base/units.h"
#include "io/report/terminal.h"

char *sheet_format(Style style, const json_t *value)
{
    if (json_is_null(value))
        return g_strdup("-");
    double number = json_number_value(value);
    switch (style) {
    case AS_TEXT:
    case AS_FIGURES:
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
    case AS_CHANGE:
        return fabs(number) < 0.005 ? g_strdup("0%") : g_strdup_printf("%+.0f%%", 100 * number);
    case AS_SECONDS:
        return g_strdup(units_duration(number).text);
    case AS_BYTES:
        return g_strdup(units_size(number).text);
    default:
        return terminal_time(number, 0);
    }
}

size_t sheet_rows(const Sheet *sheet)
{
    return MIN(json_array_size(sheet->rows), sheet->most_shown);
}

static bool has_values(const Sheet *sheet, const Column *column)
{
    for (size_t i = 0; column->heading && i < sheet_rows(sheet); i++) {
        const json_t *value = json_object_get(json_array_get(sheet->rows, i), column->key);
        if (!json_is_null(value) && !json_is_false(value) &&
            g_strcmp0(json_string_value(value), ""))
            return true;
    }
    return false;
}

size_t sheet_columns(const Sheet *sheet, const Column *columns[SHEET_MOST_COLUMNS])
{
    size_t count = 0;
    for (const Column *column = sheet->columns; column->key && count < SHEET_MOST_COLUMNS; column++)
        if (has_values(sheet, column))
            columns[count++] = column;
    return count;
}

char *sheet_cell(const Sheet *sheet, size_t row, const Column *column)
{
    return sheet_format(column->style,
                        json_object_get(json_array_get(sheet->rows, row), column->key));
}
