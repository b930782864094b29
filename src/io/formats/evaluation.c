#include "io/formats/evaluation.h"

#include "base/command.h"
#include "base/program.h"
#include "io/formats/call.h"
#include "io/formats/evaluator.h"
#include "io/formats/program_text.h"
#include "io/formats/shell_builtin.h"

/* The deepest nesting of scripts. A judgement: each level of quoting can triple an argument's
 * quotes, so the length must be bounded. */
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

static const Restriction whole_script = {
    .allowed = ALLOW_PROGRAM,
    .place = "the whole of a script",
    .advice = "to run commands, give them to brim run in a job file or on standard input"};
static const Restriction other_shell = {
    .allowed = ALLOW_ALL,
    .place = "in a command for a shell of unknown kind",
    .advice = "send it on standard input, as in printf %s {} | ssh host 'cat'",
    .denied = "\\!\n"};

static bool is_only_a_place(const Word *word)
{
    return word->text->len == 1 && word_value(word, 0) && word_value(word, 0)->contexts;
}

/* sbatch goes by a script's #! line. */
static bool names_other_interpreter(const char *script)
{
    g_autofree char *line = g_strndup(script, strcspn(script, "\n"));
    return g_str_has_prefix(line, "#!") &&
           (!strstr(line, "sh") || strstr(line, "csh") || strstr(line, "fish"));
}

/* NOLINTBEGIN(misc-no-recursion): bounded by DEEPEST_SCRIPT */

static void trace_command(Flow *flow, const ShellCommand *command, int depth, const char **flaw);

static void trace_words(CommandCall *call, size_t at);

static void trace_script(const CommandCall *call, const Word *script, bool has_variables,
                         Value *input)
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

static void trace_code(const CommandCall *call, const Evaluator *evaluator, const Word *code,
                       Value *input)
{
    Language language = evaluator->language;
    if (call->replaced && strstr(code->text->str, call->replaced))
        flow_restrict(call->replacement, &restriction_fed_code);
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
static void trace_code_file(const CommandCall *call, const Evaluator *evaluator, size_t at)
{
    const ShellCommand *command = call->command;
    if (at < call->count && !command_word_in(call->names[at], " - /dev/stdin /dev/fd/0 ")) {
        flow_restrict(flow_file(call->flow, call_word(call, at)), &restriction_fed_code);
    } else if (evaluator->reads_input) {
        flow_restrict(command->piped, &restriction_fed_code);
        if (command->document && names_other_interpreter(command->document->text->str) &&
            evaluator->language != LANGUAGE_OTHER)
            flow_restrict_word(command->document, &restriction_fed_code);
        else if (command->document)
            trace_code(call, evaluator, command->document, command->piped);
    }
}

static size_t trace_shell(const CommandCall *call, const Evaluator *shell, size_t at)
{
    bool is_script = false, reads_input = false;
    size_t operand = command_shell_operand(call->names, at, &is_script);
    for (size_t i = at + 1; i < operand; i++) {
        const char *option = call->names[i];
        reads_input |= option[0] == '-' && option[1] != '-' && strchr(option, 's') &&
                       !command_word_in(option, " -posix -restricted -verbose ");
        if (command_word_in(call->names[i - 1], " --rcfile --init-file "))
            flow_restrict(flow_file(call->flow, call_word(call, i)), &restriction_fed_code);
    }
    flow_set_parameters(call->flow, call->command->words, operand + is_script,
                        reads_input && !is_script);
    if (!is_script) {
        trace_code_file(call, shell, reads_input ? call->count : operand);
        if (operand < call->count && word_has_values(call_word(call, operand)))
            call_restrict_likely_code(call, operand);
        return at + 1;
    }
    /* xargs appends its input, which is then the script or its parameters. */
    if (operand == call->count) {
        flow_restrict(call->replacement, &restriction_fed_code);
        return operand;
    }
    for (const char *name = "0123456789@"; call->replacement && *name; name++)
        flow_connect(flow_variable(call->flow, name, 1), call->replacement, true);
    const Word *script = call_word(call, operand);
    bool has_variables = !call->depth;
    if (call->replaced) {
        if (strstr(script->text->str, call->replaced))
            flow_restrict(call->replacement, &restriction_fed_code);
        has_variables &= !strpbrk(call->replaced, SHELL_VARIABLE_PREFIX G_CSET_DIGITS);
    }
    trace_script(call, script, has_variables, call->command->input);
    return call->count;
}

/* Returns the next word that may be a program. */
static size_t trace_evaluator(CommandCall *call, const Evaluator *evaluator, size_t at)
{
    EvaluatorCall read = evaluator_read_call(evaluator, call->names, at);
    Value *input = call->command->input;
    if (read.is_uncertain || (evaluator->language == LANGUAGE_OPAQUE && !*evaluator->options &&
                              evaluator->operand == OPERAND_JOINED))
        call_restrict_from(call, at, &restriction_unknown_quoting);
    for (size_t i = 0; i < read.count; i++)
        trace_code(call, evaluator,
                   word_part(call->flow, call_word(call, read.code[i].word), read.code[i].offset,
                             G_MAXSIZE),
                   input);
    if (read.count)
        return call->count;
    bool has_operand = read.operand < call->count;
    if (read.has_code_elsewhere || (has_operand && evaluator->operand == OPERAND_COMMAND)) {
        call->is_certain = !read.has_code_elsewhere && evaluator->skipped <= 1;
        return call->is_certain ? read.operand : at + 1;
    }
    if (read.may_lack_operand && has_operand && evaluator->reads_input &&
        evaluator->language == LANGUAGE_SH)
        flow_restrict(input, &restriction_fed_code);
    if (evaluator->operand == OPERAND_JOINED)
        flow_restrict(call->replacement, &restriction_fed_code);
    if (!has_operand || evaluator->operand == OPERAND_FILE) {
        trace_code_file(call, evaluator, read.operand);
    } else if (evaluator->operand == OPERAND_CODE) {
        trace_code(call, evaluator, call_word(call, read.operand), input);
    } else if (evaluator->language != LANGUAGE_OPAQUE) {
        trace_code(call, evaluator, call_join_from(call, read.operand), input);
        if (call->is_certain)
            return call->count;
    }
    call->is_certain = false;
    return at + 1;
}

/* Returns whether it is one of the builtins that run text. */
static bool trace_running_builtin(const CommandCall *call, size_t at)
{
    const char *name = call->names[at++];
    at += !g_strcmp0(call->names[at], "--");
    if (g_str_equal(name, "eval"))
        trace_script(call, call_join_from(call, at), false, call->command->input);
    else if (g_str_equal(name, "trap") && at < call->count)
        trace_script(call, call_word(call, at), false, call->command->input);
    else if (command_word_in(name, " . source "))
        trace_code_file(call, evaluator_shell(), at);
    else
        return false;
    return true;
}

static void trace_find(const CommandCall *call, size_t at)
{
    Value *paths = flow_value(call->flow);
    for (at++; at < call->count && *call->names[at] != '-'; at++)
        flow_connect_word(paths, call_word(call, at), true);
    for (; at < call->count; at++) {
        if (!command_word_in(call->names[at], " -exec -execdir -ok -okdir "))
            continue;
        CommandCall action = *call;
        size_t start = ++at;
        while (at < call->count && !command_word_in(call->names[at], " ; + "))
            at++;
        action.count = at;
        g_autofree const char **names = g_memdup2(call->names, (at + 1) * sizeof *names);
        names[at] = NULL;
        action.names = names;
        action.is_in_find = true;
        call_start_replacing(&action, start, "{}", paths);
        trace_words(&action, start);
    }
}

/* Follows a word that is certainly the program, and is no evaluator. Returns the next to look at.
 */
static size_t trace_program(CommandCall *call, size_t at)
{
    const Word *word = call_word(call, at);
    const char *name = command_base_name(call->names[at]);
    if (call->depth && trace_running_builtin(call, at))
        return call->count;
    if (call->depth)
        shell_builtin_trace(call->flow, call->command, at);
    if (strchr(word->text->str, '/'))
        flow_restrict(flow_file(call->flow, word), &restriction_fed_code);
    if (g_str_equal(name, "xargs"))
        return call_read_xargs(call, at);
    if (g_str_equal(name, "find") && !call->is_in_find) {
        trace_find(call, at);
        return call->count;
    }
    for (size_t i = at + 1; command_word_in(name, " tar rsync ") && i < call->count; i++)
        call_restrict_likely_command(call, i);
    if (g_str_has_suffix(name, "grep") || command_word_in(name, RUN_NOTHING))
        return call->count;
    if (command_word_in(name, " builtin noglob nocorrect "))
        return at + 1;
    size_t next = program_skip_wrapper(call->names, at);
    if (next > at)
        return next;
    if (word_has_values(word))
        call_restrict_likely_code(call, at);
    for (size_t i = at + 1; command_word_in(name, " brim hyperfine ") && i < call->count; i++)
        if (strpbrk(call_word(call, i)->text->str, " \t\n;|&<>"))
            flow_restrict_word(call_word(call, i), &restriction_unknown_quoting);
    call->is_certain = false;
    return at + 1;
}

static void trace_words(CommandCall *call, size_t at)
{
    bool expects_program = false;
    for (call->is_certain = true; at < call->count;) {
        const char *name = command_base_name(call->names[at]);
        if (call->is_certain && shell_assign(call->flow, call_word(call, at))) {
            at++;
            continue;
        }
        if (call->is_certain)
            call_trace_chosen_program(call, at);
        call_restrict_options(call, at);
        expects_program |= call->is_certain && command_word_in(name, LAUNCHERS);
        const Evaluator *evaluator = evaluator_find(name);
        if (evaluator && evaluator->is_common_word && !call->is_certain && !expects_program)
            evaluator = NULL;
        if (evaluator && evaluator == evaluator_shell()) {
            at = trace_shell(call, evaluator, at);
            call->is_certain = false;
        } else if (evaluator) {
            at = trace_evaluator(call, evaluator, at);
        } else {
            bool launches = expects_program && command_word_in(name, " xargs find ");
            if (!call->is_certain)
                call_restrict_likely_command(call, at);
            at = call->is_certain || launches ? trace_program(call, at) : at + 1;
        }
    }
}

static void trace_command(Flow *flow, const ShellCommand *command, int depth, const char **flaw)
{
    size_t total = command->words->len;
    g_autofree const char **names = g_new0(const char *, total + 1);
    for (size_t at = 0; at < total; at++)
        names[at] = call_name_of(flow, command->words->pdata[at]);
    CommandCall call = {flow, flaw, depth, command, names, total, true, NULL, NULL, false};
    call_connect_streams(&call);
    trace_words(&call, 0);
}

/* NOLINTEND(misc-no-recursion) */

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
