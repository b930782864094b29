#include "drivers/kube/lean_json.h"

#include <glib.h>
#include <stdbool.h>
#include <yajl/yajl_parse.h>

/* A judgement: Kubernetes' objects are under 30 levels deep, and freeing a tree takes stack. */
#define DEEPEST 200

typedef struct {
    const char *const *unused;
    json_t *open[DEEPEST]; /* the first is an array that holds the result */
    size_t depth;
    size_t passed_depth; /* of the objects and arrays that are open within an unused member */
    GString *key;
    bool is_unused; /* the member at hand */
} Builder;

/* Takes the value. One that jansson cannot hold, such as text that is not UTF-8, becomes null. */
static int add(Builder *builder, json_t *value)
{
    json_t *parent = builder->open[builder->depth];
    value = value ? value : json_null();
    return !(json_is_array(parent)
                 ? json_array_append_new(parent, value)
                 : json_object_setn_new(parent, builder->key->str, builder->key->len, value));
}

/* Whether a single value is to be left out. It may be the whole of an unused member. */
static bool passes_over(Builder *builder)
{
    bool is_unused = builder->is_unused;
    builder->is_unused = builder->passed_depth > 0;
    return is_unused;
}

static int take_null(void *builder)
{
    return passes_over(builder) || add(builder, json_null());
}

static int take_boolean(void *builder, int value)
{
    return passes_over(builder) || add(builder, json_boolean(value));
}

static int take_number(void *builder, const char *text, size_t length)
{
    return passes_over(builder) || add(builder, json_loadb(text, length, JSON_DECODE_ANY, NULL));
}

static int take_string(void *builder, const unsigned char *text, size_t length)
{
    return passes_over(builder) || add(builder, json_stringn((const char *)text, length));
}

static int take_key(void *data, const unsigned char *text, size_t length)
{
    Builder *builder = data;
    if (builder->is_unused)
        return true;
    g_string_append_len(g_string_truncate(builder->key, 0), (const char *)text, (gssize)length);
    for (const char *const *key = builder->unused; key && *key && !builder->is_unused; key++)
        builder->is_unused = **key == *builder->key->str && g_str_equal(*key, builder->key->str);
    return true;
}

static int open_with(Builder *builder, json_t *(*make)(void))
{
    if (builder->is_unused) {
        builder->passed_depth++;
        return true;
    }
    if (builder->depth + 1 == DEEPEST)
        return false;
    json_t *value = make();
    if (!add(builder, value))
        return false;
    builder->open[++builder->depth] = value;
    return true;
}

static int open_object(void *builder)
{
    return open_with(builder, json_object);
}

static int open_array(void *builder)
{
    return open_with(builder, json_array);
}

static int close_either(void *data)
{
    Builder *builder = data;
    if (builder->is_unused)
        builder->is_unused = --builder->passed_depth > 0;
    else
        builder->depth--;
    return true;
}

json_t *lean_json_load(const char *text, size_t length, const char *const *unused)
{
    static const yajl_callbacks callbacks = {take_null,    take_boolean, NULL,        NULL,
                                             take_number,  take_string,  open_object, take_key,
                                             close_either, open_array,   close_either};
    json_auto_t *holder = json_array();
    g_autoptr(GString) key = g_string_new("");
    Builder builder = {.unused = unused, .open = {holder}, .key = key};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &builder);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    bool is_json = yajl_parse(parser, (const unsigned char *)text, length) == yajl_status_ok &&
                   yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    return is_json ? json_incref(json_array_get(holder, 0)) : NULL;
}
