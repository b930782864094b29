/* Advice for a command that brim has run on this machine. */

#include <math.h>
#include <unistd.h>

#include "apps/cli/advise/answer.h"
#include "apps/cli/advise/subjects.h"
#include "drivers/learn/like_jobs.h"
#include "drivers/learn/stores.h"
#include "io/formats/settings.h"
#include "io/formats/template.h"
#include "io/host/caller.h"

static char *submit_options(const Recommendation *advice)
{
    g_autoptr(GString) text = g_string_new("");
    if (!advice->memory.is_kept)
        g_string_append_printf(text, " --mem %.0fM", ceil(advice->memory.value / 0x1p20));
    if (!advice->limit.is_kept)
        g_string_append_printf(text, " --limit %.0fm", ceil(advice->limit.value / 60));
    if (!advice->cpus.is_kept)
        g_string_append_printf(text, " --cpus %.0f", advice->cpus.value);
    return text->len ? g_strdup(text->str + 1) : NULL;
}

bool advise_command(Question *question, GError **error)
{
    g_autoptr(Settings) settings = settings_load(error);
    g_autoptr(Home) home = settings ? home_open(error) : NULL;
    g_autoptr(Store) store =
        home ? stores_open(home, STORE_QUEUE, STORE_READER, STORES_PATIENCE, error) : NULL;
    if (!home || *error)
        return false;
    g_autofree char *directory = getcwd(NULL, 0);
    if (!directory)
        return error_system(error, "cannot read the current directory");
    g_auto(GStrv) words = template_command((const char *const *)question->command, settings->shell);
    Signature signature =
        signature_of_command((const char *const *)words, directory, caller_file_size);
    LoggedJob job = question->job;
    g_autoptr(JobLog) log = like_jobs_of_command(store, &signature, &job);
    if (store && !store_check(store, error))
        return false;
    like_jobs_complete(&job, log);
    g_auto(Answer) answer = {.count = (size_t)fmax(question->count, 1), .tool = "brim submit"};
    answer.advice = recommend_job(log, &job, answer.count, question->risk);
    answer.options = submit_options(&answer.advice);
    if (!log->jobs->len)
        answer_note(&answer,
                    "brim has not run this command. `brim run` and `brim submit` teach it.");
    else if (!answer.advice.limit.is_kept)
        answer_note(&answer, "The time leaves out any wait for a CPU, so it holds on a machine "
                             "with room.");
    answer_print(&answer, question->as_json);
    return true;
}
