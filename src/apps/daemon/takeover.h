#pragma once

#include "io/host/home.h"

/* As home_lock, but a daemon that started by itself is asked to make way. It is an error if the
 * other one stays. */
bool takeover_lock(Home *home, GError **error);
