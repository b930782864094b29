#include "apps/cli/input_options.h"

#include "base/units.h"
#include "io/report/terminal.h"

void input_options_init(InputOptions *options)
{
    *options = (InputOptions){
        .entries = {
            OPTION_VALUE("columns", &options->reading.columns, "LIST",
                         "name the columns in order, or map them: FIELD=HEADING,..."),
            OPTION_VALUE("dates", &options->dates, "ORDER",
                         "dmy or mdy, for dates such as 03/04/2025"),
            OPTION_FLAG("skip-bad-rows", 0, &options->skips_bad_rows,
                        "count malformed rows and go on"),
        }};
}

bool input_options_apply(InputOptions *options, GError **error)
{
    options->reading.skips_bad_rows = options->skips_bad_rows;
    if (!options->dates)
        return true;
    int order =
        options_choice("dates", options->dates, (const char *const[]){"dmy", "mdy"}, 2, error);
    options->reading.dates = order ? DATES_MONTH_FIRST : DATES_DAY_FIRST;
    return order >= 0;
}

char **input_options_parse(InputOptions *options, const Usage *usage, char *const *argv,
                           GError **error)
{
    g_auto(GStrv) paths = options_parse(usage, argv, error);
    if (!paths)
        return NULL;
    if (!*paths) {
        error_set(error, ERROR_USAGE, "%s needs a file, or - for standard input", argv[0]);
        return NULL;
    }
    return input_options_apply(options, error) ? g_steal_pointer(&paths) : NULL;
}

void input_options_clear(InputOptions *options)
{
    reading_clear(&options->reading);
    g_free(options->dates);
}

typedef struct {
    const char *reason;
    double rows;
    const char *first;
} SkipRow;

static void tell_doubts(const GArray *doubts, Report *report)
{
    for (guint i = 0; doubts && i < doubts->len; i++) {
        const Skip *doubt = &g_array_index(doubts, Skip, i);
        double rows = (double)doubt->count;
        terminal_say("check %s row%s (%sat %s): %s", units_count(rows).text, rows > 1 ? "s" : "",
                     rows > 1 ? "first " : "", doubt->first, doubt->reason);
        if (report)
            report_note(report, NOTE_INPUT, "Rows to check", "%s: %s", units_count(rows).text,
                        doubt->reason);
    }
}

void input_tell_skips(const Reading *reading, Report *report)
{
    static const Column columns[] = {COLUMN(SkipRow, reason, NULL, TEXT),
                                     COLUMN(SkipRow, rows, NULL, COUNT),
                                     COLUMN(SkipRow, first, NULL, TEXT),
                                     {0}};
    if (report) {
        report_number(report, "skipped", NULL, AS_COUNT, (double)reading_skipped(reading));
        report_table(report, "skips", columns, 0);
    }
    for (guint i = 0; reading->skips && i < reading->skips->len; i++) {
        const Skip *skip = &g_array_index(reading->skips, Skip, i);
        SkipRow row = {skip->reason, (double)skip->count, skip->first};
        terminal_say("skipped %s row%s: %s%s%s%s", units_count(row.rows).text,
                     row.rows > 1 ? "s" : "", row.reason,
                     !row.first     ? ""
                     : row.rows > 1 ? " (first at "
                                    : " (at ",
                     row.first ? row.first : "", row.first ? ")" : "");
        if (report) {
            report_row(report, &row);
            report_note(report, NOTE_INPUT, "Rows skipped", "%s: %s", units_count(row.rows).text,
                        row.reason);
        }
    }
    tell_doubts(reading->doubts, report);
}
