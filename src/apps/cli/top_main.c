/* brim-top: the full-screen view. */

#include <curses.h>
#include <locale.h>
#include <math.h>
#include <unistd.h>

#include "apps/cli/front.h"
#include "apps/cli/options.h"
#include "apps/cli/watch/snapshot.h"
#include "base/units.h"
#include "io/formats/settings.h"
#include "io/host/clock.h"
#include "io/report/json.h"

#define KEYS "q quits"

/* Cuts the line at the screen's edge, where curses would wrap it. */
static void draw_line(int row, const char *line)
{
    bool is_heading = g_str_has_prefix(line, SNAPSHOT_HEADING);
    const char *end = line += is_heading;
    for (int columns = 0; *end; end = g_utf8_next_char(end)) {
        columns += 1 + g_unichar_iswide(g_utf8_get_char(end));
        if (columns > COLS)
            break;
    }
    mvaddnstr(row, 0, line, (int)(end - line));
    if (is_heading)
        mvchgat(row, 0, -1, A_REVERSE, 0, NULL);
}

static void draw(const Snapshot *snapshot)
{
    g_auto(GStrv) lines = snapshot_lines(snapshot, (size_t)COLS, (size_t)LINES);
    erase();
    for (int row = 0; row < LINES && lines[row]; row++)
        draw_line(row, lines[row]);
    if (*lines && strlen(*lines) + sizeof KEYS < (size_t)COLS)
        mvaddstr(0, COLS - (int)strlen(KEYS), KEYS);
    refresh();
}

/* Redraws at each key, which a resize is too. False once the user quits. */
static bool show_for(const Snapshot *snapshot, double seconds)
{
    for (double until = clock_steady() + seconds, left; (left = until - clock_steady()) > 0;) {
        draw(snapshot);
        timeout((int)ceil(left * 1e3));
        int key = getch();
        /* On a terminal that has gone, every read fails at once, so the loop must end. */
        if (key == 'q' || key == 'Q' || (key == ERR && !isatty(STDIN_FILENO)))
            return false;
    }
    return true;
}

static void show(Client *client, const Settings *settings, double delay, GError **error)
{
    setlocale(LC_CTYPE, "");
    SCREEN *screen = newterm(NULL, stdout, stdin);
    if (!screen) {
        error_set(error, ERROR_FAILED,
                  "cannot use this terminal; set TERM, or try `brim top --once`");
        return;
    }
    cbreak();
    noecho();
    curs_set(0);
    for (bool goes_on = true; goes_on;) {
        g_autoptr(Snapshot) snapshot = snapshot_take(client, settings->risk, error);
        goes_on = snapshot && show_for(snapshot, delay);
    }
    endwin();
    delscreen(screen);
}

static int command_top(char **argv, GError **error)
{
    gboolean once = false, as_json = false;
    g_autofree char *delay_text = NULL;
    const GOptionEntry entries[] = {
        OPTION_VALUE("delay", &delay_text, "SECONDS", "between updates (2)"),
        OPTION_FLAG("once", 0, &once, "print it once, as without a terminal"),
        OPTION_JSON(&as_json),
        {0},
    };
    const Usage usage = {
        "top [OPTION...]",
        "Show the busy processes and the queue's jobs as they go, with their ends, the\n"
        "forecast of the load, and the risk of overload.",
        {entries},
        false};
    bool is_parsed = options_parse_none(&usage, argv, error);
    g_autoptr(Settings) settings = is_parsed ? settings_load(error) : NULL;
    double delay = 2;
    if (!settings || !options_value("delay", delay_text, units_parse_duration, &delay, error))
        return 0;
    g_autoptr(Client) client = client_new(error);
    if (client && !once && !as_json && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)) {
        show(client, settings, CLAMP(delay, 0.1, 3600), error);
        return 0;
    }
    g_autoptr(Snapshot) snapshot = client ? snapshot_take(client, settings->risk, error) : NULL;
    if (snapshot && as_json)
        json_print(snapshot_json(snapshot));
    g_auto(GStrv) lines = snapshot && !as_json ? snapshot_lines(snapshot, SIZE_MAX, 0) : NULL;
    for (char **line = lines; line && *line; line++)
        puts(*line + g_str_has_prefix(*line, SNAPSHOT_HEADING));
    return 0;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    return front_main((const Verb[]){{"top", command_top, NULL, ""}, {0}}, argv + 1);
}
