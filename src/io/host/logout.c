#include "io/host/logout.h"

#include <glib.h>
#include <glob.h>
#include <stdbool.h>

/* The last value that logind's configuration files give to key, or fallback. */
static char *logind_setting(const char *root, const char *key, const char *fallback)
{
    g_autofree char *pattern =
        g_strconcat(root, "{/etc/systemd/logind.conf,",
                    "/{usr/lib,run,etc}/systemd/logind.conf.d/*.conf}", NULL);
    char *value = g_strdup(fallback);
    glob_t files = {0};
    glob(pattern, GLOB_BRACE, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        g_autoptr(GKeyFile) file = g_key_file_new();
        g_key_file_load_from_file(file, files.gl_pathv[i], G_KEY_FILE_NONE, NULL);
        char *found = g_key_file_get_value(file, "Login", key, NULL);
        if (found) {
            g_free(value);
            value = g_strstrip(found);
        }
    }
    globfree(&files);
    return value;
}

static bool has_word(const char *words, const char *word)
{
    g_auto(GStrv) each = g_strsplit_set(words, " \t", -1);
    return *word && g_strv_contains((const char *const *)each, word);
}

static bool logind_kills(const char *root, const char *user)
{
    g_autofree char *spared = logind_setting(root, "KillExcludeUsers", "root");
    g_autofree char *only = logind_setting(root, "KillOnlyUsers", "");
    g_autofree char *kills = logind_setting(root, "KillUserProcesses", "no");
    g_autofree char *answer = g_ascii_strdown(kills, -1);
    if (has_word(spared, user))
        return false;
    return *only ? has_word(only, user) : has_word("1 yes y true t on", answer);
}

const char *logout_danger(const char *root, const char *user, const char *cgroup)
{
    g_autofree char *linger = g_strconcat(root, "/var/lib/systemd/linger/", user, NULL);
    if (strstr(cgroup, "/session-") && logind_kills(root, user))
        return "this system kills your jobs when you log out (KillUserProcesses); to keep them: "
               "loginctl enable-linger; systemd-run --user brim serve";
    if (strstr(cgroup, "/user@") && !g_file_test(linger, G_FILE_TEST_EXISTS))
        return "this system kills your jobs at your last logout; to keep them: "
               "loginctl enable-linger";
    return NULL;
}
