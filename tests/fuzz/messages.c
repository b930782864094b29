/* A message on the socket, with the input spliced into a sound frame. */

#include "base/batch.h"
#include "fuzz.h"
#include "io/net/message.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Batch) batch = batch_new();
    g_autoptr(Message) sound = message_new("submit");
    message_add(sound, batch_fields, batch);
    const GByteArray *frame = message_frame(sound);
    GByteArray *received = g_byte_array_append(g_byte_array_new(), frame->data, frame->len);
    for (size_t i = 0; i + 3 <= size; i += 3)
        received->data[(data[i] * 256U + data[i + 1]) % received->len] = data[i + 2];
    bool junk = false;
    g_autoptr(Message) message = message_cut(&received, &junk);
    g_assert_false(message && junk);
    while (message && message_take(message, batch_fields, batch))
        g_assert_nonnull(message_verb(message));
    g_byte_array_unref(received);
    return 0;
}
