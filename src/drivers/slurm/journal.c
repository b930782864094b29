#include "drivers/slurm/journal.h"

#include "drivers/slurm/knowledge.h"
#include "io/host/clock.h"
#include "io/store/journal.h"

/* A moved job that has not started by then is moved back. A judgement: a later start may no
 * longer be safe. */
#define START_SECONDS 5
/* Jobs or nodes in one command. A judgement: it keeps each update brief. */
#define MOST_TARGETS 200
/* A bound on memory. Past it, complaints may be repeated. */
#define MOST_COMPLAINTS 1000
/* What a moved job has in its AdminComment, which its owner sees and accounting keeps. */
#define MOVED_NOTE                                                                                 \
    "brim moved this job to share a full node; " SLURM_OPT_OUT " in a comment opts out"

void advisor_complain(Advisor *advisor, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (g_hash_table_size(advisor->complaints) >= MOST_COMPLAINTS)
        g_hash_table_remove_all(advisor->complaints);
    if (g_hash_table_add(advisor->complaints, text))
        advisor->setup.say(text);
}

/* For a change that Slurm does not show. */
static ChangeState state_without(const Change *change, bool is_as_before)
{
    if (!is_as_before || change->state == CHANGE_APPLIED)
        return CHANGE_SUPERSEDED;
    return change->state == CHANGE_UNDOING ? CHANGE_UNDONE : CHANGE_FAILED;
}

ChangeState journal_state_of_number(const Change *change, double live, bool keeps)
{
    if (live == g_ascii_strtod(change->new, NULL))
        return keeps && change->state != CHANGE_UNDOING ? CHANGE_APPLIED : CHANGE_UNDOING;
    return state_without(change, live == g_ascii_strtod(change->old, NULL));
}

static ChangeState state_of_time_min(const Change *change, const SlurmJob *job, bool keeps)
{
    ChangeState state = journal_state_of_number(change, job->time_min / 60, keeps);
    /* Slurm ignores an update once the job has started. It stays open, in case that is requeued. */
    return state == CHANGE_UNDOING && !job->is_pending ? CHANGE_APPLIED : state;
}

static ChangeState state_of_weight(Advisor *advisor, const Change *change, const SlurmNode *node,
                                   bool keeps)
{
    ChangeState state = journal_state_of_number(change, node->weight, keeps);
    /* All nodes get their tries back, since theirs may have been past a cycle's last command. */
    if (change->state == CHANGE_INTENDED && state == CHANGE_APPLIED)
        g_hash_table_remove_all(advisor->weight_tries);
    return state;
}

static ChangeState state_of_move(Advisor *advisor, const Change *change, const SlurmJob *job,
                                 bool keeps)
{
    /* Either half of a move is enough to need undoing. */
    if (!job->names_nodes &&
        (g_str_equal(change->old, job->partition) || slurm_list_has(change->old, job->partition)))
        return state_without(change, true);
    if (job->is_pending) {
        bool is_fresh =
            change->state == CHANGE_INTENDED && advisor->state->time < change->time + START_SECONDS;
        return keeps && is_fresh ? CHANGE_INTENDED : CHANGE_UNDOING;
    }
    /* Tasks that wait as one share their tries, so a success gives them back. */
    const SlurmJob *rest = change->state == CHANGE_INTENDED && *job->array_task
                               ? slurm_job(advisor->state, job->array)
                               : NULL;
    if (rest)
        knowledge_job(advisor, rest)->tries[CHANGE_MOVE] = 0;
    return CHANGE_APPLIED;
}

static ChangeState state_of_shut(const SlurmState *state, const Change *change, bool keeps)
{
    for (guint i = 0; i < state->reservations->len; i++)
        if (g_str_equal(slurm_value(state->reservations->pdata[i], "ReservationName"),
                        change->target))
            return keeps && change->state != CHANGE_UNDOING ? CHANGE_APPLIED : CHANGE_UNDOING;
    return change->state == CHANGE_APPLIED ? CHANGE_ENDED : state_without(change, true);
}

void journal_reconcile(Advisor *advisor, const bool is_kept[CHANGE_KINDS])
{
    const SlurmState *state = advisor->state;
    g_autoptr(GArray) reserved = plan_reserved_nodes(state);
    for (guint i = 0; i < advisor->changes->len; i++) {
        Change *change = &g_array_index(advisor->changes, Change, i);
        if (change->kind == CHANGE_HEAD_START)
            continue;
        bool keeps = is_kept[change->kind];
        const SlurmNode *node =
            change->kind == CHANGE_WEIGHT ? slurm_node(state, change->target) : NULL;
        const SlurmJob *job = change->kind <= CHANGE_MOVE ? slurm_job(state, change->target) : NULL;
        if (change->kind == CHANGE_SHUT)
            change->state = state_of_shut(state, change, keeps);
        else if (node)
            change->state = state_of_weight(advisor, change, node, keeps);
        else if (!job)
            change->state = CHANGE_ENDED;
        else if (change->kind == CHANGE_MOVE)
            change->state = state_of_move(advisor, change, job, keeps);
        else
            change->state = state_of_time_min(
                change, job, keeps && plan_time_min_is_harmless(state, job, reserved));
    }
}

GArray *journal_states(const Advisor *advisor)
{
    GArray *states = g_array_sized_new(false, false, sizeof(int64_t), advisor->changes->len);
    for (guint i = 0; i < advisor->changes->len; i++)
        g_array_append_val(states, g_array_index(advisor->changes, Change, i).state);
    return states;
}

static void keep_open(GArray *kept, GArray *changes)
{
    for (guint i = 0; changes && i < changes->len; i++) {
        Change *change = &g_array_index(changes, Change, i);
        if (change_is_open(change)) {
            g_array_append_vals(kept, change, 1);
            *change = (Change){0};
        }
    }
}

bool journal_save(Advisor *advisor, const GArray *states, GArray *wanted, GError **error)
{
    GArray *changes = advisor->changes;
    store_begin(advisor->journal, true);
    for (guint i = 0; i < changes->len; i++)
        if (g_array_index(changes, Change, i).state != g_array_index(states, int64_t, i))
            store_set_change_state(advisor->journal, &g_array_index(changes, Change, i));
    for (guint i = 0; wanted && i < wanted->len; i++)
        store_add_change(advisor->journal, &g_array_index(wanted, Change, i));
    store_save_scoreboard(advisor->journal, &advisor->scoreboard);
    if (!store_commit(advisor->journal, error)) {
        /* Undoing needs no record to be safe, and must not wait for a disk. */
        for (guint i = 0; i < changes->len; i++)
            if (g_array_index(changes, Change, i).state != CHANGE_UNDOING)
                g_array_index(changes, Change, i).state = g_array_index(states, int64_t, i);
        /* Nor must a reservation, which ends by itself. */
        for (guint i = 0; wanted && i < wanted->len; i++) {
            Change *change = &g_array_index(wanted, Change, i);
            if (change->kind == CHANGE_SHUT) {
                g_array_append_vals(changes, change, 1);
                *change = (Change){0};
            }
        }
        return false;
    }
    advisor->changes = changes_new();
    keep_open(advisor->changes, changes);
    keep_open(advisor->changes, wanted);
    g_array_unref(changes);
    return true;
}

static const char *value_for(const Change *change)
{
    return change->state == CHANGE_UNDOING ? change->old : change->new;
}

/* The site's own text stays. Its JSON gets no note, which would break that. */
static char *admin_comment_for(const SlurmState *state, const Change *move)
{
    const SlurmJob *job = slurm_job(state, move->target);
    GString *text = g_string_new(job ? job->admin_comment : "");
    g_string_replace(text, " " MOVED_NOTE, "", 0);
    g_string_replace(text, MOVED_NOTE, "", 0);
    if (move->state != CHANGE_UNDOING && *text->str != '{')
        g_string_append(text, text->len ? " " MOVED_NOTE : MOVED_NOTE);
    return g_string_free(g_string_prepend(text, "AdminComment="), false);
}

static bool command(Advisor *advisor, const Change *change, const char *targets)
{
    bool undoes = change->state == CHANGE_UNDOING;
    static const char *const keys[CHANGE_KINDS][2] = {{"JobId=", "TimeMin="},
                                                      {"JobId=", "ReqNodeList="},
                                                      {"NodeName=", "Weight="},
                                                      {"ReservationName=", "Nodes="},
                                                      {"JobId=", "SiteFactor="}};
    bool is_move = change->kind == CHANGE_MOVE;
    g_autofree char *target = g_strconcat(keys[change->kind][0], targets, NULL);
    g_autofree char *value =
        g_strconcat(keys[change->kind][1], is_move && undoes ? "" : value_for(change), NULL);
    g_autofree char *partition =
        is_move ? g_strconcat("Partition=", undoes ? change->old : advisor->setup.over, NULL)
                : NULL;
    g_autofree char *note = is_move ? admin_comment_for(advisor->state, change) : NULL;
    const char *const update[] = {"update", target, value, partition, note, NULL};
    const char *const delete[] = {"delete", target, NULL};
    const char *const create[] = {"create",
                                  "reservation",
                                  target,
                                  value,
                                  "StartTime=now",
                                  "Duration=1",
                                  "Users=root",
                                  "Flags=IGNORE_JOBS,OVERLAP",
                                  NULL};
    g_autoptr(GError) error = NULL;
    const char *const *words = change->kind != CHANGE_SHUT ? update : undoes ? delete : create;
    if (control_change(&advisor->setup.control, words, &error))
        return true;
    /* Slurm says this of an array's ended tasks, and changes the others. */
    if (!is_move && strstr(error->message, "Job has already finished"))
        return true;
    advisor_complain(advisor, "cannot %s %s: %s", undoes ? "undo" : "make",
                     change_kind_names[change->kind], error->message);
    return false;
}

/* Moves cannot wait, and a new reservation must come before the old one goes. */
static int urgency_of(const Change *change)
{
    if (change->kind == CHANGE_SHUT)
        return change->state == CHANGE_UNDOING;
    return change->kind == CHANGE_MOVE       ? 2
           : change->state == CHANGE_UNDOING ? 3
                                             : 4 + (change->kind == CHANGE_TIME_MIN);
}

static int by_command(const void *a, const void *b)
{
    const Change *left = *(Change *const *)a, *right = *(Change *const *)b;
    int order = urgency_of(left) != urgency_of(right) ? urgency_of(left) - urgency_of(right)
                                                      : (int)(left->kind - right->kind);
    return order || left->kind == CHANGE_MOVE ? order : strcmp(value_for(left), value_for(right));
}

size_t journal_carry_out(Advisor *advisor, size_t most_commands, double most_seconds)
{
    double deadline = clock_steady() + most_seconds;
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    for (guint i = 0; i < advisor->changes->len; i++) {
        Change *change = &g_array_index(advisor->changes, Change, i);
        if (change->state == CHANGE_UNDOING ||
            (change->state == CHANGE_INTENDED && change->time == advisor->state->time))
            g_ptr_array_add(due, change);
    }
    g_ptr_array_sort(due, by_command);
    size_t undone = 0;
    for (guint i = 0, next; i < due->len && most_commands-- && clock_steady() < deadline;
         i = next) {
        const Change *change = due->pdata[i];
        bool is_batched = change->kind != CHANGE_MOVE && change->kind != CHANGE_SHUT;
        g_autoptr(GString) targets = g_string_new(change->target);
        for (next = i + 1; is_batched && next < MIN(due->len, i + MOST_TARGETS) &&
                           !by_command(&due->pdata[i], &due->pdata[next]);
             next++)
            g_string_append_printf(targets, ",%s", ((const Change *)due->pdata[next])->target);
        bool is_accepted = command(advisor, change, targets->str);
        for (guint j = i; j < next; j++)
            ((Change *)due->pdata[j])->is_accepted = is_accepted;
        undone += change->state == CHANGE_UNDOING ? next - i : 0;
    }
    return undone;
}
