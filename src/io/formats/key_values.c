#include "io/formats/key_values.h"

#include <math.h>

#include "io/formats/text.h"

#define BLANKS " \t"

/* 0 unless text starts with KEY=. */
static size_t key_length(const char *text)
{
    size_t length = 0;
    while (g_ascii_isalnum(text[length]) || (text[length] && strchr("_.-", text[length])))
        length++;
    return text[length] == '=' ? length : 0;
}

/* The blank before the next key, or the end of text. */
static char *next_gap(char *text)
{
    while (*(text += strcspn(text, BLANKS)) && !key_length(text + 1))
        text++;
    return text;
}

/* NULL unless the value is in quotes. */
static char *closing_quote(char *value)
{
    char *end = *value == '"' || *value == '\'' ? value : NULL;
    while (end && (end = strchr(end + 1, *value)) && !strchr(BLANKS, end[1]))
        continue;
    return end;
}

void key_values_split(KeyValues *pairs, char *text)
{
    memset(pairs->values, 0, sizeof pairs->values);
    /* After one quote that is never closed, looking for more would take quadratic time. */
    for (bool has_quotes = true; *text;) {
        size_t length = key_length(text);
        char *key = text, *value = key + length + (length > 0);
        char *quote = length && has_quotes ? closing_quote(value) : NULL;
        has_quotes &= quote || !length || (*value != '"' && *value != '\'');
        char *end = next_gap(quote ? quote : value);
        text = end + (*end != '\0');
        *(quote ? quote : end) = '\0';
        for (size_t i = 0; length && pairs->keys[i]; i++)
            if (!pairs->values[i] && *pairs->keys[i] == *key &&
                !strncmp(pairs->keys[i], key, length) && !pairs->keys[i][length])
                pairs->values[i] = text_trim(value + (quote != NULL));
    }
}

const char *key_values_text(const KeyValues *pairs, int key)
{
    return pairs->values[key] ? pairs->values[key] : "";
}

double key_values_value(KeyValues *pairs, int key, CellParser *parse)
{
    double value = NAN;
    if (!pairs->values[key] || pairs->flaw ||
        parse(pairs->values[key], &pairs->spelling, &value, &pairs->flaw))
        return value;
    g_prefix_error(&pairs->flaw, "%s: ", pairs->keys[key]);
    /* A space means that the remains of a damaged key have joined this value. */
    if (strchr(pairs->values[key], ' '))
        g_prefix_error(&pairs->flaw, "the record may be cut short; ");
    return NAN;
}
