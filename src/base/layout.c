#include "base/layout.h"

#include <glib.h>

/* NOLINTBEGIN(misc-no-recursion): it goes only as deep as the constant tables nest. */
size_t layout_size(const Layout *layout)
{
    size_t size = 0;
    for (; layout->count; layout++)
        size += layout->count * (layout->parts ? layout_size(layout->parts) : layout->size);
    return size;
}

/* Whether a row can be copied in one piece: it is numbers, or structs that happen to lie in memory
 * as they are stored. */
static bool is_flat(const Layout *row)
{
    if (!row->parts)
        return true;
    size_t end = 0;
    for (const Layout *part = row->parts; part->count; part++) {
        if (part->parts || part->offset != end)
            return false;
        end += part->count * part->size;
    }
    return end == row->size && G_BYTE_ORDER == G_LITTLE_ENDIAN;
}

/* Converts between this machine's byte order and little-endian, in either direction. */
static size_t copy_numbers(const Layout *row, char *to, const char *from)
{
    size_t length = row->count * row->size;
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        memcpy(to, from, length);
    else
        for (size_t i = 0; i < length; i++)
            to[i] = from[i ^ (row->size - 1)];
    return length;
}

void *layout_pack(const Layout *layout, const void *object, void *bytes)
{
    char *at = bytes;
    for (; layout->count; layout++) {
        const char *member = (const char *)object + layout->offset;
        if (is_flat(layout))
            at += copy_numbers(layout, at, member);
        else
            for (size_t i = 0; i < layout->count; i++)
                at = layout_pack(layout->parts, member + i * layout->size, at);
    }
    return at;
}

const void *layout_unpack(const Layout *layout, void *object, const void *bytes)
{
    const char *at = bytes;
    for (; layout->count; layout++) {
        char *member = (char *)object + layout->offset;
        if (is_flat(layout))
            at += copy_numbers(layout, member, at);
        else
            for (size_t i = 0; i < layout->count; i++)
                at = layout_unpack(layout->parts, member + i * layout->size, at);
    }
    return at;
}
/* NOLINTEND(misc-no-recursion) */
