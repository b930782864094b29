#pragma once

/* One message on the socket: a verb and any number of structs, each a GVariant. */

#include <stdint.h>

#include "base/error.h"
#include "base/fields.h"

/* A longer frame is taken for junk. A judgement: it is four times the commands of the largest
 * run. */
#define MESSAGE_MAX_BYTES ((size_t)512 << 20)

typedef struct Message Message;

Message *message_new(const char *verb);
/* A reply that message_check turns back into the error. */
Message *message_new_error(const GError *error);
void message_destroy(Message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_destroy)

void message_add(Message *message, const Field *fields, const void *object);
/* Adds bytes as they are, in the place of a struct. */
void message_add_bytes(Message *message, const void *bytes, size_t length);
/* Adds all the structs of another message. */
void message_append(Message *message, const Message *other);
/* Reads the next struct into object, which may hold an earlier one. False if there is none. */
bool message_take(Message *message, const Field *fields, void *object);
/* The same for bytes, which stay the message's and are aligned for any number. NULL for none. */
const void *message_take_bytes(Message *message, size_t *length);

const char *message_verb(const Message *message);
bool message_check(Message *message, GError **error);
/* The protocol number, which is all that can be read of a message in another protocol. */
uint32_t message_protocol(const Message *message);

/* The bytes to send. */
const GByteArray *message_frame(const Message *message);
/* Removes the first whole message from the received bytes. Returns NULL if there is none yet, and
 * then junk says whether the bytes are invalid. */
Message *message_cut(GByteArray **received, bool *junk);
