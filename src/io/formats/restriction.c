#include "io/formats/restriction.h"

#include "base/command.h"

const Restriction restriction_variable = {
    .allowed = ALLOW_NO_SUBSTITUTION,
    .place = "where the shell may evaluate it as a number or a variable",
    .advice = "leave that argument out, or compute with a program such as expr"};

const Restriction restriction_arithmetic = {
    .allowed = ALLOW_NUMBER,
    .place = "in arithmetic",
    .advice = "to compute with other text, pass it to a program, as in expr {} + 1",
    .if_derived = &restriction_variable};

const Restriction restriction_subscript = {.allowed = ALLOW_NAME,
                                           .place = "in a variable's name or subscript",
                                           .advice =
                                               "to look other text up, use case {} in ... esac",
                                           .if_derived = &restriction_variable};

const Restriction restriction_unknown_quoting = {
    .allowed = ALLOW_PLAIN,
    .place = "in shell code whose quoting is not certain",
    .advice = "pass it as a parameter, as in sh -c 'echo \"$1\"' sh {}"};

const Restriction restriction_fed_code = {
    .allowed = ALLOW_PLAIN,
    .place = "in text that is then run as code",
    .advice = "pass it as a parameter, as in sh -c 'echo \"$1\"' sh {}"};

/* Bytes beyond ASCII count as letters. */
static bool has_only(const char *text, const char *punctuation)
{
    while (*text && (g_ascii_isalnum(*text) || *text & 0x80 || strchr(punctuation, *text)))
        text++;
    return !*text;
}

static bool is_number(const char *text)
{
    text += *text == '-' || *text == '+';
    return g_ascii_isdigit(text[*text == '.']) &&
           !text[strspn(text, G_CSET_DIGITS ".abcdefxABCDEFX")];
}

static bool has_substitution(const char *text)
{
    for (const char *at = text; *at; at++)
        if (*at == '`' || (at[1] == '(' && strchr("$<>=", *at)) || (*at == '$' && at[1] == '{'))
            return true;
    return false;
}

static bool is_allowed(Allowed allowed, const char *text)
{
    switch (allowed) {
    case ALLOW_NUMBER:
        return is_number(text);
    case ALLOW_NAME:
        return *text && has_only(text, "_.-+");
    case ALLOW_PLAIN:
        return *text && *text != '=' && has_only(text, "_.-+/:=,@%");
    case ALLOW_WORDS:
        return has_only(text, "_.-+/:=,@% ");
    case ALLOW_PROGRAM:
        return command_word_is_plain(text) || g_file_test(text, G_FILE_TEST_IS_EXECUTABLE);
    case ALLOW_NO_SUBSTITUTION:
        return !has_substitution(text);
    default:
        return true;
    }
}

bool restriction_allows(const Restriction *restriction, const char *text)
{
    return is_allowed(restriction->allowed, text) &&
           !(restriction->denied && strpbrk(text, restriction->denied)) &&
           !(restriction->denied_text && strstr(text, restriction->denied_text));
}

char *restriction_explain(const Restriction *restriction, const char *text)
{
    static const char *const takes[] = {
        [ALLOW_NUMBER] = "only a number",
        [ALLOW_NAME] = "only letters, digits and _.-+",
        [ALLOW_PLAIN] = "only letters, digits and _.-+/:=,@%",
        [ALLOW_WORDS] = "only letters, digits, spaces and _.-+/:=,@%",
        [ALLOW_PROGRAM] = "only a program's name",
        [ALLOW_NO_SUBSTITUTION] = "no $( ), ${ }, <( ) or backquote",
    };
    if (!is_allowed(restriction->allowed, text))
        return g_strdup_printf("%s, which takes %s; %s", restriction->place,
                               takes[restriction->allowed], restriction->advice);
    const char *found = restriction->denied ? strpbrk(text, restriction->denied) : NULL;
    g_autofree char *denied = found ? g_strndup(found, 1) : g_strdup(restriction->denied_text);
    g_autofree char *shown = command_line((const char *const[]){denied, NULL});
    return g_strdup_printf("%s, which takes no %s; %s", restriction->place, shown,
                           restriction->advice);
}
