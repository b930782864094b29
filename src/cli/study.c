#include "cli/study.h"

bool study_begin(Study *study, const Usage *own, char **argv, GError **error)
{
    input_options_init(&study->input);
    const GOptionEntry outputs[] = {
        OPTION_VALUE("out", &study->out, "FILE", "write each decision as CSV"),
        OPTION_JSON(&study->as_json),
        {0},
    };
    Usage usage = *own;
    size_t lists = 0;
    while (usage.entries[lists])
        lists++;
    usage.entries[lists] = outputs;
    usage.entries[lists + 1] = study->input.entries;
    study->paths = input_options_parse(&study->input, &usage, argv, error);
    study->report = report_new();
    return study->paths && (!study->out || draft_check(study->out, study->paths, error));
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
    if (*error || (study->draft && !draft_finish(study->draft, error)))
        return;
    input_tell_skips(&study->input.reading, study->report);
    if (!study->draft || !draft_is_stdout(study->draft))
        report_print(study->report, study->as_json);
}

void study_clear(Study *study)
{
    input_options_clear(&study->input);
    g_strfreev(study->paths);
    report_destroy(study->report);
    draft_destroy(study->draft);
    g_free(study->out);
}
