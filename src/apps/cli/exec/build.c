/* brim build and brim make */

#include <unistd.h>

#include "apps/cli/client.h"
#include "apps/cli/commands.h"
#include "apps/cli/exec/tools.h"
#include "apps/cli/options.h"
#include "base/units.h"
#include "io/host/build_variables.h"
#include "io/host/child.h"
#include "io/host/clock.h"
#include "io/report/terminal.h"

/* The build is over, so a daemon that takes longer loses its closing line. */
#define TOTALS_MILLISECONDS 1000

static BuildView ask_for_totals(char *name)
{
    BuildView view = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(Client) client = client_new(&error);
    if (!client || !client_find_daemon(client))
        return view;
    client_stand(client, client_request("built", &(Request){.token = name}), true);
    g_autoptr(Message) reply = client_receive(client, TOTALS_MILLISECONDS, &error);
    if (reply && message_take(reply, build_view_fields, &view))
        for (size_t i = 0; i < BUILD_HEAVIEST; i++)
            message_take(reply, build_step_fields, &view.heaviest[i]);
    return view;
}

static void tell_totals(const BuildView *view, double seconds)
{
    g_autoptr(GString) line = g_string_new("");
    g_string_printf(line, "%s step%s of %s in all took %s, up to %d at once",
                    units_count((double)view->steps).text, view->steps == 1 ? "" : "s",
                    units_duration(view->seconds).text, units_duration(seconds).text,
                    (int)view->most_running);
    if (view->paused)
        g_string_append_printf(line, ", %d paused", (int)view->paused);
    g_string_append_printf(line, "; peak memory %s; heaviest:", units_size(view->peak_memory).text);
    for (size_t i = 0; i < BUILD_HEAVIEST && view->heaviest[i].peak_memory > 0; i++)
        g_string_append_printf(line, "%s %s (%s, %s)", i ? "," : "", view->heaviest[i].label,
                               units_size(view->heaviest[i].peak_memory).text,
                               units_duration(view->heaviest[i].seconds).text);
    terminal_say("%s", line->str);
}

static int build(const char *program, char *const *arguments, GError **error)
{
    double began = clock_steady();
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, g_strdup(program));
    for (; *arguments; arguments++)
        g_ptr_array_add(words, g_strdup(*arguments));
    g_autofree char *name = g_strdup_printf("%x-%x", (unsigned)getpid(), g_random_int());
    ToolCall call = {words, g_environ_setenv(g_get_environ(), BUILD_NAME, name, true)};
    bool is_set_up = tools_set_up(&call, error);
    g_auto(GStrv) environment = call.environment;
    g_ptr_array_add(words, NULL);
    Child child;
    if (!is_set_up || !child_start(&child, (char **)words->pdata, environment, false, error))
        return 1;
    ExecResult result = child_wait(&child);
    double seconds = clock_steady() - began;
    BuildView view = ask_for_totals(name);
    /* One step is what a build with nothing to do may have, and gains nothing. */
    if (view.steps > 1 && !child.is_signalled)
        tell_totals(&view, seconds);
    return child_mirror(&result);
}

int command_make(char **argv, GError **error)
{
    const Usage usage = {
        "make [ARGUMENT...]",
        "Run GNU make with no -j to choose. Each line of a recipe starts once the cores\n"
        "and the memory have room for it, by what it took before. All arguments are make's.",
        {NULL},
        true};
    if (g_strcmp0(argv[1], "--help") != 0 || argv[2])
        return build("make", argv + 1, error);
    g_strfreev(options_parse(&usage, argv, error));
    return 0;
}

int command_build(char **argv, GError **error)
{
    const Usage usage = {
        "build make|ninja|cargo|snakemake [ARGUMENT...]\n"
        "build cmake --build FOLDER [ARGUMENT...]\n"
        "build cmake -B FOLDER [ARGUMENT...]",
        "Run a build tool with no number of jobs to choose. Each step starts once the\n"
        "cores and the memory have room for it, by what it took before. Snakemake's rules\n"
        "go into the queue.\n"
        "\n"
        "The last form configures a folder so that its compiles and links always go through\n"
        "brim, whatever starts the build.",
        {NULL},
        true};
    g_auto(GStrv) words = options_parse(&usage, argv, error);
    if (!words)
        return 0;
    if (!*words)
        return error_set(error, ERROR_USAGE, "build needs a tool, as in `brim build ninja`");
    return build(words[0], words + 1, error);
}
