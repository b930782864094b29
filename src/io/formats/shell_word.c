#include "io/formats/shell_word.h"

#include "base/command.h"

#define WORD_ENDS " \t\n;&|<>()"

typedef struct {
    const Word *delimiter;
    bool strips_tabs;
    Word *body;
    Value *reader;
} Document;

/* NOLINTBEGIN(misc-no-recursion): bounded by lexer_descend */

static bool read_expansion(Lexer *lexer, Word *word, Quoting quoting);

/* Reads up to one of the ends, between double quotes or in a here-document. */
static void read_expanding(Lexer *lexer, Word *word, Quoting quoting, const char *ends)
{
    while (!strchr(ends, *lexer->at)) {
        if (*lexer->at == '\\')
            lexer_take_escape(lexer, word, quoting == QUOTING_DOUBLE ? "$`\\\"" : "$`\\");
        else if (!read_expansion(lexer, word, quoting))
            lexer_take_text(lexer, word, quoting);
    }
}

static void read_double_quotes(Lexer *lexer, Word *word)
{
    word->is_quoted = true;
    read_expanding(lexer, word, QUOTING_DOUBLE, "\"");
    lexer_close(lexer, "\"");
}

/* Reads a byte, or all of the quotes or expansion that it starts. */
static void read_unquoted(Lexer *lexer, Word *word)
{
    if (*lexer->at == '\\')
        lexer_take_escape(lexer, word, NULL);
    else if (lexer_take(lexer, "'"))
        lexer_read_single_quotes(lexer, word);
    else if (lexer_take(lexer, "$'"))
        lexer_read_ansi_quotes(lexer, word);
    else if (lexer_take(lexer, "\"") || lexer_take(lexer, "$\""))
        read_double_quotes(lexer, word);
    else if (read_expansion(lexer, word, QUOTING_NONE))
        word->is_split = true;
    else
        lexer_take_text(lexer, word, QUOTING_NONE);
}

/* Reads up to the closing bracket that matches, and past it. */
static Word *read_brackets(Lexer *lexer, char opener, char closer)
{
    Word *word = word_new(lexer->script->flow);
    unsigned hazards = lexer->hazards;
    lexer->hazards = 0;
    for (int open = 0; *lexer->at && (open || *lexer->at != closer);) {
        open += (*lexer->at == opener) - (*lexer->at == closer);
        read_unquoted(lexer, word);
    }
    lexer->hazards = hazards;
    lexer_close(lexer, (char[]){closer, '\0'});
    return word;
}

static void read_subscript(Lexer *lexer)
{
    flow_restrict_expression(lexer->script->flow, read_brackets(lexer, '[', ']'),
                             &restriction_subscript);
}

/* Whether the text starts with (( ... )), and not with a subshell inside another. */
static bool is_arithmetic(const char *at)
{
    if (at[0] != '(' || at[1] != '(')
        return false;
    int open = 0;
    for (at += 2; *at && (open || *at != ')'); at++) {
        const char *quote = *at == '\'' || *at == '"' ? strchr(at + 1, *at) : NULL;
        open += (*at == '(') - (*at == ')');
        at = quote ? quote : at + (*at == '\\' && at[1]);
    }
    return *at && at[1] == ')';
}

bool lexer_read_arithmetic(Lexer *lexer)
{
    if (!is_arithmetic(lexer->at))
        return false;
    lexer->at += 2;
    flow_restrict_expression(lexer->script->flow, read_brackets(lexer, '(', ')'),
                             &restriction_arithmetic);
    lexer_close(lexer, ")");
    return true;
}

/* Reads the commands of $( ), <( ) or >( ). */
static void read_substitution(Lexer *lexer, Value *input, Value *output)
{
    Lexer inner = *lexer;
    inner.documents = flow_list(lexer->script->flow);
    lexer->script->read_commands(&inner, input, output);
    lexer->script->is_uncertain |= inner.documents->len > 0;
    lexer->at = inner.at;
    lexer_close(lexer, ")");
}

static void read_backquotes(Lexer *lexer, Value *output, Quoting quoting)
{
    Word *text = word_new(lexer->script->flow);
    for (; *lexer->at && *lexer->at != '`'; lexer->at++) {
        lexer->at += lexer->at[0] == '\\' && lexer->at[1] &&
                     strchr(quoting == QUOTING_DOUBLE ? "$`\\\"" : "$`\\", lexer->at[1]);
        word_add(text, *lexer->at, lexer_value_at(lexer, lexer->at));
    }
    lexer_close(lexer, "`");
    Lexer inner = lexer_start(lexer->script, text, lexer->input);
    inner.needs_variable = true;
    inner.delimiter = lexer->delimiter;
    lexer->script->read_commands(&inner, lexer->input, output);
    if (*inner.at)
        lexer_give_up(lexer, "has a bracket that is never opened");
}

static Value *read_parameter(Lexer *lexer, bool is_braced)
{
    const char *name = lexer->at;
    size_t length = word_name_length(name);
    if (!length && g_ascii_isdigit(*name))
        length = is_braced ? strspn(name, G_CSET_DIGITS) : 1;
    if (!length && *name && strchr("@*#?$!-", *name))
        length = 1;
    lexer->at += length;
    return length ? flow_variable(lexer->script->flow, *name == '*' ? "@" : name, length) : NULL;
}

/* Reads what follows the operator in ${name:-word} or ${name#pattern}. */
static Word *read_operand(Lexer *lexer, Quoting quoting, bool is_pattern)
{
    Lexer outer = *lexer;
    char kind = *lexer->at;
    lexer->hazards = kind == '%' ? HAZARD_SUFFIX : kind == '/' ? HAZARD_REPLACEMENT : 0;
    lexer->needs_variable |= quoting != QUOTING_NONE;
    Word *word = word_new(lexer->script->flow);
    while (*lexer->at && *lexer->at != '}') {
        /* Shells differ on single quotes in "${name:-word}", and on all in a document's pattern. */
        lexer->script->is_uncertain |=
            is_pattern ? quoting == QUOTING_DOCUMENT &&
                             (lexer_value_at(lexer, lexer->at) || strchr("'\"", *lexer->at))
                       : quoting != QUOTING_NONE && *lexer->at == '\'';
        if (quoting == QUOTING_NONE || is_pattern || strchr("\"\\", *lexer->at))
            read_unquoted(lexer, word);
        else if (!read_expansion(lexer, word, quoting))
            lexer_take_text(lexer, word, quoting);
    }
    lexer->hazards = outer.hazards;
    lexer->needs_variable = outer.needs_variable;
    return word;
}

static void read_offset(Lexer *lexer)
{
    static const Restriction unsigned_offset = {.allowed = ALLOW_ALL,
                                                .place = "right after the colon of ${name:offset}",
                                                .advice = "put a space before it",
                                                .denied = "+-"};
    Value *first = lexer_value_at(lexer, lexer->at);
    flow_restrict(first, &unsigned_offset);
    /* In zsh a letter here starts a modifier, as in ${name:s/a/b/}. */
    const Restriction *restriction =
        g_ascii_isalpha(*lexer->at) ? &restriction_subscript : &restriction_arithmetic;
    flow_restrict_expression(lexer->script->flow, read_operand(lexer, QUOTING_NONE, false),
                             restriction);
}

/* Reads the inside of ${ }. */
static void read_braced(Lexer *lexer, Value *result, Quoting quoting)
{
    Flow *flow = lexer->script->flow;
    bool is_length = lexer->at[0] == '#' && lexer->at[1] != '}';
    bool is_indirect = lexer->at[0] == '!' && lexer->at[1] != '}';
    lexer->at += is_length || is_indirect;
    Value *variable = g_str_has_prefix(lexer->at, "${") ? NULL : read_parameter(lexer, true);
    if (variable && lexer_take(lexer, "["))
        read_subscript(lexer);
    if (is_indirect || *lexer->at == '@')
        flow_restrict(variable, &restriction_variable);
    flow_connect(result, is_length ? NULL : variable, *lexer->at != '}');
    result->name = variable ? variable->name : NULL;
    result->known = variable && *lexer->at == '}' ? variable->known : NULL;
    bool has_colon = variable && lexer_take(lexer, ":");
    char kind = *lexer->at;
    if (variable && kind && strchr(has_colon ? "-=?+" : "-=?+#%/^,", kind)) {
        const Word *operand = read_operand(lexer, quoting, !strchr("-=?+", kind));
        flow_connect_word(kind == '=' ? variable : result, operand, false);
    } else if (has_colon) {
        read_offset(lexer);
    } else {
        /* A place in the name, or a form of ksh or zsh such as ${(e)name}. */
        const Word *rest = read_brackets(lexer, '{', '}');
        flow_restrict_word(rest, &restriction_subscript);
        flow_restrict_expression(flow, rest, &restriction_variable);
        return;
    }
    lexer_close(lexer, "}");
}

/* Reads $name, and looks at the subscript that zsh would take after it. */
static Value *read_unbraced(Lexer *lexer)
{
    Value *variable = read_parameter(lexer, false);
    for (const char *at = lexer->at; variable && *lexer->at == '[' && !strchr("]\n", *at); at++)
        flow_restrict(lexer_value_at(lexer, at), &restriction_variable);
    return variable;
}

/* The program in $(which PROGRAM), or NULL. */
static const char *program_looked_up(const Lexer *lexer)
{
    Lexer ahead = *lexer;
    if (!lexer_take(&ahead, "which ") && !lexer_take(&ahead, "command -v "))
        return NULL;
    return flow_keep(lexer->script->flow, g_strndup(ahead.at, strcspn(ahead.at, WORD_ENDS)));
}

/* Reads the expansion that comes next, if one does. */
static bool read_expansion(Lexer *lexer, Word *word, Quoting quoting)
{
    if (*lexer->at != '$' && *lexer->at != '`')
        return false;
    Flow *flow = lexer->script->flow;
    Value *result = flow_value(flow);
    bool is_dollar = *lexer->at++ == '$';
    lexer_descend(lexer);
    if (!is_dollar) {
        read_backquotes(lexer, result, quoting);
    } else if (lexer_read_arithmetic(lexer)) {
        /* The result is a number, whatever went in. */
    } else if (lexer_take(lexer, "(")) {
        result->known = program_looked_up(lexer);
        read_substitution(lexer, lexer->input, result);
    } else if (lexer_take(lexer, "[")) {
        flow_restrict_expression(flow, read_brackets(lexer, '[', ']'), &restriction_arithmetic);
    } else if (lexer_take(lexer, "{")) {
        read_braced(lexer, result, quoting);
    } else if (lexer_value_at(lexer, lexer->at)) {
        flow_restrict(lexer_value_at(lexer, lexer->at), &restriction_subscript);
        lexer_take_text(lexer, word_new(flow), QUOTING_UNKNOWN);
    } else {
        result = read_unbraced(lexer);
    }
    lexer->script->depth--;
    word_add(word, '$', result);
    return true;
}

static bool is_at_process(const Lexer *lexer)
{
    return (lexer->at[0] == '<' || lexer->at[0] == '>') && lexer->at[1] == '(';
}

static void read_process(Lexer *lexer, Word *word)
{
    Value *file = flow_value(lexer->script->flow);
    file->is_file = true;
    bool is_read = *lexer->at == '<';
    lexer->at += 2;
    read_substitution(lexer, is_read ? lexer->input : file,
                      is_read ? file : flow_value(lexer->script->flow));
    word_add(word, 0, file);
}

/* Reads the inside of name=( ). */
static void read_array(Lexer *lexer, Word *word)
{
    lexer_descend(lexer);
    for (lexer_skip(lexer, true); lexer_is_at_word(lexer); lexer_skip(lexer, true)) {
        const char *bracket = *lexer->at == '[' ? strchr(lexer->at, ']') : NULL;
        if (bracket && (bracket[1] == '=' || bracket[1] == '+') && lexer_take(lexer, "["))
            read_subscript(lexer);
        word_append(word, lexer_read_word(lexer, 0));
        word_add(word, ' ', NULL);
    }
    lexer->script->depth--;
    lexer_close(lexer, ")");
}

/* Reads parentheses that belong to the word before them, if they do. */
static bool read_parentheses(Lexer *lexer, Word *word)
{
    const char *text = word->text->str;
    if (*lexer->at != '(' || !*text)
        return false;
    bool is_array = text[word->text->len - 1] == '=' && word_name_length(text);
    if (!is_array && (lexer->at[1 + strspn(lexer->at + 1, " \t")] == ')' || shell_is_keyword(text)))
        return false;
    lexer->at++;
    if (is_array) {
        flow_variable(lexer->script->flow, text, word_name_length(text))->is_array = true;
        read_array(lexer, word);
        return true;
    }
    /* A pattern such as @(a|b), or in zsh a qualifier, which can hold code. */
    const Word *inside = read_brackets(lexer, '(', ')');
    if (!strchr("@?*+!", text[word->text->len - 1]) || strpbrk(inside->text->str, "e+["))
        flow_restrict_word(inside, &restriction_unknown_quoting);
    word_add(word, '(', NULL);
    word_append(word, inside);
    return true;
}

/* Whether name[subscript]= has been read as far as the bracket. */
static bool is_at_element(const Lexer *lexer, const Word *word)
{
    if (*lexer->at != '[' || word->is_quoted || !word->text->len ||
        word_name_length(word->text->str) != word->text->len)
        return false;
    const char *at = lexer->at + 1;
    for (int open = 1; open && !strchr("\n;", *at); at++)
        open += (*at == '[') - (*at == ']');
    return at[-1] == ']' && at[*at == '+'] == '=';
}

bool lexer_is_at_word(const Lexer *lexer)
{
    return !strchr(WORD_ENDS, *lexer->at) || is_at_process(lexer);
}

Word *lexer_read_word(Lexer *lexer, unsigned hazards)
{
    Word *word = word_new(lexer->script->flow);
    unsigned outer = lexer->hazards;
    hazards |= HAZARD_DESCRIPTOR;
    for (int braces = 0; lexer_is_at_word(lexer) || read_parentheses(lexer, word);) {
        if (!lexer_is_at_word(lexer))
            continue;
        lexer->hazards = hazards | (braces ? HAZARD_BRACES : 0);
        braces += (*lexer->at == '{') - (braces && *lexer->at == '}');
        if (!g_ascii_isdigit(*lexer->at) && !lexer_value_at(lexer, lexer->at))
            hazards &= ~(unsigned)HAZARD_DESCRIPTOR;
        if (is_at_process(lexer))
            read_process(lexer, word);
        else if (is_at_element(lexer, word) && lexer_take(lexer, "["))
            read_subscript(lexer);
        else
            read_unquoted(lexer, word);
    }
    lexer->hazards = outer;
    return word;
}

Word *lexer_expect_document(Lexer *lexer, bool strips_tabs, Value *reader)
{
    Flow *flow = lexer->script->flow;
    Document *document = flow_keep(flow, g_new(Document, 1));
    *document = (Document){lexer_read_word(lexer, 0), strips_tabs, word_new(flow), reader};
    if (word_has_values(document->delimiter))
        lexer_give_up(lexer, "has a place or an expansion in the delimiter of a here-document");
    g_ptr_array_add(lexer->documents, document);
    return document->body;
}

/* Takes the lines up to the delimiter, and that. */
static Word *take_lines(Lexer *lexer, const Document *document)
{
    Word *lines = word_new(lexer->script->flow);
    const GString *delimiter = document->delimiter->text;
    for (bool is_continued = false; *lexer->at;) {
        lexer->at += document->strips_tabs && !is_continued ? strspn(lexer->at, "\t") : 0;
        size_t length = strcspn(lexer->at, "\n"), backslashes = 0;
        bool starts_alike = !strncmp(lexer->at, delimiter->str, delimiter->len);
        if (starts_alike && length == delimiter->len && !is_continued) {
            lexer->at += length + (lexer->at[length] != '\0');
            break;
        }
        /* Some shells end the document at such a line. */
        lexer->script->is_uncertain |=
            starts_alike && (length == delimiter->len || lexer->at[delimiter->len] == ')');
        while (backslashes < length && lexer->at[length - 1 - backslashes] == '\\')
            backslashes++;
        is_continued = backslashes % 2 && !document->delimiter->is_quoted;
        for (length += lexer->at[length] != '\0'; length; length--, lexer->at++)
            word_add(lines, *lexer->at, lexer_value_at(lexer, lexer->at));
    }
    return lines;
}

static void read_document(Lexer *lexer, const Document *document)
{
    Lexer inner = lexer_start(lexer->script, take_lines(lexer, document), lexer->input);
    inner.needs_variable = lexer->needs_variable || lexer->delimiter;
    inner.delimiter = document->delimiter->text->str;
    inner.strips_tabs = document->strips_tabs;
    bool needs_variable = inner.needs_variable;
    while (*inner.at) {
        if (document->delimiter->is_quoted) {
            lexer_take_text(&inner, document->body, QUOTING_QUOTED_DOCUMENT);
            continue;
        }
        read_expanding(&inner, document->body, QUOTING_DOCUMENT, "$`");
        inner.needs_variable = true;
        read_expansion(&inner, document->body, QUOTING_DOCUMENT);
        inner.needs_variable = needs_variable;
    }
    flow_connect_word(document->reader, document->body, false);
}

void lexer_skip(Lexer *lexer, bool lines)
{
    if (lexer->at != lexer->blank_end)
        lexer->code_end = lexer->at;
    for (;;) {
        lexer->at += strspn(lexer->at, " \t");
        if (*lexer->at == '#') {
            for (Word *comment = word_new(lexer->script->flow); !strchr("\n", *lexer->at);)
                lexer_take_text(lexer, comment, QUOTING_COMMENT);
        } else if (lines && lexer_take(lexer, "\n")) {
            for (guint i = 0; i < lexer->documents->len; i++)
                read_document(lexer, lexer->documents->pdata[i]);
            g_ptr_array_set_size(lexer->documents, 0);
        } else if (!lexer_take(lexer, "\\\n")) {
            break;
        }
    }
    lexer->blank_end = lexer->at;
}

/* NOLINTEND(misc-no-recursion) */
