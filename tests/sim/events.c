#include "sim/events.h"

#include <glib-unix.h>
#include <math.h>

#include "sim/world.h"

/* Above any real descriptor. */
#define FIRST_FD 1000000

typedef struct {
    guint id;
    void *owner;
    double due; /* of a timer */
    double interval;
    GSourceFunc on_time;
    int fd; /* of a watch */
    GUnixFDSourceFunc on_ready;
    void *data;
} Source;

static GArray *sources;
static guint last_id;
static void *current;

void events_open(void)
{
    sources = g_array_new(false, false, sizeof(Source));
}

void events_close(void)
{
    g_assert_cmpuint(sources->len, ==, 0);
    g_array_unref(sources);
}

void *events_owner(void)
{
    return current;
}

void events_set_owner(void *owner)
{
    current = owner;
}

int events_fd_of(int pid)
{
    return FIRST_FD + pid;
}

static guint add(Source source)
{
    source.id = ++last_id;
    source.owner = current;
    g_array_append_val(sources, source);
    return source.id;
}

guint g_timeout_add(guint interval, GSourceFunc function, gpointer data)
{
    double seconds = interval / 1e3;
    return add((Source){
        .due = world_now() + seconds, .interval = seconds, .on_time = function, .data = data});
}

guint g_timeout_add_seconds(guint interval, GSourceFunc function, gpointer data)
{
    return g_timeout_add(interval * 1000, function, data);
}

guint g_unix_fd_add(gint fd, GIOCondition condition G_GNUC_UNUSED, GUnixFDSourceFunc function,
                    gpointer user_data)
{
    return add((Source){.due = INFINITY, .fd = fd, .on_ready = function, .data = user_data});
}

gboolean g_source_remove(guint tag)
{
    for (guint i = 0; i < sources->len; i++)
        if (g_array_index(sources, Source, i).id == tag)
            return g_array_remove_index(sources, i) != NULL;
    return false;
}

void g_usleep(gulong microseconds G_GNUC_UNUSED)
{
}

static bool is_due(const Source *source)
{
    const Program *program = source->on_ready ? world_program(source->fd - FIRST_FD) : NULL;
    return program ? program->end != END_NONE : source->due <= world_now();
}

static void call(Source source)
{
    current = source.owner;
    bool stays = source.on_ready ? source.on_ready(source.fd, G_IO_IN, source.data)
                                 : source.on_time(source.data);
    if (g_source_remove(source.id) && stays) {
        source.due += source.interval;
        g_array_append_val(sources, source);
    }
}

void events_step(double until)
{
    for (guint i = 0; i < sources->len; i++) {
        const Source *source = &g_array_index(sources, Source, i);
        if (is_due(source)) {
            call(*source);
            return;
        }
        until = fmin(until, source->due);
    }
    world_advance(until);
}
