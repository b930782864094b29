#!/usr/bin/env bats
load helpers

@test "the layer check refuses includes upward and within a row" {
    check=$BATS_TEST_DIRNAME/../../scripts/check-layers
    mkdir -p src/risk src/queue
    echo '#include "risk/total.h"' >src/queue/a.c
    "$check" src
    for line in '#include "queue/queue.h"' '#include "usage/fit.h"' '#include <stdio.h>'; do
        echo "$line" >src/risk/a.c
        run -1 "$check" src
        [[ $output == risk/a.c:1:* ]]
    done
}

@test "the overload probability is within 1.25 of every reference case" {
    needs_data risk
    bench-tail "$DATA/risk" | tee table
    awk -F '[| ]+' 'NR > 2 { rows++; if ($4 < 0.8 || $6 > 1.25) bad = 1 } END { exit bad || !rows }' table
}
