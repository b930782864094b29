#pragma once

/* The first document of a YAML or JSON file, as a tree. Errors are ERROR_USAGE, name the file and
 * line, and quote no value. */

#include <yaml.h>

#include "base/error.h"

typedef struct YamlFile YamlFile;

YamlFile *yaml_file_read(const char *path, size_t most_bytes, GError **error);
void yaml_file_destroy(YamlFile *file);

/* A place in a file. Null counts as absent, and the node is then NULL. */
typedef struct {
    YamlFile *file;
    const yaml_node_t *node;
    const char *key; /* under which it stands, for messages */
} YamlValue;

YamlValue yaml_root(YamlFile *file);
const char *yaml_path(YamlValue value);
/* Sets the error, after "FILE:LINE: ". Returns false. */
bool yaml_refuse(YamlValue value, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Whether the value is absent or of this type. */
bool yaml_expect(YamlValue value, yaml_node_type_t type, GError **error);
/* It follows merge keys, and is absent for anything but a mapping. */
YamlValue yaml_member(YamlValue mapping, const char *key);
/* 0 for anything but a sequence. */
size_t yaml_length(YamlValue sequence);
YamlValue yaml_item(YamlValue sequence, size_t index);

/* Sets text to a copy, or to NULL if the value is absent or empty. */
bool yaml_text(YamlValue value, char **text, GError **error);
/* An absent one is false. */
bool yaml_flag(YamlValue value, bool *flag, GError **error);
/* Appends the value as JSON. */
bool yaml_append_json(YamlValue value, GString *json, GError **error);
