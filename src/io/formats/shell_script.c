#include "io/formats/shell_script.h"

#include "base/command.h"
#include "io/formats/shell_word.h"

ShellCommand *shell_command_new(Flow *flow, Value *piped, Value *output)
{
    ShellCommand *command = flow_keep(flow, g_new(ShellCommand, 1));
    *command = (ShellCommand){flow_list(flow), NULL, flow_value(flow), flow_value(flow), output};
    flow_connect(command->piped, piped, false);
    flow_connect(command->input, command->piped, false);
    return command;
}

Value *shell_assign(Flow *flow, const Word *word)
{
    const char *text = word->text->str;
    size_t length = word_name_length(text);
    if (!length || text[length + (text[length] == '+')] != '=')
        return NULL;
    Value *variable = flow_variable(flow, text, length);
    flow_connect_word(variable, word, false);
    variable->known = word_has_values(word) ? NULL : strchr(text, '=') + 1;
    return variable;
}

static bool is_at_keyword(const Lexer *lexer, const char *keyword)
{
    return !strncmp(lexer->at, keyword, strlen(keyword)) &&
           strchr(" \t\n;&|<>()", lexer->at[strlen(keyword)]);
}

static bool take_keyword(Lexer *lexer, const char *keyword)
{
    return is_at_keyword(lexer, keyword) && lexer_take(lexer, keyword);
}

static Word *next_word(Lexer *lexer, unsigned hazards)
{
    lexer_skip(lexer, false);
    return lexer_is_at_word(lexer) ? lexer_read_word(lexer, hazards) : NULL;
}

static void read_text_input(Lexer *lexer, ShellCommand *command, bool is_standard)
{
    /* All that it reads counts as piped too, unless there is just one document. */
    bool is_only = is_standard && !command->document;
    Value *reader = is_only ? command->input : command->piped;
    bool is_string = lexer_take(lexer, "<"), strips_tabs = !is_string && lexer_take(lexer, "-");
    lexer_skip(lexer, false);
    Word *text =
        is_string ? lexer_read_word(lexer, 0) : lexer_expect_document(lexer, strips_tabs, reader);
    flow_connect_word(reader, text, false);
    if (is_only)
        command->document = text;
}

static bool read_redirection(Lexer *lexer, ShellCommand *command)
{
    static const Restriction expanded_twice = {.allowed = ALLOW_PLAIN,
                                               .place = "after >&, where bash expands it twice",
                                               .advice = "write >{} 2>&1"};
    lexer_skip(lexer, false);
    const char *at = lexer->at + strspn(lexer->at, G_CSET_DIGITS);
    /* Bash picks a descriptor for {name}>file. */
    size_t name = *lexer->at == '{' ? word_name_length(lexer->at + 1) : 0;
    at += name && lexer->at[name + 1] == '}' ? name + 2 : 0;
    bool is_standard = at == lexer->at || *lexer->at == '0';
    at += at == lexer->at && at[0] == '&' && at[1] == '>';
    if ((*at != '<' && *at != '>') || at[1] == '(')
        return false;
    lexer->at = at;
    if (lexer_take(lexer, "<<")) {
        read_text_input(lexer, command, is_standard);
        return true;
    }
    bool is_input = *lexer->at++ == '<';
    lexer_take(lexer, ">");
    bool is_copy = lexer_take(lexer, "&");
    lexer_take(lexer, "|");
    const Word *path = next_word(lexer, 0);
    if (path && is_copy)
        flow_restrict_word(path, &expanded_twice);
    else if (path && is_input)
        flow_connect(command->piped, flow_file(lexer->script->flow, path), false);
    else if (path)
        flow_connect(flow_file(lexer->script->flow, path), command->output, false);
    return true;
}

/* Reads the rest of [[ ]]. */
static void read_condition(Lexer *lexer)
{
    Flow *flow = lexer->script->flow;
    const Word *previous = NULL;
    const Restriction *restriction = NULL;
    for (lexer_skip(lexer, true); *lexer->at && !take_keyword(lexer, "]]");
         lexer_skip(lexer, true)) {
        if (!lexer_is_at_word(lexer)) {
            /* In a regular expression, # after an operator starts no comment. */
            lexer->script->is_uncertain |= lexer->at[1] == '#';
            lexer->at++;
            continue;
        }
        const Word *word = lexer_read_word(lexer, HAZARD_OPERATOR);
        if (restriction)
            flow_restrict_expression(flow, word, restriction);
        restriction = command_word_in(word->text->str, " -v -R ") ? &restriction_variable : NULL;
        if (previous && command_word_in(word->text->str, " -eq -ne -lt -le -gt -ge ")) {
            restriction = &restriction_arithmetic;
            flow_restrict_expression(flow, previous, restriction);
        }
        if (previous && g_str_equal(word->text->str, "=~"))
            flow_connect_word(flow_variable(flow, "BASH_REMATCH", strlen("BASH_REMATCH")), previous,
                              true);
        previous = word;
    }
}

/* Reads "name in words" or "(( ))" after for. */
static void read_loop_header(Lexer *lexer)
{
    Flow *flow = lexer->script->flow;
    lexer_skip(lexer, false);
    const Word *name = lexer_read_arithmetic(lexer) ? NULL : next_word(lexer, 0);
    if (!name)
        return;
    Value *variable = flow_variable(flow, name->text->str, name->text->len);
    lexer_skip(lexer, true);
    if (!take_keyword(lexer, "in")) {
        flow_connect(variable, flow_variable(flow, "@", 1), false);
        return;
    }
    for (const Word *word; (word = next_word(lexer, 0));)
        flow_connect_word(variable, word, false);
}

/* NOLINTBEGIN(misc-no-recursion): bounded by lexer_descend */

static void read_list(Lexer *lexer, Value *input, Value *output, const char *closer);
static void read_command(Lexer *lexer, Value *input, Value *output);

static void read_case(Lexer *lexer, Value *input, Value *output)
{
    next_word(lexer, 0);
    lexer_skip(lexer, true);
    lexer->script->is_uncertain |= !take_keyword(lexer, "in");
    for (lexer_skip(lexer, true); *lexer->at && !take_keyword(lexer, "esac");
         lexer_skip(lexer, true)) {
        lexer_take(lexer, "(");
        while (next_word(lexer, HAZARD_KEYWORD) || lexer_take(lexer, "|"))
            continue;
        if (!lexer_take(lexer, ")")) {
            lexer->script->is_uncertain = true;
            return;
        }
        read_list(lexer, input, output, "esac");
        lexer->at += strspn(lexer->at, ";&|");
    }
}

static void read_function(Lexer *lexer, const Word *name)
{
    Flow *flow = lexer->script->flow;
    lexer_skip(lexer, true);
    read_command(lexer, flow_function(flow, name->text->str, false, true),
                 flow_function(flow, name->text->str, true, true));
}

static bool take_empty_parentheses(Lexer *lexer)
{
    lexer_skip(lexer, false);
    const char *last = *lexer->at == '(' ? lexer->at + 1 + strspn(lexer->at + 1, " \t") : "";
    if (*last == ')')
        lexer->at = last + 1;
    return *last == ')';
}

/* Reads a compound command, if one comes next. */
static bool read_compound(Lexer *lexer, Value *input, Value *output)
{
    static const char *const blocks[][2] = {{"{", "}"},        {"if", "fi"},    {"while", "done"},
                                            {"until", "done"}, {"for", "done"}, {"select", "done"}};
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++) {
        if (!take_keyword(lexer, blocks[i][0]))
            continue;
        if (command_word_in(blocks[i][0], " for select "))
            read_loop_header(lexer);
        read_list(lexer, input, output, blocks[i][1]);
        take_keyword(lexer, blocks[i][1]);
        return true;
    }
    if (lexer_read_arithmetic(lexer))
        return true;
    if (lexer_take(lexer, "(")) {
        read_list(lexer, input, output, NULL);
        lexer->script->is_uncertain |= !lexer_take(lexer, ")");
    } else if (take_keyword(lexer, "case")) {
        read_case(lexer, input, output);
    } else if (take_keyword(lexer, "[[")) {
        read_condition(lexer);
    } else if (take_keyword(lexer, "function")) {
        const Word *name = next_word(lexer, 0);
        take_empty_parentheses(lexer);
        if (name)
            read_function(lexer, name);
    } else {
        return false;
    }
    return true;
}

static void read_simple_command(Lexer *lexer, ShellCommand *command)
{
    GPtrArray *words = command->words;
    for (;;) {
        if (read_redirection(lexer, command))
            continue;
        Word *word = next_word(lexer, words->len ? 0 : HAZARD_KEYWORD);
        if (!word)
            break;
        if (words->len || !shell_assign(lexer->script->flow, word))
            g_ptr_array_add(words, word);
    }
    if (words->len == 1 && take_empty_parentheses(lexer))
        read_function(lexer, words->pdata[0]);
    else
        g_ptr_array_add(lexer->script->commands, command);
}

static void read_command(Lexer *lexer, Value *input, Value *output)
{
    ShellCommand *command = shell_command_new(lexer->script->flow, input, output);
    lexer->input = input;
    lexer_descend(lexer);
    if (!read_compound(lexer, command->input, output))
        read_simple_command(lexer, command);
    while (read_redirection(lexer, command))
        continue;
    /* With no program, exec gives its input to the commands after it. */
    const Word *only = command->words->len == 1 ? command->words->pdata[0] : NULL;
    if (only && input && g_str_equal(only->text->str, "exec"))
        flow_connect(input, command->input, false);
    lexer->script->depth--;
}

/* Takes a keyword that a command follows. */
static bool take_prefix(Lexer *lexer)
{
    static const char *const prefixes[] = {"then", "else", "elif", "do", "!", "time -p", "time"};
    if (take_keyword(lexer, "coproc")) {
        const char *name = lexer->at + strspn(lexer->at, " "), *end = name + word_name_length(name);
        lexer->at = g_str_has_prefix(end, " { ") || g_str_has_prefix(end, " (") ? end : name;
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (is_at_keyword(lexer, prefixes[i]))
            return !g_str_has_prefix(lexer->at + strlen(prefixes[i]), " -") &&
                   lexer_take(lexer, prefixes[i]);
    return false;
}

/* Reads commands up to the closing keyword, a parenthesis, the end of a case's branch, or the end.
 */
static void read_list(Lexer *lexer, Value *input, Value *output, const char *closer)
{
    for (Value *piped = input;;) {
        lexer_skip(lexer, true);
        const char *at = lexer->at;
        if (!*at || *at == ')' || (*at == ';' && at[1] && strchr(";&|", at[1])) ||
            (closer && is_at_keyword(lexer, closer)))
            return;
        if (strchr(";|", *at) || (*at == '&' && at[1] != '>')) {
            lexer->at++;
        } else if (!take_prefix(lexer)) {
            Value *printed = flow_value(lexer->script->flow);
            read_command(lexer, piped, printed);
            bool is_piped = lexer->at[0] == '|' && lexer->at[1] != '|';
            flow_connect(output, is_piped ? NULL : printed, false);
            piped = is_piped ? printed : input;
        }
    }
}

/* NOLINTEND(misc-no-recursion) */

static void read_commands(Lexer *lexer, Value *input, Value *output)
{
    read_list(lexer, input, output, NULL);
}

ShellParse shell_script_parse(Flow *flow, const Word *script, bool has_variables, Value *input,
                              Value *output)
{
    ShellScript state = {.flow = flow,
                         .has_variables = has_variables,
                         .commands = flow_list(flow),
                         .read_commands = read_commands};
    Lexer lexer = lexer_start(&state, script, input);
    for (read_commands(&lexer, input, output); *lexer.at; read_commands(&lexer, input, output)) {
        state.is_uncertain = true;
        lexer.at++;
    }
    return (ShellParse){state.commands, (size_t)(lexer.code_end - script->text->str), state.flaw};
}
