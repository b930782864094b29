/* Job files, templates, and the likeness of shell commands. */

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
    static const char *const arguments[][2] = {{"1", "2"}, {"bash", "it's/$(a).b\nE"}, {"", "\\"}};
    g_autoptr(Template) template = template_new(words, 2, "/bin/sh", NULL);
    for (size_t i = 0; template && i < G_N_ELEMENTS(arguments); i++) {
        g_autoptr(GError) error = NULL;
        g_auto(GStrv) argv = template_fill(template, arguments[i], i + 1, &error);
        g_assert_true(!argv != !error);
        if (!argv)
            continue;
        g_autofree char *line = command_line((const char *const *)argv);
        g_autoptr(Succeeded) succeeded = succeeded_new();
        succeeded_add(succeeded, line, 0);
        g_assert_true(succeeded_take(succeeded, (const char *const *)argv, NULL));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(JobList) list = job_list_of_file(fuzz_file(data, size), "/bin/sh", NULL);
    for (char **argv; list && (argv = job_list_next(list, NULL)); g_strfreev(argv))
        g_assert_cmpuint(
            strlen(signature_of_command((const char *const *)argv, "/", any_size).program), <,
            SIGNATURE_PROGRAM_BYTES);

    g_autofree char *text = fuzz_text(data, size);
    g_string_free(canonical_command(text), true);
    fill((const char *const[]){text, NULL});
    g_auto(GStrv) words = g_strsplit(text, "\n", 64);
    if (*words)
        fill((const char *const *)words);
    return 0;
}
