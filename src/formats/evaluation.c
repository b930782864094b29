#include "formats/evaluation.h"

#include "formats/evaluator.h"
#include "formats/program_text.h"
#include "formats/shell_builtin.h"
#include "model/command.h"
#include "model/program.h"

/* Each level of quoting can triple an argument's quotes. */
#define DEEPEST_SCRIPT 8

/* In "grep bash -c {}" no shell runs. Any program that is not known to run none may, as srun does.
 */
#define RUN_NOTHING                                                                                \
    " rg ag ack echo printf ls wc head tail cut sort uniq du stat file tar gzip ps cp mv ln rm "   \
    "rsync "
/* These run a command, after options that brim does not know. */
#define LAUNCHERS                                                                                  \
    " xargs find srun salloc mpirun mpiexec docker podman kubectl sshpass chroot unshare nsenter " \
    "strace systemd-run "
/* These print what is in a file, but not its name. */
#define PRINT_CONTENTS " cat tac zcat bzcat xzcat zstdcat gzip gunzip curl wget "

static const Restriction whole_script = {
    .allowed = ALLOW_PROGRAM,
    .place = "the whole of a script",
    .advice = "to run commands, give them to brim run in a job file or on standard input"};
static const Restriction fed_code = {.allowed = ALLOW_PLAIN,
                                     .place = "in text that is then run as code",
                                     .advice =
                                         "pass it as a parameter, as in sh -c 'echo \"$1\"' sh {}"};
static const Restriction other_shell = {
    .allowed = ALLOW_ALL,
    .place = "in a command for a shell of unknown kind",
    .advice = "send it on standard input, as in printf %s {} | ssh host 'cat'",
    .denied = "\\!\n"};

/* One command, as it is being followed. */
typedef struct {
    Flow *flow;
    const char **flaw;
    int depth; /* 0 for the template's own words */
    const ShellCommand *command;
    const char **names; /* its words, with what is known of their values filled in */
    size_t count;
    bool is_certain; /* the word being looked at is a program */
    /* What xargs or find replaces in the later words, or NULL; and with what. */
    const char *replaced;
    Value *replacement;
    bool is_in_find;
} Call;

static const Word *word_at(const Call *call, size_t at)
{
    return call->command->words->pdata[at];
}

static void restrict_from(const Call *call, size_t at, const Restriction *restriction)
{
    for (; at < call->count && !g_str_equal(call->names[at], ":::"); at++)
        flow_restrict_word(word_at(call, at), restriction);
}

static Word *join_from(const Call *call, size_t first)
{
    Word *joined = word_new(call->flow);
    for (size_t at = first; at < call->count; at++) {
        if (at > first)
            word_add(joined, ' ', NULL);
        word_append(joined, word_at(call, at));
    }
    return joined;
}

static bool is_only_a_place(const Word *word)
{
    return word->text->len == 1 && word_value(word, 0) && word_value(word, 0)->contexts;
}

/* NOLINTBEGIN(misc-no-recursion): bounded by DEEPEST_SCRIPT */

static void trace_command(Flow *flow, const ShellCommand *command, int depth, const char **flaw);

static void trace_words(Call *call, size_t at);

static void trace_script(const Call *call, const Word *script, bool has_variables, Value *input)
{
    if (call->depth >= DEEPEST_SCRIPT) {
        *call->flaw = "is nested too deeply";
        return;
    }
    if (is_only_a_place(script))
        flow_restrict(word_value(script, 0), &whole_script);
    ShellParse parse =
        shell_script_parse(call->flow, script, has_variables, input, call->command->output);
    /* The text that an outer shell fills in may close a quote. */
    if (parse.flaw && has_variables)
        *call->flaw = parse.flaw;
    else if (parse.flaw)
        flow_restrict_word(script, &restriction_unknown_quoting);
    for (guint i = 0; i < parse.commands->len; i++)
        trace_command(call->flow, parse.commands->pdata[i], call->depth + 1, call->flaw);
}

static void trace_code(const Call *call, const Evaluator *evaluator, const Word *code, Value *input)
{
    Language language = evaluator->language;
    if (call->replaced && strstr(code->text->str, call->replaced))
        flow_restrict(call->replacement, &fed_code);
    if (language == LANGUAGE_SED || language == LANGUAGE_OTHER) {
        /* An argument that is all of the program is handed over as it is, as the template asks. */
        if (is_only_a_place(code))
            return;
        if (language == LANGUAGE_SED)
            program_text_restrict_sed(call->flow, code);
        else
            program_text_restrict(call->flow, code, evaluator->advice);
    } else if (language == LANGUAGE_OPAQUE || !call->is_certain) {
        flow_restrict_word(code, &restriction_unknown_quoting);
    } else {
        if (language == LANGUAGE_LOGIN)
            flow_restrict_word(code, &other_shell);
        trace_script(call, code, false, input);
    }
}

/* The evaluator runs the file at that word, or its standard input. */
static void trace_code_file(const Call *call, const Evaluator *evaluator, size_t at)
{
    const ShellCommand *command = call->command;
    if (at < call->count && !command_word_in(call->names[at], " - /dev/stdin /dev/fd/0 ")) {
        flow_restrict(flow_file(call->flow, word_at(call, at)), &fed_code);
    } else if (evaluator->reads_input) {
        flow_restrict(command->piped, &fed_code);
        if (command->document)
            trace_code(call, evaluator, command->document, command->piped);
    }
}

/* Words after an unknown program's -c may be a script. */
static void restrict_likely_code(const Call *call, size_t at)
{
    for (at++; at < call->count; at++) {
        const char *before = call->names[at - 1];
        bool is_option = *before == '-' && strchr("ce", before[strlen(before) - 1]);
        if (is_option && strpbrk(word_at(call, at)->text->str, " \t\n;|&("))
            flow_restrict_word(word_at(call, at), &restriction_unknown_quoting);
    }
}

static size_t trace_shell(const Call *call, const Evaluator *shell, size_t at)
{
    bool is_script = false, reads_input = false;
    size_t operand = command_shell_operand(call->names, at, &is_script);
    for (size_t i = at + 1; i < operand; i++)
        reads_input |= call->names[i][0] == '-' && call->names[i][1] != '-' &&
                       strchr(call->names[i], 's') && strlen(call->names[i]) < 6;
    flow_set_parameters(call->flow, call->command->words, operand + is_script,
                        reads_input && !is_script);
    if (!is_script) {
        trace_code_file(call, shell, reads_input ? call->count : operand);
        if (operand < call->count && word_has_values(word_at(call, operand)))
            restrict_likely_code(call, operand);
        return at + 1;
    }
    /* xargs appends its input, which is then the script or its parameters. */
    if (operand == call->count) {
        flow_restrict(call->replacement, &fed_code);
        return operand;
    }
    const Word *script = word_at(call, operand);
    bool has_variables = !call->depth;
    if (call->replaced) {
        if (strstr(script->text->str, call->replaced))
            flow_restrict(call->replacement, &fed_code);
        has_variables &= !strpbrk(call->replaced, SHELL_VARIABLE_PREFIX G_CSET_DIGITS);
    }
    trace_script(call, script, has_variables, call->command->input);
    return call->count;
}

/* Returns the next word that may be a program. */
static size_t trace_evaluator(Call *call, const Evaluator *evaluator, size_t at)
{
    EvaluatorCall read = evaluator_read_call(evaluator, call->names, at);
    Value *input = call->command->input;
    if (read.is_uncertain || (evaluator->language == LANGUAGE_OPAQUE && !*evaluator->options &&
                              evaluator->operand == OPERAND_JOINED))
        restrict_from(call, at, &restriction_unknown_quoting);
    for (size_t i = 0; i < read.count; i++)
        trace_code(
            call, evaluator,
            word_part(call->flow, word_at(call, read.code[i].word), read.code[i].offset, G_MAXSIZE),
            input);
    if (read.count)
        return call->count;
    bool has_operand = read.operand < call->count;
    if (read.has_code_elsewhere || (has_operand && evaluator->operand == OPERAND_COMMAND)) {
        call->is_certain = !read.has_code_elsewhere && evaluator->skipped <= 1;
        return call->is_certain ? read.operand : at + 1;
    }
    if (evaluator->operand == OPERAND_JOINED)
        flow_restrict(call->replacement, &fed_code);
    if (!has_operand || evaluator->operand == OPERAND_FILE) {
        trace_code_file(call, evaluator, read.operand);
    } else if (evaluator->operand == OPERAND_CODE) {
        trace_code(call, evaluator, word_at(call, read.operand), input);
    } else if (evaluator->language != LANGUAGE_OPAQUE) {
        trace_code(call, evaluator, join_from(call, read.operand), input);
        if (call->is_certain)
            return call->count;
    }
    call->is_certain = false;
    return at + 1;
}

/* Returns whether it is one of the builtins that run text. */
static bool trace_running_builtin(const Call *call, size_t at)
{
    const char *name = call->names[at++];
    at += !g_strcmp0(call->names[at], "--");
    if (g_str_equal(name, "eval"))
        trace_script(call, join_from(call, at), false, call->command->input);
    else if (g_str_equal(name, "trap") && at < call->count)
        trace_script(call, word_at(call, at), false, call->command->input);
    else if (command_word_in(name, " . source "))
        trace_code_file(call, evaluator_find("sh"), at);
    else
        return false;
    return true;
}

/* NOLINTEND(misc-no-recursion) */

static void start_replacing(Call *call, size_t at, const char *replaced, Value *replacement)
{
    call->replacement = replacement;
    if (!replaced || !*replaced || strchr(replaced, WORD_VALUE))
        return;
    call->replaced = replaced;
    Restriction restriction = {.allowed = ALLOW_ALL,
                               .place = "in a command that xargs or find fills in",
                               .advice = "pass it in the environment, as in env NAME={} xargs ...",
                               .denied_text = flow_keep(call->flow, g_strdup(replaced))};
    restrict_from(call, at, flow_keep(call->flow, g_memdup2(&restriction, sizeof restriction)));
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_SCRIPT */
static void trace_find(const Call *call, size_t at)
{
    Value *paths = flow_value(call->flow);
    for (at++; at < call->count && *call->names[at] != '-'; at++)
        flow_connect_word(paths, word_at(call, at), true);
    for (; at < call->count; at++) {
        if (!command_word_in(call->names[at], " -exec -execdir -ok -okdir "))
            continue;
        Call action = *call;
        size_t start = ++at;
        while (at < call->count && !command_word_in(call->names[at], " ; + "))
            at++;
        action.count = at;
        g_autofree const char **names = g_memdup2(call->names, (at + 1) * sizeof *names);
        names[at] = NULL;
        action.names = names;
        action.is_in_find = true;
        start_replacing(&action, start, "{}", paths);
        trace_words(&action, start);
    }
}

/* Returns where the command that it runs starts. */
static size_t trace_xargs(Call *call, size_t at)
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
    start_replacing(call, at, replaced, call->command->input);
    return at;
}

/* The options of ssh and sudo that hand text to a shell. */
static void restrict_options(const Call *call, size_t at)
{
    static const Restriction sudo_shell = {.allowed = ALLOW_ALL,
                                           .place = "in a command for sudo -s or -i",
                                           .advice = "leave that option out",
                                           .denied = "$\n"};
    const char *name = command_base_name(call->names[at]);
    bool is_ssh = command_word_in(name, " ssh scp sftp "), is_sudo = g_str_equal(name, "sudo");
    for (at++; is_ssh && at < call->count; at++)
        if (strcasestr(call->names[at], "Command=") || strcasestr(call->names[at], "ProxyCommand"))
            flow_restrict_word(word_at(call, at), &restriction_unknown_quoting);
    for (; is_sudo && at < call->count && *call->names[at] == '-'; at++) {
        const char *option = call->names[at];
        if (option[1] == '-' ? command_word_in(option, " --shell --login ")
                             : !!strpbrk(option, "si")) {
            restrict_from(call, at, &sudo_shell);
            if (at + 1 == call->count)
                flow_restrict(call->command->input, &fed_code);
        }
        at += command_word_in(option, " -u -g ");
    }
}

/* Follows a word that is certainly the program, and is no evaluator. Returns the next to look at.
 */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_SCRIPT */
static size_t trace_program(Call *call, size_t at)
{
    const Word *word = word_at(call, at);
    const char *name = command_base_name(call->names[at]);
    if (call->depth && trace_running_builtin(call, at))
        return call->count;
    if (call->depth)
        shell_builtin_trace(call->flow, call->command, at);
    if (strchr(word->text->str, '/'))
        flow_restrict(flow_file(call->flow, word), &fed_code);
    if (g_str_equal(name, "xargs"))
        return trace_xargs(call, at);
    if (g_str_equal(name, "find") && !call->is_in_find) {
        trace_find(call, at);
        return call->count;
    }
    if (g_str_has_suffix(name, "grep") || command_word_in(name, RUN_NOTHING))
        return call->count;
    if (command_word_in(name, " builtin noglob nocorrect "))
        return at + 1;
    size_t next = program_skip_wrapper(call->names, at);
    if (next > at)
        return next;
    if (word_has_values(word))
        restrict_likely_code(call, at);
    for (size_t i = at + 1; command_word_in(name, " brim hyperfine ") && i < call->count; i++)
        if (strpbrk(word_at(call, i)->text->str, " \t\n;|&<>"))
            flow_restrict_word(word_at(call, i), &restriction_unknown_quoting);
    call->is_certain = false;
    return at + 1;
}

/* The program's name is known only when the job runs. */
static void trace_chosen_program(const Call *call, size_t at)
{
    const Word *word = word_at(call, at);
    const char *text = word->text->str;
    for (size_t i = (size_t)(command_base_name(text) - text); text[i]; i++) {
        Value *value = word_value(word, i);
        if (value && value->contexts)
            value->names_program = true;
        else if (word->is_split && word->text->len == 1)
            flow_restrict(value, &fed_code);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_SCRIPT */
static void trace_words(Call *call, size_t at)
{
    bool expects_program = false;
    for (call->is_certain = true; at < call->count;) {
        const char *name = command_base_name(call->names[at]);
        if (call->is_certain && shell_assign(call->flow, word_at(call, at))) {
            at++;
            continue;
        }
        if (call->is_certain)
            trace_chosen_program(call, at);
        restrict_options(call, at);
        expects_program |= call->is_certain && command_word_in(name, LAUNCHERS);
        const Evaluator *evaluator = evaluator_find(name);
        if (evaluator && evaluator->is_common_word && !call->is_certain && !expects_program)
            evaluator = NULL;
        if (evaluator == evaluator_find("sh")) {
            at = trace_shell(call, evaluator, at);
            call->is_certain = false;
        } else if (evaluator) {
            at = trace_evaluator(call, evaluator, at);
        } else {
            bool launches = expects_program && command_word_in(name, " xargs find ");
            at = call->is_certain || launches ? trace_program(call, at) : at + 1;
        }
    }
}

static const char *name_of(Flow *flow, const Word *word)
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

/* What a command prints may hold any of its words and its input. */
static void connect_streams(const Call *call)
{
    const ShellCommand *command = call->command;
    const char *name = call->count ? command_base_name(call->names[0]) : "";
    flow_connect(command->output, command->input, true);
    for (size_t at = 1; at < call->count; at++) {
        Value *file = flow_file(call->flow, word_at(call, at));
        flow_connect(command->output, file, true);
        if (!command_word_in(name, PRINT_CONTENTS))
            flow_connect_word(command->output, word_at(call, at), true);
        if (g_str_equal(name, "tee"))
            flow_connect(file, command->input, false);
    }
    Value *reader = flow_function(call->flow, name, false, false);
    if (reader) {
        flow_connect(reader, command->input, false);
        flow_connect(command->output, flow_function(call->flow, name, true, false), false);
        flow_set_parameters(call->flow, command->words, 1, 1);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_SCRIPT */
static void trace_command(Flow *flow, const ShellCommand *command, int depth, const char **flaw)
{
    size_t total = command->words->len;
    g_autofree const char **names = g_new0(const char *, total + 1);
    for (size_t at = 0; at < total; at++)
        names[at] = name_of(flow, command->words->pdata[at]);
    Call call = {flow, flaw, depth, command, names, total, true, NULL, NULL, false};
    connect_streams(&call);
    trace_words(&call, 0);
}

const char *evaluation_trace(Flow *flow, const GPtrArray *words)
{
    const char *flaw = NULL;
    ShellCommand *command = shell_command_new(flow, NULL, flow_value(flow));
    g_ptr_array_extend(command->words, (GPtrArray *)words, NULL, NULL);
    shell_builtin_restrict_variables(flow);
    trace_command(flow, command, 0, &flaw);
    flow_spread(flow);
    return flaw;
}
