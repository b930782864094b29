#include "check.h"

#include "core/energy/cubic.h"
#include "core/energy/power.h"
#include "io/formats/cluster.h"
#include "io/formats/cluster_write.h"
#include "io/formats/watts.h"

#define HEADER "node,cores,memory_gb,speed,w0,w100\n"
#define NODE(index) (&g_array_index(nodes, Node, index))

static GArray *read_text(const char *text, GPtrArray *warnings, GError **error)
{
    g_autofree char *path = scratch_file("c.csv", text);
    return cluster_read(path, warnings, error);
}

static void a_spreadsheet_is_read_as_a_plain_file(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) nodes = read_text(
        "\xef\xbb\xbfOur nodes;;\r\nNode;Cores;Memory GB;Speed;W100;W0;W12,5\r\n;;;;;;\r\n"
        "a;8;15,5;1,25;1.200,5;40;\r\nTotal;8;15,5;1,25;1.200,5;40;\r\n",
        NULL, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(nodes->len, ==, 1);
    g_assert_cmpfloat(NODE(0)->speed, ==, 1.25);
    g_assert_cmpfloat(NODE(0)->memory, ==, 15.5 * GIGABYTE);
    g_assert_cmpfloat(power_at(&NODE(0)->curve, 0.5), ==, 620.25);
}

static void a_range_stands_for_its_nodes_that_have_no_row(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) nodes = read_text(
        HEADER "n08,2,1,1,1,2\n\"n[08-10,12]\",4,1,1,10,20\nN10,8,1,1,1,2\n", NULL, &error);
    const char *const names[] = {"n08", "n09", "N10", "n12"};
    const double cores[] = {2, 4, 8, 4};
    g_assert_cmpuint(nodes->len, ==, 4);
    for (size_t i = 0; i < 4; i++) {
        g_assert_cmpstr(NODE(i)->name, ==, names[i]);
        g_assert_cmpfloat(NODE(i)->cores, ==, cores[i]);
    }
    g_assert_cmpfloat(power_at(&NODE(3)->curve, 0.5), ==, 15);
}

static void bad_files_are_refused_with_their_line(void)
{
    const char *const cases[][2] = {
        {"\nnode,memory_gb,speed\na,1,1\n", "c.csv:2: has no column 'cores'"},
        {"node,cores,memory_gb,w0\na,1,1,1\n", "c.csv:1: has no column 'speed'"},
        {HEADER "a,1,1,1,1,2\nb,1,1,1,1,2\nA,1,1,1,1,2\n", "c.csv:4: repeats the node A of line 2"},
        {HEADER "a,1,1,1,-5,2\n", "c.csv:2: w0: '-5' is negative watts"},
        {HEADER "n[1-2],1,1,1,1,2\nn[2-3],1,1,1,1,2\n", "c.csv:3: repeats the node n2 of line 2"},
        {HEADER "n[2-1],1,1,1,1,2\n", "c.csv:2: has 'n[2-1]', which is no range"},
        {HEADER "a,0,1,1,1,2\n", "c.csv:2: needs a number of cores"},
        {HEADER "a,1,1,,1,2\n", "c.csv:2: needs a speed"},
        {"node,cores,memory_gb,speed,w0,w150\n", "c.csv:1: has 'w150'"},
        {"node,cores,memory_gb,speed,w0 (BTU/h)\na,1,1,1,1\n", "such as W or kW"},
        {HEADER, "c.csv:1: has a header and no node"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(read_text(cases[i][0], NULL, &error));
        assert_refused(&error, cases[i][1]);
    }
}

static void odd_curves_get_warnings_and_gflops_give_speeds(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) nodes =
        read_text("node,cores,memory_gb,gflops,w0,w100\na,1,,10,90,80\nb,1,1,20,,\nc,1,1,50,0,0\n",
                  warnings, &error);
    g_assert_cmpuint(warnings->len, ==, 3);
    assert_mentions(warnings->pdata[0], "c.csv:2: the curve of a falls");
    assert_mentions(warnings->pdata[2], "c.csv:4: c has no power curve");
    g_assert_true(isnan(power_at(&NODE(1)->curve, 1)));
    g_assert_cmpfloat(NODE(0)->speed, ==, 0.5);
    g_assert_cmpfloat(NODE(2)->speed, ==, 2.5);
}

static void an_update_keeps_the_rest_of_the_file(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path =
        scratch_file("c.csv", "Ours\nnode;cores;memory_gb;speed;w0;w100;note\na;2;4;0,9;10;20;\"x;"
                              "\ny\"\nb;2;4;1;10,5;20;z\n");
    Node node = {
        "A",           "",
        SOURCE_RAPL,   8,
        16 * GIGABYTE, NAN,
        3.5,           {.points = (PowerPoint[]){{0, 30}, {0.5, 50.5}, {1, 60}}, .count = 3}};
    g_assert_true(cluster_write_node(path, &node, &error));
    node.name = "c";
    g_assert_true(cluster_write_node(path, &node, &error));
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_assert_cmpstr(text, ==,
                    "Ours\nnode;cores;memory_gb;speed;w0;w100;note;gflops;source;w50\n"
                    "a;8;16;0,9;30;60;\"x;\ny\";3,5;rapl;50,5\nb;2;4;1;10,5;20;z;;;\nc;8;16;;30;60;"
                    ";3,5;rapl;50,5\n");
    g_autoptr(GArray) nodes = cluster_read(path, NULL, &error);
    g_assert_cmpfloat_with_epsilon(NODE(2)->speed, 0.9, 1e-9);
}

static void meters_are_understood_or_refused(void)
{
    const struct {
        const char *text;
        double watts;
    } cases[] = {
        {"123.5", 123.5},
        {"1.234", 1.234},
        {"{\"apower\": 41.5}", 41.5},
        {"PSU1: 230 V, 87,5W", 87.5},
        {"Instantaneous power reading:   220 Watts\nMinimum during sampling period: 70 Watts", 220},
        {"230 5", NAN},
        {"", NAN},
        {"-3 W", NAN},
        {"1.234e+02 W", 123.4},
        {"+1.234E+02", 123.4},
        {".5 W", 0.5},
        {"Power....220 W", 220},
        {"1.5 KW", 1500},
        {"41500 mW", 41.5},
        {"{\"power_mw\": 41500}", NAN},
        {"12 kWh", NAN},
        {"230 V", NAN}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double watts = NAN;
        g_assert_true(watts_in_text(cases[i].text, &watts, NULL) ? watts == cases[i].watts
                                                                 : isnan(cases[i].watts));
    }
}

static void a_specpower_table_is_read(void)
{
    g_auto(Node) node = {0};
    g_autoptr(GError) error = NULL;
    g_assert_true(watts_read_table(SAMPLES "/clusters/table.csv", &node.curve, &error));
    g_assert_cmpfloat(power_at(&node.curve, 0.05), ==, 75);
    g_assert_cmpfloat(power_at(&node.curve, 1), ==, 240);
}

static void the_cubic_of_the_paper_is_found_again(void)
{
    PowerPoint points[5];
    for (int i = 0; i < 5; i++) {
        double x = 25.0 * i;
        points[i] = (PowerPoint){x / 100, 0.0001 * x * x * x - 0.0139 * x * x + 1.0443 * x + 15.86};
    }
    PowerCurve curve = {.points = points, .count = 5};
    g_assert_cmpfloat(cubic_fit(&curve).worst, <, 1e-9);
    g_assert_cmpfloat_with_epsilon(curve.terms[2], -139, 1e-6);
    points[2].watts += 7;
    assert_between(cubic_fit(&curve).worst, 3, 4);
    curve.count = 2;
    g_assert_cmpfloat(cubic_fit(&curve).worst, <, 1e-9);
}

static void an_update_pads_short_rows_and_keeps_units_and_line_endings(void)
{
#define MARK "\xef\xbb\xbf"
#define OLD "node,cores,memory_gb,speed,w0 (kW),w100%,,"
    g_autoptr(GError) error = NULL;
    g_autofree char *path = scratch_file(
        "c.csv", MARK OLD "\r\na,2,4,1,0.1,200\r\n" OLD "\r\n# one\nb,2,4,1,90 W,200,,,\r\n\r\n");
    Node node = {
        "c",      "",  "table", 8,
        GIGABYTE, NAN, 3,       {.points = (PowerPoint[]){{0, 30.5}, {1, 60}}, .count = 2}};
    g_assert_true(cluster_write_node(path, &node, &error));
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_assert_cmpstr(text, ==,
                    MARK OLD ",gflops\r\na,2,4,1,0.1,200,,,\r\n" OLD ",gflops\r\n# one\n"
                             "b,2,4,1,90 W,200,,,\r\n\r\nc,8,1,,0.0305,60,,,3\r\n");
    g_autoptr(GArray) nodes = cluster_read(path, NULL, &error);
    g_assert_no_error(error);
    g_assert_cmpfloat(power_at(&NODE(0)->curve, 0), ==, 100);
    g_assert_cmpfloat(power_at(&NODE(1)->curve, 0), ==, 90);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_spreadsheet_is_read_as_a_plain_file);
    ADD_TEST(a_range_stands_for_its_nodes_that_have_no_row);
    ADD_TEST(bad_files_are_refused_with_their_line);
    ADD_TEST(odd_curves_get_warnings_and_gflops_give_speeds);
    ADD_TEST(an_update_keeps_the_rest_of_the_file);
    ADD_TEST(meters_are_understood_or_refused);
    ADD_TEST(a_specpower_table_is_read);
    ADD_TEST(the_cubic_of_the_paper_is_found_again);
    ADD_TEST(an_update_pads_short_rows_and_keeps_units_and_line_endings);
    return g_test_run();
}
