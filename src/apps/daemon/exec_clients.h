#pragma once

/* The clients of `brim exec`. Each has one job, which ends when its connection does. */

#include "apps/daemon/state.h"

typedef struct ExecClients ExecClients;

ExecClients *exec_clients_new(Daemon *daemon);
void exec_clients_destroy(ExecClients *clients);

/* Takes the rest of an "exec" request, and answers it unless it sets error. */
void exec_clients_add(ExecClients *clients, Peer *peer, Message *message, GError **error);
void exec_clients_answer(ExecClients *clients, int64_t job, ExecAnswer answer);
/* result is NULL if the client has gone without giving one. */
void exec_clients_end(ExecClients *clients, const Peer *peer, const ExecResult *result);
