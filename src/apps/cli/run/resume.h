#pragma once

/* What `--resume` skips, and whose output it still has to deliver. */

#include "base/batch.h"
#include "base/error.h"

typedef struct Resume Resume;

typedef struct {
    bool is_done;
    int64_t owed;   /* the id of the job that did it, if its output was never delivered; else 0 */
    bool lacks_row; /* in the joblog, because its client ended first */
} Earlier;

/* It goes by the joblog if there is one, else by the store. If the joblog has yet to be made, the
 * batch becomes a fresh one. */
Resume *resume_new(Batch *batch, const char *joblog, GError **error);
void resume_destroy(Resume *resume);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Resume, resume_destroy)

/* Looks the job up among those that succeeded, and uses up its entry. resume may be NULL, for a run
 * that skips nothing. */
Earlier resume_take(Resume *resume, char *const *argv);
