#include "apps/cli/exec/admission.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "base/view.h"
#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/slots.h"
#include "io/report/terminal.h"

/* Once one command has given up on the daemon, the next wait only so long for a sign of it. A
 * judgement: a daemon that works answers in a few milliseconds. */
#define DOUBTFUL_SECONDS 0.1
/* While it looks for a new daemon, it looks at its command so often. No delay is visible. */
#define RECONNECTING_SECONDS 0.02
/* Told to ask later, it waits up to so long. A judgement: those before it take seconds to run. */
#define MOST_LATER_SECONDS 10

static Message *request_of(const Admission *admission)
{
    Message *message = client_request("exec", &(Request){0});
    message_add(message, exec_request_fields, &admission->request);
    message_add(message, batch_fields, admission->batch);
    message_add(message, job_order_fields, admission->job);
    return message;
}

static char *silence_path(const Admission *admission)
{
    return home_short_path(client_home(admission->client), HOME_SILENT);
}

/* Only the first to give up says so, since a build has thousands of commands. */
static void give_up(Admission *admission, const GError *error, bool has_started)
{
    g_autofree char *path = admission->client ? silence_path(admission) : NULL;
    auto_fd int mark = path ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (mark >= 0 || (!path && isatty(STDERR_FILENO)))
        terminal_say("%s; commands run one a core, with no guard on memory",
                     error ? error->message : "the daemon does not answer");
    if (admission->client)
        client_hang_up(admission->client);
    admission->is_alone = true;
    slots_take(admission->client ? client_home(admission->client) : NULL, !has_started);
}

/* Returns false if no answer has come by then, or the client was woken. */
static bool receive(Admission *admission, double until, ExecAnswer *answer, GError **error)
{
    int milliseconds = (int)ceil(fmax(0, until - clock_steady()) * 1e3);
    g_autoptr(Message) message = client_receive(admission->client, milliseconds, error);
    g_auto(Receipt) receipt = {0};
    if (!message || !message_take(message, receipt_fields, &receipt))
        return false;
    if (receipt.warning)
        terminal_say("%s", receipt.warning);
    *answer = (ExecAnswer)receipt.id;
    return true;
}

static ExecAnswer ask(Admission *admission, GError **error)
{
    g_autofree char *silence = silence_path(admission);
    bool is_doubtful = !access(silence, F_OK);
    double until = clock_steady() + (is_doubtful ? DOUBTFUL_SECONDS : EXEC_PATIENCE_SECONDS);
    client_stand(admission->client, request_of(admission), true);
    for (ExecAnswer answer; !*error;) {
        /* After a Ctrl-Z the time is up, but the daemon's answers are there to be read. */
        bool is_late = clock_steady() >= until;
        if (!receive(admission, until, &answer, error)) {
            if (is_late)
                break;
            continue;
        }
        if (answer != EXEC_UNAVAILABLE && is_doubtful)
            is_doubtful = unlink(silence) && errno != ENOENT;
        if (answer == EXEC_ASK_LATER) {
            client_hang_up(admission->client);
            g_usleep((gulong)(g_random_double_range(1, MOST_LATER_SECONDS) * G_USEC_PER_SEC));
        } else if (answer != EXEC_WAIT) {
            return answer;
        }
        until = clock_steady() + EXEC_PATIENCE_SECONDS;
    }
    return EXEC_UNAVAILABLE;
}

ExecAnswer admission_await(Admission *admission)
{
    g_autoptr(GError) error = NULL;
    admission->client = client_new(&error);
    ExecAnswer answer = admission->client ? ask(admission, &error) : EXEC_UNAVAILABLE;
    if (answer != EXEC_UNAVAILABLE)
        return answer;
    give_up(admission, error, false);
    return EXEC_START;
}

/* A daemon that has gone may have left the command paused, and the next knows nothing of that. */
static void stay_in_touch(Admission *admission, const Child *child)
{
    admission->request.started = clock_steady();
    client_stand(admission->client, request_of(admission), false);
    client_on_loss(admission->client, child_resume);
    client_wake_for(admission->client, child->signals);
}

ExecResult admission_follow(Admission *admission, Child *child)
{
    if (!admission->is_alone)
        stay_in_touch(admission, child);
    ExecResult result;
    for (double heard = clock_steady(); !admission->is_alone;) {
        if (child_poll(child, &result)) {
            g_autoptr(Message) ended = client_request("ended", &(Request){0});
            message_add(ended, exec_result_fields, &result);
            client_tell(admission->client, ended);
            return result;
        }
        /* The daemon may pause a command just after a signal has come, which it must act on. */
        bool is_busy = child->is_signalled || !client_is_connected(admission->client);
        double now = clock_steady(), until = heard + EXEC_PATIENCE_SECONDS;
        g_autoptr(GError) error = NULL;
        ExecAnswer answer;
        if (receive(admission, is_busy ? now + RECONNECTING_SECONDS : until, &answer, &error)) {
            heard = clock_steady();
        } else if (error || now >= until) {
            give_up(admission, error, true);
            child_resume();
        }
    }
    return child_wait(child);
}

void admission_clear(Admission *admission)
{
    client_destroy(admission->client);
    fields_clear(exec_request_fields, &admission->request);
}
