#include "core/runtime/finished_job.h"

#include <math.h>

#include "base/hash.h"

/* Every number that starts at from or later counts as the same. */
static int64_t masked_key(const char *name, const char *from)
{
    uint64_t hash = HASH_START;
    for (const char *at = name; *at; at++) {
        size_t digits = at >= from ? strspn(at, G_CSET_DIGITS) : 0;
        hash = hash_bytes(hash, digits ? "\1" : at, 1);
        at += digits ? digits - 1 : 0;
    }
    return hash_key(hash);
}

static void set_name_keys(int64_t *key, const char *name)
{
    const char *last = name + strlen(name);
    while (last > name && !g_ascii_isdigit(last[-1]))
        last--;
    while (last > name && g_ascii_isdigit(last[-1]))
        last--;
    size_t word = 0;
    while (g_ascii_isalpha(name[word]))
        word++;
    /* A name that is all digits numbers a program, and 12 is no more like 13 than like 99. */
    bool is_number = !name[strspn(name, G_CSET_DIGITS)];
    key[MATCH_EXACT] = hash_text(name);
    key[MATCH_SETTINGS] = is_number ? key[MATCH_EXACT] : masked_key(name, last);
    key[MATCH_SHAPE] = is_number ? key[MATCH_EXACT] : masked_key(name, name);
    key[MATCH_PROGRAM] = word ? hash_key(hash_bytes(HASH_START, name, word)) : key[MATCH_SHAPE];
}

JobRequest job_request_of_logged(const LoggedJob *job)
{
    JobRequest request = {.user = hash_text(job->user),
                          .queue = hash_text(job->queue),
                          .submit = job->submit,
                          .limit = job->limit,
                          .cpus = job->cpus > 0 ? (float)job->cpus : 1,
                          .memory_request =
                              job->memory_request > 0 ? (float)job->memory_request : 0,
                          .is_local = job->is_local};
    set_name_keys(request.key, job->name);
    uint64_t hash =
        hash_number((uint64_t)request.key[MATCH_EXACT], (uint64_t)llround(fmax(request.limit, 0)));
    request.repeat_key = hash_key(hash_number(hash, (uint64_t)llround(1000.0 * request.cpus)));
    return request;
}

JobRequest job_request_of_command(const Signature *signature, double submit)
{
    JobRequest request = {
        .repeat_key = signature->key[MATCH_EXACT], .submit = submit, .limit = NAN, .cpus = 1};
    memcpy(request.key, signature->key, sizeof request.key);
    return request;
}

FinishedJob finished_job_of_logged(const LoggedJob *job)
{
    return (FinishedJob){job_request_of_logged(job), logged_end(job), job->run, 0, job->failed};
}
