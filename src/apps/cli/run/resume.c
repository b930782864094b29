#include "apps/cli/run/resume.h"

#include <sys/stat.h>

#include "apps/cli/pages.h"
#include "base/view.h"
#include "io/formats/joblog.h"

struct Resume {
    Succeeded *in_joblog; /* NULL without one */
    Succeeded *in_store;  /* each with the id of its job if its output is owed */
};

static void add_page(Message *reply, char *const *ids G_GNUC_UNUSED, void *data)
{
    const Resume *resume = data;
    SuccessView view = {0};
    while (message_take(reply, success_view_fields, &view)) {
        /* A job of another joblog is skipped only if this one has it too. The sign says so. */
        int64_t id = resume->in_joblog && !view.same_joblog ? -view.id : view.id;
        succeeded_add(resume->in_store, view.command ? view.command : "", view.is_owed ? id : 0);
    }
    fields_clear(success_view_fields, &view);
}

Resume *resume_new(Batch *batch, const char *joblog, GError **error)
{
    g_autoptr(Resume) resume = g_new(Resume, 1);
    *resume = (Resume){joblog ? joblog_read_succeeded(joblog, error) : NULL, succeeded_new()};
    if (joblog && !resume->in_joblog)
        return NULL;
    struct stat info;
    /* People start afresh by removing the joblog. */
    batch->resumed = !joblog || (!stat(joblog, &info) && info.st_size);
    Pages pages = {"succeeded",
                   {.number = batch->list, .joblog = batch->joblog},
                   .take = add_page,
                   .data = resume};
    return !batch->resumed || pages_ask(&pages, error) ? g_steal_pointer(&resume) : NULL;
}

void resume_destroy(Resume *resume)
{
    if (resume) {
        succeeded_destroy(resume->in_joblog);
        succeeded_destroy(resume->in_store);
    }
    g_free(resume);
}

Earlier resume_take(Resume *resume, char *const *argv)
{
    const char *const *words = (const char *const *)argv;
    int64_t id = 0;
    bool is_stored = resume && succeeded_take(resume->in_store, words, &id);
    if (!resume || !resume->in_joblog)
        return (Earlier){is_stored, id, false};
    if (succeeded_take(resume->in_joblog, words, NULL))
        return (Earlier){true, ABS(id), false};
    return id > 0 ? (Earlier){true, id, true} : (Earlier){0};
}
