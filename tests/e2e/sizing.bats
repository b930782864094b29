#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
load helpers

# Jobs of one kind, one after the other, that use so many GiB of 8 and so many minutes of 80.
made_up_log() {
    local i=0
    echo job,name,submit,run,limit,memory,memory_request
    for size in "$@"; do echo "$((++i)),step$i,$((9000 * i)),$((600 * size)),4800,${size}G,8G"; done
}

@test "eval memory counts waste and failures as a reader would by hand" {
    made_up_log 2 1 4 >log.csv
    # max gives 8, 2.3 and 2.3 GiB. The last job is killed halfway, and then holds 4.6.
    gives '.jobs == 3 and (.failures * 3 | round) == 1 and (.failures_by_use * 21 | round) == 16 and
           (.waste - (6 * 2 + 1.3 + (1.15 + 0.6) * 4) / (6 * 2 + 7 + 4 * 4) | fabs) < 1e-6' \
        eval memory log.csv --predictor max --out given.csv --json
    [ "$(xargs <given.csv)" = 'job,memory 1,8589934592 2,2469606196 3,2469606196' ]
    gives '(.predictors | map(.predictor)) == ["request", "max", "percentile", "regression", "brim"] and
           .predictors[0].waste == 1 and .predictors[4].promise != "kept"' eval memory log.csv --json
    gives '.predictors | map(.risk) == [0.01, 0.1]' eval memory log.csv --predictor brim --risk 1%,10% --json
}

@test "eval memory keeps jobs with no limit, and names what a log lacks" {
    made_up_log 2 1 4 | sed '3s/4800//' >log.csv
    gives '.jobs == 3' eval memory log.csv --json
    cut -d, -f1-5 log.csv >bare.csv
    refused 2 'use of memory is known' brim eval memory bare.csv --predictor brim --out given.csv
    [ ! -e given.csv ]
    refused 2 percentile brim eval memory log.csv --predictor half
    refused 2 'single --risk' brim eval memory log.csv --predictor brim --risk 1%,2% --out given.csv
}

@test "eval limits counts only the jobs that a shorter limit stops" {
    made_up_log 2 5 9 1 >log.csv
    gives '.saving == 0.5 and .failures == 0.5' eval limits log.csv --predictor half --json
    gives '.saving == 0 and .failures == 0' eval limits log.csv --predictor request --json
    brim eval limits log.csv --predictor max --out given.csv
    [ "$(xargs <given.csv)" = 'job,limit 1,4800 2,1380 3,3450 4,4800' ]
}

@test "advised memory keeps its risk on public workloads, and wastes less than max" {
    needs_data memory
    for workload in ks-eager nf-iwd nf-mag icecube nf-methylseq; do
        gives '.predictors | INDEX(.predictor) | .brim.failures < 0.015 and .brim.waste < .max.waste' \
            eval memory "$DATA/memory/$workload.csv.gz" --risk 1% --json
    done
    gives '.failures < 0.015' eval memory "$DATA/memory/native/nextflow-default-openproblems.txt" --predictor brim --json
}
