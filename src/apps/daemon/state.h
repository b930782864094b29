#pragma once

/* The state that the daemon's parts share. */

#include "drivers/queue/queue.h"
#include "io/formats/settings.h"
#include "io/net/server.h"

typedef struct {
    Home *home;
    Settings *settings;
    GMainLoop *loop;
    Queue *queue;
    Watch *watch;
    Server *server;
    struct Callers *callers;
    struct Followers *followers;
    struct Waiters *waiters;
    struct ExecClients *exec_clients;
    void (*forget)(void *data); /* may be NULL; is called when the user erases what was learned */
    void *forget_data;
    bool stays;      /* it keeps running when idle */
    bool is_revived; /* a spawner or supervisor started it */
    double busy_at;
    bool is_leaving;
    double collect_at;
    guint collector;
    int64_t collected_to; /* the cursor of the collection that goes on */
    bool has_collected;   /* the latest collection removed all that was due */
} Daemon;

typedef enum {
    LEAVE_FOR_GOOD,    /* queued jobs wait for the next command */
    LEAVE_FOR_ANOTHER, /* a spawner starts one if nobody else does */
} Leave;

/* Makes daemon_serve return. It takes no further request. */
void daemon_leave(Daemon *daemon, Leave leave);
