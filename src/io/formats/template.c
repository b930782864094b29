#include "io/formats/template.h"

#include <stdlib.h>

#include "base/command.h"
#include "io/formats/evaluation.h"
#include "io/formats/shell_script.h"

/* A message quotes at most this many bytes of an argument. */
#define LONGEST_SHOWN 60
/* The most analyses to cache, one for each program that arguments choose. This only bounds
 * memory. */
#define MOST_VARIANTS 64

/* {}, {2}, {#}, and the first two with ".", "/", "//" or "/." inside. */
typedef struct {
    size_t length; /* 0 if the text is no place */
    size_t group;  /* from 1; 0 for all */
    char edit[3];
} Place;

/* A place in one of the command's words. */
typedef struct {
    Place place;
    size_t word;
    size_t offset;
    Value *value;
} Slot;

struct Template {
    char **command;
    size_t groups;
    Flow *flow;
    GArray *slots; /* in order */
    bool chooses_program;
    GHashTable *variants; /* the same, read again for each program that arguments have chosen */
};

typedef struct {
    const char *const *arguments;
    size_t number;
} JobArguments;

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

/* The next value for a place, which takes one, or one from each group. NULL after the last. */
static char *next_value(const Template *template, Place place, JobArguments job, size_t index)
{
    if (*place.edit == '#')
        return index ? NULL : g_strdup_printf("%zu", job.number);
    if (index >= (place.group ? 1 : template->groups))
        return NULL;
    return edited(job.arguments[place.group ? place.group - 1 : index], place.edit);
}

char **template_shell_command(const char *shell, const char *script)
{
    return g_strdupv((char **)(const char *[]){shell, "-c", script, NULL});
}

char **template_command(const char *const *words, const char *shell)
{
    if (!words[1] && strpbrk(words[0], " \t\n;|&<>") &&
        !g_file_test(words[0], G_FILE_TEST_IS_EXECUTABLE))
        return template_shell_command(shell, words[0]);
    return g_strdupv((char **)words);
}

static void template_clear(Template *template)
{
    g_clear_pointer(&template->flow, flow_destroy);
    g_clear_pointer(&template->slots, g_array_unref);
}

/* Finds the places, and what each is in. For one job, is_program marks the slots whose values it
 * may go by; otherwise both are NULL. */
static bool analyse(Template *template, const JobArguments *job, const bool *is_program,
                    GError **error)
{
    Flow *flow = template->flow = flow_new();
    template->slots = g_array_new(false, false, sizeof(Slot));
    GPtrArray *words = flow_list(flow);
    for (size_t i = 0; template->command[i]; i++) {
        Word *word = word_new(flow);
        g_ptr_array_add(words, word);
        for (const char *text = template->command[i], *at = text; *at;) {
            Slot slot = {place_at(text, at, template->groups), i, (size_t)(at - text), NULL};
            if (slot.place.length) {
                slot.value = flow_place(flow, at, slot.place.length);
                g_array_append_val(template->slots, slot);
            }
            if (slot.value && is_program && is_program[template->slots->len - 1])
                slot.value->known = flow_keep(flow, next_value(template, slot.place, *job, 0));
            word_add(word, *at, slot.value);
            at += MAX(slot.place.length, 1);
        }
    }
    const char *flaw = evaluation_trace(flow, words);
    for (guint i = 0; i < template->slots->len; i++)
        template->chooses_program |= g_array_index(template->slots, Slot, i).value->names_program;
    return !flaw ||
           error_set(error, ERROR_USAGE,
                     "the template's script %s, so arguments could not be kept as text", flaw);
}

static bool takes_argument(const Template *template)
{
    for (guint i = 0; i < template->slots->len; i++) {
        const Slot *slot = &g_array_index(template->slots, Slot, i);
        if (*slot->place.edit != '#' && !slot->value->is_escaped)
            return true;
    }
    return false;
}

/* The place goes before any comment or here-document at the end, which would swallow it. */
static char *with_place_appended(const char *text)
{
    g_autoptr(Flow) flow = flow_new();
    Word *script = word_new(flow);
    for (const char *at = text; *at; at++)
        word_add(script, *at, NULL);
    size_t end = shell_script_parse(flow, script, true, NULL, flow_value(flow)).code_length;
    end = text[end + strspn(text + end, " \t")] ? end : strlen(text);
    return g_strdup_printf("%.*s {}%s%s", (int)end, text, text[end] == '#' ? " " : "", text + end);
}

static void append_place(Template *template, bool is_own_script)
{
    guint count = g_strv_length(template->command);
    if (is_own_script) {
        g_autofree char *script = template->command[count - 1];
        template->command[count - 1] = with_place_appended(script);
        return;
    }
    template->command = g_renew(char *, template->command, count + 2);
    template->command[count] = g_strdup("{}");
    template->command[count + 1] = NULL;
}

Template *template_new(const char *const *words, size_t groups, const char *shell, GError **error)
{
    g_autoptr(Template) template = g_new(Template, 1);
    *template = (Template){.command = template_command(words, shell),
                           .groups = groups,
                           .variants = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                             (GDestroyNotify)template_destroy)};
    if (!analyse(template, NULL, NULL, error))
        return NULL;
    if (takes_argument(template))
        return g_steal_pointer(&template);
    template_clear(template);
    append_place(template, !words[1] && template->command[1]);
    return analyse(template, NULL, NULL, error) ? g_steal_pointer(&template) : NULL;
}

void template_destroy(Template *template)
{
    if (!template)
        return;
    template_clear(template);
    g_clear_pointer(&template->variants, g_hash_table_unref);
    g_strfreev(template->command);
    g_free(template);
}

static bool refuse(const Value *place, const char *text, const char *reason, GError **error)
{
    g_autofree char *start = g_strndup(text, LONGEST_SHOWN);
    g_autofree char *shown = command_line((const char *const[]){start, NULL});
    return error_set(error, ERROR_USAGE, "the argument %s%s would not stay text: %s is %s", shown,
                     strlen(text) > LONGEST_SHOWN ? "..." : "", place->name, reason);
}

/* Appends the text, quoted for each shell that reads it, from the innermost outwards. */
static bool put_value(GString *word, const Value *place, const char *text,
                      ShellVariables *variables, GError **error)
{
    for (guint i = 0; i < place->restrictions->len; i++) {
        if (restriction_allows(place->restrictions->pdata[i], text))
            continue;
        g_autofree char *reason = restriction_explain(place->restrictions->pdata[i], text);
        return refuse(place, text, reason, error);
    }
    g_autofree char *quoted = NULL;
    for (guint i = place->contexts->len; i-- > 0;) {
        GString *outer = g_string_new("");
        bool fits = shell_quote(outer, quoted ? quoted : text,
                                &g_array_index(place->contexts, ShellContext, i), variables);
        g_free(quoted);
        quoted = g_string_free(outer, false);
        if (!fits)
            return refuse(place, text,
                          "in a here-document, which would end at it or change it; "
                          "use printf '%s\\n' {} | COMMAND",
                          error);
        if (i && strlen(quoted) > TEMPLATE_MAX_WORD)
            return refuse(place, text, "inside so many quotes that it grows too long", error);
    }
    g_string_append(word, quoted ? quoted : text);
    return true;
}

/* Adds the word at that index to argv, and moves next past its slots. */
static bool fill_word(const Template *template, size_t index, guint *next, JobArguments job,
                      GPtrArray *argv, GError **error)
{
    const char *text = template->command[index];
    g_autoptr(GString) word = g_string_new("");
    g_autoptr(GString) assignments = g_string_new("");
    ShellVariables variables = {assignments, 0};
    size_t copied = 0;
    for (; *next < template->slots->len; ++*next) {
        const Slot *slot = &g_array_index(template->slots, Slot, *next);
        if (slot->word != index)
            break;
        if (slot->value->is_escaped)
            continue;
        g_string_append_len(word, text + copied, (gssize)(slot->offset - copied));
        copied = slot->offset + slot->place.length;
        bool is_own_word = !slot->offset && !text[copied] && !slot->value->contexts->len;
        for (size_t i = 0;; i++) {
            g_autofree char *value = next_value(template, slot->place, job, i);
            if (!value)
                break;
            if (i && is_own_word) {
                g_ptr_array_add(argv, g_strdup(word->str));
                g_string_truncate(word, 0);
            } else if (i) {
                g_string_append_c(word, ' ');
            }
            if (!put_value(word, slot->value, value, &variables, error))
                return false;
        }
    }
    g_ptr_array_add(argv, g_strconcat(assignments->str, word->str, text + copied, NULL));
    return true;
}

static char **fill(const Template *template, JobArguments job, GError **error)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);
    guint next = 0;
    for (size_t i = 0; template->command[i]; i++)
        if (!fill_word(template, i, &next, job, argv, error))
            return NULL;
    g_ptr_array_add(argv, NULL);
    return (char **)g_ptr_array_steal(argv, NULL);
}

/* In "{1} -c 'echo {2}'", the first argument decides how the second must be quoted. */
static const Template *variant_for(const Template *template, JobArguments job, GError **error)
{
    g_autofree bool *is_program = g_new(bool, template->slots->len);
    g_autoptr(GString) key = g_string_new("");
    for (guint i = 0; i < template->slots->len; i++) {
        const Slot *slot = &g_array_index(template->slots, Slot, i);
        is_program[i] = slot->value->names_program;
        g_autofree char *value = is_program[i] ? next_value(template, slot->place, job, 0) : NULL;
        if (value)
            g_string_append_printf(key, "%zu:%s", strlen(value), value);
    }
    const Template *known = g_hash_table_lookup(template->variants, key->str);
    if (known)
        return known;
    g_autoptr(Template) variant = g_new(Template, 1);
    *variant = (Template){.command = g_strdupv(template->command), .groups = template->groups};
    if (!analyse(variant, &job, is_program, error))
        return NULL;
    if (g_hash_table_size(template->variants) == MOST_VARIANTS)
        g_hash_table_remove_all(template->variants);
    g_hash_table_insert(template->variants, g_strdup(key->str), variant);
    return g_steal_pointer(&variant);
}

char **template_fill(const Template *template, const char *const *arguments, size_t number,
                     GError **error)
{
    JobArguments job = {arguments, number};
    bool are_plain = true;
    for (size_t i = 0; template->chooses_program && i < template->groups; i++)
        are_plain &= command_word_is_plain(arguments[i]);
    const Template *variant = are_plain ? template : variant_for(template, job, error);
    return variant ? fill(variant, job, error) : NULL;
}
