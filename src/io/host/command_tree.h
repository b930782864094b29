#pragma once

/* The daemon's hold on a command that a client runs as its own child. Orders reach the client's
 * descendants and never the client, which must be free to resume them if the daemon dies. */

#include "io/host/record.h"

typedef struct CommandTree CommandTree;

/* proc is a borrowed /proc. */
CommandTree *command_tree_new(int proc, int client);
/* Resumes what it has paused, also if the client has been killed. */
void command_tree_destroy(CommandTree *tree);

/* An order to end kills the command if it is given again after END_GRACE_SECONDS. */
void command_tree_order(CommandTree *tree, Order order);
/* Whether the client itself is stopped, as by Ctrl-Z. */
bool command_tree_is_suspended(const CommandTree *tree);
