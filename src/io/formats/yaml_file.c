#include "io/formats/yaml_file.h"

#include "io/formats/text.h"

/* Judgements that bound the work on aliases, which may refer to each other in circles. */
#define MOST_MERGES 64
#define MOST_JSON_VALUES 1000

struct YamlFile {
    yaml_document_t document;
    char *path;
};

static size_t problem_line(const yaml_parser_t *parser, const GString *text)
{
    if (parser->error != YAML_READER_ERROR)
        return parser->problem_mark.line;
    size_t line = 0;
    for (size_t i = 0; i < MIN(parser->problem_offset, text->len); i++)
        line += text->str[i] == '\n';
    return line;
}

YamlFile *yaml_file_read(const char *path, size_t most_bytes, GError **error)
{
    g_autoptr(GString) text = text_read(path, most_bytes, error);
    if (!text)
        return NULL;
    YamlFile *file = g_new0(YamlFile, 1);
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text->str, text->len);
    if (yaml_parser_load(&parser, &file->document)) {
        file->path = g_strdup(path);
    } else {
        error_set(error, ERROR_USAGE, "this is not YAML: %s",
                  parser.problem ? parser.problem : "it is too large");
        text_blame(error, path, problem_line(&parser, text));
        g_clear_pointer(&file, g_free);
    }
    yaml_parser_delete(&parser);
    return file;
}

void yaml_file_destroy(YamlFile *file)
{
    yaml_document_delete(&file->document);
    g_free(file->path);
    g_free(file);
}

static const char *scalar_of(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

/* Whether it is one of the words, without quotes. */
static bool is_word(const yaml_node_t *node, const char *const *words)
{
    g_autofree char *lower = scalar_of(node) ? g_ascii_strdown(scalar_of(node), -1) : NULL;
    return lower && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           g_strv_contains(words, lower);
}

static const char *const nulls[] = {"", "~", "null", NULL};
static const char *const truths[] = {"true", "yes", "y", "on", NULL};
static const char *const falsehoods[] = {"false", "no", "n", "off", NULL};

static YamlValue value_at(YamlFile *file, int index, const char *key)
{
    const yaml_node_t *node = yaml_document_get_node(&file->document, index);
    return (YamlValue){file, is_word(node, nulls) ? NULL : node, key};
}

YamlValue yaml_root(YamlFile *file)
{
    return value_at(file, 1, "the file");
}

const char *yaml_path(YamlValue value)
{
    return value.file->path;
}

bool yaml_refuse(YamlValue value, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(BRIM_ERROR, ERROR_USAGE, format, arguments));
    va_end(arguments);
    return text_blame(error, value.file->path, value.node ? value.node->start_mark.line : 0);
}

bool yaml_expect(YamlValue value, yaml_node_type_t type, GError **error)
{
    return !value.node || value.node->type == type ||
           yaml_refuse(value, error, "%s must be %s", value.key,
                       type == YAML_MAPPING_NODE    ? "a mapping, with lines of KEY: VALUE"
                       : type == YAML_SEQUENCE_NODE ? "a list"
                                                    : "a single value");
}

/* The index of the key's last value in the mapping itself, or 0. */
static int own_member(YamlValue mapping, const char *key)
{
    if (!mapping.node || mapping.node->type != YAML_MAPPING_NODE)
        return 0;
    int index = 0;
    for (const yaml_node_pair_t *pair = mapping.node->data.mapping.pairs.start;
         pair < mapping.node->data.mapping.pairs.top; pair++)
        if (!g_strcmp0(scalar_of(yaml_document_get_node(&mapping.file->document, pair->key)), key))
            index = pair->value;
    return index;
}

YamlValue yaml_member(YamlValue mapping, const char *key)
{
    YamlValue stack[MOST_MERGES] = {mapping};
    int index = 0;
    for (size_t count = 1, visits = 0; count && !index && visits < MOST_MERGES; visits++) {
        YamlValue next = stack[--count];
        YamlValue merged = value_at(mapping.file, own_member(next, "<<"), key);
        index = own_member(next, key);
        if (merged.node && merged.node->type == YAML_MAPPING_NODE)
            stack[count++] = merged;
        for (size_t i = MIN(yaml_length(merged), MOST_MERGES - count); i > 0; i--)
            stack[count++] = yaml_item(merged, i - 1);
    }
    return value_at(mapping.file, index, key);
}

size_t yaml_length(YamlValue sequence)
{
    const yaml_node_t *node = sequence.node;
    return node && node->type == YAML_SEQUENCE_NODE
               ? (size_t)(node->data.sequence.items.top - node->data.sequence.items.start)
               : 0;
}

YamlValue yaml_item(YamlValue sequence, size_t index)
{
    return value_at(sequence.file, sequence.node->data.sequence.items.start[index], "each item");
}

bool yaml_text(YamlValue value, char **text, GError **error)
{
    const char *scalar = scalar_of(value.node);
    *text = scalar && *scalar ? g_strdup(scalar) : NULL;
    return yaml_expect(value, YAML_SCALAR_NODE, error);
}

bool yaml_flag(YamlValue value, bool *flag, GError **error)
{
    *flag = is_word(value.node, truths);
    return *flag || !value.node || is_word(value.node, falsehoods) ||
           yaml_refuse(value, error, "%s must be true or false, without quotes", value.key);
}

static void append_string(GString *json, const char *text)
{
    g_string_append_c(json, '"');
    for (; text && *text; text++)
        if (g_ascii_iscntrl(*text) || *text == '"' || *text == '\\')
            g_string_append_printf(json, "\\u%04x", *text);
        else
            g_string_append_c(json, *text);
    g_string_append_c(json, '"');
}

static void append_scalar(GString *json, const yaml_node_t *node)
{
    if (is_word(node, truths) || is_word(node, falsehoods))
        g_string_append(json, is_word(node, truths) ? "true" : "false");
    else if (node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
             g_regex_match_simple("^-?(0|[1-9][0-9]*)([.][0-9]+)?$", scalar_of(node), 0, 0))
        g_string_append(json, scalar_of(node));
    else
        append_string(json, scalar_of(node));
}

/* NOLINTNEXTLINE(misc-no-recursion): each call uses up one of the values that are left. */
static void append_value(YamlValue value, GString *json, int *left)
{
    const yaml_node_t *node = value.node;
    if (--*left < 0 || !node) {
        g_string_append(json, "null");
    } else if (node->type == YAML_SCALAR_NODE) {
        append_scalar(json, node);
    } else if (node->type == YAML_SEQUENCE_NODE) {
        g_string_append_c(json, '[');
        for (size_t i = 0; i < yaml_length(value) && *left >= 0; i++)
            append_value(yaml_item(value, i), g_string_append(json, i ? "," : ""), left);
        g_string_append_c(json, ']');
    } else {
        const yaml_node_pair_t *pairs = node->data.mapping.pairs.start;
        g_string_append_c(json, '{');
        for (size_t i = 0; pairs + i < node->data.mapping.pairs.top && *left >= 0; i++) {
            append_string(g_string_append(json, i ? "," : ""),
                          scalar_of(yaml_document_get_node(&value.file->document, pairs[i].key)));
            append_value(value_at(value.file, pairs[i].value, value.key),
                         g_string_append_c(json, ':'), left);
        }
        g_string_append_c(json, '}');
    }
}

bool yaml_append_json(YamlValue value, GString *json, GError **error)
{
    int left = MOST_JSON_VALUES;
    append_value(value, json, &left);
    return left >= 0 ||
           yaml_refuse(value, error, "%s has more than %d values", value.key, MOST_JSON_VALUES);
}
