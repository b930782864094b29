#include "drivers/learn/casebook.h"

#include <math.h>

#include "base/order.h"
#include "drivers/learn/stores.h"
#include "io/store/logged.h"

/* Past this many jobs in memory, all are dropped. A list costs about as much as some more. */
#define MOST_KEPT 200000
#define COST_OF_A_LIST 32

struct Casebook {
    const Home *home;
    Store *store;
    bool can_write;
    bool is_stale;
    int64_t revision;
    double last_submission;
    Learner learner;
    GHashTable *lists; /* Cases */
    size_t kept;
};

static void cases_destroy(void *data)
{
    Cases *cases = data;
    job_log_destroy(cases->log);
    g_array_unref(cases->finished_jobs);
    g_free(cases);
}

Casebook *casebook_new(const Home *home)
{
    Casebook *book = g_new0(Casebook, 1);
    book->home = home;
    book->is_stale = true;
    book->lists = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, cases_destroy);
    return book;
}

void casebook_destroy(Casebook *book)
{
    if (!book)
        return;
    g_hash_table_unref(book->lists);
    store_destroy(book->store);
    g_free(book);
}

static bool open_store(Casebook *book, StoreRole role, GError **error)
{
    store_destroy(book->store);
    book->store = stores_open(book->home, STORE_ACCOUNTING, role, STORES_PATIENCE, error);
    book->can_write = book->store && role == STORE_WRITER;
    book->is_stale |= book->store != NULL;
    return !*error;
}

static void drop_lists(Casebook *book)
{
    g_hash_table_remove_all(book->lists);
    book->kept = 0;
}

static void catch_up(Casebook *book)
{
    int64_t revision = book->store ? store_revision(book->store) : 0;
    if (!book->is_stale && revision == book->revision)
        return;
    drop_lists(book);
    stores_load_learner(book->store, &book->learner);
    book->last_submission = book->store ? store_last_submission(book->store) : 0;
    book->revision = revision;
    book->is_stale = false;
}

bool casebook_refresh(Casebook *book, GError **error)
{
    if (!book->store && !open_store(book, STORE_READER, error))
        return false;
    if (book->kept > MOST_KEPT)
        drop_lists(book);
    catch_up(book);
    return casebook_check(book, error);
}

Store *casebook_store(const Casebook *book)
{
    return book->store;
}

const Learner *casebook_learner(const Casebook *book)
{
    return &book->learner;
}

double casebook_last_submission(const Casebook *book)
{
    return book->last_submission;
}

static char *key_of(const char *user, const char *name)
{
    return g_strdup_printf("%zd %zd %s%s", user ? (ssize_t)strlen(user) : -1,
                           name ? (ssize_t)strlen(name) : -1, user ? user : "", name ? name : "");
}

static void add_finished_job(GArray *finished_jobs, const LoggedJob *job)
{
    FinishedJob finished_job = finished_job_of_logged(job);
    g_array_append_val(finished_jobs, finished_job);
}

const Cases *casebook_like(Casebook *book, const char *user, const char *name, int64_t most)
{
    g_autofree char *key = key_of(user, name);
    Cases *cases = g_hash_table_lookup(book->lists, key);
    if (cases && cases->most == most)
        return cases;
    JobLog *log = book->store && (user || name) ? store_logged_like(book->store, user, name, most)
                                                : job_log_new();
    cases = g_new(Cases, 1);
    *cases =
        (Cases){log, g_array_sized_new(false, false, sizeof(FinishedJob), log->jobs->len), most};
    for (guint i = 0; i < log->jobs->len; i++)
        add_finished_job(cases->finished_jobs, job_log_at(log, i));
    book->kept += log->jobs->len + COST_OF_A_LIST;
    g_hash_table_replace(book->lists, g_steal_pointer(&key), cases);
    return cases;
}

bool casebook_check(Casebook *book, GError **error)
{
    bool is_sound = !book->store || store_check(book->store, error);
    book->is_stale |= !is_sound;
    return is_sound;
}

static void forget_lists_of(Casebook *book, const LoggedJob *job)
{
    const char *const lists[][2] = {{job->user, NULL}, {NULL, job->name}, {job->user, job->name}};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autofree char *key = key_of(lists[i][0], lists[i][1]);
        g_hash_table_remove(book->lists, key);
    }
}

static int by_user_and_end(const void *a, const void *b)
{
    int order = strcmp(((const LoggedJob *)a)->user, ((const LoggedJob *)b)->user);
    return order ? order : compare_numbers(logged_end(a), logged_end(b));
}

/* known has the earlier jobs of its user, and gets this one. */
static void add_job(Casebook *book, const LoggedJob *job, GArray *known, Imported *imported)
{
    if (!store_add_logged(book->store, job)) {
        imported->duplicates++;
        return;
    }
    imported->jobs++;
    JobRequest ask = job_request_of_logged(job);
    Evidence evidence = evidence_before((const FinishedJob *)known->data, known->len, &ask);
    learner_review(&book->learner, &ask, &evidence, job->run);
    add_finished_job(known, job);
    book->last_submission = fmax(book->last_submission, floor(job->submit));
    forget_lists_of(book, job);
}

bool casebook_add(Casebook *book, JobLog *ended, Imported *imported, GError **error)
{
    if (!book->can_write && !open_store(book, STORE_WRITER, error))
        return false;
    *imported = (Imported){0};
    g_array_sort(ended->jobs, by_user_and_end);
    store_begin(book->store, true);
    catch_up(book);
    g_autoptr(GArray) known = NULL;
    for (guint i = 0; i < ended->jobs->len; i++) {
        const LoggedJob *job = job_log_at(ended, i);
        if (!i || !g_str_equal(job->user, job[-1].user)) {
            g_clear_pointer(&known, g_array_unref);
            known =
                g_array_copy(casebook_like(book, job->user, NULL, EVIDENCE_DEPTH)->finished_jobs);
        }
        add_job(book, job, known, imported);
    }
    if (imported->jobs)
        stores_save_learner(book->store, &book->learner);
    bool is_stored = store_commit(book->store, error);
    book->is_stale |= !is_stored;
    return is_stored;
}
