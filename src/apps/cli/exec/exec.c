/* brim exec */

#include <math.h>
#include <signal.h>
#include <unistd.h>

#include "apps/cli/commands.h"
#include "apps/cli/exec/admission.h"
#include "apps/cli/exec/cargo.h"
#include "apps/cli/job_options.h"
#include "apps/cli/options.h"
#include "base/compile.h"
#include "base/hash.h"
#include "io/host/build_variables.h"
#include "io/host/caller.h"
#include "io/host/slots.h"
#include "io/report/terminal.h"

/* Commands have the same key if they come from one build, or else one session, with the same
 * options. */
static int64_t key_of(const Batch *batch, const char *build)
{
    Batch options = *batch;
    options.token = options.directory = NULL;
    g_autoptr(Message) packed = message_new("");
    message_add(packed, batch_fields, &options);
    const GByteArray *bytes = message_frame(packed);
    uint64_t source = build ? (uint64_t)hash_text(build) : (uint64_t)getsid(0);
    return hash_key(hash_number(hash_bytes(HASH_START, bytes->data, bytes->len), source));
}

/* Sets the job's signature, and returns a short name for it. */
static char *recognise(Job *job)
{
    const char *const *argv = (const char *const *)job->argv;
    g_autofree char *source =
        compile_recognise(argv, job->directory, caller_file_size, &job->signature);
    if (source)
        return g_path_get_basename(source);
    job->signature = signature_of_command(argv, job->directory, caller_file_size);
    return g_strdup(job->signature.program);
}

/* Cargo takes one wrapper, so `brim build` has put the user's own aside. */
static char **with_wrapper(char **words)
{
    const char *wrapper = g_getenv(BUILD_RUSTC_WRAPPER);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (wrapper && cargo_calls_compiler(words))
        g_strv_builder_add(builder, wrapper);
    g_strv_builder_addv(builder, (const char **)words);
    return g_strv_builder_end(builder);
}

static bool run(char **words, Batch *batch, ExecResult *result, GError **error)
{
    g_auto(GStrv) argv = with_wrapper(words);
    Job job = {.argv = argv, .directory = batch->directory};
    batch->list = key_of(batch, g_getenv(BUILD_NAME));
    g_auto(Admission) admission = {
        {g_strdup(g_getenv(BUILD_NAME)), recognise(&job), NAN}, batch, &job, NULL, false};
    ExecAnswer answer = admission_await(&admission);
    if (answer == EXEC_CANCELLED) {
        terminal_say("the command was cancelled before it started");
        result->status = SIGTERM;
        return true;
    }
    g_autofree char *pid = g_strdup_printf("%d", (int)getpid());
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), SLOTS_OUTER_VARIABLE, pid, true);
    Child child;
    if (!child_start(&child, argv, environment, answer == EXEC_START_NICED, error))
        return false;
    *result = admission_follow(&admission, &child);
    return true;
}

int command_exec(char **argv, GError **error)
{
    g_autoptr(JobOptions) options = job_options_new();
    job_options_keep(options,
                     " cpus mem name group priority risk margin max-jobs leave-cpus leave-mem ");
    const Usage usage = {
        "exec [OPTION...] -- COMMAND [ARGUMENT...]",
        "Wait until the machine has room for a command, and run it here, with this\n"
        "terminal, input and output. Its exit status is the command's. It is for commands\n"
        "that another program starts, as in `xargs -P0 -n1 brim-exec gzip`, where\n"
        "brim-exec is the same in one word.",
        {job_options_entries(options)},
        true};
    g_auto(GStrv) words = options_parse(&usage, argv, error);
    if (!words)
        return 0;
    if (!*words)
        return error_set(error, ERROR_USAGE, "exec needs a command: brim exec -- COMMAND...");
    g_autoptr(Batch) batch = batch_new();
    ExecResult result = {0};
    return job_options_apply(options, batch, error) && run(words, batch, &result, error)
               ? child_mirror(&result)
               : 1;
}
