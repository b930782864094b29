#include "io/formats/canonical.h"

#include "base/command.h"
#include "io/formats/flow.h"

/* The deepest nesting that is followed. A judgement: far beyond real commands, and safe for the
 * stack. */
#define DEEPEST 16
#define PLAIN_PUNCTUATION "_-./:=+,@%"

/* A word is spelled in two ways at once. Quoted characters get a backslash: all of them in strict,
 * and in loose only those that are special. Expansions are copied, behind a " if they are quoted.
 */
typedef struct {
    GString *strict;
    GString *loose;
    bool has_quotes;
    bool has_empty_quotes;
    bool has_text;     /* so it is a word even if its expansions are empty */
    bool has_special;  /* an unquoted expansion or pattern */
    bool needs_strict; /* even plain characters can mean something in it */
    bool is_after_tilde;
} WordForms;

typedef struct {
    const char *at;
    GPtrArray *variables; /* the values of brim_1 and so on */
    size_t used;
    bool in_backquotes;
    bool has_condition;  /* [[ ]] */
    bool has_expression; /* =~ */
    int depth;
} Scanner;

static void add_both(WordForms *word, const char *text, size_t length)
{
    g_string_append_len(word->strict, text, (gssize)length);
    g_string_append_len(word->loose, text, (gssize)length);
}

static bool is_plain(char c)
{
    return g_ascii_isalnum(c) || c & 0x80 || strchr(PLAIN_PUNCTUATION, c);
}

static void add_quoted(WordForms *word, char c)
{
    word->has_quotes = word->has_text = true;
    word->needs_strict |= word->is_after_tilde;
    g_string_append_c(g_string_append_c(word->strict, '\\'), c);
    g_string_append_c(g_string_append(word->loose, is_plain(c) ? "" : "\\"), c);
}

static void add_unquoted(WordForms *word, char c)
{
    word->has_text = true;
    word->has_special |= !is_plain(c);
    word->needs_strict |= c == '{' || c == '[' || (c == '~' && strchr(word->loose->str, '='));
    word->is_after_tilde = c == '~' || (word->is_after_tilde && c != '/');
    add_both(word, &c, 1);
}

/* All of these return false at anything whose meaning they cannot be sure of. */

static bool scan_variable(Scanner *scanner, WordForms *word)
{
    char name[40];
    g_snprintf(name, sizeof name, "${" SHELL_VARIABLE_PREFIX "%zu}", scanner->used + 1);
    if (scanner->used == scanner->variables->len || !g_str_has_prefix(scanner->at, name))
        return false;
    scanner->at += strlen(name);
    for (const char *at = scanner->variables->pdata[scanner->used++]; *at; at++)
        add_quoted(word, *at);
    return true;
}

/* Copies $name, ${...} or $((...)), where that has no quotes in it. */
static bool scan_simple_expansion(Scanner *scanner, WordForms *word)
{
    const char *at = scanner->at + 1;
    size_t length = word_name_length(at);
    if (*at == '{' || *at == '(') {
        length = strcspn(at, *at == '{' ? "}'\"\\`$" : ")'\"\\`");
        if (*at == '{'
                ? at[length] != '}'
                : at[length] != ')' || at[length + 1] != ')' || memchr(at + 2, '(', length - 2))
            return false;
        length += *at == '{' ? 1 : 2;
    } else if (!length && *at && strchr(G_CSET_DIGITS "@*#?$!-", *at)) {
        length = 1;
    } else if (!length) {
        return false;
    }
    /* zsh reads on after a name, in $name:h or $name[1]. */
    if (at[length] == '[' || (at[length] == ':' && g_ascii_isalpha(at[length + 1])))
        return false;
    add_both(word, scanner->at, length + 1);
    add_both(word, "'", 1);
    scanner->at = at + length;
    return true;
}

/* NOLINTBEGIN(misc-no-recursion): bounded by DEEPEST */

static bool scan_commands(Scanner *scanner, GString *out, char closer);

static bool scan_expansion(Scanner *scanner, WordForms *word, bool is_quoted)
{
    if (is_quoted && scan_variable(scanner, word))
        return true;
    word->has_special = true;
    word->needs_strict |= word->is_after_tilde;
    add_both(word, "\"", is_quoted);
    bool is_backquote = *scanner->at == '`';
    if (!is_backquote && (scanner->at[1] != '(' || scanner->at[2] == '('))
        return scan_simple_expansion(scanner, word);
    if (is_backquote && scanner->in_backquotes)
        return false;
    scanner->at += is_backquote ? 1 : 2;
    const char *end = is_backquote ? scanner->at + strcspn(scanner->at, "`\\") : NULL;
    scanner->in_backquotes |= is_backquote;
    g_autoptr(GString) inside = g_string_new("$(");
    bool is_sound = scan_commands(scanner, inside, is_backquote ? '`' : ')');
    scanner->in_backquotes &= !is_backquote;
    g_string_append_c(inside, ')');
    add_both(word, inside->str, inside->len);
    return is_sound && (!end || scanner->at == end + 1);
}

static bool scan_double_quotes(Scanner *scanner, WordForms *word)
{
    word->has_quotes = true;
    for (scanner->at++; *scanner->at != '"';) {
        const char *at = scanner->at;
        if (!*at || (at[0] == '\\' && at[1] == '\n'))
            return false;
        if (*at == '`' || (*at == '$' && !strchr("\" ", at[1]))) {
            if (!scan_expansion(scanner, word, true))
                return false;
            continue;
        }
        at += at[0] == '\\' && at[1] && strchr("$`\\\"", at[1]);
        add_quoted(word, *at);
        scanner->at = at + 1;
    }
    scanner->at++;
    return true;
}

static bool scan_part(Scanner *scanner, WordForms *word)
{
    const char *at = scanner->at;
    if (*at == '"')
        return scan_double_quotes(scanner, word);
    if (*at == '\'' || (at[0] == '$' && at[1] == '\'')) {
        const char *start = strchr(at, '\'') + 1, *end = strchr(start, '\'');
        if (!end || (*at == '$' && end[-1] == '\\'))
            return false;
        word->has_quotes = true;
        add_both(word, at, *at == '$' ? (size_t)(end + 1 - at) : 0);
        for (; *at != '$' && start < end; start++)
            add_quoted(word, *start);
        scanner->at = end + 1;
        return true;
    }
    if (*at == '$' || *at == '`')
        return scan_expansion(scanner, word, false);
    /* A joblog's reader has dropped the space after a backslash at the end. */
    if (*at == '\\')
        add_quoted(word, (char)(at[1] ? at[1] : ' '));
    else
        add_unquoted(word, *at);
    scanner->at += *at == '\\' && at[1] ? 2 : 1;
    return at[0] != '\\' || at[1] != '\n';
}

static bool is_assignment(const char *text)
{
    text += word_name_length(text);
    return text[*text == '+'] == '=';
}

/* Whether quoting its plain characters changes what the word is. */
static bool is_sensitive(const Scanner *scanner, const WordForms *word, bool has_program)
{
    const char *text = word->loose->str;
    bool hides_assignment = is_assignment(text) && !is_assignment(word->strict->str);
    return word->needs_strict || (word->has_empty_quotes && word->has_special) ||
           scanner->has_expression || *text == '=' || (scanner->has_condition && *text == '-') ||
           shell_is_keyword(text) || (hides_assignment && (!has_program || word->has_special)) ||
           (!has_program && g_str_equal(text, "time")) ||
           (*text && !text[strspn(text, G_CSET_DIGITS)] &&
            (*scanner->at == '<' || *scanner->at == '>'));
}

static bool scan_word(Scanner *scanner, GString *out, char closer, bool *has_program)
{
    g_autoptr(GString) strict = g_string_new("");
    g_autoptr(GString) loose = g_string_new("");
    WordForms word = {.strict = strict, .loose = loose};
    while (!strchr(" \t\n;&|<>()", *scanner->at) && *scanner->at != closer) {
        size_t before = strict->len;
        if (!scan_part(scanner, &word))
            return false;
        word.has_empty_quotes |= strict->len == before;
        g_string_append(strict, strict->len == before ? "''" : "");
    }
    g_string_append(out, word.has_quotes && is_sensitive(scanner, &word, *has_program)
                             ? strict->str
                             : loose->str);
    g_string_append(out, word.has_quotes && !word.has_text ? "''" : "");
    scanner->has_condition |= g_str_equal(strict->str, "[[");
    scanner->has_expression |= g_str_equal(strict->str, "=~");
    *has_program =
        *has_program ||
        (is_plain(*loose->str) && !is_assignment(loose->str) && !shell_is_keyword(loose->str) &&
         !g_str_equal(loose->str, "time") && *loose->str != '-' && !g_ascii_isdigit(*loose->str));
    /* The patterns of case have parentheses that do not match. */
    return !(scanner->depth > 1 && g_str_equal(strict->str, "case"));
}

static bool scan_commands(Scanner *scanner, GString *out, char closer)
{
    bool is_sound = ++scanner->depth < DEEPEST, has_program = false, is_target = false;
    for (int open = 0; is_sound && *scanner->at && (open || *scanner->at != closer);) {
        const char *at = scanner->at;
        if (*at == ' ' || *at == '\t') {
            scanner->at += strspn(at, " \t");
            g_string_append(out, *scanner->at ? " " : "");
        } else if (g_str_has_prefix(at, "<<<")) {
            g_string_append(out, "<<<");
            scanner->at += 3;
            is_target = true;
        } else if (*at == '#' && !strchr(at, '\n') && scanner->depth == 1 && at[-1] == ' ') {
            scanner->at += strlen(at);
            g_string_append(out, at);
        } else if (strchr("#\n;&|<>()", *at)) {
            is_sound = *at != '#' && !g_str_has_prefix(at, "<<") && !g_str_has_prefix(at, "((") &&
                       (*at != '(' || !out->len || strchr(" \n;&|<>(", out->str[out->len - 1]));
            open += (*at == '(') - (open && *at == ')');
            is_target = *at == '<' || *at == '>' || (is_target && strchr("&|", *at));
            has_program &= is_target;
            g_string_append_c(out, *scanner->at++);
        } else {
            bool ignored = has_program;
            is_sound = scan_word(scanner, out, closer, is_target ? &ignored : &has_program);
            is_target = false;
        }
    }
    scanner->depth--;
    is_sound &= *scanner->at == closer;
    scanner->at += is_sound && closer;
    return is_sound;
}

/* NOLINTEND(misc-no-recursion) */

/* Takes "brim_1='...'; " as g_shell_quote writes it. */
static bool take_assignment(Scanner *scanner)
{
    char start[40];
    g_snprintf(start, sizeof start, SHELL_VARIABLE_PREFIX "%u='", scanner->variables->len + 1);
    if (!g_str_has_prefix(scanner->at, start))
        return false;
    g_autoptr(GString) value = g_string_new("");
    const char *at = scanner->at + strlen(start);
    for (; *at && (*at != '\'' || g_str_has_prefix(at, "'\\''")); at += *at == '\'' ? 4 : 1)
        g_string_append_c(value, *at);
    if (!g_str_has_prefix(at, "'; "))
        return false;
    scanner->at = at + 3;
    g_ptr_array_add(scanner->variables, g_strdup(value->str));
    return true;
}

GString *canonical_command(const char *line)
{
    /* The space before it lets the scanner look one character back. */
    g_autofree char *text = g_strconcat(" ", line + strspn(line, " \t\n"), NULL);
    /* Blanks at the end count only in quotes or after a backslash. */
    g_strchomp(text + 1);
    g_autoptr(GPtrArray) variables = g_ptr_array_new_with_free_func(g_free);
    Scanner scanner = {.at = text + 1, .variables = variables};
    while (g_str_has_prefix(scanner.at, SHELL_VARIABLE_PREFIX) && take_assignment(&scanner))
        continue;
    GString *out = g_string_new(" ");
    if (scan_commands(&scanner, out, '\0') && scanner.used == variables->len &&
        !(variables->len && strstr(out->str, "$" SHELL_VARIABLE_PREFIX)) &&
        !(variables->len && strstr(out->str, "{" SHELL_VARIABLE_PREFIX)))
        return out;
    return g_string_append(g_string_assign(out, "!"), text);
}
