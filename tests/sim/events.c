#include "sim/events.h"

#include <glib-unix.h>
#include <math.h>
#include <time.h>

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
static double cpu_time;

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

static double thread_cpu_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double events_cpu_time(void)
{
    return cpu_time;
}

static void call(Source source)
{
    current = source.owner;
    cpu_time -= thread_cpu_time();
    bool stays = source.on_ready ? source.on_ready(source.fd, G_IO_IN, source.data)
                                 : source.on_time(source.data);
    cpu_time += thread_cpu_time();
    if (g_source_remove(source.id) && stays) {
        source.due += source.interval;
        g_array_append_val(sources, source);
    }
}

void events_call(GSourceFunc function, void *data)
{
    call((Source){.owner = current, .on_time = function, .data = data});
}

/* Of the sources that are due at one moment, timers that were waiting go first, then descriptors,
 * and last what those have asked for at once. */
static int turn_of(const Source *source)
{
    return source->on_ready ? 1 : source->interval > 0 ? 0 : 2;
}

void events_step(double until)
{
    const Source *next = NULL;
    for (guint i = 0; i < sources->len; i++) {
        const Source *source = &g_array_index(sources, Source, i);
        if (is_due(source) && (!next || turn_of(source) < turn_of(next)))
            next = source;
        until = fmin(until, source->due);
    }
    if (next)
        call(*next);
    else
        world_advance(until);
}
