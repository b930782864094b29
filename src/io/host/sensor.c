#include "io/host/sensor.h"

#include <fcntl.h>
#include <glob.h>
#include <math.h>

#include "base/node.h"
#include "io/host/file.h"

#define MICRO 1e-6

typedef struct {
    char *path;
    bool is_counter; /* of microjoules; else a gauge of microwatts */
    double range;    /* at which it wraps; NAN if it does not */
    double latest;
} Channel;

struct Sensor {
    const char *source;
    GArray *channels;
    double read_at;
    char *locked; /* a file that is there and cannot be read */
};

const char *sensor_root(void)
{
    const char *root = g_getenv("BRIM_SYS_ROOT");
    return root ? root : "";
}

static char **matches(const char *folder, const char *pattern)
{
    g_autofree char *whole = g_strconcat(folder, pattern, NULL);
    glob_t found;
    char **paths = glob(whole, 0, NULL, &found) ? g_new0(char *, 1) : g_strdupv(found.gl_pathv);
    globfree(&found);
    return paths;
}

static char *text_in(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char text[128];
    file_read(AT_FDCWD, path, text, sizeof text);
    return g_strdup(g_strstrip(text));
}

static void add(Sensor *sensor, const char *path, bool is_counter, double range)
{
    Channel channel = {g_strdup(path), is_counter, range, file_read_value(AT_FDCWD, path, "")};
    if (isnan(channel.latest)) {
        g_free(sensor->locked);
        sensor->locked = channel.path;
    } else {
        g_array_append_val(sensor->channels, channel);
    }
}

/* Adds the files of a chip that match, and whose label starts as given, unless that is NULL. */
static void add_labelled(Sensor *sensor, const char *chip, const char *pattern, const char *label)
{
    g_auto(GStrv) paths = matches(chip, pattern);
    for (char **path = paths; *path; path++) {
        g_autofree char *stem = g_strndup(*path, (size_t)(strrchr(*path, '_') - *path));
        g_autofree char *label_path = g_strconcat(stem, "_label", NULL),
                        *own = text_in(label_path, NULL);
        if (!label || g_str_has_prefix(own, label))
            add(sensor, *path, g_str_has_prefix(pattern, "/energy"), NAN);
    }
}

/* Graphics cards, batteries and single rails have power files too, so only known kinds count. */
static const struct {
    const char *source;
    const char *chip;
    const char *pattern;
    const char *label;
} hwmon_kinds[] = {
    {"hwmon", "power_meter", "/power1_average", NULL},
    {"hwmon", "power_meter", "/device/power1_average", NULL},
    {"hwmon", "corsairpsu", "/power1_input", NULL},
    {"hwmon", "ipsps1", "/power*_input", "pin"},
    {"hwmon", "cffps", "/power*_input", "pin"},
    {SOURCE_HWMON_CPU, "amd_energy", "/energy*_input", "Esocket"},
    {SOURCE_HWMON_CPU, "fam15h_power", "/power1_input", NULL},
};

static void find_hwmon(Sensor *sensor, const char *root, const char *source)
{
    g_auto(GStrv) chips = matches(root, "/sys/class/hwmon/hwmon*");
    for (size_t kind = 0; kind < G_N_ELEMENTS(hwmon_kinds) && !sensor->channels->len; kind++) {
        for (char **chip = chips; *chip && g_str_equal(hwmon_kinds[kind].source, source); chip++) {
            g_autofree char *name = text_in(*chip, "name"), *device = text_in(*chip, "device/name");
            if (g_str_has_prefix(*name ? name : device, hwmon_kinds[kind].chip))
                add_labelled(sensor, *chip, hwmon_kinds[kind].pattern, hwmon_kinds[kind].label);
        }
        sensor->source = source;
    }
}

/* A package's count includes its core and uncore zones, but not its memory. psys includes the
 * packages, and intel-rapl-mmio shows them a second time. */
static void find_rapl(Sensor *sensor, const char *root)
{
    g_auto(GStrv) zones = matches(root, "/sys/class/powercap/intel-rapl:*");
    for (char **zone = zones; *zone; zone++) {
        g_autofree char *name = text_in(*zone, "name"),
                        *range = text_in(*zone, "max_energy_range_uj");
        g_autofree char *path = g_build_filename(*zone, "energy_uj", NULL);
        if (g_str_has_prefix(name, "package") || g_str_equal(name, "dram"))
            add(sensor, path, true, file_value(range, ""));
    }
    sensor->source = SOURCE_RAPL;
}

static void channel_clear(void *channel)
{
    g_free(((Channel *)channel)->path);
}

Sensor *sensor_open(const char *root, double now, GError **error)
{
    g_autoptr(Sensor) sensor = g_new(Sensor, 1);
    *sensor = (Sensor){NULL, g_array_new(false, false, sizeof(Channel)), now, NULL};
    g_array_set_clear_func(sensor->channels, channel_clear);
    find_hwmon(sensor, root, "hwmon");
    if (!sensor->channels->len)
        find_rapl(sensor, root);
    find_hwmon(sensor, root, SOURCE_HWMON_CPU);
    if (sensor->channels->len)
        return g_steal_pointer(&sensor);
    if (sensor->locked)
        error_set(error, ERROR_FAILED, "%s cannot be read, which usually takes root",
                  sensor->locked);
    else
        error_set(error, ERROR_FAILED, "this machine shows no RAPL or hwmon power sensor");
    return NULL;
}

void sensor_destroy(Sensor *sensor)
{
    if (sensor) {
        g_array_unref(sensor->channels);
        g_free(sensor->locked);
    }
    g_free(sensor);
}

const char *sensor_source(const Sensor *sensor)
{
    return sensor->source;
}

double sensor_watts(Sensor *sensor, double now)
{
    double watts = 0, seconds = now - sensor->read_at;
    for (guint i = 0; i < sensor->channels->len; i++) {
        Channel *channel = &g_array_index(sensor->channels, Channel, i);
        double value = file_read_value(AT_FDCWD, channel->path, ""), rise = value - channel->latest;
        watts += MICRO * (channel->is_counter ? (rise < 0 ? rise + channel->range : rise) / seconds
                                              : value);
        channel->latest = value;
    }
    sensor->read_at = now;
    /* A virtual machine may show counters that never move. */
    return watts > 0 && isfinite(watts) ? watts : NAN;
}
