#include "io/formats/program_text.h"

#define DELIMITERS "/|,:@%#!=+~^_"

static const Restriction *keep(Flow *flow, Restriction restriction)
{
    return flow_keep(flow, g_memdup2(&restriction, sizeof restriction));
}

/* The delimiter of the s/// that starts here, or NUL. */
static char substitution_at(const char *text, const char *at)
{
    bool starts = (*at == 's' || *at == 'y') && (at == text || !g_ascii_isalpha(at[-1]));
    bool is_delimiter = starts && at[1] && strchr(DELIMITERS, at[1]);
    const char *middle = is_delimiter ? strchr(at + 2, at[1]) : NULL;
    return (char)(middle && strchr(middle + 1, at[1]) ? at[1] : '\0');
}

/* The string or pattern that a position is in. */
typedef struct {
    char closer;
    int left; /* how many of them are still to come */
} Enclosure;

/* Moves past one character, or the two that belong together. */
static const char *advance(Enclosure *enclosure, const char *text, const char *at,
                           const char *openers)
{
    if (*at == '\\' && at[1] && at[1] != WORD_VALUE)
        return at + 2;
    if (enclosure->left) {
        enclosure->left -= *at == enclosure->closer;
    } else if (substitution_at(text, at) && (!strchr(openers, '"') || !strchr("_=,:+", at[1]))) {
        *enclosure = (Enclosure){at[1], 2};
        return at + 2;
    } else if (strchr(openers, *at) && strchr(at + 1, *at)) {
        /* After an operand, a slash divides. */
        const char *before = at;
        while (before > text && before[-1] == ' ')
            before--;
        bool divides = *at == '/' && before == at && at > text &&
                       (g_ascii_isalnum(at[-1]) || strchr(")]\001", at[-1]));
        *enclosure = (Enclosure){*at, !divides};
    }
    return at + 1;
}

void program_text_restrict(Flow *flow, const Word *text, const char *advice)
{
    Restriction words = {.allowed = ALLOW_WORDS, .place = "in a program's text", .advice = advice};
    Restriction name = words;
    name.allowed = ALLOW_NAME;
    name.if_derived = keep(flow, words);
    const Restriction *outside = keep(flow, name);
    Enclosure enclosure = {0};
    for (const char *start = text->text->str, *at = start; *at;) {
        Value *value = word_value(text, (size_t)(at - start));
        if (value && enclosure.left) {
            words.denied = flow_keep(flow, g_strndup(&enclosure.closer, 1));
            flow_restrict(value, keep(flow, words));
        } else {
            flow_restrict(value, outside);
        }
        at = advance(&enclosure, start, at, "'\"/");
    }
}

void program_text_restrict_sed(Flow *flow, const Word *text)
{
    static const char advice[] = "use perl, as in X={} perl -pe 's/old/$ENV{X}/'";
    static const Restriction address = {.allowed = ALLOW_PLAIN,
                                        .place = "in a command of sed",
                                        .advice = advice,
                                        .denied = "ewWrR"};
    Restriction literal = {.allowed = ALLOW_ALL, .place = "in the text of sed", .advice = advice};
    Enclosure enclosure = {0};
    bool is_to_line_end = false; /* after a command that takes text or a file's name */
    for (const char *start = text->text->str, *at = start; *at;) {
        Value *value = word_value(text, (size_t)(at - start));
        if (value && (enclosure.left || is_to_line_end)) {
            const char closer[] = {enclosure.closer, '\0'};
            literal.denied =
                flow_keep(flow, g_strconcat("\\\n", enclosure.left ? "&[" : NULL, closer, NULL));
            flow_restrict(value, keep(flow, literal));
        } else {
            flow_restrict(value, &address);
        }
        is_to_line_end = is_to_line_end ? *at != '\n' : !enclosure.left && strchr("aicrRwW", *at);
        if (is_to_line_end)
            at += 1 + (at[0] == '\\' && at[1] == '\n');
        else
            at = advance(&enclosure, start, at, "/");
    }
}
