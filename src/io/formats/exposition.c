#include "io/formats/exposition.h"

#include <math.h>

#define BLANKS " \t"

static char *skip_blanks(char *at)
{
    return at + strspn(at, BLANKS);
}

static size_t name_length(const char *at)
{
    size_t length = 0;
    while (g_ascii_isalnum(at[length]) || at[length] == '_' || at[length] == ':')
        length++;
    return length;
}

/* Takes the escapes out of the text after an opening quote, in place. Returns what follows the
 * closing quote, or NULL if there is none. */
static char *unquote(char *at)
{
    char *to = at;
    for (; *at != '"'; at++) {
        bool is_escaped = *at == '\\';
        at += is_escaped;
        if (!*at)
            return NULL;
        *to++ = (char)(is_escaped && *at == 'n' ? '\n' : *at);
    }
    *to = '\0';
    return at + 1;
}

/* Reads from after the opening brace. Returns what follows the closing one, or NULL. */
static char *read_labels(char *at, GHashTable *labels)
{
    while (*(at = skip_blanks(at)) != '}') {
        char *name = at, *name_end = at + name_length(at), *sign = skip_blanks(name_end);
        if (name == name_end || *sign != '=' || *(at = skip_blanks(sign + 1)) != '"')
            return NULL;
        *name_end = '\0';
        g_hash_table_insert(labels, name, ++at);
        at = unquote(at);
        if (!at || (*(at = skip_blanks(at)) != ',' && *at != '}'))
            return NULL;
        at += *at == ',';
    }
    return at + 1;
}

static bool read_sample(char *line, GHashTable *labels, double *value, double *time)
{
    char *name_end = line + name_length(line), *at = skip_blanks(name_end), *end;
    if (name_end == line || (at == name_end && *at != '{'))
        return false;
    at = *at == '{' ? read_labels(at + 1, labels) : at;
    if (!at)
        return false;
    *name_end = '\0';
    g_hash_table_insert(labels, (char *)"__name__", line);
    *value = g_ascii_strtod(at, &end);
    if (end == at || (*end && !strchr(BLANKS, *end)))
        return false;
    at = skip_blanks(end);
    double milliseconds = (double)g_ascii_strtoll(at, &end, 10);
    *time = end == at ? NAN : milliseconds / 1000;
    return !*skip_blanks(end);
}

bool exposition_read(Source *source, ExpositionSample *take, void *reader, GError **error)
{
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    for (char *line; (line = source_line(source, error));) {
        line = skip_blanks(line);
        if (!*line || *line == '#')
            continue;
        double value, time;
        if (!read_sample(line, labels, &value, &time)) {
            error_set(error, ERROR_USAGE, "is not a sample in Prometheus's text format");
            return source_blame(source, source_line_number(source), error);
        }
        take(reader, labels, value, time);
        g_hash_table_remove_all(labels);
    }
    return !*error;
}
