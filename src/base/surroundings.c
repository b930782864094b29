#include "base/surroundings.h"

const Field surroundings_fields[] = {
    NAMED_FIELD(Surroundings, INTEGER, key),
    FIELD(Surroundings, "group_ids", BYTES, groups),
    NAMED_FIELD(Surroundings, WORDS, hard_limits),
    NAMED_FIELD(Surroundings, INTEGER, nice),
    NAMED_FIELD(Surroundings, FLAG, is_idle),
    NAMED_FIELD(Surroundings, BYTES, cgroup),
    NAMED_FIELD(Surroundings, BYTES, confinement),
    NAMED_FIELD(Surroundings, BYTES, namespaces),
    NAMED_FIELD(Surroundings, BYTES, boot),
    NAMED_FIELD(Surroundings, WORDS, limited_by),
    {0},
};

void surroundings_clear(Surroundings *surroundings)
{
    fields_clear(surroundings_fields, surroundings);
}

Surroundings surroundings_copy(const Surroundings *surroundings)
{
    Surroundings copy = *surroundings;
    fields_own(surroundings_fields, &copy);
    return copy;
}
