#pragma once

#include "base/error.h"
#include "base/request.h"

bool group_change(const NamedGroup *change, GError **error);
