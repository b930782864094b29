#pragma once

/* How a struct of numbers is stored: the members that its table lists, in that order, each number
 * little-endian, with nothing between them. The struct may be reordered or gain members freely. A
 * listed member whose type or length changes no longer compiles, since that needs a new version of
 * the format. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Layout {
    size_t count; /* of elements; 0 ends a table */
    size_t offset;
    size_t size;                /* of an element in memory */
    const struct Layout *parts; /* of an element; NULL for a number */
} Layout;

/* The row for a member of type `type extent`, such as `float [4][16]`. */
#define LAYOUT_ARRAY(Struct, member, type, extent, parts)                                            \
    {                                                                                                \
        _Generic(&((Struct *)0)->member, __typeof__(type extent) *: sizeof(type extent)) /         \
            sizeof(type),                                                                          \
            offsetof(Struct, member), sizeof(type), parts \
    }
#define LAYOUT_NUMBERS(Struct, member, type, extent)                                               \
    LAYOUT_ARRAY(Struct, member, type, extent, NULL)
#define LAYOUT_NUMBER(Struct, member, type) LAYOUT_ARRAY(Struct, member, type, , NULL)
#define LAYOUT_STRUCT(Struct, member, type, parts) LAYOUT_ARRAY(Struct, member, type, , parts)

/* Returns the stored size in bytes. */
size_t layout_size(const Layout *layout);
/* Each writes or reads layout_size bytes, which need no alignment, and returns their end. */
void *layout_pack(const Layout *layout, const void *object, void *bytes);
const void *layout_unpack(const Layout *layout, void *object, const void *bytes);
