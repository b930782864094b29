/* Job files, templates, and the likeness of shell commands. */

#include "formats/job_list.h"
#include "formats/shortcut.h"
#include "formats/template.h"
#include "fuzz.h"
#include "model/kind.h"

static double any_size(const char *directory G_GNUC_UNUSED, const char *path)
{
    return (double)strlen(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) commands = job_list_read_commands(fuzz_file(data, size), "/bin/sh", NULL);
    if (commands)
        shortcut_commands(commands);
    for (guint i = 0; commands && i < commands->len; i++)
        g_assert_cmpuint(strlen(kind_of_command(commands->pdata[i], "/", any_size).program), <,
                         KIND_PROGRAM_BYTES);

    g_autofree char *text = fuzz_text(data, size);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new(), groups = g_ptr_array_new();
    g_ptr_array_add(arguments, "it's/a.b");
    g_ptr_array_add(groups, arguments);
    g_autoptr(GPtrArray) filled =
        template_expand((const char *const[]){text, NULL}, groups, "/bin/sh", NULL);
    g_assert_true(!filled || filled->len == 1);
    return 0;
}
