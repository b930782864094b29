#pragma once

/* What the daemon's parts share. */

#include "formats/settings.h"
#include "net/server.h"
#include "queue/queue.h"

typedef struct {
    Home *home;
    Settings *settings;
    GMainLoop *loop;
    Queue *queue;
    Watch *watch;
    Server *server;
    struct Followers *followers;
    struct Waiters *waiters;
    bool stays; /* even when idle */
    double busy_at;
    double collect_at;
} Daemon;
