#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
load helpers

# Each job runs for an hour. Ana's hold 4 cores and 8G, and use 1 and 1G. Bo's hold 2 cores, 2G and a
# GPU, and use all but the GPU.
made_up_log() {
    echo job,user,account,queue,name,submit,run,limit,cpus,cpu_time,memory,memory_request,gpus,gpu_time,state
    for ((i = 1; i <= $1; i++)); do
        echo "a$i,ana,lab,main,align_$i,$((4000 * i)),3600,36000,4,3600,1G,8G,0,0,COMPLETED"
        echo "b$i,bo,lab,gpu,fit,$((4000 * i)),3600,7200,2,7200,2G,2G,1,0,COMPLETED"
    done
}

@test "waste adds up what was held and not used, by any grouping, the worst first" {
    made_up_log 10 >log.csv
    gives '.jobs == 20 and .core_hours == 60 and .unused_core_hours == 30 and .unused_core_share == 0.5 and
           .gb_hours == 100 and .unused_gb_hours == 70 and .unused_gpu_hours == 10 and
           .limit_hours == 440 and .unused_limit_hours == 380 and
           (.groups | map([.name, .unused_core_share, .unused_gb_share, .unused_gpu_share]) ==
               [["ana", 0.75, 0.875, null], ["bo", 0, 0, 1]])' waste log.csv --json
    gives '.groups | map(.name) == ["gpu", "main"]' waste log.csv --by partition --sort gpu --json
    gives '.groups | map([.name, .jobs]) == [["lab", 20]]' waste log.csv --by account --json
    gives '.group_count == 2 and (.groups | map(.name) == ["align_#"])' waste log.csv --by name --top 1 --json
    gives '.by == "name" and .jobs == 10' waste log.csv --user bo --json
    gives '.jobs == 20 and .skipped == 20' waste log.csv log.csv --json
}

@test "unknown use is not waste, and a killed job wasted no memory" {
    printf '%s\n' job,submit,run,cpus,cpu_time,memory,memory_request,state 1,0,3600,2,3600,1G,4G, \
        2,0,3600,8,,,4G, 3,0,3600,1,9000,1G,2G,OOM >log.csv
    gives '.core_hours == 11 and .measured_core_hours == 3 and .unused_core_hours == 1 and
           .measured_gb_hours == 6 and .unused_gb_hours == 3 and .out_of_memory == 1 and .unused_gpu_hours == null and
           (.finding | contains("CPU use is recorded for only 27%"))' waste log.csv --json
    gives '.unused_core_hours == null and (.finding | contains("Memory requests are not recorded"))' \
        waste "$samples/logs/nextflow.txt" --json
    gives '.finding | contains("page cache")' waste "$samples/logs/sacct-gpu.txt" --json
}

@test "waste opens with the saving and its cost, and mends a row only with enough history" {
    made_up_log 40 >log.csv
    gives '(.finding | test("^Asking for .* saved \\d+% of the GB-hours held, and 0% of jobs would have run out")) and
           .memory_saving > 0.3 and .memory_saving < 0.7 and .groups[1].advised_gpus == 0 and
           (.groups[0] | .advice_name == "align_#" and .advised_memory > 1073741824 and .advised_memory < 2147483648 and
               .advised_limit > 3600 and .advised_limit < 18000 and .advised_cpus < 4)' waste log.csv --json
    brim waste log.csv | grep -E '^ana +align_# +[0-9]+M \(was 8G\) .*\(was 10h\)'
    made_up_log 1 >log.csv
    gives '.memory_saving == 0 and all(.groups[]; .advice_name == null) and
           (.finding | startswith("Jobs left 50% of their core-hours"))' waste log.csv --json
}

@test "the saving counts the jobs that advice would have killed, since it cannot see them coming" {
    made_up_log 40 | sed '/^a40,/s/,1G,/,7G,/' >log.csv
    gives '.memory_failures == 1 / 80' waste log.csv --json
}

@test "a Snakemake rule gets room for Snakemake, which its benchmarks leave out" {
    (printf 's\tmax_rss\trule_name\n' && seq -f $'%g\t5\tsmall' 10 30) >small.tsv
    gives '.groups[0].advised_memory > 150e6' waste small.tsv --json
}

@test "CSV has the figures of JSON, and names stay text" {
    made_up_log 10 | sed 's/,ana,/,=cmd(),/; s/,bo,/,\x1b[2Jbo,/' >log.csv
    brim waste log.csv --csv >rows.csv
    has_lines rows.csv 3
    [[ $(head -n 2 rows.csv) == user,jobs,core_hours,*$'\n'"'=cmd(),10,40,40,30,0.75,80,80,70,0.875,,,,,400,"* ]]
    [ "$(head -n 1 rows.csv | cut -d , -f 2- | tr , '\n' | sort)" = \
        "$(brim waste log.csv --json | jq -r '.groups[0] | keys[] | select(. != "name")' | sort)" ]
    run -0 brim waste log.csv
    [[ $output == *2Jbo* && $output != *$'\e'* ]]
}

@test "with no log, waste reads the imported jobs or the queue's" {
    refused 1 "no ended job in this machine's queue" brim waste --from queue
    brim submit --mem 64M --name tiny -- true
    brim wait
    gives '.groups[0] | .name == "tiny" and .unused_gb_share > 0.5' waste --from queue --json
    made_up_log 10 >log.csv
    brim import log.csv
    diff <(brim waste log.csv --csv) <(brim waste --csv)
    gives '.source == "the imported jobs"' waste --json
    refused 1 --since brim waste --since 1d
}

@test "with nothing imported, waste asks sacct, and says when that fails" {
    mkdir bin
    printf '%s\n' '#!/bin/bash' 'echo "$*" >asked; [ -e log ] || { echo no database >&2; exit 1; }' \
        'for word; do [[ $word != --delimiter=* ]] || mark=${word#*=}; done' 'sed "s/|/$mark/g; s/\$/$mark/" log' >bin/sacct
    chmod +x bin/sacct
    PATH=$PWD/bin:$PATH
    refused 1 "--from queue.*no database" brim waste
    cp "$samples/logs/sacct-gpu.txt" log
    gives '.unused_gpu_hours == 1.5 and .out_of_memory == 1 and (.groups | map(.name) == ["lab", "core"])' \
        waste --all-users --by account --json
    grep -e --allusers asked
}

@test "wrong usage of waste is refused" {
    made_up_log 1 >log.csv
    refused 2 partition brim waste log.csv --by node
    refused 2 --top brim waste log.csv --top 0
    refused 2 "standard output" brim waste log.csv --csv --json
    refused 2 "not both" brim waste log.csv --from sacct
    refused 2 "single --risk" brim waste log.csv --risk 1%,2%
    refused 2 input brim waste log.csv --html log.csv
}
