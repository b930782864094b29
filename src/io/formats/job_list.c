#include "io/formats/job_list.h"

#include <sys/stat.h>

#include "base/units.h"
#include "io/formats/shortcut.h"
#include "io/formats/source.h"
#include "io/formats/template.h"

typedef struct {
    guint32 offset; /* in the text */
    guint32 line;
} Item;

/* A group's arguments, or a job file's commands. */
typedef struct {
    GString *text; /* each ended by NUL */
    GArray *values;
    Source *source; /* NULL for arguments that were given as words */
    bool is_open;   /* the source has more */
    bool keeps_blanks;
} Items;

struct JobList {
    GArray *groups;     /* Values. Only the first may be open, since it is the slowest to change */
    Template *template; /* NULL for a job file */
    char *shell;
    Shortcuts *shortcuts;
    GString *continued; /* a command whose next line has yet to come */
    bool is_checked;
    size_t taken;
    size_t bytes; /* of the commands taken */
};

static void values_clear(void *data)
{
    Items *values = data;
    g_string_free(values->text, true);
    g_array_unref(values->values);
    source_destroy(values->source);
}

static JobList *job_list_new(const char *shell)
{
    JobList *list = g_new(JobList, 1);
    *list = (JobList){.groups = g_array_new(false, false, sizeof(Items)),
                      .shell = g_strdup(shell),
                      .shortcuts = shortcuts_new(),
                      .continued = g_string_new("")};
    g_array_set_clear_func(list->groups, values_clear);
    return list;
}

void job_list_destroy(JobList *list)
{
    if (!list)
        return;
    g_array_unref(list->groups);
    template_destroy(list->template);
    shortcuts_destroy(list->shortcuts);
    g_string_free(list->continued, true);
    g_free(list->shell);
    g_free(list);
}

static Items *group_at(const JobList *list, size_t place)
{
    return &g_array_index(list->groups, Items, place);
}

static Items *add_group(JobList *list, Source *source)
{
    Items values = {g_string_new(""), g_array_new(false, false, sizeof(Item)), source,
                    .is_open = source != NULL};
    g_array_append_val(list->groups, values);
    return group_at(list, list->groups->len - 1);
}

static void add_value(Items *values, const char *text)
{
    Item value = {(guint32)values->text->len,
                  values->source ? (guint32)source_line_number(values->source) : 0};
    g_array_append_val(values->values, value);
    g_string_append_len(values->text, text, (gssize)strlen(text) + 1);
}

static bool is_continued(const GString *command)
{
    size_t backslashes = 0;
    while (backslashes < command->len && command->str[command->len - 1 - backslashes] == '\\')
        backslashes++;
    return backslashes % 2;
}

static void end_command(GString *command, Items *values)
{
    while (command->len && g_ascii_isspace(command->str[command->len - 1])) {
        char space = command->str[command->len - 1];
        if (is_continued(g_string_truncate(command, command->len - 1))) {
            g_string_append_c(command, space);
            break;
        }
    }
    if (command->len)
        add_value(values, command->str);
    g_string_truncate(command, 0);
}

/* Joins the lines that a shell would join. It stops once the command is too long to run. */
static void add_line(GString *command, Items *values, char *line)
{
    if (command->len)
        g_string_truncate(command, command->len - 1);
    else if (*g_strchug(line) == '#')
        return;
    if (!is_continued(g_string_append(command, line)) || command->len > SOURCE_LINE_BYTES)
        end_command(command, values);
}

static bool refuse_size(GError **error)
{
    return error_set(error, ERROR_USAGE, "one run takes at most %d jobs and %s of commands",
                     JOB_LIST_MAX_JOBS, units_size(JOB_LIST_MAX_BYTES).text);
}

static bool read_line(JobList *list, Items *values, GError **error)
{
    g_autoptr(GError) failure = NULL;
    char *line = source_line(values->source, &failure);
    if (line && !list->template)
        add_line(list->continued, values, line);
    else if (line && (values->keeps_blanks || line[strspn(line, " \t")]))
        add_value(values, line);
    else if (!line && !failure)
        end_command(list->continued, values);
    if (values->values->len > JOB_LIST_MAX_JOBS || values->text->len > JOB_LIST_MAX_BYTES) {
        refuse_size(&failure);
        source_blame(values->source, source_line_number(values->source), &failure);
    }
    values->is_open = line && !failure;
    if (!failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool read_rest(JobList *list, Items *values, GError **error)
{
    while (values->is_open)
        if (!read_line(list, values, error))
            return false;
    return true;
}

static double count_jobs(const JobList *list)
{
    double jobs = 1;
    for (size_t i = 0; i < list->groups->len; i++)
        jobs *= group_at(list, i)->values->len;
    return jobs;
}

static bool check_count(const JobList *list, GError **error)
{
    return count_jobs(list) <= JOB_LIST_MAX_JOBS ||
           error_set(error, ERROR_USAGE,
                     "the arguments make more than %d jobs, the most for one run",
                     JOB_LIST_MAX_JOBS);
}

static bool check_size(JobList *list, char *const *argv, GError **error)
{
    for (; *argv; argv++) {
        size_t length = strlen(*argv);
        if (length > TEMPLATE_MAX_WORD)
            return error_set(error, ERROR_USAGE,
                             "a command or argument has %zu bytes; Linux takes at most %d", length,
                             TEMPLATE_MAX_WORD);
        list->bytes += length + 1;
    }
    return list->bytes <= JOB_LIST_MAX_BYTES || refuse_size(error);
}

static char **take(JobList *list, GError **error)
{
    g_autofree const char **arguments = g_new0(const char *, list->groups->len + 1);
    g_autofree guint32 *lines = g_new0(guint32, list->groups->len + 1);
    for (size_t i = list->groups->len, rest = list->taken++; i-- > 0;) {
        const Items *group = group_at(list, i);
        Item value = g_array_index(group->values, Item, rest % group->values->len);
        arguments[i] = group->text->str + value.offset;
        lines[i] = value.line;
        rest /= group->values->len;
    }
    g_auto(GStrv) argv = list->template
                             ? template_fill(list->template, arguments, list->taken, error)
                             : template_shell_command(list->shell, *arguments);
    if (argv && check_size(list, argv, error))
        return g_steal_pointer(&argv);
    for (size_t i = list->groups->len; i-- > 0;)
        if (lines[i])
            source_blame(group_at(list, i)->source, lines[i], error);
    return NULL;
}

bool job_list_read_all(JobList *list, GError **error)
{
    if (list->is_checked)
        return true;
    if (!read_rest(list, group_at(list, 0), error) || !check_count(list, error))
        return false;
    for (size_t count = job_list_count(list); list->taken < count;) {
        g_auto(GStrv) argv = take(list, error);
        if (!argv)
            return false;
    }
    list->taken = list->bytes = 0;
    return list->is_checked = true;
}

static bool prepare(JobList *list, GError **error)
{
    for (size_t i = 1; i < list->groups->len; i++)
        if (!read_rest(list, group_at(list, i), error))
            return false;
    struct stat info;
    int fd = job_list_descriptor(list);
    return (fd >= 0 && !fstat(fd, &info) && !S_ISREG(info.st_mode)) ||
           job_list_read_all(list, error);
}

JobList *job_list_of_file(const char *path, const char *shell, GError **error)
{
    g_autoptr(JobList) list = job_list_new(shell);
    return add_group(list, source_open(path, error))->source && prepare(list, error)
               ? g_steal_pointer(&list)
               : NULL;
}

JobList *job_list_of_template(const char *const *words, const ArgumentGroup *groups, size_t count,
                              char separator, const char *shell, GError **error)
{
    g_autoptr(JobList) list = job_list_new(shell);
    list->template = template_new(words, count, shell, error);
    for (size_t i = 0; list->template && i < count; i++) {
        const char *path = groups[i].path;
        Source *source = path ? (separator ? source_open : source_open_records)(path, error) : NULL;
        if (path && !source)
            return NULL;
        Items *values = add_group(list, source);
        values->keeps_blanks = !separator;
        for (size_t word = 0; word < groups[i].count; word++)
            add_value(values, groups[i].words[word]);
    }
    return list->template && prepare(list, error) ? g_steal_pointer(&list) : NULL;
}

char **job_list_next(JobList *list, GError **error)
{
    Items *first = group_at(list, 0);
    while (list->taken == job_list_count(list) && first->is_open && source_is_ready(first->source))
        if (!read_line(list, first, error) || !check_count(list, error))
            return NULL;
    char **argv = list->taken < job_list_count(list) ? take(list, error) : NULL;
    return argv && !list->template ? shortcuts_apply(list->shortcuts, argv) : argv;
}

size_t job_list_taken(const JobList *list)
{
    return list->taken;
}

size_t job_list_count(const JobList *list)
{
    return (size_t)MIN(count_jobs(list), JOB_LIST_MAX_JOBS);
}

int job_list_descriptor(const JobList *list)
{
    const Items *first = group_at(list, 0);
    return first->is_open ? source_descriptor(first->source) : -1;
}
