#include "io/formats/template.h"

#include "base/command.h"
#include "base/marks.h"
#include "base/program.h"
#include "io/formats/evaluation.h"
#include "io/formats/shell_function.h"
#include "io/formats/shell_script.h"
#include "io/formats/shell_span.h"

/* A message quotes at most this many bytes of an argument. */
#define LONGEST_SHOWN 60
/* The most analyses to cache, one for each program that arguments choose and each number of
 * records. This only bounds memory. */
#define MOST_VARIANTS 64
#define ALL_RECORDS G_MAXSIZE
/* A mark becomes a number, so a number is quoted in its place and then exchanged for it. The digits
 * are arbitrary. */
#define STAND_IN_PREFIX "70836150492781"
#define STAND_IN_SLOT STAND_IN_PREFIX "01"
#define STAND_IN_CPUS STAND_IN_PREFIX "02"

/* A place in one of the command's words. */
typedef struct {
    const Place *place;
    size_t word;
    size_t offset;
    size_t record; /* the one that this copy of a repeated word is for, or ALL_RECORDS */
    Value *value;  /* NULL in plain text */
} Slot;

/* The words, and how each of their places is read. */
typedef struct {
    GPtrArray *words;
    GArray *slots; /* in order */
    Flow *flow;
} Command;

struct Template {
    Command *command;
    GPtrArray *places;
    GHashTable *variants; /* the Command again, for jobs that change how it is read */
    char *bash;           /* runs the command if that is an exported function; else NULL */
    TemplateWords words;
    bool counts_on; /* {N} is one argument of the job, and not a column of each record */
    bool chooses_program;
    bool is_appended;
    bool has_marks;
};

static Command *command_new(void)
{
    return g_memdup2(&(Command){g_ptr_array_new_with_free_func(g_free),
                                g_array_new(false, false, sizeof(Slot)), NULL},
                     sizeof(Command));
}

static void command_destroy(Command *command)
{
    if (!command)
        return;
    g_ptr_array_unref(command->words);
    g_array_unref(command->slots);
    g_clear_pointer(&command->flow, flow_destroy);
    g_free(command);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Command, command_destroy)

static Slot *slot_at(const Command *command, size_t index)
{
    return &g_array_index(command->slots, Slot, index);
}

static bool is_filled(const Slot *slot)
{
    return !slot->value || !slot->value->is_escaped;
}

static bool takes_each_record(const Template *template, const Slot *slot)
{
    return slot->place->kind == PLACE_ARGUMENT && !(slot->place->column && template->counts_on);
}

static const char *argument_in(const char *const *values, size_t count, int column)
{
    if (column > 0)
        return (size_t)column <= count ? values[column - 1] : NULL;
    while (count-- > 0)
        if (values[count] && !++column)
            return values[count];
    return NULL;
}

static char *number_for(PlaceKind kind, const JobArguments *job)
{
    if (kind == PLACE_SLOT || kind == PLACE_CPUS)
        return g_strdup(kind == PLACE_SLOT ? STAND_IN_SLOT : STAND_IN_CPUS);
    int digits = 1;
    for (size_t rest = job->total; kind == PLACE_PADDED_NUMBER && rest > 9; rest /= 10)
        digits++;
    return g_strdup_printf("%0*zu", digits, kind == PLACE_TOTAL ? job->total : job->number);
}

/* What goes into the place, in order. */
static GPtrArray *values_for(const Template *template, const Slot *slot, const JobArguments *job)
{
    const Place *place = slot->place;
    GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
    if (place->kind != PLACE_ARGUMENT) {
        g_ptr_array_add(values, number_for(place->kind, job));
        return values;
    }
    if (!takes_each_record(template, slot)) {
        const char *argument = argument_in(job->values, job->records * job->width, place->column);
        if (argument)
            g_ptr_array_add(values, place_edit(place, argument));
        return values;
    }
    bool takes_all = slot->record == ALL_RECORDS;
    for (size_t record = takes_all ? 0 : slot->record;
         record < (takes_all ? job->records : slot->record + 1); record++) {
        const char *const *row = job->values + record * job->width;
        for (size_t i = 0; !place->column && i < job->width; i++)
            if (row[i])
                g_ptr_array_add(values, place_edit(place, row[i]));
        const char *argument = place->column ? argument_in(row, job->width, place->column) : NULL;
        if (place->column)
            g_ptr_array_add(values, place_edit(place, argument ? argument : ""));
    }
    return values;
}

static char *first_value(const Template *template, const Slot *slot, const JobArguments *job)
{
    g_autoptr(GPtrArray) values = values_for(template, slot, job);
    return values->len ? g_ptr_array_steal_index(values, 0) : g_strdup("");
}

char **template_shell_command(const char *shell, const char *script)
{
    return g_strdupv((char **)(const char *[]){shell, "-c", script, NULL});
}

char **template_command(const char *const *words, const char *shell)
{
    if (!words[1] && strpbrk(words[0], " \t\n;|&<>") &&
        !g_file_test(words[0], G_FILE_TEST_IS_EXECUTABLE))
        return template_shell_command(shell_function_runner_for(words[0], shell), words[0]);
    return g_strdupv((char **)words);
}

static void place_destroy(void *place)
{
    place_clear(place);
    g_free(place);
}

/* Makes the template's command of the words. Those before the first are brim's own. */
static bool find_slots(Template *template, char *const *words, size_t first,
                       const PlaceSyntax *syntax, GError **error)
{
    command_destroy(template->command);
    Command *command = template->command = command_new();
    for (size_t i = 0; words[i]; i++) {
        g_ptr_array_add(command->words, g_strdup(words[i]));
        for (const char *at = words[i]; i >= first && *at;) {
            g_auto(Place) place = {0};
            if (!place_read(syntax, words[i], at, &place, error))
                return false;
            if (!place.length) {
                at++;
                continue;
            }
            Place *kept = g_memdup2(&place, sizeof place);
            place = (Place){0};
            g_ptr_array_add(template->places, kept);
            g_array_append_vals(command->slots,
                                &(Slot){kept, i, (size_t)(at - words[i]), ALL_RECORDS, NULL}, 1);
            at += kept->length;
        }
    }
    return true;
}

/* Finds what each place is in. With a job, a slot that has chosen the program in an earlier
 * analysis is read as that job's argument. */
static bool analyse(const Template *template, Command *command, const JobArguments *job,
                    GError **error)
{
    Flow *flow = command->flow = flow_new();
    GPtrArray *words = flow_list(flow);
    for (guint i = 0, next = 0; i < command->words->len; i++) {
        Word *word = word_new(flow);
        g_ptr_array_add(words, word);
        for (const char *text = command->words->pdata[i], *at = text; *at;) {
            Slot *slot = next < command->slots->len ? slot_at(command, next) : NULL;
            if (!slot || slot->word != i || text + slot->offset != at) {
                word_add(word, *at++, NULL);
                continue;
            }
            bool is_program = job && slot->value->names_program;
            slot->value = flow_place(flow, at, slot->place->length);
            if (is_program)
                slot->value->known = flow_keep(flow, first_value(template, slot, job));
            word_add(word, *at, slot->value);
            at += slot->place->length;
            next++;
        }
    }
    const char *flaw = evaluation_trace(flow, words);
    return !flaw ||
           error_set(error, ERROR_USAGE,
                     "the template's script %s, so arguments could not be kept as text", flaw);
}

bool template_has_place(const Template *template, PlaceKind kind)
{
    for (guint i = 0; i < template->command->slots->len; i++) {
        const Slot *slot = slot_at(template->command, i);
        if (slot->place->kind == kind && is_filled(slot))
            return kind != PLACE_ARGUMENT || !template->is_appended;
    }
    return false;
}

bool template_has_marks(const Template *template)
{
    return template_has_place(template, PLACE_SLOT) || template_has_place(template, PLACE_CPUS);
}

size_t template_first_place(const Template *template)
{
    const Command *command = template->command;
    return command->slots->len ? slot_at(command, 0)->offset : strlen(command->words->pdata[0]);
}

const char *template_find_empty(const Template *template, const JobArguments *job)
{
    for (guint i = 0; i < template->command->slots->len; i++) {
        const Slot *slot = slot_at(template->command, i);
        int column = is_filled(slot) && takes_each_record(template, slot) ? slot->place->column : 0;
        for (size_t record = 0; column && record < job->records; record++) {
            const char *value = argument_in(job->values + record * job->width, job->width, column);
            if (!value || !*value)
                return slot->value->name;
        }
    }
    return NULL;
}

/* The place goes before any comment or here-document at the end, which would swallow it. */
static char *with_place_appended(const char *text, const char *mark)
{
    g_autoptr(Flow) flow = flow_new();
    Word *script = word_new(flow);
    for (const char *at = text; *at; at++)
        word_add(script, *at, NULL);
    size_t end = shell_script_parse(flow, script, true, NULL, flow_value(flow)).code_length;
    end = text[end + strspn(text + end, " \t")] ? end : strlen(text);
    return g_strdup_printf("%.*s %s%s%s", (int)end, text, mark, text[end] == '#' ? " " : "",
                           text + end);
}

static void append_place(char ***words, bool is_own_script, const char *mark)
{
    guint count = g_strv_length(*words);
    if (is_own_script) {
        g_autofree char *script = (*words)[count - 1];
        (*words)[count - 1] = with_place_appended(script, mark);
        return;
    }
    *words = g_renew(char *, *words, count + 2);
    (*words)[count] = g_strdup(mark);
    (*words)[count + 1] = NULL;
}

static Template *template_blank(const PlaceSyntax *syntax, TemplateWords words)
{
    Template *template = g_new(Template, 1);
    *template = (Template){.places = g_ptr_array_new_with_free_func(place_destroy),
                           .variants = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                             (GDestroyNotify)command_destroy),
                           .words = words,
                           .counts_on = syntax->records > 1};
    return template;
}

/* Sets own to how many words at the start are brim's. */
static char **command_of(const char *const *words, const char *shell, size_t *own)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) command = template_command(words, shell);
    *own = !words[1] && command[1] ? 2 : words[1] && program_is_variable(*words);
    if (*own == 1)
        g_strv_builder_add(builder, "env");
    g_strv_builder_addv(builder, (const char **)command);
    return g_strv_builder_end(builder);
}

Template *template_new(const char *const *words, const TemplateOptions *options, GError **error)
{
    const PlaceSyntax *syntax = &options->syntax;
    g_autoptr(Template) template = template_blank(syntax, options->words);
    size_t own;
    g_auto(GStrv) command = command_of(words, options->shell, &own);
    if (shell_function_exists(*words))
        template->bash = g_strdup(shell_function_runner(options->shell));
    if (!find_slots(template, command, own, syntax, error) ||
        !analyse(template, template->command, NULL, error))
        return NULL;
    if (syntax->columns && !template_has_place(template, PLACE_ARGUMENT)) {
        append_place(&command, own == 2, syntax->mark ? syntax->mark : "{}");
        template->is_appended = true;
        if (!find_slots(template, command, own, syntax, error) ||
            !analyse(template, template->command, NULL, error))
            return NULL;
    }
    for (guint i = 0; i < template->command->slots->len; i++)
        template->chooses_program |= slot_at(template->command, i)->value->names_program;
    template->has_marks = template_has_marks(template);
    return g_steal_pointer(&template);
}

Template *template_new_text(const char *text, const PlaceSyntax *syntax, GError **error)
{
    g_autoptr(Template) template = template_blank(syntax, TEMPLATE_JOINS);
    if (!find_slots(template, (char *[]){(char *)text, NULL}, 0, syntax, error))
        return NULL;
    if (!template_has_marks(template))
        return g_steal_pointer(&template);
    error_set(error, ERROR_USAGE,
              "{%%} and {cpus} work only in the command; {#} is the job's number");
    return NULL;
}

void template_destroy(Template *template)
{
    if (!template)
        return;
    command_destroy(template->command);
    g_hash_table_unref(template->variants);
    g_ptr_array_unref(template->places);
    g_free(template->bash);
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

/* Whether the place is in a word that its program gets as it is, and does not evaluate. */
static bool is_in_plain_word(const Slot *slot)
{
    return slot->value && !slot->value->contexts->len && !slot->value->restrictions->len;
}

/* Adds the word at that index to argv, and moves next past its slots. */
static bool fill_word(const Template *template, const Command *command, size_t index, guint *next,
                      const JobArguments *job, GPtrArray *argv, GError **error)
{
    const char *text = command->words->pdata[index];
    g_autoptr(GString) word = g_string_new("");
    g_autoptr(GString) assignments = g_string_new("");
    ShellVariables variables = {assignments, 0};
    size_t copied = 0;
    bool is_left_out = false;
    for (; *next < command->slots->len && slot_at(command, *next)->word == index; ++*next) {
        const Slot *slot = slot_at(command, *next);
        if (!is_filled(slot))
            continue;
        g_string_append_len(word, text + copied, (gssize)(slot->offset - copied));
        copied = slot->offset + slot->place->length;
        bool is_own_word =
            slot->value && !slot->offset && !text[copied] && !slot->value->contexts->len;
        bool splits = is_own_word || (template->words == TEMPLATE_SPLITS && is_in_plain_word(slot));
        g_autoptr(GPtrArray) values = values_for(template, slot, job);
        is_left_out = index && is_own_word && is_in_plain_word(slot) && !values->len;
        for (guint i = 0; i < values->len; i++) {
            if (i && splits) {
                g_ptr_array_add(argv, g_strdup(word->str));
                g_string_truncate(word, 0);
            } else if (i) {
                g_string_append_c(word, ' ');
            }
            if (!slot->value)
                g_string_append(word, values->pdata[i]);
            else if (!put_value(word, slot->value, values->pdata[i], &variables, error))
                return false;
        }
    }
    if (!is_left_out)
        g_ptr_array_add(argv, g_strconcat(assignments->str, word->str, text + copied, NULL));
    return true;
}

/* Appends that part of a word of the template to text, which will be the copy's next word. */
static void copy_span(const Template *template, size_t word, ShellSpan span, size_t record,
                      Command *copy, GString *text)
{
    const Command *command = template->command;
    for (guint i = 0; i < command->slots->len; i++) {
        Slot slot = *slot_at(command, i);
        if (slot.word != word || slot.offset < span.start || slot.offset >= span.end)
            continue;
        slot.word = copy->words->len;
        slot.offset = text->len + slot.offset - span.start;
        slot.record = record;
        g_array_append_val(copy->slots, slot);
    }
    g_string_append_len(text, (char *)command->words->pdata[word] + span.start,
                        (gssize)(span.end - span.start));
}

/* The word with a letter for each byte of its places, whose own signs mean nothing to a shell. */
static char *mask_places(const Command *command, size_t word)
{
    char *masked = g_strdup(command->words->pdata[word]);
    for (guint i = 0; i < command->slots->len; i++)
        if (slot_at(command, i)->word == word)
            memset(masked + slot_at(command, i)->offset, 'x', slot_at(command, i)->place->length);
    return masked;
}

/* Adds a word of the template to the copy, with each word that has a place once for each record. */
static void copy_word(const Template *template, size_t word, size_t records, Command *copy)
{
    g_autofree char *masked = mask_places(template->command, word);
    g_autoptr(GString) text = g_string_new("");
    size_t copied = 0, length = strlen(masked);
    for (guint i = 0; records > 1 && i < template->command->slots->len; i++) {
        const Slot *slot = slot_at(template->command, i);
        size_t shells = slot->value->contexts->len;
        if (slot->word != word || slot->offset < copied || !is_filled(slot) ||
            !takes_each_record(template, slot) || !(shells || is_in_plain_word(slot)))
            continue;
        ShellSpan span =
            shells ? shell_span_around(masked, slot->offset, shells - 1) : (ShellSpan){0, length};
        span.start = MAX(span.start, copied);
        copy_span(template, word, (ShellSpan){copied, span.start}, ALL_RECORDS, copy, text);
        for (size_t record = 0; record < records; record++) {
            if (record && shells) {
                g_string_append_c(text, ' ');
            } else if (record) {
                g_ptr_array_add(copy->words, g_strdup(text->str));
                g_string_truncate(text, 0);
            }
            copy_span(template, word, span, record, copy, text);
        }
        copied = span.end;
    }
    copy_span(template, word, (ShellSpan){copied, length}, ALL_RECORDS, copy, text);
    g_ptr_array_add(copy->words, g_strdup(text->str));
}

/* In "{1} -c 'echo {2}'", the first argument decides how the second must be quoted. Repeated words
 * make another command too. */
static const Command *command_for(const Template *template, const JobArguments *job, GError **error)
{
    size_t records = template->words == TEMPLATE_REPEATS ? MAX(job->records, 1) : 1;
    bool are_plain = true;
    for (size_t i = 0; template->chooses_program && i < job->records * job->width; i++)
        are_plain &= !job->values[i] || command_word_is_plain(job->values[i]);
    if (are_plain && records == 1)
        return template->command;
    g_autoptr(GString) key = g_string_new("");
    g_string_printf(key, "%zu", records);
    for (guint i = 0; i < template->command->slots->len; i++) {
        const Slot *slot = slot_at(template->command, i);
        g_autoptr(GPtrArray) values =
            slot->value->names_program ? values_for(template, slot, job) : NULL;
        for (guint at = 0; values && at < values->len; at++)
            g_string_append_printf(key, " %zu:%s", strlen(values->pdata[at]),
                                   (char *)values->pdata[at]);
    }
    const Command *known = g_hash_table_lookup(template->variants, key->str);
    if (known)
        return known;
    g_autoptr(Command) variant = command_new();
    for (guint i = 0; i < template->command->words->len; i++)
        copy_word(template, i, records, variant);
    if (!analyse(template, variant, job, error))
        return NULL;
    if (g_hash_table_size(template->variants) == MOST_VARIANTS)
        g_hash_table_remove_all(template->variants);
    g_hash_table_insert(template->variants, g_strdup(key->str), variant);
    return g_steal_pointer(&variant);
}

static bool put_marks(GPtrArray *argv, const JobArguments *job, GError **error)
{
    for (size_t i = 0; i < job->records * job->width; i++) {
        const char *text = job->values[i];
        if (text && (strstr(text, MARK_PREFIX) || strstr(text, STAND_IN_PREFIX)))
            return error_set(error, ERROR_USAGE,
                             "the argument '%.60s' would be taken for {%%} or {cpus}; use "
                             "$BRIM_SLOT or $BRIM_CPUS in a shell command",
                             text);
    }
    for (guint i = 0; i < argv->len; i++) {
        GString *word = g_string_new(argv->pdata[i]);
        g_string_replace(word, STAND_IN_SLOT, MARK_SLOT, 0);
        g_string_replace(word, STAND_IN_CPUS, MARK_CPUS, 0);
        g_free(argv->pdata[i]);
        argv->pdata[i] = g_string_free(word, false);
    }
    return true;
}

char **template_fill(const Template *template, const JobArguments *job, GError **error)
{
    const Command *command = command_for(template, job, error);
    if (!command)
        return NULL;
    g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0, next = 0; i < command->words->len; i++)
        if (!fill_word(template, command, i, &next, job, argv, error))
            return NULL;
    if (template->has_marks && !put_marks(argv, job, error))
        return NULL;
    g_ptr_array_add(argv, NULL);
    if (!template->bash)
        return (char **)g_ptr_array_steal(argv, NULL);
    g_autofree char *line = command_line((const char *const *)argv->pdata);
    return template_shell_command(template->bash, line);
}
