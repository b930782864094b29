/* Job files, sample sheets, templates, and the likeness of shell commands. */

#include "base/command.h"
#include "base/signature.h"
#include "fuzz.h"
#include "io/formats/canonical.h"
#include "io/formats/job_list.h"
#include "io/formats/succeeded.h"
#include "io/formats/template.h"

static double any_size(const char *directory G_GNUC_UNUSED, const char *path)
{
    return (double)strlen(path);
}

/* Each job that the template gives must be found again by --resume. */
static void fill(const char *const *words)
{
    static const char *const arguments[] = {"1", "2",  "bash", "it's/$(a).b\nE",
                                            "",  "\\", "a",    NULL};
    const TemplateOptions options = {
        {NULL, true, 2, 1, (const char *[]){"a", "b c"}}, "/bin/sh", TEMPLATE_REPEATS};
    g_autoptr(Template) template = template_new(words, &options, NULL);
    for (size_t i = 0; template && i < 3; i++) {
        g_autoptr(GError) error = NULL;
        g_auto(GStrv) argv = template_fill(
            template, &(JobArguments){arguments + 2 * i, 2, 1 + i / 2, i + 1, 3}, &error);
        g_assert_true(!argv != !error);
        if (!argv)
            continue;
        g_autofree char *line = command_line((const char *const *)argv);
        g_autoptr(Succeeded) succeeded = succeeded_new();
        succeeded_add(succeeded, line, 0);
        g_assert_true(succeeded_take(succeeded, (const char *const *)argv, NULL));
    }
}

G_GNUC_PRINTF(1, 2) static void ignore(const char *format G_GNUC_UNUSED, ...)
{
}

static void read_sheet(const char *path)
{
    const char *const command[] = {"p", "{a}", "{2}", NULL};
    const JobSource source = {command, &(ArgumentGroup){.path = path}, 1,
                              .format = {NULL, command, ignore, .is_csv = true, .has_header = true},
                              .shell = "/bin/sh"};
    g_autoptr(JobList) list = job_list_new(&source, NULL);
    for (char **argv; list && (argv = job_list_next(list, NULL)); g_strfreev(argv))
        g_strfreev(job_list_named_arguments(list, job_list_taken(list)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(JobList) list = job_list_of_file(fuzz_file(data, size), "/bin/sh", NULL);
    for (char **argv; list && (argv = job_list_next(list, NULL)); g_strfreev(argv))
        g_assert_cmpuint(
            strlen(signature_of_command((const char *const *)argv, "/", any_size).program), <,
            SIGNATURE_PROGRAM_BYTES);

    read_sheet(fuzz_file(data, size));

    g_autofree char *text = fuzz_text(data, size);
    g_string_free(canonical_command(text), true);
    fill((const char *const[]){text, NULL});
    g_auto(GStrv) words = g_strsplit(text, "\n", 64);
    if (*words)
        fill((const char *const *)words);
    return 0;
}
