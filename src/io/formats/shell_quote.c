#include "io/formats/shell_quote.h"

#include "base/command.h"
#include "io/formats/restriction.h"

bool shell_is_keyword(const char *word)
{
    return command_word_in(word, " if then else elif fi for select while until do done case esac "
                                 "in function coproc foreach end repeat ");
}

static bool meets_hazard(const char *text, unsigned hazards)
{
    return (hazards & HAZARD_AFTER_NAME && (g_ascii_isalnum(*text) || strchr("_:[", *text))) ||
           (hazards & HAZARD_DESCRIPTOR && !text[strspn(text, G_CSET_DIGITS)]) ||
           (hazards & HAZARD_BRACES && (strchr(text, ',') || strstr(text, ".."))) ||
           (hazards & HAZARD_KEYWORD && shell_is_keyword(text)) ||
           (hazards & HAZARD_OPERATOR && *text == '-' && g_ascii_isalpha(text[1])) ||
           (hazards & (HAZARD_SUFFIX | HAZARD_REPLACEMENT) && *text == '%') ||
           (hazards & HAZARD_REPLACEMENT && strchr(text, '/'));
}

static bool breaks_document(const char *text, const ShellContext *context)
{
    bool has_lines = strchr(text, '\n');
    if (!context->delimiter || (!has_lines && !context->may_be_delimiter && *text != '\t'))
        return false;
    g_auto(GStrv) lines = g_strsplit(*text ? text : "\n", "\n", -1);
    for (size_t i = 0; lines[i]; i++) {
        bool is_whole = context->is_whole_line || (i && lines[i + 1]);
        /* Inside $( ), bash also ends a document at the delimiter with a parenthesis after it. */
        if ((context->strips_tabs && *lines[i] == '\t') ||
            (g_str_has_prefix(lines[i], context->delimiter) && !command_word_is_plain(lines[i])) ||
            (is_whole ? g_str_equal(lines[i], context->delimiter)
                      : strstr(context->delimiter, lines[i]) != NULL))
            return true;
    }
    return false;
}

/* It uses no backslash, which shells such as fish read in their own way. */
static void append_in_single_quotes(GString *script, const char *text)
{
    for (; *text; text++)
        g_string_append_len(script, *text == '\'' ? "'\"'\"'" : text, *text == '\'' ? 5 : 1);
}

static void append_literal(GString *script, const char *text, Quoting quoting, bool is_hazard)
{
    static const char *const switches[][2] = {[QUOTING_NONE] = {"'", "'"},
                                              [QUOTING_SINGLE] = {"", ""},
                                              [QUOTING_DOUBLE] = {"\"'", "'\""},
                                              [QUOTING_ANSI] = {"''", "'$'"}};
    bool is_safe =
        quoting == QUOTING_DOUBLE
            ? !strpbrk(text, "$`\"\\!")
            : quoting == QUOTING_NONE && restriction_allows(&restriction_unknown_quoting, text);
    if (quoting == QUOTING_COMMENT || (is_safe && !is_hazard)) {
        g_string_append(script, text);
    } else if (quoting == QUOTING_DOCUMENT) {
        for (; *text; text++)
            g_string_append_c(g_string_append(script, strchr("$`\\", *text) ? "\\" : ""), *text);
    } else {
        append_in_single_quotes(g_string_append(script, switches[quoting][0]), text);
        g_string_append(script, switches[quoting][1]);
    }
}

static void append_variable(GString *script, const char *text, Quoting quoting,
                            ShellVariables *variables)
{
    char name[32];
    g_snprintf(name, sizeof name, SHELL_VARIABLE_PREFIX "%zu", ++variables->count);
    g_autofree char *quoted = g_shell_quote(text);
    g_string_append_c(g_string_append(variables->text, name), '=');
    g_string_append(g_string_append(variables->text, quoted), "; ");
    const char *before = "\"${", *after = "}\"";
    if (quoting == QUOTING_DOUBLE || quoting == QUOTING_DOCUMENT) {
        before = "${";
        after = "}";
    } else if (quoting == QUOTING_SINGLE || quoting == QUOTING_ANSI) {
        before = "'\"${";
        after = quoting == QUOTING_ANSI ? "}\"$'" : "}\"'";
    }
    g_string_append(g_string_append(g_string_append(script, before), name), after);
}

bool shell_quote(GString *script, const char *text, const ShellContext *context,
                 ShellVariables *variables)
{
    Quoting quoting = context->quoting;
    bool is_verbatim = quoting == QUOTING_QUOTED_DOCUMENT || quoting == QUOTING_UNKNOWN;
    bool breaks = breaks_document(text, context), is_hazard = meets_hazard(text, context->hazards);
    if (!breaks && (is_verbatim || (!is_hazard && command_word_is_plain(text))))
        g_string_append(script, text);
    else if (context->has_variables && !is_verbatim)
        append_variable(script, text, quoting, variables);
    else if (breaks || (is_hazard && quoting == QUOTING_DOCUMENT))
        return false;
    else
        append_literal(script, text, quoting, is_hazard);
    return true;
}
