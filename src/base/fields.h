#pragma once

#include <glib.h>

#include "base/layout.h"

/* Describes a struct member by member, so that the store and the socket need no code for each
 * struct. */
typedef enum {
    FIELD_FLAG,    /* bool */
    FIELD_INTEGER, /* int64_t */
    FIELD_REAL,    /* double; NAN is unknown */
    FIELD_BYTES,   /* char *, owned; may be NULL */
    FIELD_WORDS,   /* char **, owned; may be NULL */
    FIELD_LABEL,   /* char[] */
    FIELD_PACKED,  /* a struct of numbers, as its Layout says */
} FieldType;

typedef struct {
    const char *name; /* NULL ends a table */
    FieldType type;
    size_t offset;
    size_t size;
    const Layout *layout; /* of a packed member */
} Field;

#define FIELD(Struct, name, type, member)                                                          \
    {                                                                                              \
        name, FIELD_##type, offsetof(Struct, member), sizeof(((Struct *)0)->member), NULL          \
    }

#define PACKED_FIELD(Struct, name, member, layout)                                                 \
    {                                                                                              \
        name, FIELD_PACKED, offsetof(Struct, member), sizeof(((Struct *)0)->member), layout        \
    }

#define NAMED_FIELD(Struct, type, member) FIELD(Struct, #member, type, member)

#define SIGNATURE_FIELDS(Struct)                                                                   \
    FIELD(Struct, "like_exact", INTEGER, signature.key[MATCH_EXACT]),                              \
        FIELD(Struct, "like_settings", INTEGER, signature.key[MATCH_SETTINGS]),                    \
        FIELD(Struct, "like_shape", INTEGER, signature.key[MATCH_SHAPE]),                          \
        FIELD(Struct, "like_program", INTEGER, signature.key[MATCH_PROGRAM]),                      \
        PACKED_FIELD(Struct, "sizes", signature, signature_sizes_layout),                          \
        FIELD(Struct, "program", LABEL, signature.program)

/* Sets every real member to NAN. */
void fields_set_unknown(const Field *fields, void *object);
/* Frees the members that object owns. */
void fields_clear(const Field *fields, void *object);
/* Makes a shallow copy own its members. */
void fields_own(const Field *fields, void *object);

/* Serialises a member that is not a number. Returns NULL for a NULL member. Each word ends with
 * NUL. */
GBytes *field_get_bytes(const Field *field, const void *object);
/* Sets a member from untrusted bytes. Returns false if they do not fit. A list of words is then
 * NULL, and any other member is left as it was. */
bool field_set_bytes(const Field *field, void *object, const char *bytes, size_t length);

GBytes *words_to_bytes(const char *const *words);
/* Returns NULL unless the last word ends with NUL. */
char **words_from_bytes(const char *bytes, size_t length);
