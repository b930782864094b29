#include "apps/cli/queue/submission.h"

#include <unistd.h>

#include "apps/cli/job_options.h"
#include "base/view.h"
#include "io/report/json.h"
#include "io/report/terminal.h"

/* A page has fewer jobs if they would store more dependencies. A judgement: a request must be
 * brief. */
#define PAGE_DEPENDENCIES 10000

bool submission_check_input(const RunInput *input, char *const *operands, const Batch *batch,
                            GError **error)
{
    const char *obstacle = batch_is_on_slurm(batch) ? "cannot reach other nodes"
                                                    : "would be gone before queued jobs start";
    if (run_input_has_blocks(input))
        return error_set(error, ERROR_USAGE,
                         "the blocks of --pipe %s; split the input into files, and give those as "
                         "arguments",
                         obstacle);
    /* The files after ::::, and a job file, are read at once. */
    bool names_files = *operands && !operands[1];
    for (; *operands; operands++) {
        if (run_input_is_separator(*operands))
            names_files = g_str_has_prefix(*operands, "::::");
        else if (!names_files && g_regex_match_simple("^/(dev|proc/self)/fd/([3-9]|[1-9][0-9]+)$",
                                                      *operands, G_REGEX_RAW, 0))
            return error_set(error, ERROR_USAGE, "<(...) %s; write it to a file", obstacle);
    }
    return true;
}

static size_t page_size(const Batch *batch)
{
    guint needs = (batch->after ? g_strv_length(batch->after) : 0) +
                  (batch->after_any ? g_strv_length(batch->after_any) : 0);
    return CLAMP(PAGE_DEPENDENCIES / MAX(needs, 1), 1, PAGE_JOBS);
}

static bool fill_page(const Submission *submission, Message *jobs, GError **error)
{
    JobList *list = submission->list;
    for (size_t room = page_size(submission->batch); room && message_frame(jobs)->len < PAGE_BYTES;
         room--) {
        g_auto(GStrv) argv = job_list_next(list, error);
        if (!argv)
            break;
        size_t number = job_list_taken(list);
        g_autofree char *output =
            submission->output ? job_list_text(list, submission->output, number) : NULL;
        g_autofree char *index =
            submission->indices
                ? g_strconcat("BRIM_ARRAY_INDEX=", submission->indices[number - 1], NULL)
                : NULL;
        job_options_add_job(jobs, submission->batch->directory,
                            (Job){.number = (int64_t)number,
                                  .argv = argv,
                                  .output = output,
                                  .variables = index ? (char *[]){index, NULL} : NULL});
    }
    return !*error;
}

static bool send_page(Client *client, const Submission *submission, Receipt *receipt,
                      GError **error)
{
    g_autoptr(Message) jobs = message_new("");
    if (!fill_page(submission, jobs, error))
        return false;
    bool has_more = job_list_taken(submission->list) < job_list_count(submission->list);
    Message *request = job_options_request(submission->batch, (Request){.more = has_more});
    message_append(request, jobs);
    g_autoptr(Message) reply = client_ask(client, request, error);
    return reply && (message_take(reply, receipt_fields, receipt) ||
                     error_set(error, ERROR_FAILED, "cannot read the daemon's answer"));
}

bool submission_send(const Submission *submission, GError **error)
{
    JobList *list = submission->list;
    submission->batch->is_array = true;
    submission->batch->has_marks = job_list_has_marks(list);
    if (!job_list_read_all(list, error))
        return false;
    size_t count = job_list_count(list);
    if (!count)
        return error_set(error, ERROR_USAGE, "there is no job to submit, since the input is empty");
    g_autoptr(Client) client = client_new(error);
    g_auto(Receipt) receipt = {0};
    while (client && job_list_taken(list) < count && send_page(client, submission, &receipt, error))
        continue;
    g_autofree char *id = g_strdup_printf("b%" G_GINT64_FORMAT, receipt.id);
    if (*error && receipt.id)
        g_prefix_error(error,
                       "only a part of the batch is queued, which `brim cancel %s` ends: ", id);
    if (*error)
        return false;
    if (receipt.warning)
        terminal_say("%s", receipt.warning);
    if (submission->as_json)
        json_print(json_pack("{sssIsI}", "id", id, "batch", (json_int_t)receipt.id, "jobs",
                             (json_int_t)count));
    else
        puts(id);
    if (!submission->is_quiet && isatty(STDOUT_FILENO))
        terminal_say("%zu job%s queued; `brim attach %s` follows the batch", count,
                     count == 1 ? " is" : "s are", id);
    return true;
}
