#include "apps/cli/advise/answer.h"

#include <math.h>

#include "base/units.h"
#include "io/formats/batch_script.h"
#include "io/report/json.h"
#include "io/report/report.h"
#include "io/report/terminal.h"

void answer_note(Answer *answer, const char *format, ...)
{
    if (!answer->notes)
        answer->notes = g_ptr_array_new_with_free_func(g_free);
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(answer->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void answer_clear(Answer *answer)
{
    recommendation_clear(&answer->advice);
    g_free(answer->options);
    g_clear_pointer(&answer->changes, g_array_unref);
    g_clear_pointer(&answer->notes, g_ptr_array_unref);
}

char *answer_describe_saving(double saved)
{
    if (!isfinite(saved) || saved == 0)
        return saved == 0 ? g_strdup("the same") : NULL;
    /* Something is always left, so a saving must not read as 100%. */
    return g_strdup_printf("%s %s", units_share(fabs(fmin(saved, 0.99))).text,
                           saved > 0 ? "less" : "more");
}

char *answer_join(const char *first, const char *second, const char *third)
{
    const char *const all[] = {first, second, third};
    size_t left = (size_t)(first != NULL) + (second != NULL) + (third != NULL);
    GString *text = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        if (!all[i])
            continue;
        left--;
        g_string_append_printf(text, "%s%s", all[i], left > 1 ? ", " : left ? " and " : "");
    }
    return g_string_free(text, false);
}

static char *describe(const Sizing *sizing, Shown amount, const char *what)
{
    if (sizing->is_kept)
        return NULL;
    g_autofree char *saving = answer_describe_saving(sizing->saved);
    return saving ? g_strdup_printf("%s %s (%s)", amount.text, what, saving)
                  : g_strdup_printf("%s %s", amount.text, what);
}

static char *finding_of(const Recommendation *advice)
{
    const Sizing *memory = &advice->memory, *limit = &advice->limit, *cpus = &advice->cpus;
    if (memory->is_kept && limit->is_kept && cpus->is_kept)
        return g_strdup_printf(
            "There is too little history, with %s like job%s, so keep the request.",
            advice->jobs ? units_count((double)advice->jobs).text : "no",
            advice->jobs > 1 ? "s" : "");
    g_autofree char *of_memory = describe(memory, units_size(memory->value), "of memory"),
                    *of_time = describe(limit, units_duration(limit->value), "of time"),
                    *of_cpus =
                        describe(cpus, units_cores(cpus->value), cpus->value > 1 ? "CPUs" : "CPU");
    g_autofree char *asked = answer_join(of_memory, of_time, of_cpus);
    GString *text = g_string_new("");
    g_string_printf(text, "Ask for %s.", asked);
    if (of_memory || of_time)
        g_string_append_printf(text, " The risk of running out of %s is about %s%s.",
                               of_memory ? "memory" : "time", units_share(advice->risk).text,
                               of_memory && of_time ? ", and so is that of running out of time"
                                                    : "");
    g_autofree char *kept =
        answer_join(of_memory ? NULL : "memory", of_time ? NULL : "time", of_cpus ? NULL : "CPUs");
    if (*kept)
        g_string_append_printf(text, " For %s there is too little history, so keep the request.",
                               kept);
    return g_string_free(text, false);
}

typedef struct {
    const char *resource, *request, *advice, *change, *typical, *highest, *basis;
} Row;

static void add_row(Report *report, const char *resource, const Sizing *sizing,
                    Shown (*show)(double))
{
    const double numbers[] = {sizing->request, sizing->value, sizing->typical, sizing->highest};
    Shown shown[G_N_ELEMENTS(numbers)];
    const char *texts[G_N_ELEMENTS(numbers)];
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        shown[i] = show(numbers[i]);
        texts[i] = isnan(numbers[i]) ? NULL : shown[i].text;
    }
    g_autofree char *change = sizing->is_kept ? NULL : answer_describe_saving(sizing->saved);
    report_row(report,
               &(Row){resource, texts[0], texts[1], change, texts[2], texts[3], sizing->basis});
}

static void print_advice(const Answer *answer)
{
    static const Column columns[] = {
        COLUMN(Row, resource, "RESOURCE", TEXT), COLUMN(Row, request, "REQUEST", TEXT),
        COLUMN(Row, advice, "ADVICE", TEXT),     COLUMN(Row, change, "CHANGE", TEXT),
        COLUMN(Row, typical, "TYPICAL", TEXT),   COLUMN(Row, highest, "HIGHEST", TEXT),
        COLUMN(Row, basis, "RESTS ON", TEXT),    {0},
    };
    const Recommendation *advice = &answer->advice;
    g_autoptr(Report) report = report_new();
    g_autofree char *finding = finding_of(advice);
    report_finding(report, "%s", finding);
    report_text(report, NULL, "Name", *advice->name ? advice->name : NULL);
    report_text(report, NULL, "User", *advice->user ? advice->user : NULL);
    report_number(report, NULL, "Tasks", AS_COUNT, answer->count > 1 ? (double)answer->count : NAN);
    report_table(report, "resources", columns, 0);
    add_row(report, "memory", &advice->memory, units_size);
    add_row(report, "time", &advice->limit, units_duration);
    add_row(report, "CPUs", &advice->cpus, units_cores);
    report_print(report, false);
}

static void print_line(const char *mark, const char *text)
{
    g_autofree char *blanked = g_strdelimit(g_strdup(text), "\t", ' ');
    g_autofree char *safe = terminal_safe(blanked, 0);
    printf("%s %s\n", mark, safe);
}

static void print_changes(const Answer *answer)
{
    g_autofree char *name = terminal_safe(answer->script, 0);
    if (!answer->changes->len)
        printf("\nThere is nothing to change in %s.\n", name);
    else if (answer->is_edited)
        printf("\nChanged in %s:\n", name);
    else
        printf("\nChange these lines of %s, or give --edit:\n", name);
    for (guint i = 0; i < answer->changes->len; i++) {
        const ScriptChange *change = &g_array_index(answer->changes, ScriptChange, i);
        if (change->before)
            print_line("-", change->before);
        print_line("+", change->after);
    }
}

static void print_json(const Answer *answer)
{
    json_t *object = json_of_fields(recommendation_fields, &answer->advice);
    json_t *changes = json_array(), *notes = json_array();
    for (guint i = 0; answer->changes && i < answer->changes->len; i++) {
        const ScriptChange *change = &g_array_index(answer->changes, ScriptChange, i);
        json_array_append_new(changes, json_pack("{sI so so}", "line", (json_int_t)change->line,
                                                 "before", json_of_text(change->before), "after",
                                                 json_of_text(change->after)));
    }
    for (guint i = 0; answer->notes && i < answer->notes->len; i++)
        json_array_append_new(notes, json_of_text(answer->notes->pdata[i]));
    g_autofree char *finding = finding_of(&answer->advice);
    json_object_update_new(
        object, json_pack("{so sI so so sb so}", "finding", json_of_text(finding), "count",
                          (json_int_t)answer->count, "options", json_of_text(answer->options),
                          "changes", changes, "edited", answer->is_edited, "notes", notes));
    json_print(object);
}

void answer_print(const Answer *answer, bool as_json)
{
    if (as_json) {
        print_json(answer);
        return;
    }
    print_advice(answer);
    if (answer->changes)
        print_changes(answer);
    else if (answer->options)
        printf("\nFor %s: %s\n", answer->tool, answer->options);
    for (guint i = 0; answer->notes && i < answer->notes->len; i++) {
        g_autoptr(Report) paragraph = report_new();
        report_finding(paragraph, "%s", (const char *)answer->notes->pdata[i]);
        putchar('\n');
        report_print(paragraph, false);
    }
}
