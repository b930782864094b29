#include "io/formats/place.h"

#include <libgen.h>
#include <stdlib.h>

#include "base/command.h"

/* The most bytes between a place's braces. A judgement, far above any heading or pattern. */
#define LONGEST_PLACE 256

typedef enum {
    TAKES_NOTHING,
    TAKES_TEXT,
    TAKES_RANGE,       /* FROM, or FROM:LENGTH */
    TAKES_PATTERN,     /* a regular expression */
    TAKES_REPLACEMENT, /* PATTERN/TEXT */
} EditOperand;

struct PlaceEdit {
    const char *sign;
    char *(*apply)(const Place *place, const char *argument);
    int count; /* of extensions, or of matches, where -1 is all */
    EditOperand operand;
    const char *before, *after; /* go around the pattern */
};

/* The dot that starts the last count extensions, or NULL. That of a hidden file is none. */
static const char *find_extensions(const char *path, int count)
{
    const char *name = command_base_name(path);
    for (const char *at = name + strlen(name); count && at > name; at--)
        if (*at == '.' && !--count)
            return at;
    return NULL;
}

static char *without_extensions(const Place *place, const char *path)
{
    const char *dot = find_extensions(path, place->edit->count);
    return dot ? g_strndup(path, (size_t)(dot - path)) : g_strdup(path);
}

static char *base_name(const Place *place, const char *path)
{
    return without_extensions(place, command_base_name(path));
}

static char *extensions(const Place *place, const char *path)
{
    const char *dot = find_extensions(path, place->edit->count);
    return g_strdup(dot ? dot + 1 : "");
}

static char *folder(const Place *place G_GNUC_UNUSED, const char *path)
{
    g_autofree char *copy = g_strdup(path);
    return g_strdup(dirname(copy));
}

static char *before_base_name(const Place *place G_GNUC_UNUSED, const char *path)
{
    const char *slash = strrchr(path, '/');
    return g_strndup(path, slash ? (size_t)(slash - path) : 0);
}

static char *or_default(const Place *place, const char *argument)
{
    return g_strdup(*argument ? argument : place->operand);
}

static char *substring(const Place *place, const char *argument)
{
    char *rest;
    size_t from = strtoul(place->operand, &rest, 10), length = strlen(argument);
    size_t most = *rest ? strtoul(rest + 1, NULL, 10) : length;
    return g_strndup(argument + MIN(from, length), MIN(most, length));
}

static gboolean put_match(const GMatchInfo *match, GString *result, void *data)
{
    const Place *place = data;
    g_autofree char *text = g_match_info_fetch(match, 0);
    char sign = *place->edit->sign;
    g_autofree char *changed = sign == '^'   ? g_ascii_strup(text, -1)
                               : sign == ',' ? g_ascii_strdown(text, -1)
                                             : g_strdup(place->operand);
    g_string_append(result, changed);
    return place->edit->count == 1;
}

static char *replace(const Place *place, const char *argument)
{
    char *result =
        g_regex_replace_eval(place->pattern, argument, -1, 0, 0, put_match, (Place *)place, NULL);
    return result ? result : g_strdup(argument);
}

/* All but the first BASIC_EDITS need --plus. Of two signs that start alike, the longer is first. */
#define BASIC_EDITS 5
static const PlaceEdit edits[] = {
    {"", without_extensions, .count = 0},
    {".", without_extensions, .count = 1},
    {"/", base_name, .count = 0},
    {"/.", base_name, .count = 1},
    {"//", folder, .count = 0},
    {"..", without_extensions, .count = 2},
    {"...", without_extensions, .count = 3},
    {"/..", base_name, .count = 2},
    {"/...", base_name, .count = 3},
    {"+/", before_base_name, .count = 0},
    {"+.", extensions, .count = 1},
    {"+..", extensions, .count = 2},
    {"+...", extensions, .count = 3},
    {":-", or_default, .operand = TAKES_TEXT},
    {":", substring, .operand = TAKES_RANGE},
    {"##", replace, 1, TAKES_PATTERN, "^(?:", ")"},
    {"#", replace, 1, TAKES_PATTERN, "^(?U:", ")"},
    {"%%", replace, 1, TAKES_PATTERN, "(?:", ")\\z"},
    {"%", replace, 1, TAKES_PATTERN, "^.*\\K(?:", ")\\z"},
    {"/#", replace, 1, TAKES_REPLACEMENT, "^(?:", ")"},
    {"/%", replace, 1, TAKES_REPLACEMENT, "(?:", ")\\z"},
    {"//", replace, -1, TAKES_REPLACEMENT, "", ""},
    {"/", replace, 1, TAKES_REPLACEMENT, "", ""},
    {"^^", replace, -1, TAKES_PATTERN, "", ""},
    {"^", replace, 1, TAKES_PATTERN, "^(?:", ")"},
    {",,", replace, -1, TAKES_PATTERN, "", ""},
    {",", replace, 1, TAKES_PATTERN, "^(?:", ")"},
};

static bool fits(EditOperand operand, const char *text)
{
    switch (operand) {
    case TAKES_NOTHING:
        return !*text;
    case TAKES_RANGE:
        return g_regex_match_simple("^[0-9]+(:[0-9]+)?$", text, G_REGEX_RAW, 0);
    case TAKES_REPLACEMENT:
        return *text != '/' && strchr(text, '/');
    default:
        return *text;
    }
}

static const PlaceEdit *find_edit(const PlaceSyntax *syntax, const char *text)
{
    for (size_t i = 0; i < (syntax->has_plus ? G_N_ELEMENTS(edits) : BASIC_EDITS); i++)
        if (g_str_has_prefix(text, edits[i].sign) &&
            fits(edits[i].operand, text + strlen(edits[i].sign)))
            return &edits[i];
    return NULL;
}

static bool take_operand(Place *place, const char *text, GError **error)
{
    const PlaceEdit *edit = place->edit;
    text += strlen(edit->sign);
    if (!edit->before) {
        place->operand = g_strdup(text);
        return true;
    }
    size_t length = strcspn(text, edit->operand == TAKES_REPLACEMENT ? "/" : "");
    place->operand = g_strdup(text + length + (text[length] != '\0'));
    g_autofree char *pattern =
        g_strdup_printf("%s%.*s%s", edit->before, (int)length, text, edit->after);
    place->pattern = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    return place->pattern ||
           error_set(error, ERROR_USAGE,
                     "in {%s%s}, '%.*s' is no regular expression; any text is .* there", edit->sign,
                     text, (int)length, text);
}

/* People retype a heading in another case, and with _ for a blank. */
static int folded(char letter)
{
    return letter == ' ' || letter == '-' ? '_' : g_ascii_tolower(letter);
}

/* The length of the heading if the text starts with it, else 0. */
static size_t match_heading(const char *text, const char *heading, bool is_exact)
{
    heading += is_exact ? 0 : strspn(heading, "# ");
    size_t length = 0;
    for (; heading[length]; length++)
        if (is_exact ? text[length] != heading[length]
                     : folded(text[length]) != folded(heading[length]))
            return 0;
    return length;
}

/* Sets the column with the longest heading that an edit follows, and that heading's length. */
static bool find_heading(const PlaceSyntax *syntax, const char *text, Place *place, size_t *length,
                         GError **error)
{
    size_t best = 0;
    bool is_shared = false;
    for (size_t i = 0; syntax->headings && i < 2 * syntax->columns; i++) {
        bool is_exact = i % 2;
        size_t matched = match_heading(text, syntax->headings[i / 2], is_exact);
        size_t rank = 2 * matched + is_exact;
        if (!matched || rank < best || !find_edit(syntax, text + matched))
            continue;
        is_shared = rank == best;
        best = rank;
        place->column = (int)(i / 2) + 1;
    }
    *length = best / 2;
    return !is_shared ||
           error_set(error, ERROR_USAGE,
                     "two columns have the heading of {%s}; name one by its number, such as {%d}",
                     text, place->column);
}

static bool has_heading(const PlaceSyntax *syntax, const char *text)
{
    for (size_t i = 0; syntax->headings && i < syntax->columns; i++)
        if (match_heading(text, syntax->headings[i], false) == strlen(text))
            return true;
    return false;
}

/* Sets the column whose number starts the text. Returns the number's length, or 0. */
static size_t find_position(const PlaceSyntax *syntax, const char *text, Place *place)
{
    if (!g_ascii_isdigit(text[*text == '-']))
        return 0;
    char *rest;
    size_t position = strtoul(text + (*text == '-'), &rest, 10);
    if (!position || position > MIN(syntax->columns * MAX(syntax->records, 1), G_MAXINT) ||
        !(find_edit(syntax, rest) || g_str_equal(rest, "#")))
        return 0;
    place->column = *text == '-' ? -(int)position : (int)position;
    return (size_t)(rest - text);
}

static bool read_inside(const PlaceSyntax *syntax, const char *text, Place *place, GError **error)
{
    size_t used = find_position(syntax, text, place);
    if (g_str_equal(text + used, "#") || (syntax->has_plus && command_word_in(text, " 0# ## "))) {
        place->kind = !text[used + 1] ? PLACE_NUMBER
                      : *text == '0'  ? PLACE_PADDED_NUMBER
                                      : PLACE_TOTAL;
    } else if (g_str_equal(text, "%")) {
        place->kind = PLACE_SLOT;
    } else if (g_str_equal(text, "cpus") && !has_heading(syntax, text)) {
        place->kind = PLACE_CPUS;
    } else {
        if (!used && !find_heading(syntax, text, place, &used, error))
            return false;
        place->edit = find_edit(syntax, text + used);
        if (!place->edit || !syntax->columns || (syntax->mark && !*text))
            return true;
        if (!take_operand(place, text + used, error))
            return false;
    }
    place->length = strlen(text) + 2;
    return true;
}

bool place_read(const PlaceSyntax *syntax, const char *word, const char *at, Place *place,
                GError **error)
{
    *place = (Place){0};
    if (*at == '{' && at > word && at[-1] == '$')
        return true;
    if (syntax->mark && syntax->columns && g_str_has_prefix(at, syntax->mark)) {
        *place = (Place){.length = strlen(syntax->mark), .edit = edits};
        return true;
    }
    const char *end = *at == '{' ? memchr(at, '}', strnlen(at, LONGEST_PLACE)) : NULL;
    g_autofree char *inside = end ? g_strndup(at + 1, (size_t)(end - at) - 1) : NULL;
    return !inside || read_inside(syntax, inside, place, error);
}

void place_clear(Place *place)
{
    g_clear_pointer(&place->operand, g_free);
    g_clear_pointer(&place->pattern, g_regex_unref);
}

char *place_edit(const Place *place, const char *argument)
{
    return place->edit->apply(place, argument);
}

bool place_is_named(const char *word, const char *heading)
{
    for (const char *at = word; (at = strchr(at, '{')); at++) {
        if (at > word && at[-1] == '$')
            continue;
        size_t length = heading ? match_heading(at + 1, heading, false) : 0;
        if (heading ? length && at[length + 1] && strchr("}./+:#%^,", at[length + 1]) &&
                          heading[strspn(heading, G_CSET_DIGITS "-./")]
                    : g_ascii_isalpha(at[1]) || at[1] & 0x80)
            return true;
    }
    return false;
}
