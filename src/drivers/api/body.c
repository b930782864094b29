#include "drivers/api/body.h"

json_t *body_parse(const char *text, size_t length, GError **error)
{
    json_error_t trouble;
    json_t *body = json_loadb(text, length, JSON_REJECT_DUPLICATES, &trouble);
    if (!json_is_object(body)) {
        if (body)
            error_set(error, ERROR_USAGE, "the body must be a JSON object");
        else
            error_set(error, ERROR_USAGE, "cannot read the body as JSON, at line %d, column %d: %s",
                      trouble.line, trouble.column, trouble.text);
        g_clear_pointer(&body, json_decref);
    }
    return body;
}

/* A message begins with a space until a path has been put in front of it. */
bool body_refuse(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error_set(error, ERROR_USAGE, " %s", text);
}

bool body_blame(const char *member, GError **error)
{
    g_prefix_error(error, "%.60s%s", member, *(*error)->message == ' ' ? "" : ".");
    return false;
}

bool body_blame_item(const char *list, size_t index, GError **error)
{
    g_autofree char *item = g_strdup_printf("%s[%zu]", list, index);
    return body_blame(item, error);
}

bool body_read_number(const json_t *number, double least, double most, double *value,
                      GError **error)
{
    *value = json_number_value(number);
    return (json_is_number(number) && *value >= least && *value <= most) ||
           body_refuse(error, "must be a number from %.12g to %.12g", least, most);
}

static bool read_member(json_t *object, const Member *member, GError **error)
{
    json_t *value = json_object_get(object, member->name);
    if (!value || json_is_null(value))
        return !member->is_required || body_refuse(error, "is required");
    switch (member->type) {
    case MEMBER_TEXT:
        if (json_is_integer(value)) {
            /* The object keeps the digits alive, under a key that no table has. */
            g_autofree char *key = g_strconcat(" ", member->name, NULL);
            value = json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
            json_object_set_new(object, key, value);
        }
        *(const char **)member->value = json_string_value(value);
        return (json_is_string(value) &&
                g_utf8_strlen(json_string_value(value), -1) <= BODY_MOST_CHARACTERS) ||
               body_refuse(error, "must be text of at most %d characters", BODY_MOST_CHARACTERS);
    case MEMBER_NUMBER:
        return body_read_number(value, member->least, member->most, member->value, error);
    case MEMBER_FLAG:
        *(bool *)member->value = json_is_true(value);
        return json_is_boolean(value) || body_refuse(error, "must be true or false");
    case MEMBER_LIST:
        *(json_t **)member->value = value;
        return (json_is_array(value) && (double)json_array_size(value) <= member->most) ||
               body_refuse(error, "must be an array of at most %.0f items", member->most);
    case MEMBER_OBJECT:
        *(json_t **)member->value = value;
        break;
    }
    return true;
}

static bool is_member(const Member *members, const char *name)
{
    while (members->name && !g_str_equal(members->name, name))
        members++;
    return members->name;
}

static bool refuse_stranger(const Member *members, const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(members->name);
    while ((++members)->name)
        g_string_append_printf(known, ", %s", members->name);
    body_refuse(error, "is none of the keys: %s", known->str);
    return body_blame(*name && *name != ' ' ? name : "\"\"", error);
}

bool body_read(json_t *object, const Member *members, GError **error)
{
    if (!json_is_object(object))
        return body_refuse(error, "must be an object");
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!is_member(members, json_object_iter_key(at)))
            return refuse_stranger(members, json_object_iter_key(at), error);
    for (; members->name; members++)
        if (!read_member(object, members, error))
            return body_blame(members->name, error);
    return true;
}
