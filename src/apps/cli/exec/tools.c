#include "apps/cli/exec/tools.h"

#include <sys/resource.h>

#include "apps/cli/exec/cargo.h"
#include "base/command.h"
#include "io/host/build_variables.h"
#include "io/host/caller.h"
#include "io/host/slots.h"
#include "io/report/terminal.h"

/* A tool may start so many steps a core, of which most wait. With more, long steps are found sooner
 * and light ones pass heavy ones further, but a failed build takes longer to stop. Cargo gets
 * fewer, since its build scripts do not pass through a wrapper. All are judgements. */
#define STEPS_A_CORE 8
#define CARGO_STEPS_A_CORE 3
#define MOST_STEPS 1024
/* Each waiting step is a process, so they take at most this part of `ulimit -u`. */
#define PROCESSES_A_STEP 8

static const char *word_at(const ToolCall *call, guint place)
{
    return place < call->words->len ? call->words->pdata[place] : NULL;
}

static void set(ToolCall *call, const char *name, const char *value)
{
    call->environment = value ? g_environ_setenv(call->environment, name, value, true)
                              : g_environ_unsetenv(call->environment, name);
}

/* It takes the value over. */
static void set_made(ToolCall *call, const char *name, char *value)
{
    set(call, name, value);
    g_free(value);
}

static bool has_word(const ToolCall *call, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    for (guint i = 1; i < call->words->len; i++)
        if (g_regex_match(regex, word_at(call, i), 0, NULL))
            return true;
    return false;
}

/* A number that the user gives is kept, as the most steps that may run or wait. */
static bool has_jobs(const ToolCall *call)
{
    return has_word(call, "^(-[BdeikLnpqrRsStvw]*j|--jobs|--parallel)");
}

static int steps_at_once(int a_core)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NPROC, &limit);
    int cores = slots_count();
    return MAX(cores, MIN(a_core * cores, (int)MIN(limit.rlim_cur / PROCESSES_A_STEP, MOST_STEPS)));
}

static char *exec_path(void)
{
    return caller_helper_path("../../bin/brim-exec");
}

static void preload(ToolCall *call)
{
    g_autofree char *library = caller_helper_path("brim-preload.so");
    g_autofree char *sub_make = caller_helper_path("make");
    bool is_free = !has_jobs(call);
    set_made(call, BUILD_PLAIN_JOBS, is_free ? g_strdup_printf("-j%d", slots_count()) : NULL);
    set_made(call, BUILD_WIDE_JOBS,
             is_free ? g_strdup_printf("-j%d", steps_at_once(STEPS_A_CORE)) : NULL);
    /* Neither LD_PRELOAD nor $(MAKE) can be quoted. */
    if (!command_word_is_plain(library) || strchr(library, ':')) {
        terminal_say("brim's own path has a space or a sign in it, so this build runs one step a "
                     "core, with no guard on memory");
        return;
    }
    set_made(call, BUILD_EXEC, exec_path());
    set(call, BUILD_PRELOAD, library);
    set(call, BUILD_SUB_MAKE, sub_make);
    set_made(call, "LD_PRELOAD", g_strjoin(":", library, g_getenv("LD_PRELOAD"), NULL));
    if (!g_getenv("MAKE"))
        set(call, "MAKE", sub_make);
}

static bool set_up_make(ToolCall *call, GError **error G_GNUC_UNUSED)
{
    preload(call);
    const char *jobs = g_environ_getenv(call->environment, BUILD_PLAIN_JOBS);
    if (jobs)
        g_ptr_array_insert(call->words, 1, g_strdup(jobs));
    return true;
}

/* The value that the variable would have without brim: from a -D, the cache or the environment. */
static char *earlier_launcher(const ToolCall *call, const char *name, const char *cache)
{
    g_autofree char *pattern = g_strdup_printf("^(?:-D)?%s(?::\\w+)?=(.*)$", name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    for (guint i = call->words->len; i-- > 0;) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(regex, i ? word_at(call, i) : cache, 0, &match))
            return g_match_info_fetch(match, 1);
    }
    return g_strdup(g_getenv(name) ? g_getenv(name) : "");
}

/* CMake takes its folder from -B, or else from an operand that has a cache, or else is in it. */
static char *read_cache(const ToolCall *call)
{
    const char *chosen = NULL;
    for (guint i = 1; i < call->words->len; i++)
        if (g_str_has_prefix(word_at(call, i), "-B"))
            chosen = word_at(call, i)[2] ? word_at(call, i) + 2 : word_at(call, i + 1);
    for (guint i = call->words->len; i-- > 0;) {
        const char *folder = chosen ? chosen : i ? word_at(call, i) : ".";
        g_autofree char *path = g_build_filename(folder, "CMakeCache.txt", NULL);
        char *cache;
        if (g_file_get_contents(path, &cache, NULL, NULL))
            return cache;
    }
    return g_strdup("");
}

static void add_launchers(ToolCall *call)
{
    const char *const kinds[] = {"C_COMPILER",       "CXX_COMPILER", "CUDA_COMPILER",
                                 "Fortran_COMPILER", "C_LINKER",     "CXX_LINKER"};
    g_autofree char *cache = read_cache(call), *exec = exec_path();
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *name = g_strdup_printf("CMAKE_%s_LAUNCHER", kinds[i]);
        g_autofree char *earlier = earlier_launcher(call, name, cache);
        bool is_there = strstr(earlier, "brim-exec");
        g_ptr_array_add(call->words, g_strdup_printf("-D%s=%s%s%s", name, is_there ? "" : exec,
                                                     is_there || !*earlier ? "" : ";", earlier));
    }
    g_ptr_array_add(call->words, g_strdup("--no-warn-unused-cli"));
}

static bool set_up_cmake(ToolCall *call, GError **error G_GNUC_UNUSED)
{
    if (has_word(call, "^--build$")) {
        preload(call);
        if (!has_jobs(call))
            set_made(call, "CMAKE_BUILD_PARALLEL_LEVEL", g_strdup_printf("%d", slots_count()));
    } else if (!has_word(call, "^(-E|-P|--install|--open|--workflow|--version|--help.*)$")) {
        add_launchers(call);
    }
    return true;
}

static bool set_up_cargo(ToolCall *call, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *wrapper = cargo_wrapper(call->words, &cause);
    if (!wrapper) {
        terminal_say("this build runs without brim, since Cargo does not say which wrapper it has "
                     "(%s). Set RUSTC_WRAPPER to yours, or to nothing",
                     cause->message);
        return true;
    }
    if (!g_str_has_suffix(wrapper, "brim-exec"))
        set(call, BUILD_RUSTC_WRAPPER, *wrapper ? wrapper : NULL);
    set_made(call, "RUSTC_WRAPPER", exec_path());
    set_made(call, "CARGO_BUILD_JOBS", g_strdup_printf("%d", steps_at_once(CARGO_STEPS_A_CORE)));
    return true;
}

/* From version 8 on, a plugin does what the --cluster options did. */
static bool set_up_snakemake(ToolCall *call, GError **error)
{
    g_autofree char *version = NULL;
    g_autoptr(GError) cause = NULL;
    char *question[] = {call->words->pdata[0], (char[]){"--version"}, NULL};
    if (!g_spawn_sync(NULL, question, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &version, NULL, NULL,
                      &cause))
        return error_set(error, ERROR_FAILED, "cannot run snakemake: %s", cause->message);
    bool has_plugins = g_ascii_strtoll(version, NULL, 10) >= 8;
    g_autofree char *helper = caller_helper_path("brim-snakemake");
    g_autofree char *quoted = g_shell_quote(helper);
    const char *start = has_plugins ? "--cluster-generic-" : "--cluster-";
    const char *end = has_plugins ? "-cmd" : "";
    char *words[] = {g_strdup_printf("--%s=%s submit",
                                     has_plugins ? "cluster-generic-submit-cmd" : "cluster",
                                     quoted),
                     g_strdup_printf("%sstatus%s=%s status", start, end, quoted),
                     g_strdup_printf("%scancel%s=%s", start, end, helper),
                     g_strdup_printf("--jobs=%d", MOST_STEPS),
                     g_strdup_printf("--max-threads=%d", slots_count()),
                     g_strdup("--max-jobs-per-second=1000"),
                     g_strdup("--max-status-checks-per-second=1000"),
                     has_plugins ? g_strdup("--executor=cluster-generic") : NULL};
    for (guint i = 0; i < G_N_ELEMENTS(words) && words[i]; i++)
        g_ptr_array_insert(call->words, (int)i + 1, words[i]);
    return true;
}

static const struct {
    const char *names;
    bool (*set_up)(ToolCall *call, GError **error);
} tools[] = {
    {" make gmake ninja ninja-build ", set_up_make},
    {" cmake ", set_up_cmake},
    {" cargo ", set_up_cargo},
    {" snakemake ", set_up_snakemake},
};

bool tools_set_up(ToolCall *call, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
        if (command_word_in(command_base_name(word_at(call, 0)), tools[i].names))
            return tools[i].set_up(call, error);
    return error_set(error, ERROR_USAGE,
                     "build knows make, ninja, cmake, cargo and snakemake, and not '%s'; have that "
                     "put brim-exec before its commands",
                     word_at(call, 0));
}
