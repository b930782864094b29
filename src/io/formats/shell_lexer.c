#include "io/formats/shell_lexer.h"

/* The deepest nesting that is read. A judgement: far beyond real scripts, and safe for the
 * stack. */
#define DEEPEST 100

Lexer lexer_start(ShellScript *script, const Word *source, Value *input)
{
    return (Lexer){.script = script,
                   .source = source,
                   .at = source->text->str,
                   .input = input,
                   .documents = flow_list(script->flow)};
}

void lexer_give_up(Lexer *lexer, const char *flaw)
{
    if (!lexer->script->flaw)
        lexer->script->flaw = flaw;
    lexer->at = lexer->source->text->str + lexer->source->text->len;
}

void lexer_descend(Lexer *lexer)
{
    if (++lexer->script->depth > DEEPEST)
        lexer_give_up(lexer, "is nested too deeply");
}

bool lexer_take(Lexer *lexer, const char *text)
{
    bool is_next = !strncmp(lexer->at, text, strlen(text));
    lexer->at += is_next ? strlen(text) : 0;
    return is_next;
}

void lexer_close(Lexer *lexer, const char *closer)
{
    if (!lexer_take(lexer, closer))
        lexer_give_up(lexer, strchr("'\"`", *closer) ? "has a quote that is never closed"
                                                     : "has a bracket that is never closed");
}

Value *lexer_value_at(const Lexer *lexer, const char *at)
{
    return word_value(lexer->source, (size_t)(at - lexer->source->text->str));
}

static void describe_line(const Lexer *lexer, ShellContext *context)
{
    const char *start = lexer->at, *end = strchrnul(start, '\n');
    while (start > lexer->source->text->str && start[-1] != '\n')
        start--;
    context->is_whole_line = end == start + 1;
    while (start < end && (lexer_value_at(lexer, start) || strchr(lexer->delimiter, *start)))
        start++;
    context->may_be_delimiter = start == end || *start == ')';
}

static bool follows_name(const Lexer *lexer)
{
    const char *text = lexer->source->text->str, *start = lexer->at;
    while (start > text && (g_ascii_isalnum(start[-1]) || start[-1] == '_'))
        start--;
    return start > text && start < lexer->at && start[-1] == '$';
}

static void mark_place(Lexer *lexer, Value *place, Quoting quoting)
{
    static const Restriction comment = {.allowed = ALLOW_ALL,
                                        .place = "in a comment of an inner script",
                                        .advice = "take it out of the comment",
                                        .denied = "\n"};
    ShellScript *script = lexer->script;
    bool has_variable = script->has_variables && quoting != QUOTING_QUOTED_DOCUMENT;
    if (script->is_uncertain || (lexer->needs_variable && !has_variable))
        quoting = QUOTING_UNKNOWN;
    if (quoting == QUOTING_UNKNOWN)
        flow_restrict(place, &restriction_unknown_quoting);
    if (quoting == QUOTING_COMMENT && !has_variable)
        flow_restrict(place, &comment);
    ShellContext context = {.quoting = quoting,
                            .hazards = quoting == QUOTING_NONE ? lexer->hazards : 0,
                            .has_variables = script->has_variables,
                            .delimiter = lexer->delimiter,
                            .strips_tabs = lexer->strips_tabs};
    bool expands =
        quoting == QUOTING_NONE || quoting == QUOTING_DOUBLE || quoting == QUOTING_DOCUMENT;
    if (expands && follows_name(lexer))
        context.hazards |= HAZARD_AFTER_NAME;
    char next = lexer->at[strspn(lexer->at, G_CSET_DIGITS "\001")];
    if (next != '<' && next != '>')
        context.hazards &= ~(unsigned)HAZARD_DESCRIPTOR;
    if (lexer->delimiter)
        describe_line(lexer, &context);
    g_array_append_val(place->contexts, context);
}

void lexer_take_text(Lexer *lexer, Word *word, Quoting quoting)
{
    Value *value = lexer_value_at(lexer, lexer->at);
    if (value && value->contexts) {
        mark_place(lexer, value, quoting);
    } else if (value) {
        /* An outer shell puts text here, which may open a quote. */
        flow_restrict(value, &restriction_unknown_quoting);
        lexer->script->is_uncertain = true;
    }
    word_add(word, *lexer->at++, value);
}

void lexer_take_escape(Lexer *lexer, Word *word, const char *special)
{
    lexer->at++;
    if (lexer_take(lexer, "\n"))
        return;
    word->is_quoted = true;
    if (!*lexer->at || (special && !strchr(special, *lexer->at)))
        word_add(word, '\\', NULL);
    Value *value = lexer_value_at(lexer, lexer->at);
    if (value && value->contexts && lexer->script->has_variables) {
        value->is_escaped = true;
        for (const char *at = value->name; *at; at++)
            word_add(word, *at, NULL);
        lexer->at++;
    } else if (*lexer->at) {
        lexer_take_text(lexer, word, QUOTING_UNKNOWN);
    }
}

void lexer_read_single_quotes(Lexer *lexer, Word *word)
{
    word->is_quoted = true;
    while (*lexer->at && *lexer->at != '\'')
        lexer_take_text(lexer, word, QUOTING_SINGLE);
    lexer_close(lexer, "'");
}

void lexer_read_ansi_quotes(Lexer *lexer, Word *word)
{
    word->is_quoted = true;
    while (*lexer->at && *lexer->at != '\'') {
        if (!lexer_take(lexer, "\\")) {
            lexer_take_text(lexer, word, QUOTING_ANSI);
            continue;
        }
        /* A shell without $' ' ends the quotes here. */
        lexer->script->is_uncertain |= *lexer->at == '\'' && !lexer->script->has_variables;
        if (*lexer->at == 'n' || *lexer->at == 't') {
            word_add(word, *lexer->at++ == 'n' ? '\n' : '\t', NULL);
        } else if (*lexer->at &&
                   (strchr("\\'\"", *lexer->at) || lexer_value_at(lexer, lexer->at))) {
            lexer_take_text(lexer, word, QUOTING_UNKNOWN);
        } else {
            /* It may stand for any character. A place right after it gives it more digits. */
            word_add(word, 0, flow_value(lexer->script->flow));
            lexer->at += *lexer->at == 'c' && !lexer_value_at(lexer, lexer->at + 1);
            size_t length = strspn(lexer->at, G_CSET_DIGITS "xuUABCDEFabcdef");
            lexer->at += length;
            if (length && lexer_value_at(lexer, lexer->at))
                lexer_take_text(lexer, word, QUOTING_UNKNOWN);
        }
    }
    lexer_close(lexer, "'");
}
