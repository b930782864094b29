#include "io/formats/shell_builtin.h"

#include "base/command.h"

#define COMPARISONS " -eq -ne -lt -le -gt -ge "

static const Word *word_at(const ShellCommand *command, size_t at)
{
    return command->words->pdata[at];
}

static const char *text_at(const ShellCommand *command, size_t at)
{
    return at < command->words->len ? word_at(command, at)->text->str : "";
}

static Value *variable_named(Flow *flow, const char *text)
{
    return flow_variable(flow, text, word_name_length(text));
}

static void trace_let(Flow *flow, const ShellCommand *command, size_t at)
{
    for (; at < command->words->len; at++)
        flow_restrict_expression(flow, word_at(command, at), &restriction_arithmetic);
}

static void trace_names(Flow *flow G_GNUC_UNUSED, const ShellCommand *command, size_t at)
{
    for (; at < command->words->len; at++)
        flow_restrict_word(word_at(command, at), &restriction_variable);
}

static void trace_declare(Flow *flow, const ShellCommand *command, size_t at)
{
    const Restriction *restriction = command_word_in(text_at(command, at - 1), " integer float ")
                                         ? &restriction_arithmetic
                                         : NULL;
    for (; at < command->words->len; at++) {
        const Word *word = word_at(command, at);
        const char *text = word->text->str;
        if (*text == '-' && strpbrk(text, "iEF"))
            restriction = &restriction_arithmetic;
        else if (*text == '-' && strpbrk(text, "aAn") && !restriction)
            restriction = &restriction_variable;
        /* export {} with NAME=VALUE as the argument is in common use. */
        if (!shell_assign(flow, word)) {
            flow_restrict_word(word_part(flow, word, 0, strcspn(text, "=")), &restriction_variable);
            flow_connect_word(variable_named(flow, text), word, false);
        }
        if (variable_named(flow, text)->is_array)
            flow_restrict(word_value(word, strcspn(text, "=") + 1), &restriction_variable);
        if (restriction && *text != '-')
            flow_restrict(variable_named(flow, text), restriction);
    }
}

static void trace_read(Flow *flow, const ShellCommand *command, size_t at)
{
    flow_connect(variable_named(flow, "REPLY"), command->input, true);
    flow_connect(variable_named(flow, "MAPFILE"), command->input, true);
    for (; at < command->words->len; at++) {
        flow_restrict_word(word_at(command, at), &restriction_variable);
        if (word_name_length(text_at(command, at)))
            flow_connect(variable_named(flow, text_at(command, at)), command->input, true);
    }
}

static void trace_test(Flow *flow, const ShellCommand *command, size_t at)
{
    for (; at < command->words->len; at++)
        if (command_word_in(text_at(command, at - 1), COMPARISONS "-v -R -t ") ||
            command_word_in(text_at(command, at + 1), COMPARISONS))
            flow_restrict_expression(flow, word_at(command, at), &restriction_variable);
}

/* zsh and ksh evaluate what they print as a number. */
static void trace_printf(Flow *flow, const ShellCommand *command, size_t at)
{
    if (g_str_equal(text_at(command, at), "-v") && at + 1 < command->words->len) {
        flow_restrict_word(word_at(command, at + 1), &restriction_variable);
        flow_connect(variable_named(flow, text_at(command, at + 1)), command->output, true);
        at += 2;
    }
    at += g_str_equal(text_at(command, at), "--");
    if (at + 1 >= command->words->len)
        return;
    if (word_value(word_at(command, at), 0))
        flow_restrict_word(word_at(command, at), &restriction_variable);
    g_autoptr(GString) conversions = g_string_new("");
    for (const char *format = text_at(command, at); (format = strchr(format, '%'));) {
        for (format++; *format && strchr(G_CSET_DIGITS "-+ #.'*\001", *format); format++)
            g_string_append(conversions, *format == '*' ? "d" : "");
        if (*format && *format++ != '%')
            g_string_append_c(conversions, format[-1]);
    }
    for (size_t i = 0; conversions->len && at + 1 + i < command->words->len; i++)
        if (!strchr("sbqc", conversions->str[i % conversions->len]))
            flow_restrict_word(word_at(command, at + 1 + i), &restriction_variable);
}

static void trace_set(Flow *flow, const ShellCommand *command, size_t at)
{
    while (*text_at(command, at) == '-')
        at++;
    flow_set_parameters(flow, command->words, at, 1);
}

static void trace_shift(Flow *flow, const ShellCommand *command, size_t at)
{
    trace_names(flow, command, at);
    for (const char *digit = "123456789"; *digit; digit++)
        flow_connect(flow_variable(flow, digit, 1), flow_variable(flow, "@", 1), false);
}

static void trace_getopts(Flow *flow, const ShellCommand *command, size_t at)
{
    flow_set_parameters(flow, command->words, at + 2, 1);
    flow_connect(variable_named(flow, "OPTARG"), flow_variable(flow, "@", 1), false);
}

static void trace_code(Flow *flow G_GNUC_UNUSED, const ShellCommand *command, size_t at)
{
    for (; at < command->words->len; at++)
        flow_restrict_word(word_at(command, at), &restriction_unknown_quoting);
}

void shell_builtin_trace(Flow *flow, const ShellCommand *command, size_t at)
{
    static const struct {
        const char *names;
        void (*trace)(Flow *flow, const ShellCommand *command, size_t first_argument);
    } builtins[] = {
        {" let ", trace_let},
        {" declare typeset local export readonly integer float ", trace_declare},
        {" read mapfile readarray ", trace_read},
        {" test [ ", trace_test},
        {" printf ", trace_printf},
        {" set ", trace_set},
        {" shift ", trace_shift},
        {" getopts ", trace_getopts},
        {" unset exit return break continue wait ulimit repeat ", trace_names},
        {" alias compgen complete emulate ", trace_code},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++)
        if (command_word_in(text_at(command, at), builtins[i].names))
            builtins[i].trace(flow, command, at + 1);
}

void shell_builtin_restrict_variables(Flow *flow)
{
    static const char *const names[] = {"RANDOM",   "SRANDOM",  "SECONDS", "OPTIND",
                                        "HISTCMD",  "LINENO",   "LINES",   "COLUMNS",
                                        "HISTSIZE", "BASH_ENV", "PS4"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        flow_restrict(variable_named(flow, names[i]), &restriction_variable);
}
