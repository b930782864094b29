#include "io/host/command.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/host/clock.h"
#include "io/host/file.h"

enum {
    OUTPUT,
    ERRORS,
    END,
    WATCHED
};

static void prepare_child(void *unused G_GNUC_UNUSED)
{
    setpgid(0, 0);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    /* If the caller dies, so must the command. Otherwise it could change something after the
     * caller's successor has read the state. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* Returns false on a time-out, or if the output is too long. */
static bool drain(const int fds[WATCHED], GString *const texts[END], double deadline)
{
    struct pollfd polled[WATCHED];
    for (size_t i = 0; i < WATCHED; i++)
        polled[i] = (struct pollfd){fds[i], POLLIN, 0};
    while (polled[OUTPUT].fd >= 0 || polled[ERRORS].fd >= 0 || polled[END].fd >= 0) {
        double left = deadline - clock_steady();
        if (left <= 0 || texts[OUTPUT]->len + texts[ERRORS]->len > HOST_COMMAND_MOST_BYTES)
            return false;
        if (poll(polled, WATCHED, (int)ceil(left * 1e3)) <= 0)
            continue;
        for (size_t i = 0; i < WATCHED; i++) {
            char block[65536];
            ssize_t length = polled[i].revents && i != END ? read(fds[i], block, sizeof block) : 0;
            if (length > 0)
                g_string_append_len(texts[i], block, length);
            else if (polled[i].revents)
                polled[i].fd = -1;
        }
    }
    return true;
}

static GString *run(const char *const *argv, const char *const *variables, double seconds,
                    bool is_secret, GError **error)
{
    g_auto(GStrv) environment = g_get_environ();
    for (; variables && *variables; variables++) {
        g_auto(GStrv) pair = g_strsplit(*variables, "=", 2);
        environment = pair[1] ? g_environ_setenv(environment, pair[0], pair[1], true)
                              : g_environ_unsetenv(environment, pair[0]);
    }
    GPid pid;
    auto_fd int out = -1, errors = -1;
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async_with_pipes(NULL, (char **)argv, environment,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                      G_SPAWN_CLOEXEC_PIPES,
                                  prepare_child, NULL, &pid, NULL, &out, &errors, &cause)) {
        error_set(error, ERROR_FAILED, "%s", cause->message);
        return NULL;
    }
    auto_fd int end = pidfd_open(pid, 0);
    g_autoptr(GString) output = g_string_new(""), complaint = g_string_new("");
    bool is_whole = drain((int[]){out, errors, end}, (GString *[]){output, complaint},
                          clock_steady() + seconds);
    if (!is_whole)
        kill(-pid, SIGKILL);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    if (is_whole && !status)
        return g_steal_pointer(&output);
    const char *text = g_strchug(complaint->len || is_secret ? complaint->str : output->str);
    if (is_whole)
        error_set(error, ERROR_FAILED, "%s failed%s%.*s", *argv, *text ? ": " : "",
                  (int)MIN(strcspn(text, "\n"), 300), text);
    else
        error_set(error, ERROR_FAILED, "%s did not finish within %g seconds and 1 GiB", *argv,
                  seconds);
    return NULL;
}

GString *host_command(const char *const *argv, const char *const *variables, double seconds,
                      GError **error)
{
    return run(argv, variables, seconds, false, error);
}

GString *host_command_for_secret(const char *const *argv, const char *const *variables,
                                 double seconds, GError **error)
{
    return run(argv, variables, seconds, true, error);
}
