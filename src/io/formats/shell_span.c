#include "io/formats/shell_span.h"

#include <stdbool.h>
#include <string.h>

#define WORD_BREAKS " \t\n;|&<>()`"

typedef struct {
    ShellSpan word;
    ShellSpan quoted;      /* the inside of the quotes around the byte; empty if there are none */
    ShellSpan substituted; /* likewise, of a command substitution within double quotes */
} Found;

/* The inside of the $( ) or backquotes that start at that byte. */
static ShellSpan find_substitution(const char *script, size_t at, size_t end)
{
    char closer = script[at] == '`' ? '`' : ')';
    size_t start = at + (closer == '`' ? 1 : 2), open = 1;
    for (at = start; at < end && (script[at] != closer || --open); at++)
        open += closer == ')' && script[at] == '(';
    return (ShellSpan){start, at};
}

static bool has(ShellSpan span, size_t offset)
{
    return span.start <= offset && offset < span.end;
}

static Found find_word(const char *script, ShellSpan within, size_t offset)
{
    Found found = {.word = within};
    size_t opened = 0;
    char quote = '\0';
    for (size_t at = within.start; at < found.word.end; at++) {
        char byte = script[at];
        if (!quote && strchr(WORD_BREAKS, byte)) {
            if (at > offset)
                found.word.end = at;
            else
                found.word.start = at + 1;
        } else if (byte == '\\' && quote != '\'') {
            at++;
        } else if (quote == '"' && (byte == '`' || (byte == '$' && script[at + 1] == '('))) {
            ShellSpan inside = find_substitution(script, at, within.end);
            found.substituted = has(inside, offset) ? inside : found.substituted;
            at = inside.end;
        } else if (byte == quote) {
            quote = '\0';
            if (has((ShellSpan){opened, at}, offset))
                found.quoted = (ShellSpan){opened, at};
        } else if (!quote && strchr("'\"", byte)) {
            quote = byte;
            opened = at + 1;
        }
    }
    return found;
}

ShellSpan shell_span_around(const char *script, size_t offset, size_t depth)
{
    for (ShellSpan within = {0, strlen(script)};;) {
        Found found = find_word(script, within, offset);
        if (found.substituted.end) {
            within = found.substituted;
        } else if (found.quoted.end && depth) {
            within = found.quoted;
            depth--;
        } else {
            return found.word;
        }
    }
}
