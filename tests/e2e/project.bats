#!/usr/bin/env bats
load helpers

# Writes the lines to a file below src.
source_file() {
    mkdir -p "src/${1%/*}"
    printf '%s\n' "${@:2}" >"src/$1"
}

@test "the layer check refuses includes upward and within a row, and clocks in the core" {
    check=$BATS_TEST_DIRNAME/../../scripts/check-layers
    source_file drivers/queue/a.h '#include "core/sched/a.h"' '#include "io/host/a.h"'
    source_file apps/cli/run/a.c '#include "apps/cli/a.h"' '#include "apps/daemon/a.h"'
    source_file io/host/a.c '#include <net/if.h>' '#include "core/cpu/a.h"' 'now = time(NULL);'
    source_file io/store/a.c '#include <sqlite3.h>'
    source_file core/risk/a.c '#include "base/a.h"' 'x = run_time(job) + g_rand_double(own) + setup->clock();'
    "$check" src
    while read -r folder line; do
        source_file "$folder/b.c" "$line"
        run -1 "$check" src
        [[ $output == "$folder/b.c":1:* ]]
        rm "src/$folder/b.c"
    done <<'END'
core/risk #include "drivers/queue/a.h"
core/risk #include <drivers/queue/a.h>
core/risk #include "core/risk/../../drivers/queue/a.h"
core/risk #include <../src/drivers/queue/a.h>
core/risk #include "a.h"
core/risk #include "core/cpu/a.h"
core/sched #include "core/published/a.h"
base #include "core/risk/a.h"
drivers/learn #include "drivers/replay/a.h"
apps/daemon #include "apps/cli/a.h"
io/host #include "io/store/a.h"
io/host #include "core/sched/a.h"
io/formats #include "core/published/a.h"
io/host #include <sqlite3.h>
core/risk #include <stdio.h>
base #include <unistd.h>
base now = time(NULL);
core/published g_get_monotonic_time();
core/risk x = g_random_double();
core/risk r = g_rand_new();
drivers/unlisted int x;
END
}

@test "the layer check refuses modules that include each other in a circle" {
    check=$BATS_TEST_DIRNAME/../../scripts/check-layers
    source_file io/net/a.c '#include "io/net/a.h"' '#include "io/net/b.h"'
    source_file io/net/b.h '#include "io/net/c.h"'
    source_file io/net/d.c '#include "io/net/a.h"' '#include "io/net/c.h"'
    "$check" src
    source_file io/net/c.c '#include "io/net/a.h"'
    run -1 "$check" src
    [[ $output == *circle* && $output == *io/net/a* && $output == *io/net/b* && $output == *io/net/c* ]]
    [[ $output != *io/net/d* ]]
}

@test "the constants check refuses a number with no comment, and a comment on more than three" {
    check=$BATS_TEST_DIRNAME/../../scripts/check-constants
    source_file core/risk/a.c '/* Three' ' * numbers. */' '#define A 1' '#define B (-2)' '#define C 0.5F' \
        '#define D 4 /* its own */' '#define TEXT "a 5"' '#define TWICE(x) (2 * (x))' '#define SUM (A + B2)'
    source_file drivers/queue/a.h '#pragma once'
    source_file io/net/a.c '#define E 5'
    "$check" src
    while IFS='|' read -ra text; do
        source_file drivers/queue/b.h "${text[@]}"
        run -1 "$check" src
        [[ $output == "drivers/queue/b.h:${#text[@]}: BAD needs a comment"* ]]
    done <<'END'
#define BAD 1
#define BAD ((size_t)1 << 20)
/* About the file. */||#define BAD 1e-3
int x; /* about x */|#define BAD 1
#define A 1 /* about A */|#define BAD 2
/* Three. */|#define A 1|#define B 2|#define C 3|#define BAD 4
END
}

@test "the overload probability is within 1.25 of every reference case" {
    needs_data risk
    bench-tail "$DATA/risk" | tee table
    awk -F '[| ]+' 'NR > 2 { rows++; if ($4 < 0.8 || $6 > 1.25) bad = 1 } END { exit bad || !rows }' table
}
