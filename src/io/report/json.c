#include "io/report/json.h"

#include <math.h>

/* 13 digits hold a Unix time to the millisecond. */
#define FLAGS (JSON_REAL_PRECISION(13) | JSON_ENCODE_ANY)

json_t *json_of_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string_nocheck(valid) : json_null();
}

json_t *json_of_real(double value)
{
    if (!isfinite(value))
        return json_null();
    return value == floor(value) && fabs(value) < 0x1p53 ? json_integer((json_int_t)value)
                                                         : json_real(value);
}

static json_t *of_words(char *const *words)
{
    json_t *array = json_array();
    for (; words && *words; words++)
        json_array_append_new(array, json_of_text(*words));
    return array;
}

static json_t *of_member(FieldType type, const void *member)
{
    switch (type) {
    case FIELD_FLAG:
        return json_boolean(*(const bool *)member);
    case FIELD_INTEGER:
        return json_integer(*(const int64_t *)member);
    case FIELD_REAL:
        return json_of_real(*(const double *)member);
    case FIELD_BYTES:
        return json_of_text(*(const char *const *)member);
    case FIELD_WORDS:
        return of_words(*(char *const *const *)member);
    case FIELD_LABEL:
        return json_of_text(member);
    case FIELD_PACKED:
        break;
    }
    return json_null();
}

json_t *json_of_fields(const Field *fields, const void *object)
{
    json_t *result = json_object();
    for (; fields->name; fields++)
        json_object_set_new_nocheck(result, fields->name,
                                    of_member(fields->type, (const char *)object + fields->offset));
    return result;
}

void json_append(GString *text, json_t *value)
{
    g_autofree char *dumped = json_dumps(value, FLAGS);
    g_string_append(text, dumped);
    json_decref(value);
}

void json_print(json_t *value)
{
    json_dumpf(value, stdout, FLAGS);
    json_decref(value);
    putchar('\n');
}

void json_print_item(json_t *value, size_t index)
{
    fputs(index ? ",\n" : "[", stdout);
    json_dumpf(value, stdout, FLAGS);
    json_decref(value);
}

void json_print_end(size_t count)
{
    puts(count ? "]" : "[]");
}

json_t *json_of_rows(const Field *fields, const void *rows, size_t count, size_t size)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_of_fields(fields, (const char *)rows + i * size));
    return array;
}
