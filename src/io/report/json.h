#pragma once

/* JSON on stdout. NAN and NULL become null, and bytes that are not UTF-8 become U+FFFD. */

#include <jansson.h>
#include <stdbool.h>

#include "base/fields.h"

json_t *json_of_text(const char *text);
json_t *json_of_real(double value);
json_t *json_of_fields(const Field *fields, const void *object);
/* An array of count objects of this size. */
json_t *json_of_rows(const Field *fields, const void *rows, size_t count, size_t size);
/* Appends the value, and releases it. */
void json_append(GString *text, json_t *value);
/* Prints the value on a line, and releases it. */
void json_print(json_t *value);

/* An array too long to build: print item 0, 1 and so on, then close it with their count. */
void json_print_item(json_t *value, size_t index);
void json_print_end(size_t count);
