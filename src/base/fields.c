#include "base/fields.h"

#include <math.h>

void fields_set_unknown(const Field *fields, void *object)
{
    for (const Field *field = fields; field->name; field++)
        if (field->type == FIELD_REAL)
            *(double *)((char *)object + field->offset) = NAN;
}

void fields_clear(const Field *fields, void *object)
{
    for (const Field *field = fields; field->name; field++) {
        void *member = (char *)object + field->offset;
        if (field->type == FIELD_BYTES)
            g_clear_pointer((char **)member, g_free);
        else if (field->type == FIELD_WORDS)
            g_clear_pointer((char ***)member, g_strfreev);
    }
}

void fields_own(const Field *fields, void *object)
{
    for (const Field *field = fields; field->name; field++) {
        void *member = (char *)object + field->offset;
        if (field->type == FIELD_BYTES)
            *(char **)member = g_strdup(*(char **)member);
        else if (field->type == FIELD_WORDS)
            *(char ***)member = g_strdupv(*(char ***)member);
    }
}

GBytes *words_to_bytes(const char *const *words)
{
    GString *joined = g_string_new("");
    for (; *words; words++)
        g_string_append_len(joined, *words, (gssize)strlen(*words) + 1);
    return g_string_free_to_bytes(joined);
}

char **words_from_bytes(const char *bytes, size_t length)
{
    if (length && bytes[length - 1])
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (size_t at = 0; at < length; at += strlen(bytes + at) + 1)
        g_strv_builder_add(words, bytes + at);
    return g_strv_builder_end(words);
}

GBytes *field_get_bytes(const Field *field, const void *object)
{
    const void *member = (const char *)object + field->offset;
    if (field->type == FIELD_PACKED) {
        size_t size = layout_size(field->layout);
        void *bytes = g_malloc(size);
        layout_pack(field->layout, member, bytes);
        return g_bytes_new_take(bytes, size);
    }
    const void *value = field->type == FIELD_LABEL ? member : *(const void *const *)member;
    if (!value)
        return NULL;
    return field->type == FIELD_WORDS ? words_to_bytes(value)
                                      : g_bytes_new_static(value, strlen(value));
}

bool field_set_bytes(const Field *field, void *object, const char *bytes, size_t length)
{
    void *member = (char *)object + field->offset;
    bytes = length ? bytes : "";
    if (field->type == FIELD_BYTES) {
        g_free(*(char **)member);
        *(char **)member = g_strndup(bytes, length);
    } else if (field->type == FIELD_WORDS) {
        g_strfreev(*(char ***)member);
        *(char ***)member = words_from_bytes(bytes, length);
        return *(char ***)member != NULL;
    } else if (field->type == FIELD_LABEL && length < field->size) {
        memcpy(memset(member, 0, field->size), bytes, length);
    } else if (field->type == FIELD_PACKED && length == layout_size(field->layout)) {
        layout_unpack(field->layout, member, bytes);
    } else {
        return false;
    }
    return true;
}
