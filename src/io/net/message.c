#include "io/net/message.h"

#include "base/request.h"

#define MAGIC "brim"
/* GVariant needs its data aligned to 8 bytes. */
#define ALIGNMENT 8
/* A number for each field, and the bytes of those that have any. The number of such a field says
 * whether it has. A GVariant for each field would take several times as long. */
#define PACKED_TYPE G_VARIANT_TYPE("(ataay)")

/* Never changes, so that any two versions can tell each other apart. After it, each struct is a
 * uint64_t length and a PACKED_TYPE, padded to ALIGNMENT. */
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

static bool is_number(const Field *field)
{
    return field->type == FIELD_INTEGER || field->type == FIELD_REAL;
}

static uint64_t pack_field(const Field *field, const void *object, GVariantBuilder *texts)
{
    const void *member = (const char *)object + field->offset;
    uint64_t number;
    if (is_number(field))
        return *(uint64_t *)memcpy(&number, member, sizeof number);
    if (field->type == FIELD_FLAG)
        return *(const bool *)member;
    g_autoptr(GBytes) bytes = field_get_bytes(field, object);
    if (bytes)
        g_variant_builder_add_value(
            texts, g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, true));
    return bytes != NULL;
}

static GVariant *pack(const Field *fields, const void *object)
{
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(uint64_t));
    GVariantBuilder texts;
    g_variant_builder_init(&texts, G_VARIANT_TYPE_BYTESTRING_ARRAY);
    for (; fields->name; fields++)
        g_array_append_vals(numbers, &(uint64_t){pack_field(fields, object, &texts)}, 1);
    GVariant *parts[] = {g_variant_new_fixed_array(G_VARIANT_TYPE_UINT64, numbers->data,
                                                   numbers->len, sizeof(uint64_t)),
                         g_variant_builder_end(&texts)};
    return g_variant_ref_sink(g_variant_new_tuple(parts, G_N_ELEMENTS(parts)));
}

void message_add_bytes(Message *message, const void *bytes, size_t length)
{
    const uint64_t prefix = length, zero = 0;
    GByteArray *frame = message->frame;
    g_byte_array_append(frame, (const void *)&prefix, sizeof prefix);
    g_byte_array_append(frame, bytes, (guint)length);
    g_byte_array_append(frame, (const void *)&zero, (guint)(-length % ALIGNMENT));
    header_of(frame)->length = frame->len;
}

void message_add(Message *message, const Field *fields, const void *object)
{
    g_autoptr(GVariant) packed = pack(fields, object);
    message_add_bytes(message, g_variant_get_data(packed), g_variant_get_size(packed));
}

void message_append(Message *message, const Message *other)
{
    GByteArray *frame = message->frame;
    g_byte_array_append(frame, other->frame->data + sizeof(FrameHeader),
                        other->frame->len - (guint)sizeof(FrameHeader));
    header_of(frame)->length = frame->len;
}

static bool unpack(const Field *fields, void *object, GVariant *packed)
{
    g_autoptr(GVariant) first = g_variant_get_child_value(packed, 0);
    g_autoptr(GVariant) texts = g_variant_get_child_value(packed, 1);
    size_t count, i = 0, taken = 0, text_count = g_variant_n_children(texts);
    const uint64_t *numbers = g_variant_get_fixed_array(first, &count, sizeof *numbers);
    for (; i < count && fields[i].name; i++) {
        void *member = (char *)object + fields[i].offset;
        if (is_number(&fields[i])) {
            memcpy(member, &numbers[i], sizeof *numbers);
        } else if (fields[i].type == FIELD_FLAG) {
            *(bool *)member = numbers[i];
        } else if (numbers[i] && taken < text_count) {
            g_autoptr(GVariant) text = g_variant_get_child_value(texts, taken++);
            field_set_bytes(&fields[i], object, g_variant_get_data(text), g_variant_get_size(text));
        }
    }
    return i == count && !fields[i].name;
}

const void *message_take_bytes(Message *message, size_t *length)
{
    const GByteArray *frame = message->frame;
    uint64_t prefix;
    size_t start = message->cursor + sizeof prefix;
    *length = 0;
    if (start > frame->len)
        return NULL;
    memcpy(&prefix, frame->data + message->cursor, sizeof prefix);
    if (prefix > frame->len - start)
        return NULL;
    message->cursor = start + prefix + -prefix % ALIGNMENT;
    *length = prefix;
    return frame->data + start;
}

bool message_take(Message *message, const Field *fields, void *object)
{
    size_t length;
    const void *bytes = message_take_bytes(message, &length);
    if (!bytes)
        return false;
    g_autoptr(GVariant) packed =
        g_variant_ref_sink(g_variant_new_from_data(PACKED_TYPE, bytes, length, false, NULL, NULL));
    fields_clear(fields, object);
    return unpack(fields, object, packed);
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
