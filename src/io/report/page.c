/* A report as a page. All but the charts can be read with scripts off, as in a mail's preview. */

#include "io/report/contents.h"
#include "io/report/report.h"
#include "io/report/terminal.h"
#include "io/report/web.h"

/* attributes is HTML. */
static void add(GString *page, const char *tag, const char *attributes, const char *text)
{
    g_string_append_printf(page, "<%s%s>", tag, attributes);
    web_append_text(page, text);
    g_string_append_printf(page, "</%s>\n", tag);
}

static void add_finding(GString *page, const char *title, const char *finding)
{
    const char *stop = strstr(finding, ". ");
    g_autofree char *first =
        g_strndup(finding, stop ? (size_t)(stop + 1 - finding) : strlen(finding));
    g_string_append(page, "<header>\n");
    add(page, "h1", "", first);
    if (stop)
        add(page, "p", " class=\"lead\"", stop + 2);
    add(page, "p", " class=\"quiet\"", title);
    g_string_append(page, "</header>\n");
}

static void add_charts(GString *page, json_t *charts)
{
    g_autoptr(GString) text = g_string_new("");
    json_append(text, json_incref(charts));
    g_string_append(page, "<section id=\"charts\" aria-label=\"Charts\" data-charts=\"");
    web_append_text(page, text->str);
    g_string_append(page, "\"><noscript>The charts need JavaScript.</noscript></section>\n");
}

/* Adds the table to the page, and its headings and cells to words. */
static void add_sheet(GString *page, const Sheet *sheet, GHashTable *words)
{
    const Column *columns[SHEET_MOST_COLUMNS];
    size_t count = sheet_columns(sheet, columns);
    if (!count)
        return;
    if (sheet->caption)
        add(page, "p", "", sheet->caption);
    g_string_append(page, "<div class=\"sheet results\" tabindex=\"0\"><table>\n");
    g_autoptr(GString) attributes = g_string_new("");
    for (size_t line = 0; line <= sheet_rows(sheet); line++) {
        g_string_append(page, "<tr>");
        for (size_t i = 0; i < count; i++) {
            char *text =
                line ? sheet_cell(sheet, line - 1, columns[i]) : g_strdup(columns[i]->heading);
            g_string_assign(attributes, columns[i]->style <= AS_FLAG ? "" : " class=\"number\"");
            /* A phone shows each value under its own heading. */
            web_append_text(g_string_append(attributes, " data-heading=\""), columns[i]->heading);
            add(page, line ? "td" : "th", g_string_append_c(attributes, '"')->str, text);
            g_hash_table_add(words, text);
        }
        g_string_append(page, "</tr>\n");
    }
    g_string_append(page, "</table></div>\n");
}

/* If wanted is not NULL, adds only the pairs whose label is in it. */
static void add_pairs(GString *page, const GPtrArray *pairs, GHashTable *wanted)
{
    for (guint i = 0; i < pairs->len; i += 2) {
        if (wanted && !g_hash_table_contains(wanted, pairs->pdata[i]))
            continue;
        add(page, "dt", "", pairs->pdata[i]);
        add(page, "dd", "", pairs->pdata[i + 1]);
    }
}

void report_write_page(const Report *report, const Origin *origin, FILE *file)
{
    g_autoptr(GString) body = g_string_new("<main>\n");
    add_finding(body, origin->title, report->finding->str);
    add_charts(body, report->charts);

    g_string_append(body, "<section>\n<h2>Results</h2>\n");
    g_autoptr(GHashTable) words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < report->sheets->len; i++)
        add_sheet(body, &g_array_index(report->sheets, Sheet, i), words);
    g_string_append(body, "<dl class=\"quiet\">\n");
    add_pairs(body, report->notes[NOTE_TERM], words);

    g_string_append(body, "</dl>\n</section>\n<section id=\"input\">\n<h2>Input</h2>\n<dl>\n");
    add_pairs(body, report->notes[NOTE_INPUT], NULL);
    add_pairs(body, report->facts, NULL);
    g_string_append(body,
                    "</dl>\n</section>\n<section id=\"settings\">\n<h2>Method and settings</h2>\n");
    add(body, "p", "", origin->method);
    g_string_append(body, "<dl>\n");
    add_pairs(body, report->notes[NOTE_SETTING], NULL);
    g_string_append(body, "</dl>\n</section>\n<section>\n<h2>Command</h2>\n");
    add(body, "pre", " id=\"command\"", origin->command);
    g_autofree char *time = terminal_time(origin->time, 0),
                    *made = g_strconcat("Made by brim " BRIM_VERSION " on ", time, ".", NULL);
    add(body, "p", " class=\"quiet\"", made);
    g_string_append(body, "</section>\n</main>\n");

    g_autofree char *policy = web_policy(web_report_script, "'none'"),
                    *page = web_page(origin->title, policy, body->str, web_report_script);
    fputs(page, file);
}
