#include "apps/cli/exhaustion.h"

#include <glib.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "io/formats/draft.h"

/* It may allocate nothing, and so does without stdio. */
G_NORETURN static void end_with(const char *message)
{
    draft_discard_all();
    const struct iovec parts[] = {{(void *)"brim: ", strlen("brim: ")},
                                  {(void *)message, strlen(message)},
                                  {(void *)"\n", 1}};
    G_GNUC_UNUSED ssize_t written = writev(STDERR_FILENO, parts, G_N_ELEMENTS(parts));
    _exit(EXIT_FAILURE);
}

/* GLib would go on to raise SIGTRAP. */
static void on_fatal_error(const char *domain, GLogLevelFlags level, const char *message,
                           void *data)
{
    if (strstr(message, "creating thread"))
        end_with("cannot start a thread: out of memory, or over the limit on processes");
    g_log_default_handler(domain, level, message, data);
}

void exhaustion_catch(void)
{
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal_error, NULL);
}

/* No library leaves a failed allocation to its caller: GLib aborts, GSL and Jansson return NULL
 * where results are then silently missing, and OpenBLAS tries again for ever. All of them come
 * through these functions, which the program puts in front of glibc's. A sanitizer has its own. */
#ifndef BRIM_SANITIZED

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void *checked(void *block, size_t size)
{
    if (!block && size)
        end_with("out of memory; give it more (see `ulimit -v`), or a smaller input");
    return block;
}

void *malloc(size_t size)
{
    return checked(__libc_malloc(size), size);
}

void *calloc(size_t nmemb, size_t size)
{
    return checked(__libc_calloc(nmemb, size), size);
}

void *realloc(void *ptr, size_t size)
{
    return checked(__libc_realloc(ptr, size), size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    *memptr = checked(__libc_memalign(alignment, size), size);
    return 0;
}

#endif
