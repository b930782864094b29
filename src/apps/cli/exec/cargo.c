#include "apps/cli/exec/cargo.h"

#include "base/command.h"

#define KEY "build.rustc-wrapper"

/* The user's toolchain and --config options bear on the answer. */
static char **question_for(const GPtrArray *words)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    char **word = (char **)words->pdata;
    g_strv_builder_add(builder, word[0]);
    for (guint i = 1; i < words->len && !g_str_equal(word[i], "--"); i++) {
        bool has_value = command_word_in(word[i], " --config -C -Z ") && i + 1 < words->len;
        if (has_value)
            g_strv_builder_add(builder, word[i++]);
        if (has_value || g_str_has_prefix(word[i], "--config=") || (i == 1 && *word[i] == '+'))
            g_strv_builder_add(builder, word[i]);
    }
    g_strv_builder_add_many(builder, "config", "get", "-Zunstable-options", "--show-origin", KEY,
                            NULL);
    return g_strv_builder_end(builder);
}

/* Cargo looks for a bare name on the PATH. A path counts from the folder above that of its config
 * file, or else from the working one. */
static char *resolve(const char *wrapper, const char *origin)
{
    if (!strchr(wrapper, '/') || g_path_is_absolute(wrapper))
        return g_strdup(wrapper);
    g_autofree char *folder = g_path_get_dirname(origin);
    g_autofree char *root =
        g_path_is_absolute(origin) ? g_path_get_dirname(folder) : g_get_current_dir();
    return g_build_filename(root, wrapper, NULL);
}

/* The answer is a line of TOML, with the origin as its comment. */
static char *parse(const char *answer)
{
    g_autoptr(GRegex) regex =
        g_regex_new("^" KEY " = ([\"'])(.*)\\1 # (.*)$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, answer, 0, &match))
        return NULL;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    g_autofree char *wrapper = *parts[1] == '"' ? g_strcompress(parts[2]) : g_strdup(parts[2]);
    return resolve(wrapper, parts[3]);
}

char *cargo_wrapper(const GPtrArray *words, GError **error)
{
    if (g_getenv("RUSTC_WRAPPER"))
        return resolve(g_getenv("RUSTC_WRAPPER"), "");
    /* Only Cargo knows all of its files and their order. `cargo config` has been there since 1.53,
     * but a stable release needs this variable for it. The build itself does not get that. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "RUSTC_BOOTSTRAP", "1", true);
    g_auto(GStrv) question = question_for(words);
    g_autofree char *answer = NULL, *complaint = NULL;
    if (!g_spawn_sync(NULL, question, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, &answer,
                      &complaint, NULL, error))
        return NULL;
    char *wrapper = strstr(complaint, "`" KEY "` is not set") ? g_strdup("") : parse(answer);
    if (!wrapper)
        error_set(error, ERROR_FAILED, "%.*s", (int)strcspn(complaint, "\n"), complaint);
    return wrapper;
}

/* The compiler may have any name, and a workspace's own wrapper may come before it. */
bool cargo_calls_compiler(char *const *words)
{
    return command_word_in(command_base_name(words[0]), " rustc clippy-driver ") ||
           g_strv_contains((const char *const *)words, "--crate-name") ||
           g_strv_contains((const char *const *)words, "-vV");
}
