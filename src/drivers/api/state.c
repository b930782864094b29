#include "drivers/api/state.h"

void api_forget_if_due(Api *api)
{
    if (g_atomic_int_compare_and_exchange(&api->must_forget, true, false))
        site_forget(api->site);
}
