#include "formats/template.h"

#include <stdlib.h>

#include "formats/job_list.h"
#include "model/command.h"
#include "model/program.h"

/* {}, {2}, {#}, and the first two with ".", "/", "//" or "/." inside. */
typedef struct {
    size_t length; /* 0 if the text is no place */
    size_t group;  /* from 1; 0 for all */
    char edit[3];
} Place;

typedef struct {
    const char *const *arguments;
    size_t count;
    size_t number;
    bool placed; /* an argument has been put somewhere */
} Filling;

static Place place_at(const char *word, const char *at, size_t groups)
{
    if (*at != '{' || (at > word && at[-1] == '$'))
        return (Place){0};
    size_t digits = strspn(at + 1, G_CSET_DIGITS), edit = strspn(at + 1 + digits, "./#");
    Place place = {digits + edit + 2, digits ? strtoul(at + 1, NULL, 10) : 0, ""};
    if (edit >= sizeof place.edit || at[place.length - 1] != '}' || place.group > groups ||
        (digits && !place.group))
        return (Place){0};
    memcpy(place.edit, at + 1 + digits, edit);
    return !edit || command_word_in(place.edit, " . / // /. # ") ? place : (Place){0};
}

static char *edited(const char *argument, const char *edit)
{
    if (g_str_equal(edit, "//"))
        return g_path_get_dirname(argument);
    char *value = g_strdup(*edit == '/' ? command_base_name(argument) : argument);
    char *dot = strrchr(value, '.');
    if (strchr(edit, '.') && dot && dot > command_base_name(value))
        *dot = '\0';
    return value;
}

/* What goes in a place: one value, or one from each group. */
static char **values_of(Place place, Filling *filling)
{
    char **values = g_new0(char *, filling->count + 2);
    if (*place.edit == '#') {
        values[0] = g_strdup_printf("%zu", filling->number);
        return values;
    }
    filling->placed = true;
    for (size_t i = 0, count = 0; i < filling->count; i++)
        if (!place.group || place.group == i + 1)
            values[count++] = edited(filling->arguments[i], place.edit);
    return values;
}

static void fill_word(GPtrArray *argv, const char *word, Filling *filling)
{
    GString *filled = g_string_new("");
    for (const char *at = word; *at;) {
        Place place = place_at(word, at, filling->count);
        if (!place.length) {
            g_string_append_c(filled, *at++);
            continue;
        }
        g_auto(GStrv) values = values_of(place, filling);
        for (size_t i = 0; values[i]; i++) {
            if (i && !word[place.length]) {
                g_ptr_array_add(argv, g_strdup(filled->str));
                g_string_truncate(filled, 0);
            } else if (i) {
                g_string_append_c(filled, ' ');
            }
            g_string_append(filled, values[i]);
        }
        at += place.length;
    }
    g_ptr_array_add(argv, g_string_free(filled, false));
}

/* An argument that is not plain reaches a script through a variable, so that the shell never
 * parses it, even where the quoting around it is misjudged. */
typedef struct {
    GString *variables;
    size_t variable_count;
    GString *body;
    GString *open; /* the quotes and parentheses open at the end of body */
} Script;

static char innermost(const Script *script)
{
    return *(script->open->len ? &script->open->str[script->open->len - 1] : "(");
}

static const char *copy_code(Script *script, const char *at)
{
    char inside = innermost(script);
    size_t length = 1;
    if (*at == (inside == '(' ? ')' : inside)) {
        g_string_truncate(script->open, script->open->len - (script->open->len > 0));
    } else if (inside == '\'') {
        /* Nothing else is special there. */
    } else if (*at == '\\' && at[1]) {
        length = 2;
    } else if (g_str_has_prefix(at, "$(")) {
        g_string_append_c(script->open, '(');
        length = 2;
    } else if (*at == '`' || (inside != '"' && strchr("'\"(", *at))) {
        g_string_append_c(script->open, *at);
    }
    g_string_append_len(script->body, at, (gssize)length);
    return at + length;
}

static void put_values(Script *script, Place place, Filling *filling)
{
    g_auto(GStrv) values = values_of(place, filling);
    for (size_t i = 0; values[i]; i++) {
        g_string_append(script->body, i ? " " : "");
        if (command_word_is_plain(values[i])) {
            g_string_append(script->body, values[i]);
            continue;
        }
        g_autofree char *quoted = g_shell_quote(values[i]);
        size_t number = ++script->variable_count;
        g_string_append_printf(script->variables, "brim_%zu=%s; ", number, quoted);
        const char *single = innermost(script) == '\'' ? "'" : "";
        const char *dual = innermost(script) == '"' ? "" : "\"";
        g_string_append_printf(script->body, "%s%s${brim_%zu}%s%s", single, dual, number, dual,
                               single);
    }
}

static char *fill_script(const char *text, Filling *filling, bool append)
{
    g_autoptr(GString) body = g_string_new("");
    g_autoptr(GString) open = g_string_new("");
    Script script = {g_string_new(""), 0, body, open};
    for (const char *at = text; *at;) {
        Place place = place_at(text, at, filling->count);
        if (place.length)
            put_values(&script, place, filling);
        at = place.length ? at + place.length : copy_code(&script, at);
    }
    if (append && !filling->placed) {
        g_string_append_c(body, ' ');
        put_values(&script, (Place){0}, filling);
    }
    return g_string_free(g_string_append(script.variables, body->str), false);
}

/* In "grep bash -c {}" no shell runs. Any program that is not known to run none may, as srun does.
 */
static size_t find_script(const char *const *words)
{
    const char *program = words[program_find(words)];
    const char *name = program ? command_base_name(program) : "";
    bool runs_nothing =
        g_str_has_suffix(name, "grep") ||
        command_word_in(name, " rg ag ack echo printf ls wc head tail cut sort uniq "
                              "du stat file tar gzip ps ");
    return runs_nothing ? 0 : command_script_index(words);
}

static char **fill(const char *const *words, size_t script, Filling filling, bool is_own_script)
{
    GPtrArray *argv = g_ptr_array_new();
    for (size_t i = 0; words[i]; i++) {
        if (script && i == script)
            g_ptr_array_add(argv, fill_script(words[i], &filling, is_own_script));
        else
            fill_word(argv, words[i], &filling);
    }
    if (!filling.placed)
        fill_word(argv, "{}", &filling);
    g_ptr_array_add(argv, NULL);
    return (char **)g_ptr_array_free(argv, false);
}

char **template_command(const char *const *words, const char *shell)
{
    if (!words[1] && strpbrk(words[0], " \t\n;|&<>") &&
        !g_file_test(words[0], G_FILE_TEST_IS_EXECUTABLE))
        return job_list_shell_command(shell, words[0]);
    return g_strdupv((char **)words);
}

struct Template {
    char **command;
    size_t groups;
    size_t script;
    bool is_own_script;
};

Template *template_new(const char *const *words, size_t groups, const char *shell,
                       GError **error G_GNUC_UNUSED)
{
    char **command = template_command(words, shell);
    Template *template = g_new(Template, 1);
    *template = (Template){command, groups, find_script((const char *const *)command),
                           !words[1] && command[1]};
    return template;
}

void template_destroy(Template *template)
{
    if (template)
        g_strfreev(template->command);
    g_free(template);
}

char **template_fill(const Template *template, const char *const *arguments, size_t number,
                     GError **error G_GNUC_UNUSED)
{
    Filling filling = {arguments, template->groups, number, false};
    return fill((const char *const *)template->command, template->script, filling,
                template->is_own_script);
}

GPtrArray *template_expand(const char *const *words, const GPtrArray *groups, const char *shell,
                           GError **error)
{
    double jobs = 1;
    for (guint i = 0; i < groups->len; i++)
        jobs *= ((const GPtrArray *)groups->pdata[i])->len;
    if (jobs > JOB_LIST_MAX_JOBS) {
        error_set(error, ERROR_USAGE, "the arguments make more than %d jobs, the most for one run",
                  JOB_LIST_MAX_JOBS);
        return NULL;
    }
    g_autoptr(Template) template = template_new(words, groups->len, shell, error);
    if (!template)
        return NULL;
    g_autofree const char **arguments = g_new(const char *, groups->len);
    g_autoptr(GPtrArray) list = job_list_new();
    size_t bytes = 0;
    for (size_t job = 0; job < (size_t)jobs; job++) {
        for (size_t i = groups->len, rest = job; i-- > 0;) {
            const GPtrArray *group = groups->pdata[i];
            arguments[i] = group->pdata[rest % group->len];
            rest /= group->len;
        }
        char **argv = template_fill(template, arguments, job + 1, error);
        if (!argv || !job_list_add(list, &bytes, argv, error))
            return NULL;
    }
    return g_steal_pointer(&list);
}
