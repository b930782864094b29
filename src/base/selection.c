#include "base/selection.h"

const Field selection_fields[] = {
    NAMED_FIELD(Selection, INTEGER, states),
    NAMED_FIELD(Selection, INTEGER, batch),
    NAMED_FIELD(Selection, INTEGER, number),
    NAMED_FIELD(Selection, BYTES, name),
    NAMED_FIELD(Selection, BYTES, group),
    NAMED_FIELD(Selection, FLAG, only_submitted),
    {0},
};
