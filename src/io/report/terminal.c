#include "io/report/terminal.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

static bool status_is_shown;
static bool line_is_open; /* the status would overwrite it */

static bool is_control(gunichar character)
{
    bool turns_text = (character >= 0x202a && character <= 0x202e) ||
                      (character >= 0x2066 && character <= 0x2069);
    return turns_text || g_unichar_iscntrl(character);
}

char *terminal_safe(const char *text, size_t most)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new("");
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '\n' || character == '\t')
            g_string_append(safe, character == '\n' ? "\\n" : "\\t");
        else if (is_control(character))
            g_string_append_printf(safe, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
        else
            g_string_append_unichar(safe, character);
    }
    if (most > 3 && (size_t)g_utf8_strlen(safe->str, -1) > most) {
        const char *end = g_utf8_offset_to_pointer(safe->str, (glong)most - 3);
        g_string_append(g_string_truncate(safe, (size_t)(end - safe->str)), "...");
    }
    return g_string_free(safe, false);
}

size_t terminal_width(int fd)
{
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) || !g_strcmp0(g_getenv("TERM"), "dumb"))
        return 0;
    return size.ws_col ? size.ws_col : 80;
}

void terminal_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = terminal_safe(text, 0);
    terminal_status(NULL);
    fprintf(stderr, "%sbrim: %s\n", line_is_open ? "\n" : "", safe);
    line_is_open = false;
}

void terminal_status(const char *text)
{
    if (!text && !status_is_shown)
        return;
    g_autofree char *safe =
        terminal_safe(text ? text : "", MAX(terminal_width(STDERR_FILENO), 5) - 1);
    fprintf(stderr, "%s\r%s\033[K", line_is_open ? "\n" : "", safe);
    status_is_shown = text != NULL;
    line_is_open = false;
}

void terminal_make_way(int fd, bool ends_line)
{
    terminal_status(NULL);
    if (fd == STDERR_FILENO || (isatty(fd) && isatty(STDERR_FILENO)))
        line_is_open = !ends_line;
}

char *terminal_bar(double share, size_t width)
{
    char *bar = g_strnfill(width + 2, '-');
    memset(bar + 1, '#', (size_t)(fmin(fmax(share, 0), 1) * (double)width));
    bar[0] = '[';
    bar[width + 1] = ']';
    return bar;
}

char *terminal_time(double unix_time, double now)
{
    struct tm then, today;
    if (!(fabs(unix_time) < 1e11) || !localtime_r(&(time_t){(time_t)unix_time}, &then) ||
        !localtime_r(&(time_t){(time_t)now}, &today))
        return g_strdup("?");
    char text[32];
    if (then.tm_year == today.tm_year && then.tm_yday == today.tm_yday)
        strftime(text, sizeof text, "%H:%M:%S", &then);
    else
        strftime(text, sizeof text, "%Y-%m-%d %H:%M", &then);
    return g_strdup(text);
}
