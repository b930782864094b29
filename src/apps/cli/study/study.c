#include "apps/cli/study/study.h"

#include <math.h>

#include "base/command.h"
#include "base/units.h"
#include "io/formats/text.h"
#include "io/host/caller.h"
#include "io/host/clock.h"

#define MOST_FILES_NAMED 10

bool study_add_inputs(Study *study, const char *role, char *const *paths, GError **error)
{
    size_t count = 0;
    for (; paths && paths[count]; count++) {
        double size = g_str_equal(paths[count], "-") ? NAN : caller_file_size(".", paths[count]);
        if (count < MOST_FILES_NAMED)
            report_note(study->report, NOTE_INPUT, role, "%s%s%s", text_name(paths[count]),
                        size >= 0 ? ", " : "", size >= 0 ? units_size(size).text : "");
    }
    if (count > MOST_FILES_NAMED)
        report_note(study->report, NOTE_INPUT, role, "and %zu more", count - MOST_FILES_NAMED);
    return !count || ((!study->out || draft_check(study->out, paths, error)) &&
                      (!study->html || draft_check(study->html, paths, error)));
}

bool study_begin(Study *study, const Usage *own, const Term *glossary, char **argv, GError **error)
{
    input_options_init(&study->input);
    const GOptionEntry outputs[] = {
        OPTION_VALUE("out", &study->out, "FILE", "write each decision as CSV"),
        OPTION_VALUE("html", &study->html, "FILE", "write the report as one page, with charts"),
        OPTION_JSON(&study->as_json),
        {0},
    };
    Usage usage = *own;
    size_t lists = 0;
    while (usage.entries[lists])
        lists++;
    usage.entries[lists] = outputs + study->is_summary;
    usage.entries[lists + 1] = study->input.entries;
    study->paths = study->is_summary ? options_parse(&usage, argv, error)
                                     : input_options_parse(&study->input, &usage, argv, error);
    if (!study->paths || (study->is_summary && !input_options_apply(&study->input, error)))
        return false;
    if (study->out && study->html && draft_is_same(study->out, study->html))
        return error_set(error, ERROR_USAGE, "--out and --html need a file each");
    g_autofree char *words = command_line((const char *const *)argv + 1);
    study->command = g_strjoin(" ", "brim", argv[0], words, NULL);
    study->title = !*study->paths ? g_strconcat("brim ", argv[0], NULL)
                                  : g_strdup_printf("brim %s, on %s%s", argv[0],
                                                    command_base_name(text_name(*study->paths)),
                                                    study->paths[1] ? " and more" : "");
    study->method = g_strdelimit(g_strdup(own->about), "\n", ' ');
    study->report = report_new();
    for (; glossary->word; glossary++)
        report_note(study->report, NOTE_TERM, glossary->word, "%s", glossary->meaning);
    return study_add_inputs(study, "File", study->paths, error);
}

bool study_check_out(const Study *study, const char *flag, bool is_named, GError **error)
{
    return !study->out || is_named ||
           error_set(error, ERROR_USAGE, "--out needs --%s, such as --%s brim", flag, flag);
}

FILE *study_out(Study *study, const char *header, GError **error)
{
    study->draft = study->out ? draft_open(study->out, error) : NULL;
    if (!study->draft)
        return NULL;
    if (header)
        fprintf(draft_file(study->draft), "%s\n", header);
    return draft_file(study->draft);
}

void study_add_row(Study *study, const Column *columns, const void *row, bool is_alone)
{
    report_row(study->report, row);
    if (is_alone)
        report_single_out(study->report, columns, row);
}

void study_finish(Study *study, GError **error)
{
    g_autoptr(Draft) page = study->html && !*error ? draft_open(study->html, error) : NULL;
    if (*error)
        return;
    input_tell_skips(&study->input.reading, study->report);
    if (page)
        report_write_page(study->report,
                          &(Origin){study->title, study->method, study->command, clock_unix()},
                          draft_file(page));
    bool is_stdout_free = true;
    Draft *const drafts[] = {study->draft, page};
    for (size_t i = 0; i < G_N_ELEMENTS(drafts); i++) {
        if (drafts[i] && !draft_finish(drafts[i], error))
            return;
        is_stdout_free &= !drafts[i] || !draft_is_stdout(drafts[i]);
    }
    if (is_stdout_free)
        report_print(study->report, study->as_json);
}

void study_clear(Study *study)
{
    input_options_clear(&study->input);
    g_strfreev(study->paths);
    report_destroy(study->report);
    draft_destroy(study->draft);
    g_free(study->out);
    g_free(study->html);
    g_free(study->title);
    g_free(study->method);
    g_free(study->command);
}
