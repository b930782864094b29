#include "formats/model_file.h"

#include <math.h>

#include "formats/text.h"
#include "usage/traits.h"

#define TITLE "brim usage model "
#define VERSION 1
#define FIRST_LINE TITLE G_STRINGIFY(VERSION) "\n"
#define DIGEST_BYTES 32
#define MOST_BYTES (64 << 20)
#define LARGEST 1e9F

/* The model is stored as it lies in memory, so any change to it is a new version. */
G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);
G_STATIC_ASSERT(sizeof(UsageModel) == 1934104 && TRAITS == 64);

static void digest_of(const void *model, guint8 digest[DIGEST_BYTES])
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)FIRST_LINE, -1);
    g_checksum_update(sum, model, sizeof(UsageModel));
    g_checksum_get_digest(sum, digest, &(gsize){DIGEST_BYTES});
}

void model_file_write(FILE *file, const UsageModel *model)
{
    guint8 digest[DIGEST_BYTES];
    digest_of(model, digest);
    fputs(FIRST_LINE, file);
    fwrite(model, sizeof *model, 1, file);
    fwrite(digest, sizeof digest, 1, file);
}

/* Of count words, where every stride-th is a tag rather than a number, if stride is not 0. */
static bool are_within(const void *words, size_t count, size_t stride, float least)
{
    for (size_t i = 0; i < count; i++) {
        float value;
        memcpy(&value, (const char *)words + i * sizeof value, sizeof value);
        if ((!stride || i % stride) && !(value >= least && value <= LARGEST))
            return false;
    }
    return true;
}

static bool is_sound(const UsageModel *model)
{
    const Lineage *lineage = &model->lineage;
    const size_t word = sizeof(float);
    return model->step > 0 && model->examples >= 0 && isfinite(model->step + model->examples) &&
           model->net.inputs == TRAITS &&
           are_within(model->net.layers, sizeof model->net.layers / word, 0, -LARGEST) &&
           are_within(lineage->habits, sizeof lineage->habits / word, sizeof(Habit) / word, 0) &&
           are_within(lineage->fates, sizeof lineage->fates / word, sizeof(Fate) / word, 0);
}

UsageModel *model_file_parse(const char *bytes, size_t length, GError **error)
{
    size_t start = strlen(FIRST_LINE);
    if (length < start || memcmp(bytes, TITLE, strlen(TITLE)) != 0) {
        error_set(error, ERROR_USAGE, "is not a model that `brim train` wrote");
        return NULL;
    }
    if (memcmp(bytes, FIRST_LINE, start) != 0) {
        error_set(error, ERROR_USAGE, "is from a newer brim: this one reads version %d", VERSION);
        return NULL;
    }
    if (length == start + sizeof(UsageModel) + DIGEST_BYTES) {
        g_autofree UsageModel *model = g_memdup2(bytes + start, sizeof *model);
        guint8 digest[DIGEST_BYTES];
        digest_of(model, digest);
        if (!memcmp(digest, bytes + length - DIGEST_BYTES, DIGEST_BYTES) && is_sound(model))
            return g_steal_pointer(&model);
    }
    error_set(error, ERROR_USAGE, "is damaged; `brim train` makes a new one");
    return NULL;
}

UsageModel *model_file_read(const char *path, GError **error)
{
    g_autoptr(GString) bytes = text_read(path, MOST_BYTES, error);
    UsageModel *model = bytes ? model_file_parse(bytes->str, bytes->len, error) : NULL;
    if (bytes && !model)
        g_prefix_error(error, "%s ", text_name(path));
    return model;
}
