#include "base/request.h"
#include "check.h"
#include "io/net/message.h"

static Message *sample(void)
{
    Message *message = message_new("verb");
    message_add(message, request_fields,
                &(Request){.number = -5, .environment = (char **)WORDS("A=\xff", "")});
    message_add(message, retention_fields, &(Retention){1, NAN, 3, false});
    return message;
}

static void messages_survive_arriving_byte_by_byte(void)
{
    g_autoptr(Message) sent = sample();
    const GByteArray *frame = message_frame(sent);
    g_autoptr(GByteArray) received = g_byte_array_new();
    for (guint i = 0; i < 2 * frame->len; i++) {
        bool junk;
        g_byte_array_append(received, frame->data + i % frame->len, 1);
        g_autoptr(Message) message = message_cut(&received, &junk);
        g_assert_false(junk);
        g_assert_cmpint(message != NULL, ==, (i + 1) % frame->len == 0);
        if (!message)
            continue;
        g_auto(Request) request = {0};
        Retention retention;
        g_assert_true(message_take(message, request_fields, &request));
        g_assert_cmpstrv(request.environment, WORDS("A=\xff", ""));
        g_assert_null(request.ids);
        g_assert_cmpint(request.number, ==, -5);
        g_assert_true(message_take(message, retention_fields, &retention));
        g_assert_true(isnan(retention.logs));
        g_assert_false(message_take(message, retention_fields, &retention));
    }
}

/* The sanitizers judge the reading itself. */
static void damaged_messages_are_read_safely(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(Message) sent = sample();
    const GByteArray *frame = message_frame(sent);
    int refused = 0, taken = 0;
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GByteArray) bytes =
            g_byte_array_append(g_byte_array_new(), frame->data, frame->len);
        for (int i = 0; i < 3; i++)
            bytes->data[g_rand_int_range(random, 0, (int)bytes->len)] = (guint8)g_rand_int(random);
        bool junk;
        g_autoptr(Message) message = message_cut(&bytes, &junk);
        g_auto(Request) request = {0};
        refused += junk;
        while (message && message_take(message, request_fields, &request))
            taken++;
    }
    g_assert_cmpint(refused, >, 1000);
    g_assert_cmpint(taken, >, 1000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(messages_survive_arriving_byte_by_byte);
    ADD_TEST(damaged_messages_are_read_safely);
    return g_test_run();
}
