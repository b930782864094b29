#include "io/net/message.h"

#include "base/request.h"

#define MAGIC "brim"
/* GVariant needs its data aligned to 8 bytes. */
#define ALIGNMENT 8

/* Never changes, so that any two versions can tell each other apart. After it, each struct is a
 * uint64_t length and an "av", padded to ALIGNMENT. */
typedef struct {
    char magic[4];
    uint32_t protocol;
    uint64_t length; /* with the header */
    char verb[16];
} FrameHeader;

struct Message {
    GByteArray *frame;
    size_t cursor;
};

typedef struct {
    int64_t code;
    char *text;
} Failure;

static const Field failure_fields[] = {
    FIELD(Failure, "code", INTEGER, code),
    FIELD(Failure, "text", BYTES, text),
    {0},
};

static FrameHeader *header_of(const GByteArray *frame)
{
    return (FrameHeader *)frame->data;
}

static Message *message_of(GByteArray *frame)
{
    Message *message = g_new(Message, 1);
    *message = (Message){frame, sizeof(FrameHeader)};
    return message;
}

Message *message_new(const char *verb)
{
    FrameHeader header = {MAGIC, PROTOCOL, sizeof header, ""};
    g_strlcpy(header.verb, verb, sizeof header.verb);
    return message_of(g_byte_array_append(g_byte_array_new(), (void *)&header, sizeof header));
}

Message *message_new_error(const GError *error)
{
    Message *message = message_new("error");
    message_add(message, failure_fields, &(Failure){error->code, error->message});
    return message;
}

void message_destroy(Message *message)
{
    if (message)
        g_byte_array_unref(message->frame);
    g_free(message);
}

static GVariant *pack(const Field *field, const void *object)
{
    const void *member = (const char *)object + field->offset;
    if (field->type == FIELD_FLAG)
        return g_variant_new_boolean(*(const bool *)member);
    if (field->type == FIELD_INTEGER)
        return g_variant_new_int64(*(const int64_t *)member);
    if (field->type == FIELD_REAL)
        return g_variant_new_double(*(const double *)member);
    g_autoptr(GBytes) bytes = field_get_bytes(field, object);
    return bytes ? g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, true)
                 : g_variant_new_boolean(false);
}

void message_add(Message *message, const Field *fields, const void *object)
{
    GVariantBuilder builder;
    g_variant_builder_init(&builder, G_VARIANT_TYPE("av"));
    for (; fields->name; fields++)
        g_variant_builder_add_value(&builder, g_variant_new_variant(pack(fields, object)));
    g_autoptr(GVariant) packed = g_variant_ref_sink(g_variant_builder_end(&builder));
    uint64_t length = g_variant_get_size(packed), zero = 0;
    GByteArray *frame = message->frame;
    g_byte_array_append(frame, (void *)&length, sizeof length);
    g_byte_array_append(frame, g_variant_get_data(packed), (guint)length);
    g_byte_array_append(frame, (void *)&zero, (guint)(-length % ALIGNMENT));
    header_of(frame)->length = frame->len;
}

void message_append(Message *message, const Message *other)
{
    GByteArray *frame = message->frame;
    g_byte_array_append(frame, other->frame->data + sizeof(FrameHeader),
                        other->frame->len - (guint)sizeof(FrameHeader));
    header_of(frame)->length = frame->len;
}

static void unpack(const Field *field, void *object, GVariant *value)
{
    void *member = (char *)object + field->offset;
    char type = *g_variant_get_type_string(value);
    if (field->type == FIELD_FLAG && type == 'b')
        *(bool *)member = g_variant_get_boolean(value);
    else if (field->type == FIELD_INTEGER && type == 'x')
        *(int64_t *)member = g_variant_get_int64(value);
    else if (field->type == FIELD_REAL && type == 'd')
        *(double *)member = g_variant_get_double(value);
    else if (type == 'a')
        field_set_bytes(field, object, g_variant_get_data(value), g_variant_get_size(value));
}

bool message_take(Message *message, const Field *fields, void *object)
{
    const GByteArray *frame = message->frame;
    uint64_t length;
    size_t start = message->cursor + sizeof length;
    if (start > frame->len)
        return false;
    memcpy(&length, frame->data + message->cursor, sizeof length);
    if (length > frame->len - start)
        return false;
    message->cursor = start + length + -length % ALIGNMENT;
    g_autoptr(GVariant) packed = g_variant_ref_sink(g_variant_new_from_data(
        G_VARIANT_TYPE("av"), frame->data + start, length, false, NULL, NULL));
    fields_clear(fields, object);
    size_t count = g_variant_n_children(packed), i = 0;
    for (; i < count && fields[i].name; i++) {
        g_autoptr(GVariant) boxed = g_variant_get_child_value(packed, i);
        g_autoptr(GVariant) value = g_variant_get_variant(boxed);
        unpack(&fields[i], object, value);
    }
    return i == count && !fields[i].name;
}

const char *message_verb(const Message *message)
{
    return header_of(message->frame)->verb;
}

bool message_check(Message *message, GError **error)
{
    if (!g_str_equal(message_verb(message), "error"))
        return true;
    Failure failure = {0};
    message_take(message, failure_fields, &failure);
    g_autofree char *text = failure.text;
    return error_set(error, (ErrorCode)failure.code, "%s", text ? text : "the daemon failed");
}

uint32_t message_protocol(const Message *message)
{
    return header_of(message->frame)->protocol;
}

const GByteArray *message_frame(const Message *message)
{
    return message->frame;
}

Message *message_cut(GByteArray **received, bool *junk)
{
    GByteArray *bytes = *received;
    const FrameHeader *header = header_of(bytes);
    *junk = bytes->len && memcmp(bytes->data, MAGIC, MIN(bytes->len, strlen(MAGIC))) != 0;
    if (*junk || bytes->len < sizeof(FrameHeader))
        return NULL;
    *junk = header->length < sizeof(FrameHeader) || header->length > MESSAGE_MAX_BYTES ||
            header->verb[sizeof header->verb - 1];
    if (*junk || bytes->len < header->length)
        return NULL;
    guint length = (guint)header->length;
    *received = g_byte_array_append(g_byte_array_new(), bytes->data + length, bytes->len - length);
    return message_of(g_byte_array_set_size(bytes, length));
}
