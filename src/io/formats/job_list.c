#include "io/formats/job_list.h"

#include "base/command.h"
#include "io/formats/shortcut.h"

/* Where a command was too long, the next try has this share of the records that should fit. A
 * judgement: records differ in length. */
#define PACKING_MARGIN 0.9

struct JobList {
    Arguments *arguments; /* NULL with blocks */
    Blocks *blocks;
    Template *template; /* NULL if the arguments are commands */
    GPtrArray *texts;
    PlaceSyntax syntax;
    char *shell;
    Shortcuts *shortcuts;
    Warn warn;
    GArray *ends; /* of each job's records, if their number varies; else NULL */
    size_t packed;
    size_t taken;
    size_t bytes; /* of the commands taken */
    Packing packing;
    bool is_checked;
    bool checks_cells;
};

void job_list_destroy(JobList *list)
{
    if (!list)
        return;
    arguments_destroy(list->arguments);
    blocks_destroy(list->blocks);
    template_destroy(list->template);
    g_ptr_array_unref(list->texts);
    shortcuts_destroy(list->shortcuts);
    g_clear_pointer(&list->ends, g_array_unref);
    g_free((char *)list->syntax.mark);
    g_free(list->shell);
    g_free(list);
}

static bool fills_lines(const JobList *list)
{
    return list->packing >= PACK_FULL;
}

static size_t records_for_a_job(const JobList *list)
{
    return list->packing == PACK_NUMBERED || list->packing == PACK_COUNTED ? list->packed : 1;
}

/* The records from first up to end. */
typedef struct {
    size_t first, end;
} Range;

static Range range_of(const JobList *list, size_t number)
{
    if (list->ends)
        return (Range){number > 1 ? g_array_index(list->ends, size_t, number - 2) : 0,
                       g_array_index(list->ends, size_t, number - 1)};
    size_t each = records_for_a_job(list),
           all = list->blocks ? 0 : arguments_count(list->arguments);
    return (Range){MIN((number - 1) * each, all), MIN(number * each, all)};
}

/* Returns what holds the job's values. */
static GPtrArray *gather(const JobList *list, Range range, size_t number, JobArguments *job)
{
    *job = (JobArguments){
        .records = range.end - range.first, .number = number, .total = job_list_count(list)};
    GPtrArray *values =
        list->blocks ? g_ptr_array_new()
                     : arguments_records(list->arguments, range.first, job->records, &job->width);
    job->values = (const char *const *)values->pdata;
    return values;
}

static size_t size_of(char *const *argv)
{
    size_t bytes = 0;
    for (; *argv; argv++)
        bytes += strlen(*argv) + 1;
    return bytes;
}

static bool check_size(JobList *list, char *const *argv, GError **error)
{
    for (char *const *word = argv; *word; word++)
        if (strlen(*word) > TEMPLATE_MAX_WORD)
            return error_set(error, ERROR_USAGE,
                             "a command or argument has %zu bytes; Linux takes at most %d",
                             strlen(*word), TEMPLATE_MAX_WORD);
    list->bytes += size_of(argv);
    return list->bytes <= ARGUMENTS_MAX_BYTES || arguments_refuse_size(error);
}

static char *join(const JobArguments *job)
{
    GString *text = g_string_new("");
    for (size_t i = 0; i < job->records * job->width; i++)
        if (job->values[i])
            g_string_append(g_string_append(text, i ? " " : ""), job->values[i]);
    return g_string_free(text, false);
}

/* A row of units or totals looks like any other, but for its empty cells. */
static void check_cells(JobList *list, const JobArguments *job, Range range)
{
    const char *place = template_find_empty(list->template, job);
    if (!place)
        return;
    g_autoptr(GError) note = NULL;
    error_set(&note, ERROR_USAGE, "%s is empty; the job runs all the same, as do later such jobs",
              place);
    if (range.end - range.first == 1)
        arguments_blame(list->arguments, range.first, &note);
    list->warn("%s", note->message);
    list->checks_cells = false;
}

static char **command_for(JobList *list, Range range, size_t number, GError **error)
{
    JobArguments job;
    g_autoptr(GPtrArray) values G_GNUC_UNUSED = gather(list, range, number, &job);
    if (!list->template) {
        g_autofree char *line = join(&job);
        return template_shell_command(list->shell, line);
    }
    if (list->checks_cells)
        check_cells(list, &job, range);
    return template_fill(list->template, &job, error);
}

static char **take(JobList *list, GError **error)
{
    Range range = range_of(list, ++list->taken);
    g_auto(GStrv) argv = command_for(list, range, list->taken, error);
    if (argv && check_size(list, argv, error))
        return g_steal_pointer(&argv);
    if (range.end - range.first == 1)
        arguments_blame(list->arguments, range.first, error);
    return NULL;
}

/* Divides the records evenly among the jobs, and among more if a command would be too long. The
 * whole command is held to the limit of one word, since a script is one. */
static bool pack(JobList *list, GError **error)
{
    size_t all = arguments_count(list->arguments);
    size_t jobs = list->packing == PACK_FULL ? 1 : list->packed;
    /* A record takes at least a byte and a blank, which bounds the first try. */
    size_t each = MIN((all + jobs - 1) / jobs, TEMPLATE_MAX_WORD / 2);
    list->ends = g_array_new(false, false, sizeof(size_t));
    for (size_t first = 0; first < all;) {
        size_t count = MIN(each, all - first), end = first + count;
        g_auto(GStrv) argv = command_for(list, (Range){first, end}, list->ends->len + 1, error);
        if (!argv)
            return false;
        double share = (double)TEMPLATE_MAX_WORD / (double)size_of(argv);
        if (share < 1 && count > 1) {
            each = MAX((size_t)((double)count * share * PACKING_MARGIN), 1);
            continue;
        }
        g_array_append_val(list->ends, end);
        first = end;
    }
    return true;
}

bool job_list_read_all(JobList *list, GError **error)
{
    if (list->is_checked || list->blocks)
        return list->is_checked = true;
    if (!arguments_read(list->arguments, G_MAXSIZE, true, error) ||
        (fills_lines(list) && !pack(list, error)))
        return false;
    for (size_t count = job_list_count(list); list->taken < count;) {
        g_auto(GStrv) argv = take(list, error);
        if (!argv)
            return false;
    }
    list->taken = list->bytes = 0;
    return list->is_checked = true;
}

/* Reads all of the input if a place needs the number of jobs. */
static bool prepare_for(JobList *list, const Template *template, GError **error)
{
    if (!template_has_place(template, PLACE_TOTAL) &&
        !template_has_place(template, PLACE_PADDED_NUMBER))
        return true;
    return list->blocks ? error_set(error, ERROR_USAGE,
                                    "with --pipe the number of jobs is not known, so there is no "
                                    "{##} or {0#}; use {#}")
                        : job_list_read_all(list, error);
}

static bool read_template(JobList *list, const JobSource *source, GError **error)
{
    TemplateOptions options = {list->syntax, source->shell, TEMPLATE_JOINS};
    if (list->packing == PACK_NUMBERED || list->packing == PACK_REPETITIVE)
        options.words = TEMPLATE_REPEATS;
    else if (list->packing >= PACK_COUNTED)
        options.words = TEMPLATE_SPLITS;
    if (list->packing == PACK_NONE)
        options.syntax.columns = 0;
    /* An input with no rows shows no columns, so every place would seem wrong. */
    bool is_empty =
        list->arguments && !job_list_may_grow(list) && !arguments_count(list->arguments);
    if ((!is_empty &&
         !template_check_places(source->command, &options.syntax, list->warn, error)) ||
        !template_check_words(source->command, list->warn, error) ||
        !(list->template = template_new(source->command, &options, error)))
        return false;
    if (options.syntax.columns && template_has_place(list->template, PLACE_NUMBER) &&
        !template_has_place(list->template, PLACE_ARGUMENT))
        list->warn("{#} is no place for the argument, so that goes at the end; -N 0 leaves it out");
    return prepare_for(list, list->template, error);
}

JobList *job_list_new(const JobSource *source, GError **error)
{
    g_autoptr(JobList) list = g_new(JobList, 1);
    *list = (JobList){.texts = g_ptr_array_new_with_free_func((GDestroyNotify)template_destroy),
                      .syntax = {g_strdup(source->mark), .has_plus = source->has_plus},
                      .shell = g_strdup(source->shell),
                      .shortcuts = shortcuts_new(),
                      .warn = source->format.warn,
                      .packed = source->packed,
                      .packing = source->packing};
    if (source->blocks) {
        list->blocks = blocks_new(*source->blocks);
        return read_template(list, source, error) ? g_steal_pointer(&list) : NULL;
    }
    list->arguments =
        arguments_new(source->groups, source->group_count, &source->format, source->wraps, error);
    if (!list->arguments)
        return NULL;
    const GPtrArray *headings = arguments_headings(list->arguments);
    list->syntax.columns = headings->len;
    list->syntax.records = list->packing == PACK_NUMBERED ? list->packed : 1;
    list->syntax.headings = source->format.has_header ? (const char *const *)headings->pdata : NULL;
    list->checks_cells = source->format.separator || source->format.is_csv || list->syntax.headings;
    if (source->command && !read_template(list, source, error))
        return NULL;
    return (job_list_may_grow(list) && !fills_lines(list)) || job_list_read_all(list, error)
               ? g_steal_pointer(&list)
               : NULL;
}

G_GNUC_PRINTF(1, 2) static void say_nothing(const char *format G_GNUC_UNUSED, ...)
{
}

JobList *job_list_of_file(const char *path, const char *shell, GError **error)
{
    const JobSource source = {.groups = &(ArgumentGroup){.path = path},
                              .group_count = 1,
                              .format = {.warn = say_nothing, .is_job_file = true},
                              .shell = shell};
    return job_list_new(&source, error);
}

/* A job's standard input is /dev/null, so a shell has to open the block for it. */
static char **with_input(const JobList *list, char *const *argv, const char *path)
{
    g_autoptr(GString) script = g_string_new("exec");
    if (command_is_script((const char *const *)argv) && command_is_shell(*argv)) {
        g_string_append_printf(script, " <%s; %s", path, argv[2]);
        return template_shell_command(*argv, script->str);
    }
    for (; *argv; argv++) {
        g_autofree char *word =
            command_word_is_plain(*argv) ? g_strdup(*argv) : g_shell_quote(*argv);
        g_string_append_printf(script, " %s", word);
    }
    g_string_append_printf(script, " <%s", path);
    return template_shell_command(list->shell, script->str);
}

static char **next_for_block(JobList *list, GError **error)
{
    g_autofree char *path = blocks_next(list->blocks, list->is_checked, error);
    if (!path || (list->taken == JOB_LIST_MAX_JOBS && !arguments_refuse_size(error)))
        return NULL;
    g_auto(GStrv) argv = take(list, error);
    return argv ? with_input(list, argv, path) : NULL;
}

char **job_list_next(JobList *list, GError **error)
{
    if (list->blocks)
        return next_for_block(list, error);
    if (!arguments_read(list->arguments, (list->taken + 1) * records_for_a_job(list), false, error))
        return NULL;
    char **argv = list->taken < job_list_count(list) ? take(list, error) : NULL;
    return argv && !list->template ? shortcuts_apply(list->shortcuts, argv) : argv;
}

void job_list_release(JobList *list, size_t number)
{
    if (list->blocks)
        blocks_release(list->blocks, number);
}

size_t job_list_taken(const JobList *list)
{
    return list->taken;
}

size_t job_list_count(const JobList *list)
{
    if (list->blocks || list->ends)
        return list->blocks ? list->taken : list->ends->len;
    size_t each = records_for_a_job(list);
    return (arguments_count(list->arguments) + (job_list_may_grow(list) ? 0 : each - 1)) / each;
}

bool job_list_may_grow(const JobList *list)
{
    return list->blocks ? !blocks_have_ended(list->blocks)
                        : arguments_descriptor(list->arguments) >= 0;
}

int job_list_descriptor(const JobList *list)
{
    return list->blocks ? blocks_descriptor(list->blocks) : arguments_descriptor(list->arguments);
}

const Template *job_list_add_text(JobList *list, const char *text, GError **error)
{
    if (!text)
        text = list->blocks ? "{#}" : list->syntax.mark ? list->syntax.mark : "{}";
    if (!template_check_places((const char *[]){text, NULL}, &list->syntax, list->warn, error))
        return NULL;
    Template *template = template_new_text(text, &list->syntax, error);
    if (template)
        g_ptr_array_add(list->texts, template);
    return template && prepare_for(list, template, error) ? template : NULL;
}

char *job_list_text(const JobList *list, const Template *text, size_t number)
{
    JobArguments job;
    g_autoptr(GPtrArray) values G_GNUC_UNUSED = gather(list, range_of(list, number), number, &job);
    g_auto(GStrv) words = template_fill(text, &job, NULL);
    return g_strdup(*words);
}

static int by_heading(const void *a, const void *b, void *headings)
{
    const char *const *names = headings;
    return strcmp(names[*(const size_t *)a], names[*(const size_t *)b]);
}

char **job_list_named_arguments(const JobList *list, size_t number)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    JobArguments job;
    g_autoptr(GPtrArray) values = gather(list, range_of(list, number), number, &job);
    const char *const *headings = job.width == list->syntax.columns ? list->syntax.headings : NULL;
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(size_t));
    for (size_t column = 0; column < job.width; column++)
        g_array_append_val(order, column);
    if (headings)
        g_array_sort_with_data(order, by_heading, (void *)headings);
    for (size_t row = 0; !fills_lines(list) && row < values->len; row += job.width) {
        for (guint i = 0; i < order->len; i++) {
            size_t column = g_array_index(order, size_t, i);
            g_autofree char *position = g_strdup_printf("%zu", column + 1);
            const char *name = headings && *headings[column] ? headings[column] : position;
            if (job.values[row + column])
                g_strv_builder_add_many(builder, name, job.values[row + column], NULL);
        }
    }
    return g_strv_builder_end(builder);
}

bool job_list_has_marks(const JobList *list)
{
    return list->template && template_has_marks(list->template);
}
