#include "check.h"
#include "io/store/models.h"
#include "io/store/runs.h"
#include "io/store/sql.h"
#include "io/store/warnings.h"
#include "io/store/watched.h"

typedef struct {
    double mean;
    uint32_t counts[2];
} Early;

/* The same as a later brim might have it: reordered, padded and grown. */
typedef struct {
    char note;
    uint32_t counts[2];
    double mean;
} Late;

static const Layout early_layout[] = {
    LAYOUT_NUMBER(Early, mean, double), LAYOUT_NUMBERS(Early, counts, uint32_t, [2]), {0}};
static const Layout late_layout[] = {
    LAYOUT_NUMBER(Late, mean, double), LAYOUT_NUMBERS(Late, counts, uint32_t, [2]), {0}};

static bool is_sound(const void *late)
{
    return ((const Late *)late)->mean > 0;
}

static const ModelFormat late_format = {"test", 3, late_layout, is_sound};

static Store *open_store(StoreKind kind)
{
    g_autofree char *path = scratch_file("store.db", NULL);
    return store_open(&(StoreAccess){.kind = kind, .path = path, .name = path}, NULL);
}

static void assert_warned(Store *store, const char *part)
{
    g_auto(GStrv) warnings = store_warnings();
    g_assert_cmpuint(g_strv_length(warnings), ==, part != NULL);
    if (part)
        assert_mentions(warnings[0], part);
    store_forget_warnings(store->name);
}

static void a_struct_can_change_while_its_bytes_stay(void)
{
    g_autoptr(Store) store = open_store(STORE_QUEUE);
    store_save_model(store, &(ModelFormat){"test", 3, early_layout, NULL}, &(Early){2, {1, 0x102}});
    g_assert_true(SQL_NUMBER(store,
                             "SELECT weights = x'0300000000000000"
                             "0000000000000040"
                             "0100000002010000' FROM models",
                             ""));
    Late late = {0};
    g_assert_true(store_model(store, &late_format, &late));
    g_assert_true(late.mean == 2 && late.counts[0] == 1 && late.counts[1] == 0x102);
    assert_warned(store, NULL);
}

static void arrays_of_either_struct_hold_the_same_bytes(void)
{
    struct Earlies {
        Early at[2];
    } early = {{{1, {2, 3}}, {4, {5, 6}}}};
    struct Lates {
        Late at[2];
    } late = {0};
    const Layout earlies[] = {LAYOUT_ARRAY(struct Earlies, at, Early, [2], early_layout), {0}};
    const Layout lates[] = {LAYOUT_ARRAY(struct Lates, at, Late, [2], late_layout), {0}};
    char bytes[32], again[32];
    g_assert_cmpuint(layout_size(lates), ==, sizeof bytes);
    layout_pack(earlies, &early, bytes);
    layout_unpack(lates, &late, bytes);
    g_assert_true(late.at[1].mean == 4 && late.at[1].counts[1] == 6 && !late.at[1].note);
    layout_pack(lates, &late, again);
    g_assert_cmpmem(again, sizeof again, bytes, sizeof bytes);
}

static void a_damaged_model_is_replaced_and_a_newer_one_is_kept(void)
{
    static const char *const cases[][2] = {
        {"NULL", "damaged"},
        {"x'03'", "damaged"},
        {"x'0300000000000000'", "damaged"},
        {"x'030000000000000000000000000000c00100000002010000'", "damaged"},
        {"x'03000000000000000000000000000040010000000201000000'", "damaged"},
        {"x'6a756e6b6a756e6b00000000000000400100000002010000'", "damaged"},
        {"x'040000000000000000000000000000400100000002010000'", "newer"},
        {"x'0400000000000000'", "newer"},
    };
    g_autoptr(Store) store = open_store(STORE_QUEUE);
    Late late;
    g_assert_false(store_model(store, &late_format, &late));
    assert_warned(store, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *script =
            g_strdup_printf("REPLACE INTO models VALUES ('test', %s)", cases[i][0]);
        sql_script(store, script);
        g_assert_false(store_model(store, &late_format, &late));
        store_save_model(store, &late_format, &(Late){.mean = 1});
        g_assert_cmpint(store_model(store, &late_format, &late), ==,
                        g_str_equal(cases[i][1], "damaged"));
        assert_warned(store, cases[i][1]);
    }
}

static void slowdown_stats_keeps_the_bytes_of_the_first_version(void)
{
    g_autoptr(Store) store = open_store(STORE_QUEUE);
    SlowdownStats slowdown_stats = {.runs = 7};
    slowdown_stats.levels[12] =
        (SlowdownLevel){.runs = 4, .count = 2, .mean = -2, .variance = 1, .serial = 5};
    store_save_slowdown_stats(store, MATCH_SHAPE, 9, &slowdown_stats, 0);
    g_assert_true(SQL_NUMBER(store,
                             "SELECT substr(levels, 481) = x'00000000000010400000000000000040"
                             "00000000000000c0000000000000f03f05000000000000000700000000000000'"
                             " FROM crowding",
                             ""));
    g_assert_cmpint(store_slowdown_stats(store, MATCH_SHAPE, 9).levels[12].serial, ==, 5);
    assert_warned(store, NULL);
    slowdown_stats.levels[3].mean = NAN;
    store_save_slowdown_stats(store, MATCH_SHAPE, 9, &slowdown_stats, 0);
    g_assert_cmpint(store_slowdown_stats(store, MATCH_SHAPE, 9).runs, ==, 0);
    assert_warned(store, "crowding");
}

static void a_watched_run_keeps_the_bytes_of_the_first_version(void)
{
    g_autoptr(Store) store = open_store(STORE_WATCHED);
    Watched watched = {
        .run = {.cpu_time = 1, .signature.sizes[7] = 2, .profile = {1, 1, {[63] = 4}}},
        .memory = {.count = 1, .spacing = 2, .at = {{.cpu_time = 1, .bytes = 4}}}};
    store_add_watched(store, &watched);
    store_add_watched(store, &watched);
    g_assert_true(SQL_NUMBER(store,
                             "SELECT substr(sizes, 57) = x'0000000000000040'"
                             " AND substr(core_seconds, 253) = x'00008040' AND length(memory) = 776"
                             " AND substr(memory, 1, 16) = x'01000000000000400000803f00008040'"
                             " FROM watched",
                             ""));
    sql_script(store, "UPDATE watched SET memory = x'00' WHERE id = 1");
    g_autoptr(GArray) runs = store_watched_like(store, &watched);
    g_assert_cmpuint(runs->len, ==, 1);
    g_assert_cmpfloat(memory_curve_at(&g_array_index(runs, Watched, 0).memory, 1), ==, 4);
    assert_warned(store, "watched");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_struct_can_change_while_its_bytes_stay);
    ADD_TEST(arrays_of_either_struct_hold_the_same_bytes);
    ADD_TEST(a_damaged_model_is_replaced_and_a_newer_one_is_kept);
    ADD_TEST(slowdown_stats_keeps_the_bytes_of_the_first_version);
    ADD_TEST(a_watched_run_keeps_the_bytes_of_the_first_version);
    return g_test_run();
}
