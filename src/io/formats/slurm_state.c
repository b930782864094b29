#include "io/formats/slurm_state.h"

#include <math.h>

#include "base/order.h"

#define MEBIBYTE 0x1p20
/* The releases that gave squeue the fields ExcNodes and Exclusive. With the second, OverSubscribe
 * no longer shows --exclusive=user and its like. */
#define FIRST_WITH_EXCLUDED 24.05
#define FIRST_WITH_EXCLUSIVE 26.05

enum {
    ID,
    ARRAY,
    ARRAY_TASK,
    STATE,
    UID,
    USER,
    PARTITION,
    NODES,
    NODE_COUNT,
    CPUS,
    TRES,
    LIMIT,
    TIME_MIN,
    REASON,
    PRIORITY,
    SUBMIT,
    START,
    SHARING,
    PER_NODE,
    PER_JOB,
    PER_TASK,
    PER_SOCKET,
    REQUIRED,
    FEATURES,
    RESERVATION,
    LICENCES,
    PARTS,
    DEADLINE,
    COMMENT,
    NAME,
    ACCOUNT,
    QOS,
    ADMIN_COMMENT,
    EXCLUDED, /* the last, since older releases lack it */
    JOB_CELLS
};

static const char *const job_cells[JOB_CELLS] = {"JobID",           "ArrayJobID",   "ArrayTaskID",
                                                 "State",           "UserID",       "UserName",
                                                 "Partition",       "NodeList",     "NumNodes",
                                                 "NumCPUs",         "tres-alloc",   "TimeLimit",
                                                 "MinTime",         "Reason",       "PriorityLong",
                                                 "SubmitTime",      "StartTime",    "OverSubscribe",
                                                 "tres-per-node",   "tres-per-job", "tres-per-task",
                                                 "tres-per-socket", "ReqNodes",     "Feature",
                                                 "Reservation",     "Licenses",     "HetJobID",
                                                 "Deadline",        "Comment",      "Name",
                                                 "Account",         "QOS",          "admin_comment",
                                                 "ExcNodes"};

enum {
    NODE_NAME,
    ADDRESS,
    NODE_PARTITION,
    NODE_STATE,
    NODE_CPUS,
    MEMORY,
    ALLOCATED_MEMORY,
    WEIGHT,
    LAYOUT,
    NODE_CELLS
};

static const char *const node_cells[NODE_CELLS] = {
    "NodeList", "NodeAddr", "PartitionName", "StateComplete",   "CPUsState",
    "Memory",   "AllocMem", "Weight",        "SocketCoreThread"};

static GHashTable *record_new(void)
{
    return g_hash_table_new(g_str_hash, g_str_equal);
}

static void slurm_node_clear(void *node)
{
    g_free(((SlurmNode *)node)->partitions);
}

SlurmState *slurm_state_new(double time)
{
    SlurmState *state = g_new(SlurmState, 1);
    *state = (SlurmState){time,
                          record_new(),
                          g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref),
                          g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref),
                          g_array_new(false, false, sizeof(SlurmNode)),
                          g_array_new(false, false, sizeof(SlurmJob)),
                          record_new(),
                          record_new(),
                          g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(state->nodes, slurm_node_clear);
    return state;
}

void slurm_state_destroy(SlurmState *state)
{
    if (!state)
        return;
    g_hash_table_unref(state->config);
    g_ptr_array_unref(state->partitions);
    g_ptr_array_unref(state->reservations);
    g_array_unref(state->nodes);
    g_array_unref(state->jobs);
    g_hash_table_unref(state->node_index);
    g_hash_table_unref(state->job_index);
    g_ptr_array_unref(state->texts);
    g_free(state);
}

static char *format_of(const char *const *cells, size_t count, const char *mark)
{
    GString *format = g_string_new("--Format=");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(format, "%s%s:%s", i ? "," : "", cells[i], mark);
    return g_string_free(format, false);
}

double slurm_release(const SlurmState *state)
{
    return g_ascii_strtod(slurm_value(state->config, "SLURM_VERSION"), NULL);
}

static size_t count_job_cells(const SlurmState *state)
{
    return slurm_release(state) >= FIRST_WITH_EXCLUDED ? JOB_CELLS : EXCLUDED;
}

char *slurm_jobs_format(const SlurmState *state, const char *mark)
{
    const char *cells[JOB_CELLS];
    memcpy(cells, job_cells, sizeof cells);
    if (slurm_release(state) >= FIRST_WITH_EXCLUSIVE)
        cells[SHARING] = "Exclusive";
    return format_of(cells, count_job_cells(state), mark);
}

const char *slurm_exclusions_format(const SlurmState *state)
{
    return count_job_cells(state) == JOB_CELLS ? NULL : "--format=%A %x";
}

char *slurm_nodes_format(const char *mark)
{
    return format_of(node_cells, NODE_CELLS, mark);
}

static char *keep(SlurmState *state, char *text)
{
    g_ptr_array_add(state->texts, text);
    return text;
}

static void add_pair(GHashTable *record, char *pair)
{
    char *equals = strchr(pair, '=');
    if (equals) {
        *equals = '\0';
        g_hash_table_insert(record, g_strstrip(pair), g_strstrip(equals + 1));
    }
}

void slurm_state_read_config(SlurmState *state, GString *text)
{
    for (char *rest = keep(state, g_string_free(text, false)), *line; (line = strsep(&rest, "\n"));)
        add_pair(state->config, line);
}

void slurm_state_read_records(SlurmState *state, GPtrArray *records, GString *text)
{
    for (char *rest = keep(state, g_string_free(text, false)), *line;
         (line = strsep(&rest, "\n"));) {
        if (!strchr(line, '='))
            continue;
        GHashTable *record = record_new();
        for (char *pair; (pair = strsep(&line, " "));)
            add_pair(record, pair);
        g_ptr_array_add(records, record);
    }
}

static const char *unless_null(const char *text)
{
    return !text || g_str_equal(text, "(null)") || g_str_equal(text, "N/A") ? "" : text;
}

const char *slurm_value(GHashTable *record, const char *key)
{
    return unless_null(g_hash_table_lookup(record, key));
}

/* False at the end, where the cursor is then on NUL unless the row was cut short. */
static bool next_row(char **cursor, const char *mark, const char **cells, size_t count)
{
    size_t length = strlen(mark);
    char *at = *cursor += strspn(*cursor, "\n");
    for (size_t i = 0; i < count; i++) {
        char *end = at;
        while ((end = strchr(end, *mark)) && strncmp(end, mark, length) != 0)
            end++;
        if (!end)
            return false;
        cells[i] = at;
        *end = '\0';
        at = end + length;
    }
    *cursor = at;
    return true;
}

char *slurm_make_plain(char *text)
{
    for (char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at) || strchr("\"'`", *at) || (*at == ' ' && (at == text || !at[1])))
            *at = '_';
    return text;
}

GString *slurm_plain_table(char *text, const char *mark, size_t count)
{
    GString *table = g_string_new("");
    g_autofree const char **cells = g_new(const char *, count);
    while (next_row(&text, mark, cells, count))
        for (size_t i = 0; i < count; i++)
            g_string_append_c(g_string_append(table, slurm_make_plain((char *)cells[i])),
                              i + 1 < count ? '\t' : '\n');
    return table;
}

static double number_of(const char *text)
{
    return g_ascii_isdigit(*text) ? (double)strtoull(text, NULL, 10) : NAN;
}

double slurm_seconds(const char *text)
{
    double days = 0, seconds = 0;
    for (char *end; g_ascii_isdigit(*text); text = end + 1) {
        double number = (double)strtoull(text, &end, 10);
        *(*end == '-' ? &days : &seconds) = *end == '-' ? number : 60 * seconds + number;
        if (!*end)
            return 86400 * days + seconds;
    }
    return NAN;
}

static double memory_in(const char *tres)
{
    static const char units[] = "KMGTP";
    const char *key = strstr(tres, ",mem=");
    char *end;
    double value = key ? g_ascii_strtod(key + strlen(",mem="), &end) : NAN;
    const char *unit = key && *end ? strchr(units, *end) : NULL;
    return unit ? ldexp(value, 10 * (int)(unit - units + 1)) : value * MEBIBYTE;
}

static bool has_any(const char *const *cells, int first, int last)
{
    while (first <= last && !*unless_null(cells[first]))
        first++;
    return first <= last;
}

static bool has_gres(const char *const *cells)
{
    /* Newer releases show --cpus-per-task there too. */
    for (int i = PER_NODE; i <= PER_SOCKET; i++)
        if (*unless_null(cells[i]) &&
            !(g_str_has_prefix(cells[i], "cpu") && !strchr(cells[i], ',')))
            return true;
    return strstr(cells[TRES], "gres") != NULL;
}

static SlurmJob job_of(const char *const *cells, double release)
{
    const char *shares = release >= FIRST_WITH_EXCLUSIVE ? "NO" : "OK,YES";
    return (SlurmJob){
        .id = cells[ID],
        .array = *unless_null(cells[ARRAY]) ? cells[ARRAY] : cells[ID],
        .array_task = unless_null(cells[ARRAY_TASK]),
        .user = cells[USER],
        .name = cells[NAME],
        .state = cells[STATE],
        .reason = cells[REASON],
        .partition = cells[PARTITION],
        .nodes = cells[NODES],
        .excluded = unless_null(cells[EXCLUDED]),
        .required = unless_null(cells[REQUIRED]),
        .whole = unless_null(cells[PARTS]),
        .node_count = fmax(number_of(cells[NODE_COUNT]), 1),
        .site_factor = NAN,
        .age = NAN,
        .is_exclusive =
            g_str_equal(cells[SHARING], release >= FIRST_WITH_EXCLUSIVE ? "NODE" : "NO"),
        .account = unless_null(cells[ACCOUNT]),
        .qos = unless_null(cells[QOS]),
        .comment = unless_null(cells[COMMENT]),
        .admin_comment = unless_null(cells[ADMIN_COMMENT]),
        .uid = g_ascii_strtoll(cells[UID], NULL, 10),
        .cpus = fmax(number_of(cells[CPUS]), 1),
        .memory = memory_in(cells[TRES]),
        .limit = slurm_seconds(cells[LIMIT]),
        .time_min = fmax(slurm_seconds(cells[TIME_MIN]), 0),
        .priority = fmax(number_of(cells[PRIORITY]), 0),
        .submit = number_of(cells[SUBMIT]),
        .start = number_of(cells[START]),
        .is_pending = g_str_equal(cells[STATE], "PENDING"),
        .is_running = g_str_equal(cells[STATE], "RUNNING"),
        .is_sharable = g_str_equal(cells[NODE_COUNT], "1") && !has_gres(cells) &&
                       slurm_list_has(shares, cells[SHARING]),
        .names_nodes = has_any(cells, REQUIRED, REQUIRED),
        .is_constrained = has_any(cells, FEATURES, DEADLINE),
        .opts_out = strcasestr(cells[COMMENT], SLURM_OPT_OUT) != NULL,
    };
}

static int by_priority(const void *a, const void *b)
{
    const SlurmJob *left = a, *right = b;
    return left->priority != right->priority ? compare_numbers(right->priority, left->priority)
                                             : compare_numbers(left->submit, right->submit);
}

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, G_CSET_DIGITS)];
}

char *slurm_job_label(const SlurmJob *job)
{
    int digits = (int)strspn(job->array_task, G_CSET_DIGITS);
    return digits ? g_strdup_printf("%s_%.*s", job->array, digits, job->array_task)
                  : g_strdup(job->id);
}

bool slurm_state_read_jobs(SlurmState *state, GString *text, const char *mark, GError **error)
{
    const char *cells[JOB_CELLS] = {0}, *end = text->str + text->len;
    char *cursor = keep(state, g_string_free(text, false));
    bool is_sound = true;
    size_t count = count_job_cells(state);
    double release = slurm_release(state);
    while (is_sound && next_row(&cursor, mark, cells, count)) {
        SlurmJob job = job_of(cells, release);
        is_sound = is_number(job.id) && is_number(job.array);
        g_array_append_val(state->jobs, job);
    }
    if (!is_sound || cursor != end)
        return error_set(error, ERROR_FAILED, "cannot read what squeue printed, after %u jobs",
                         state->jobs->len);
    g_array_sort(state->jobs, by_priority);
    for (guint i = 0; i < state->jobs->len; i++) {
        SlurmJob *job = &g_array_index(state->jobs, SlurmJob, i);
        g_hash_table_insert(state->job_index, (char *)job->id, job);
        if (*job->array_task)
            g_hash_table_insert(state->job_index, keep(state, slurm_job_label(job)), job);
    }
    return true;
}

void slurm_state_read_exclusions(SlurmState *state, GString *text)
{
    for (char *rest = keep(state, g_string_free(text, false)), *line;
         (line = strsep(&rest, "\n"));) {
        SlurmJob *job = (SlurmJob *)slurm_job(state, strsep(&line, " "));
        if (job)
            job->excluded = unless_null(line);
    }
}

void slurm_state_read_priorities(SlurmState *state, GString *text)
{
    double most_age = slurm_seconds(slurm_value(state->config, "PriorityMaxAge"));
    g_autofree char *lines = g_string_free(text, false);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        SlurmJob *job = (SlurmJob *)slurm_job(state, strsep(&line, " "));
        char *end = line;
        double factor = job && line ? g_ascii_strtod(line, &end) : NAN;
        if (end == line)
            continue;
        job->site_factor = factor;
        job->age = most_age * g_ascii_strtod(end, NULL);
    }
}

/* From SOCKETS:CORES:THREADS. */
static double cores_in(const char *layout)
{
    const char *colon = strchr(layout, ':');
    return number_of(layout) * number_of(colon ? colon + 1 : "");
}

static SlurmNode node_of(const char *const *cells)
{
    const char *total = strrchr(cells[NODE_CPUS], '/'), *state = cells[NODE_STATE];
    const char *flags = state + strcspn(state, "+*~#%!@^$");
    bool is_up = g_str_has_prefix(state, "alloc") || g_str_has_prefix(state, "mixed") ||
                 g_str_has_prefix(state, "idle");
    double cpus = number_of(total ? total + 1 : "");
    return (SlurmNode){cells[NODE_NAME],
                       cells[ADDRESS],
                       state,
                       g_strdup(cells[NODE_PARTITION]),
                       cpus,
                       fmin(cpus, cores_in(cells[LAYOUT])),
                       number_of(cells[NODE_CPUS]),
                       MEBIBYTE * (number_of(cells[MEMORY]) - number_of(cells[ALLOCATED_MEMORY])),
                       number_of(cells[WEIGHT]),
                       is_up && (!*flags || slurm_list_has("+planned,+cloud,+dynamic_norm", flags)),
                       MEBIBYTE * number_of(cells[MEMORY])};
}

bool slurm_state_read_nodes(SlurmState *state, GString *text, const char *mark, GError **error)
{
    const char *cells[NODE_CELLS], *end = text->str + text->len;
    char *cursor = keep(state, g_string_free(text, false));
    /* A node has a row for each of its partitions. */
    while (next_row(&cursor, mark, cells, NODE_CELLS)) {
        SlurmNode *known = (SlurmNode *)slurm_node(state, cells[NODE_NAME]);
        if (known) {
            g_autofree char *before = known->partitions;
            known->partitions = g_strconcat(before, ",", cells[NODE_PARTITION], NULL);
            continue;
        }
        SlurmNode node = node_of(cells);
        g_array_append_val(state->nodes, node);
        g_hash_table_insert(state->node_index, (char *)node.name,
                            GUINT_TO_POINTER(state->nodes->len));
    }
    return cursor == end ||
           error_set(error, ERROR_FAILED, "cannot read what sinfo printed, after %u nodes",
                     state->nodes->len);
}

GHashTable *slurm_partition(const SlurmState *state, const char *name)
{
    for (guint i = 0; i < state->partitions->len; i++)
        if (g_str_equal(slurm_value(state->partitions->pdata[i], "PartitionName"), name))
            return state->partitions->pdata[i];
    return NULL;
}

const SlurmNode *slurm_node(const SlurmState *state, const char *name)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(state->node_index, name));
    return place ? &g_array_index(state->nodes, SlurmNode, place - 1) : NULL;
}

const SlurmJob *slurm_job(const SlurmState *state, const char *id)
{
    return g_hash_table_lookup(state->job_index, id);
}

bool slurm_list_has(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = list; at && length;) {
        if (!g_ascii_strncasecmp(at, word, length) && (!at[length] || at[length] == ','))
            return true;
        const char *comma = strchr(at, ',');
        at = comma ? comma + 1 : NULL;
    }
    return false;
}
