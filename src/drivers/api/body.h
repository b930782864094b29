#pragma once

/* Reading the JSON of a request. An error names its place, as in "tasks[2].request". */

#include <jansson.h>

#include "base/error.h"

/* The longest string in a request. A judgement: far above any id or job name. */
#define BODY_MOST_CHARACTERS 1024
/* The most bytes in a request: an exabyte, which no machine has. */
#define BODY_MOST_MEMORY 1e18

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef enum {
    MEMBER_TEXT,   /* const char *, borrowed; a whole number stands for its digits */
    MEMBER_NUMBER, /* double */
    MEMBER_FLAG,   /* bool */
    MEMBER_LIST,   /* json_t *, borrowed, as is the next */
    MEMBER_OBJECT,
} MemberType;

typedef struct {
    const char *name; /* NULL ends a table */
    void *value;      /* is left alone if the member is absent or null */
    MemberType type;
    bool is_required;
    double least; /* of a number, or of a list's length */
    double most;
} Member;

#define BODY_TEXT(name, value, is_required)                                                        \
    {                                                                                              \
        name, value, MEMBER_TEXT, is_required, 0, 0                                                \
    }
#define BODY_FLAG(name, value)                                                                     \
    {                                                                                              \
        name, value, MEMBER_FLAG, false, 0, 0                                                      \
    }
#define BODY_OBJECT(name, value)                                                                   \
    {                                                                                              \
        name, value, MEMBER_OBJECT, true, 0, 0                                                     \
    }
#define BODY_NUMBER(name, value, is_required, least, most)                                         \
    {                                                                                              \
        name, value, MEMBER_NUMBER, is_required, least, most                                       \
    }
#define BODY_LIST(name, value, is_required, most)                                                  \
    {                                                                                              \
        name, value, MEMBER_LIST, is_required, 0, most                                             \
    }

json_t *body_parse(const char *text, size_t length, GError **error);
/* Reads an object's members, and must be called only once for it. A member that is not in the table
 * is an error, since a misspelt one would otherwise change the answer unnoticed. */
bool body_read(json_t *object, const Member *members, GError **error);
bool body_read_number(const json_t *number, double least, double most, double *value,
                      GError **error);

/* Each puts a member or an index in front of the error's path, and returns false. */
bool body_blame(const char *member, GError **error);
bool body_blame_item(const char *list, size_t index, GError **error);
/* Sets an error about the value at hand: "is required". */
bool body_refuse(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
