#include "model/fields.h"

#include <glib.h>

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
