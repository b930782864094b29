#include "io/formats/call.h"

#include "base/command.h"
#include "io/formats/evaluator.h"

/* These print what is in a file, but not its name. */
#define PRINT_CONTENTS " cat tac zcat bzcat xzcat zstdcat gzip gunzip curl wget "

const Word *call_word(const CommandCall *call, size_t at)
{
    return call->command->words->pdata[at];
}

void call_restrict_from(const CommandCall *call, size_t at, const Restriction *restriction)
{
    for (; at < call->count && !g_str_equal(call->names[at], ":::"); at++)
        flow_restrict_word(call_word(call, at), restriction);
}

Word *call_join_from(const CommandCall *call, size_t first)
{
    Word *joined = word_new(call->flow);
    for (size_t at = first; at < call->count; at++) {
        if (at > first)
            word_add(joined, ' ', NULL);
        word_append(joined, call_word(call, at));
    }
    return joined;
}

void call_restrict_likely_code(const CommandCall *call, size_t at)
{
    for (at++; at < call->count; at++) {
        const char *before = call->names[at - 1];
        bool is_option = *before == '-' && strchr("ce", before[strlen(before) - 1]);
        if (is_option && strpbrk(call_word(call, at)->text->str, " \t\n;|&("))
            flow_restrict_word(call_word(call, at), &restriction_unknown_quoting);
    }
}

static bool starts_with_program(const char *text)
{
    size_t length = strcspn(text, " \t\n;|&<>");
    g_autofree char *name = g_strndup(text, length);
    if (!text[length] || !command_word_is_plain(name))
        return false;
    g_autofree char *path = g_find_program_in_path(name);
    return (path && !g_file_test(path, G_FILE_TEST_IS_DIR)) ||
           command_word_in(name, " cd eval exec export .shell .system ");
}

void call_restrict_likely_command(const CommandCall *call, size_t at)
{
    static const Restriction likely_command = {
        .allowed = ALLOW_PLAIN,
        .place = "in a word that reads as a command, and that its program may give to a shell",
        .advice = "pass it in the environment, as in env NAME={} split --filter='gzip >\"$NAME\"'"};
    const Word *word = call_word(call, at);
    /* The command may follow an option's name, or the mark of a pipe or a shell escape. */
    for (const char *start = word->text->str; word_has_values(word) && start;) {
        start += strspn(start, "=!| ");
        if (starts_with_program(start)) {
            flow_restrict_word(word, &likely_command);
            return;
        }
        start = strpbrk(start, "=!|");
    }
}

void call_start_replacing(CommandCall *call, size_t at, const char *replaced, Value *replacement)
{
    call->replacement = replacement;
    if (!replaced || !*replaced || strchr(replaced, WORD_VALUE))
        return;
    call->replaced = replaced;
    Restriction restriction = {.allowed = ALLOW_ALL,
                               .place = "in a command that xargs or find fills in",
                               .advice = "pass it in the environment, as in env NAME={} xargs ...",
                               .denied_text = flow_keep(call->flow, g_strdup(replaced))};
    call_restrict_from(call, at,
                       flow_keep(call->flow, g_memdup2(&restriction, sizeof restriction)));
}

size_t call_read_xargs(CommandCall *call, size_t at)
{
    const char *const *names = call->names, *replaced = NULL;
    call->is_certain = true;
    for (at++; at < call->count && *names[at] == '-'; at++) {
        const char *letter = names[at][1] == '-' ? NULL : strpbrk(names[at], "IiadELnPs");
        if (g_str_has_prefix(names[at], "--replace"))
            replaced = strchr(names[at], '=') ? strchr(names[at], '=') + 1 : "{}";
        else if (letter && *letter == 'i')
            replaced = letter[1] ? letter + 1 : "{}";
        else if (letter && *letter == 'I')
            replaced = letter[1] ? letter + 1 : names[at + 1];
        at += at + 1 < call->count &&
              (letter ? !letter[1] && *letter != 'i' : g_ascii_isdigit(*names[at + 1]));
    }
    call_start_replacing(call, at, replaced, call->command->input);
    return at;
}

void call_restrict_options(const CommandCall *call, size_t at)
{
    static const Restriction sudo_shell = {.allowed = ALLOW_ALL,
                                           .place = "in a command for sudo -s or -i",
                                           .advice = "leave that option out",
                                           .denied = "$\n"};
    const char *name = command_base_name(call->names[at]);
    bool is_ssh = command_word_in(name, " ssh scp sftp "), is_sudo = g_str_equal(name, "sudo");
    for (at++; is_ssh && at < call->count; at++)
        if (strcasestr(call->names[at], "Command=") || strcasestr(call->names[at], "ProxyCommand"))
            flow_restrict_word(call_word(call, at), &restriction_unknown_quoting);
    for (; is_sudo && at < call->count && *call->names[at] == '-'; at++) {
        const char *option = call->names[at];
        if (option[1] == '-' ? command_word_in(option, " --shell --login ")
                             : !!strpbrk(option, "si")) {
            call_restrict_from(call, at, &sudo_shell);
            if (at + 1 == call->count)
                flow_restrict(call->command->input, &restriction_fed_code);
        }
        at += command_word_in(option, " -u -g ");
    }
}

/* Whether a variable such as "ssh -p 22" or "sh -c" makes code of the words after it. */
static bool is_evaluating_prefix(const char *text)
{
    if (!strchr(text, ' '))
        return false;
    g_auto(GStrv) pieces = g_strsplit(text, " ", -1);
    for (char **piece = pieces; *piece; piece++) {
        const Evaluator *evaluator = evaluator_find(*piece);
        if (g_str_equal(*piece, "eval") ||
            (evaluator && (evaluator->operand == OPERAND_JOINED ||
                           g_strv_contains((const char *const *)piece, "-c"))))
            return true;
    }
    return false;
}

void call_trace_chosen_program(const CommandCall *call, size_t at)
{
    const Word *word = call_word(call, at);
    const char *text = word->text->str;
    if (word_has_values(word) && is_evaluating_prefix(call->names[at]))
        call_restrict_from(call, at + 1, &restriction_unknown_quoting);
    for (size_t i = (size_t)(command_base_name(text) - text); text[i]; i++) {
        Value *value = word_value(word, i);
        if (value && value->contexts)
            value->names_program = true;
        else if (word->is_split && word->text->len == 1)
            flow_restrict(value, &restriction_fed_code);
    }
}

const char *call_name_of(Flow *flow, const Word *word)
{
    GString *name = g_string_new("");
    for (size_t at = 0; at < word->text->len; at++) {
        const Value *value = word_value(word, at);
        if (value && value->known)
            g_string_append(name, value->known);
        else if (value && value->name && command_word_in(value->name, " SHELL BASH 0 "))
            g_string_append(name, word->text->len == 1 ? "sh" : "\001");
        else
            g_string_append_c(name, word->text->str[at]);
    }
    return flow_keep(flow, g_string_free(name, false));
}

void call_connect_streams(const CommandCall *call)
{
    const ShellCommand *command = call->command;
    const char *name = call->count ? command_base_name(call->names[0]) : "";
    flow_connect(command->output, command->input, true);
    for (size_t at = 1; at < call->count; at++) {
        Value *file = flow_file(call->flow, call_word(call, at));
        flow_connect(command->output, file, true);
        if (!command_word_in(name, PRINT_CONTENTS))
            flow_connect_word(command->output, call_word(call, at), true);
        if (g_str_equal(name, "tee"))
            flow_connect(file, command->input, false);
    }
    if (call->count)
        flow_connect_word(flow_variable(call->flow, "_", 1), call_word(call, call->count - 1),
                          true);
    Value *reader = flow_function(call->flow, name, false, false);
    if (reader) {
        flow_connect(reader, command->input, false);
        flow_connect(command->output, flow_function(call->flow, name, true, false), false);
        flow_set_parameters(call->flow, command->words, 1, 1);
        /* The function may run "$@". */
        for (size_t at = 1; at < call->count; at++)
            if (command_word_in(call->names[at], " eval let "))
                call_restrict_from(call, at, &restriction_unknown_quoting);
    }
}
