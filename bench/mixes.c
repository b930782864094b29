/* Random mixes of jobs on a simulated machine, beside one job a core.
 * Usage: bench-mixes [FIRST-SEED [COUNT]] */

#include <stdio.h>

#include "base/order.h"
#include "sim/scenario.h"

int main(int argc, char **argv)
{
    guint32 first = argc > 1 ? (guint32)g_ascii_strtoull(argv[1], NULL, 10) : 1;
    size_t count = argc > 2 ? g_ascii_strtoull(argv[2], NULL, 10) : 1000;
    g_autofree double *ratios = g_new(double, count);
    int slower = 0, killed = 0, refused = 0, most_refused = 0;
    for (size_t i = 0; i < count; i++) {
        Scenario mix = scenario_mix(first + (guint32)i);
        Outcome plain = scenario_run(&mix, false), brim = scenario_run(&mix, true);
        ratios[i] = brim.seconds / plain.seconds;
        slower += ratios[i] > 1.05;
        killed += brim.oom_kills > plain.oom_kills;
        refused += brim.refusals > plain.refusals;
        most_refused = MAX(most_refused, brim.refusals - plain.refusals);
        g_autofree char *text = scenario_describe(&mix);
        if (ratios[i] > 1.05 || brim.oom_kills > plain.oom_kills ||
            brim.refusals > plain.refusals + 3)
            fprintf(stderr, "%.3f of %.1f s, %d OOM kills, %d refused: %s\n", ratios[i],
                    plain.seconds, brim.oom_kills, brim.refusals, text);
    }
    qsort(ratios, count, sizeof *ratios, compare_doubles);
    puts("| Mixes | Over 1.05 | With more OOM kills | With more refusals (most) | Worst | Median | "
         "Best tenth | Best |\n"
         "|---|---|---|---|---|---|---|---|");
    printf("| %zu | %d | %d | %d (%d) | %.3f | %.3f | %.3f | %.3f |\n", count, slower, killed,
           refused, most_refused, ratios[count - 1], ratios[count / 2], ratios[count / 10],
           ratios[0]);
    return 0;
}
