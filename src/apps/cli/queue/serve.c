#include <unistd.h>

#include "apps/cli/commands.h"
#include "apps/cli/options.h"
#include "io/host/caller.h"

int command_serve(char **argv, GError **error)
{
    g_autofree char *address = NULL, *token_file = NULL;
    g_auto(GStrv) hosts = NULL;
    const GOptionEntry entries[] = {
        OPTION_VALUE("listen", &address, "ADDRESS",
                     "serve the dashboard and the API: PORT on loopback, or HOST:PORT"),
        OPTION_LIST("allow-host", &hosts, "NAME", "also answer to this name, as behind a proxy"),
        OPTION_VALUE("token-file", &token_file, "FILE",
                     "the token that callers need (one in brim's home)"),
        {0},
    };
    const Usage usage = {
        "serve [OPTION...]",
        "Run the daemon in the foreground, where it stays when idle, and with --listen\n"
        "answer over HTTP. It takes over from a daemon that has started by itself.",
        {entries},
        false};
    bool is_parsed = options_parse_none(&usage, argv, error);
    if (!is_parsed)
        return 0;
    if ((hosts || token_file) && !address)
        return error_set(error, ERROR_USAGE, "--%s needs --listen",
                         hosts ? "allow-host" : "token-file");
    g_autofree char *program = caller_helper_path(address ? "brimd-http" : "brimd");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, program, address ? address : "--foreground", NULL);
    if (address)
        g_strv_builder_add(builder, token_file ? token_file : "");
    for (char **host = hosts; host && *host; host++)
        g_strv_builder_add(builder, *host);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    /* OpenBLAS reads this as it is loaded, and would keep a thread for each core. */
    g_setenv("OPENBLAS_NUM_THREADS", "1", true);
    execv(program, words);
    return error_system(error, "cannot run %s", program);
}
