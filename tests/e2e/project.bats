#!/usr/bin/env bats
load helpers

@test "the layer check refuses includes upward and within a row, and clocks in the core" {
    check=$BATS_TEST_DIRNAME/../../scripts/check-layers
    mkdir -p src/{risk,queue,host}
    echo '#include "risk/total.h"' >src/queue/a.h
    printf '#include <net/if.h>\nnow = time(NULL);\n' >src/host/a.c
    echo 'x = run_time(job) + g_rand_double(own) + setup->clock();' >src/risk/a.c
    "$check" src
    for case in 'risk #include "queue/a.h"' 'risk #include "usage/fit.h"' 'risk #include <stdio.h>' \
        'risk #include <queue/a.h>' 'risk #include "risk/../queue/a.h"' 'risk #include <../src/queue/a.h>' \
        'risk now = time(NULL);' 'risk g_get_monotonic_time();' 'risk x = g_random_double();' \
        'risk r = g_rand_new();' 'host #include "store/store.h"' 'host #include "report/json.h"'; do
        file=${case%% *}/b.c
        echo "${case#* }" >"src/$file"
        run -1 "$check" src
        [[ $output == "$file":1:* ]]
        rm "src/$file"
    done
}

@test "the overload probability is within 1.25 of every reference case" {
    needs_data risk
    bench-tail "$DATA/risk" | tee table
    awk -F '[| ]+' 'NR > 2 { rows++; if ($4 < 0.8 || $6 > 1.25) bad = 1 } END { exit bad || !rows }' table
}
