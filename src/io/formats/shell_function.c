#include "io/formats/shell_function.h"

#include "base/command.h"

bool shell_function_exists(const char *name)
{
    g_autofree char *variable = g_strdup_printf("BASH_FUNC_%s%%%%", name);
    return g_getenv(variable) != NULL;
}

const char *shell_function_runner(const char *shell)
{
    return g_str_equal(command_base_name(shell), "bash") ? shell : "bash";
}

const char *shell_function_runner_for(const char *script, const char *shell)
{
    const char *bash = shell_function_runner(shell);
    g_autoptr(GPtrArray) commands = bash == shell ? NULL : command_split_script(script);
    for (guint i = 0; commands && i < commands->len; i++) {
        const char *name = *(char **)commands->pdata[i];
        if (!shell_function_exists(name))
            continue;
        g_autofree char *program = g_find_program_in_path(name);
        if (!program)
            return bash;
    }
    return shell;
}
