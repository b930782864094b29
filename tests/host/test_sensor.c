/* On /sys trees as the kernel's powercap and hwmon documents describe them. */

#include "check.h"

#include "io/host/command.h"
#include "io/host/sensor.h"

static void put(const char *folder, const char *file, const char *text)
{
    g_autofree char *name = g_strconcat("sys/class/", folder, "/", file, NULL);
    g_free(scratch_file(name, text));
}

static void put_zone(const char *zone, const char *name, const char *energy)
{
    g_autofree char *folder = g_strconcat("powercap/", zone, NULL);
    put(folder, "name", name);
    put(folder, "max_energy_range_uj", "262143328850\n");
    put(folder, "energy_uj", energy);
}

static void put_rapl(const char *first, const char *rest)
{
    put_zone("intel-rapl:0", "package-0\n", first);
    put_zone("intel-rapl:0:0", "core\n", rest);
    put_zone("intel-rapl:0:1", "dram\n", rest);
    put_zone("intel-rapl:1", "package-1\n", rest);
    put_zone("intel-rapl:2", "psys\n", rest);
    put_zone("intel-rapl-mmio:0", "package-0\n", first);
}

static void rapl_counts_each_package_once_and_through_a_wrap(void)
{
    put_rapl("262103328850\n", "0\n");
    g_autoptr(Sensor) sensor = sensor_open(scratch_folder(), 10, NULL);
    g_assert_cmpstr(sensor_source(sensor), ==, "rapl");
    put_rapl("60000000\n", "20000000\n");
    g_assert_cmpfloat_with_epsilon(sensor_watts(sensor, 12), 50 + 10 + 10, 1e-6);
    g_assert_true(isnan(sensor_watts(sensor, 14)));
}

static void a_meter_of_the_whole_machine_comes_first(void)
{
    put_rapl("0\n", "0\n");
    put("hwmon/hwmon0", "name", "amdgpu\n");
    put("hwmon/hwmon0", "power1_average", "33000000\n");
    put("hwmon/hwmon1", "device/name", "power_meter\n");
    put("hwmon/hwmon1", "device/power1_average", "212000000\n");
    g_autoptr(Sensor) sensor = sensor_open(scratch_folder(), 0, NULL);
    g_assert_cmpstr(sensor_source(sensor), ==, "hwmon");
    g_assert_cmpfloat_with_epsilon(sensor_watts(sensor, 1), 212, 1e-9);
}

static void sockets_count_and_their_cores_do_not(void)
{
    put("hwmon/hwmon0", "name", "amd_energy\n");
    put("hwmon/hwmon0", "energy1_label", "Ecore000\n");
    put("hwmon/hwmon0", "energy2_label", "Esocket0\n");
    put("hwmon/hwmon0", "energy1_input", "0\n");
    put("hwmon/hwmon0", "energy2_input", "0\n");
    g_autoptr(Sensor) sensor = sensor_open(scratch_folder(), 0, NULL);
    put("hwmon/hwmon0", "energy1_input", "5000000\n");
    put("hwmon/hwmon0", "energy2_input", "90000000\n");
    g_assert_cmpstr(sensor_source(sensor), ==, "hwmon-cpu");
    g_assert_cmpfloat_with_epsilon(sensor_watts(sensor, 1), 90, 1e-9);
}

static void no_sensor_says_why(void)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(sensor_open(scratch_folder(), 0, &error));
    assert_refused(&error, "no RAPL or hwmon");
    put_zone("intel-rapl:0", "package-0\n", "");
    g_assert_null(sensor_open(scratch_folder(), 0, &error));
    assert_refused(&error, "energy_uj cannot be read");
}

static void a_command_gives_its_output_or_its_complaint_in_time(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) output =
        host_command(WORDS("sh", "-c", "echo $A$HOME"), WORDS("A=b", "HOME"), 30, &error);
    g_assert_cmpstr(output->str, ==, "b\n");
    g_assert_null(host_command(WORDS("sh", "-c", "echo no >&2; exit 3"), NULL, 30, &error));
    assert_refused(&error, "sh failed: no");
    g_assert_null(host_command(WORDS("sh", "-c", "sleep 1000 & sleep 1000"), NULL, 0.1, &error));
    assert_refused(&error, "did not finish");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(rapl_counts_each_package_once_and_through_a_wrap);
    ADD_TEST(a_meter_of_the_whole_machine_comes_first);
    ADD_TEST(sockets_count_and_their_cores_do_not);
    ADD_TEST(no_sensor_says_why);
    ADD_TEST(a_command_gives_its_output_or_its_complaint_in_time);
    return g_test_run();
}
