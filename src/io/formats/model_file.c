#include "io/formats/model_file.h"

#include <math.h>

#include "base/layout.h"
#include "core/cpu/features.h"
#include "io/formats/text.h"

#define TITLE "brim usage model "
#define VERSION 1
#define FIRST_LINE TITLE G_STRINGIFY(VERSION) "\n"
#define VERSION_DIGITS 6
#define DIGEST_BYTES 32
/* A larger file or number is taken for damage. Both are far above what training produces. */
#define MOST_BYTES (64 << 20)
#define LARGEST 1e9F

/* The weights mean something only with these inputs. */
G_STATIC_ASSERT(FEATURES == 64);

typedef struct {
    double step;
    double examples;
    uint64_t inputs;
} ModelHeader;

static const Layout heading_layout[] = {
    LAYOUT_NUMBER(ModelHeader, step, double),
    LAYOUT_NUMBER(ModelHeader, examples, double),
    LAYOUT_NUMBER(ModelHeader, inputs, uint64_t),
    {0},
};

static const Layout layer_layout[] = {
    LAYOUT_NUMBERS(Layer, weights, float, [128][64]),
    LAYOUT_NUMBERS(Layer, bias, float, [64]),
    {0},
};

static const Layout name_stats_layout[] = {
    LAYOUT_NUMBER(NameStats, tag, uint32_t),
    LAYOUT_NUMBER(NameStats, steps, float),
    LAYOUT_NUMBER(NameStats, mean, float),
    LAYOUT_NUMBER(NameStats, square, float),
    LAYOUT_NUMBER(NameStats, busy, float),
    LAYOUT_NUMBER(NameStats, swing, float),
    LAYOUT_NUMBER(NameStats, peak, float),
    LAYOUT_NUMBER(NameStats, recent, float),
    LAYOUT_NUMBER(NameStats, last, float),
    LAYOUT_NUMBER(NameStats, starts, float),
    LAYOUT_NUMBER(NameStats, first, float),
    LAYOUT_NUMBER(NameStats, first_square, float),
    {0},
};

static const Layout fate_layout[] = {
    LAYOUT_NUMBER(Hazard, tag, uint32_t),
    LAYOUT_NUMBER(Hazard, count, float),
    LAYOUT_NUMBER(Hazard, ends, float),
    LAYOUT_NUMBER(Hazard, use, float),
    {0},
};

static const Layout body_layout[] = {
    LAYOUT_ARRAY(UsageModel, net.layers, Layer, [3], layer_layout),
    LAYOUT_ARRAY(UsageModel, group_stats.names, NameStats, [16384], name_stats_layout),
    LAYOUT_ARRAY(UsageModel, group_stats.hazards, Hazard, [65536], fate_layout),
    {0},
};

/* The bytes before the digest. */
static size_t content_size(void)
{
    return strlen(FIRST_LINE) + layout_size(heading_layout) + layout_size(body_layout);
}

static void digest_of(const char *content, guint8 digest[DIGEST_BYTES])
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)content, (gssize)content_size());
    g_checksum_get_digest(sum, digest, &(gsize){DIGEST_BYTES});
}

void model_file_write(FILE *file, const UsageModel *model)
{
    size_t size = content_size() + DIGEST_BYTES;
    g_autofree char *bytes = g_malloc(size);
    ModelHeader heading = {model->step, model->examples, model->net.inputs};
    void *body = layout_pack(heading_layout, &heading, g_stpcpy(bytes, FIRST_LINE));
    digest_of(bytes, layout_pack(body_layout, model, body));
    fwrite(bytes, size, 1, file);
}

static bool are_within(const float *values, size_t count, float least)
{
    for (size_t i = 0; i < count; i++)
        if (!(values[i] >= least && values[i] <= LARGEST))
            return false;
    return true;
}

/* Whether every number but the first, which is the tag, is in range. */
static bool is_sound_entry(const Layout *layout, const void *entry)
{
    bool sound = true;
    for (layout++; layout->count; layout++)
        sound &= are_within((const float *)((const char *)entry + layout->offset), 1, 0);
    return sound;
}

static bool is_sound(const UsageModel *model)
{
    bool sound = model->step > 0 && model->examples >= 0 && isfinite(model->step + model->examples);
    for (size_t i = 0; i < NET_LAYERS; i++) {
        const Layer *layer = &model->net.layers[i];
        sound &= are_within(layer->bias, NET_WIDTH, -LARGEST);
        for (size_t input = 0; input < NET_MOST_INPUTS; input++)
            sound &= are_within(layer->weights[input], NET_WIDTH, -LARGEST);
    }
    for (size_t i = 0; i < GROUP_STATS_NAMES; i++)
        sound &= is_sound_entry(name_stats_layout, &model->group_stats.names[i]);
    for (size_t i = 0; i < GROUP_STATS_HAZARDS; i++)
        sound &= is_sound_entry(fate_layout, &model->group_stats.hazards[i]);
    return sound;
}

/* NULL if it is damaged. */
static UsageModel *unpack(const char *bytes, size_t length)
{
    guint8 digest[DIGEST_BYTES];
    if (length != content_size() + DIGEST_BYTES ||
        memcmp(bytes, FIRST_LINE, strlen(FIRST_LINE)) != 0)
        return NULL;
    digest_of(bytes, digest);
    if (memcmp(digest, bytes + length - DIGEST_BYTES, DIGEST_BYTES) != 0)
        return NULL;
    ModelHeader heading;
    g_autofree UsageModel *model = g_new0(UsageModel, 1);
    layout_unpack(body_layout, model,
                  layout_unpack(heading_layout, &heading, bytes + strlen(FIRST_LINE)));
    model->step = heading.step;
    model->examples = heading.examples;
    model->net.inputs = FEATURES;
    return heading.inputs == FEATURES && is_sound(model) ? g_steal_pointer(&model) : NULL;
}

/* The number after the title; -1 without the title. */
static int64_t version_of(const char *bytes, size_t length)
{
    size_t start = strlen(TITLE);
    if (length < start || memcmp(bytes, TITLE, start) != 0)
        return -1;
    g_autofree char *digits = g_strndup(bytes + start, MIN(length - start, VERSION_DIGITS));
    return MAX(g_ascii_strtoll(digits, NULL, 10), 0);
}

UsageModel *model_file_parse(const char *bytes, size_t length, GError **error)
{
    int64_t version = version_of(bytes, length);
    UsageModel *model = version == VERSION ? unpack(bytes, length) : NULL;
    if (version < 0)
        error_set(error, ERROR_USAGE, "is not a model that `brim train` wrote");
    else if (version > VERSION)
        error_set(error, ERROR_USAGE,
                  "is from a newer brim (version %" G_GINT64_FORMAT
                  "; this one reads up to %d); upgrade brim",
                  version, VERSION);
    else if (!model)
        error_set(error, ERROR_USAGE, "is damaged; `brim train` makes a new one");
    return model;
}

bool model_file_is_newer(const char *path)
{
    char start[sizeof TITLE + VERSION_DIGITS];
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    size_t length = fread(start, 1, sizeof start, file);
    fclose(file);
    return version_of(start, length) > VERSION;
}

UsageModel *model_file_read(const char *path, GError **error)
{
    g_autoptr(GString) bytes = text_read(path, MOST_BYTES, error);
    UsageModel *model = bytes ? model_file_parse(bytes->str, bytes->len, error) : NULL;
    if (bytes && !model)
        g_prefix_error(error, "%s ", text_name(path));
    return model;
}
