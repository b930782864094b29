#include "io/report/report.h"

#include "io/report/contents.h"

Report *report_new(void)
{
    Report *report = g_new(Report, 1);
    *report = (Report){json_object(), g_string_new(""), g_ptr_array_new_with_free_func(g_free),
                       g_array_new(false, false, sizeof(Sheet)), .charts = json_array()};
    for (size_t kind = 0; kind < NOTE_KINDS; kind++)
        report->notes[kind] = g_ptr_array_new_with_free_func(g_free);
    return report;
}

void report_destroy(Report *report)
{
    if (!report)
        return;
    json_decref(report->values);
    g_string_free(report->finding, true);
    g_ptr_array_unref(report->facts);
    for (guint i = 0; i < report->sheets->len; i++)
        json_decref(g_array_index(report->sheets, Sheet, i).rows);
    g_array_unref(report->sheets);
    json_decref(report->charts);
    for (size_t kind = 0; kind < NOTE_KINDS; kind++)
        g_ptr_array_unref(report->notes[kind]);
    g_free(report);
}

void report_finding(Report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    size_t place = report->finding->len - report->warning_bytes;
    g_string_insert(report->finding, (gssize)place, place ? " " : "");
    g_string_insert(report->finding, (gssize)(report->finding->len - report->warning_bytes),
                    sentence);
    json_object_set_new(report->values, "finding", json_of_text(report->finding->str));
}

void report_warning(Report *report, const char *warning)
{
    g_string_append_printf(report->finding, " %s", warning);
    report->warning_bytes += strlen(warning) + 1;
    json_object_set_new(report->values, "finding", json_of_text(report->finding->str));
    if (!json_object_get(report->values, "warnings"))
        json_object_set_new(report->values, "warnings", json_array());
    json_array_append_new(json_object_get(report->values, "warnings"), json_of_text(warning));
}

static void add_fact(Report *report, const char *key, const char *label, Style style, json_t *value)
{
    if (label && !json_is_null(value)) {
        g_ptr_array_add(report->facts, g_strdup(label));
        g_ptr_array_add(report->facts, sheet_format(style, value));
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
    Sheet sheet = {columns, json_array(), most_shown ? most_shown : SIZE_MAX, NULL};
    if (key)
        json_object_set(report->values, key, sheet.rows);
    g_array_append_val(report->sheets, sheet);
}

void report_caption(Report *report, const char *caption)
{
    g_array_index(report->sheets, Sheet, report->sheets->len - 1).caption = caption;
}

static json_t *set_members(json_t *object, const Column *columns, const void *row)
{
    for (; columns->key; columns++) {
        const void *member = (const char *)row + columns->offset;
        bool is_text = columns->style == AS_TEXT || columns->style == AS_FIGURES;
        json_object_set_new(object, columns->key,
                            is_text                     ? json_of_text(*(const char *const *)member)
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

void report_note(Report *report, NoteKind kind, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(report->notes[kind], g_strdup(label));
    g_ptr_array_add(report->notes[kind], g_strdup_vprintf(format, arguments));
    va_end(arguments);
}
