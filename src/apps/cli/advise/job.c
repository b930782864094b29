/* Advice for one job of a cluster, or for its script. */

#include <math.h>
#include <unistd.h>

#include "apps/cli/advise/answer.h"
#include "apps/cli/advise/subjects.h"
#include "base/command.h"
#include "base/job_name.h"
#include "drivers/learn/like_jobs.h"
#include "io/formats/batch_request.h"
#include "io/formats/draft.h"
#include "io/formats/job_sink.h"
#include "io/formats/slurm_state.h"
#include "io/formats/text.h"

static void note_limits(Answer *answer, const BatchRequest *request, const LoggedJob *job)
{
    const Recommendation *advice = &answer->advice;
    if (!isnan(request->even_memory)) {
        g_autofree char *option =
            sbatch_option_format(request->memory_option, request->even_memory);
        answer_note(
            answer,
            "The job can span several nodes, and the history has only their sum of memory, "
            "so the advice lets one node need it all. If it uses memory evenly, %s will do.",
            option);
    }
    if (job->may_count_cache && advice->memory.saved > 0)
        answer_note(answer, ANSWER_CACHE_NOTE);
    if (job->may_count_cache && advice->seconds < JOB_SINK_SAMPLE_SECONDS * (double)advice->jobs)
        answer_note(answer, "These jobs are so brief that Slurm may not have sampled their memory. "
                            "It does so each second with --acctg-freq=task=1.");
    if (advice->jobs && *job->name && !job_name_is_own(job->name))
        answer_note(answer,
                    "The name '%.40s' may stand for unlike jobs. Give each kind a --job-name.",
                    job->name);
    if (advice->cpus.saved > 0)
        answer_note(answer, "The CPUs go by mean use. A job that uses more of them at times will "
                            "run longer with fewer.");
}

/* Puts the advice into sbatch's options, and then shows what those ask for. */
static BatchRequest convert(Answer *answer, const BatchScript *script, const LoggedJob *job)
{
    Recommendation *advice = &answer->advice;
    JobTotals wanted = {sizing_change(&advice->memory), sizing_change(&advice->limit),
                        sizing_change(&advice->cpus)};
    BatchRequest request = batch_request_change(script, job, wanted);
    sizing_set(&advice->memory, request.totals.memory);
    sizing_set(&advice->limit, request.totals.limit);
    if (script)
        sizing_set(&advice->cpus, request.totals.cpus);
    if (script && wanted.cpus < request.totals.cpus && isnan(request.numbers[SBATCH_CPUS_PER_TASK]))
        answer_note(answer,
                    "%.0f of its %.0f CPUs would do. brim lowers only --cpus-per-task, and not "
                    "beside --exclusive; the number of tasks is yours to choose.",
                    wanted.cpus, request.totals.cpus);
    g_autoptr(GString) options = g_string_new("");
    for (SbatchOption option = SBATCH_OPTIONS; option-- > 0;) {
        g_autofree char *word = isnan(request.numbers[option])
                                    ? NULL
                                    : sbatch_option_format(option, request.numbers[option]);
        if (word)
            g_string_append_printf(options, "%s%s", options->len ? " " : "", word);
    }
    answer->options = options->len ? g_strdup(options->str) : NULL;
    answer->tool = "sbatch";
    note_limits(answer, &request, job);
    return request;
}

static void make_plain_for_sacct(Question *question, char *name)
{
    question->job.name = question->source == FROM_SACCT ? slurm_make_plain(name) : name;
}

/* A requeued task has several rows, and tasks that wait share one, such as 7_[5-90]. */
static double count_tasks(const JobLog *found)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    double count = 0;
    for (guint i = 0; i < found->jobs->len; i++) {
        const char *id = job_log_at(found, i)->id, *range = strchr(id, '[');
        if (g_hash_table_add(seen, (char *)id))
            count += range ? fmax(sbatch_array_size(range), 1) : 1;
    }
    return fmin(count, RECOMMENDATION_MOST_COUNT);
}

bool advise_job(Question *question, GError **error)
{
    g_autofree char *name = g_strdup(question->job.name);
    make_plain_for_sacct(question, name);
    g_autoptr(JobLog) found = NULL;
    g_autoptr(JobLog) log = question_read_jobs(question, &found, error);
    if (!log)
        return false;
    LoggedJob job = question->job;
    if (found && strchr(job_log_at(found, 0)->id, '+') && !strchr(question->id, '+'))
        return error_set(error, ERROR_USAGE,
                         "job %s is heterogeneous; ask about each part, such as %s+0", question->id,
                         question->id);
    if (found) {
        job.user = job_log_at(found, found->jobs->len - 1)->user;
        job.name = job_log_at(found, found->jobs->len - 1)->name;
    }
    like_jobs_complete(&job, found ? found : log);
    double count = isnan(question->count) && found ? count_tasks(found) : question->count;
    g_auto(Answer) answer = {.count = (size_t)fmax(count, 1)};
    answer.advice = recommend_job(log, &job, answer.count, question->risk);
    convert(&answer, NULL, &job);
    input_tell_skips(&question->input.reading, NULL);
    answer_print(&answer, question->as_json);
    return true;
}

static void note_overrides(Answer *answer, const BatchScript *script)
{
    static const char *const variables[] = {"SBATCH_TIMELIMIT", "SBATCH_MEM_PER_NODE",
                                            "SBATCH_MEM_PER_CPU", "SBATCH_MEM_PER_GPU"};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (g_getenv(variables[i]))
            answer_note(answer, "%s is set, and sbatch puts it before the script.", variables[i]);
    if (batch_script_ignored_line(script))
        answer_note(answer,
                    "sbatch ignores the #SBATCH lines from line %zu on, since a command comes "
                    "before them. So does brim.",
                    batch_script_ignored_line(script));
}

static bool replace(const char *path, const GString *old, const GString *new, GError **error)
{
    if (access(path, W_OK))
        return error_system(error, "cannot write %s", path);
    /* sacct may have taken minutes. */
    g_autoptr(GString) now = text_read(path, BATCH_SCRIPT_MOST_BYTES, error);
    if (now && !g_string_equal(now, old))
        return error_set(error, ERROR_FAILED, "%s has changed meanwhile, so it was left alone",
                         path);
    g_autoptr(Draft) draft = now ? draft_open(path, error) : NULL;
    if (!draft)
        return false;
    fwrite(new->str, 1, new->len, draft_file(draft));
    return draft_finish(draft, error);
}

/* As sbatch names the job. */
static const char *name_of(const Question *question, const BatchScript *script)
{
    const char *const names[] = {question->job.name, g_getenv("SBATCH_JOB_NAME"),
                                 batch_script_text(script, SBATCH_JOB_NAME)};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i] && *names[i])
            return names[i];
    return command_base_name(question->script);
}

bool advise_script(Question *question, GError **error)
{
    const char *path = question->script;
    g_autoptr(GString) text = text_read(path, BATCH_SCRIPT_MOST_BYTES, error);
    g_autoptr(BatchScript) script =
        text ? batch_script_parse(path, text->str, text->len, error) : NULL;
    if (!script)
        return false;
    g_autofree char *name = g_strdup(name_of(question, script));
    make_plain_for_sacct(question, name);
    g_autoptr(JobLog) log = question_read_jobs(question, NULL, error);
    if (!log)
        return false;
    LoggedJob job = question->job;
    const char *partition = batch_script_text(script, SBATCH_PARTITION);
    job.queue = partition && !strchr(partition, ',') ? partition : "";
    like_jobs_complete(&job, log);
    batch_request_read(script, &job);
    double count =
        isnan(question->count) ? batch_script_number(script, SBATCH_ARRAY) : question->count;
    g_auto(Answer) answer = {.count = (size_t)fmin(fmax(count, 1), RECOMMENDATION_MOST_COUNT),
                             .script = path};
    answer.advice = recommend_job(log, &job, answer.count, question->risk);
    BatchRequest request = convert(&answer, script, &job);
    note_overrides(&answer, script);
    g_autoptr(GString) edited = batch_script_edit(script, request.numbers, &answer.changes);
    answer.is_edited = question->edits && answer.changes->len;
    if (answer.is_edited && !replace(path, text, edited, error))
        return false;
    input_tell_skips(&question->input.reading, NULL);
    answer_print(&answer, question->as_json);
    return true;
}
