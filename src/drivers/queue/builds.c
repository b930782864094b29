#include "drivers/queue/builds.h"

#include <math.h>

/* A build that is killed never asks for its totals, so the oldest go past this many. A judgement:
 * more than run at once on any machine. */
#define MOST_BUILDS 256

static void build_clear(void *build)
{
    g_free(((Build *)build)->name);
}

void build_unref(void *build)
{
    g_rc_box_release_full(build, build_clear);
}

GPtrArray *builds_new(void)
{
    return g_ptr_array_new_with_free_func(build_unref);
}

static gboolean has_name(const void *build, const void *name)
{
    return !g_strcmp0(((const Build *)build)->name, name);
}

Build *builds_find(GPtrArray *builds, const char *name)
{
    guint place;
    if (g_ptr_array_find_with_equal_func(builds, name, has_name, &place))
        return g_rc_box_acquire(builds->pdata[place]);
    Build *build = g_rc_box_new0(Build);
    build->name = g_strdup(name);
    if (name)
        g_ptr_array_add(builds, g_rc_box_acquire(build));
    if (builds->len > MOST_BUILDS)
        g_ptr_array_remove_index(builds, 0);
    return build;
}

BuildView builds_close(GPtrArray *builds, const char *name)
{
    guint place;
    if (!g_ptr_array_find_with_equal_func(builds, name, has_name, &place))
        return (BuildView){0};
    BuildView view = ((const Build *)builds->pdata[place])->view;
    g_ptr_array_remove_index(builds, place);
    return view;
}

void build_add_running(Build *build, int change)
{
    build->running += change;
    build->view.most_running = MAX(build->view.most_running, build->running);
}

void build_add_memory(Build *build, double change)
{
    build->memory += change;
    build->view.peak_memory = fmax(build->view.peak_memory, build->memory);
}

void build_add_step(Build *build, const char *label, double peak_memory, double seconds)
{
    BuildView *view = &build->view;
    view->steps++;
    view->seconds += seconds;
    view->peak_memory = fmax(view->peak_memory, peak_memory);
    BuildStep step = {.peak_memory = peak_memory, .seconds = seconds};
    g_strlcpy(step.label, label ? label : "", sizeof step.label);
    for (size_t i = 0; i < BUILD_HEAVIEST; i++) {
        if (step.peak_memory > view->heaviest[i].peak_memory) {
            BuildStep lighter = view->heaviest[i];
            view->heaviest[i] = step;
            step = lighter;
        }
    }
}
