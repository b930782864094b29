#!/usr/bin/env bats
# shellcheck disable=SC2016
load helpers
load http

# history_of COUNT NAME...: a job CSV. Each job asks for 8 GiB, 4 hours and 8 CPUs, and uses about 1 GiB,
# 10 minutes and 1 CPU.
history_of() {
    echo job,user,name,submit,run,limit,cpus,cpu_time,memory,memory_request
    jq -nr '$ARGS.positional | to_entries[] as $kind | range('"$1"') as $i | ($i * 7 % 10) as $noise |
        [1000 * $kind.key + $i, "ada", $kind.value, 1767225600 + 3600 * $i, 600 + 5 * $noise, 14400, 8,
         500, 1e9 + 1e7 * $noise, 8589934592] | @csv' --args -- "${@:2}"
}

script() {
    printf '%s\n' '#!/bin/sh' "$@" 'align "$1"' >job.sh
}

@test "advice for a name, a job or all kinds covers what was used, and follows the risk" {
    { history_of 40 align && history_of 1 rare | sed '1d; s/^0/7000/'; } >jobs.csv
    gives '.memory > 1.09e9 and .memory < 2e9 and .limit > 645 and .limit < 3600 and .cpus < 3 and
        .memory_request == 8589934592 and .memory_saved == 1 - .memory / .memory_request and
        .jobs == 40 and .user == "ada" and (.options | test("^--mem=.* --time="))' \
        advise --name align jobs.csv --json
    usual=$(jq .memory gives.out)
    gives ".name == \"align\" and .memory == $usual" advise 17 jobs.csv --json
    gives ".memory > $usual" advise --name align --risk 0.001% jobs.csv --json
    gives '.jobs == 40' advise --name align jobs.csv jobs.csv --json
    gives '.memory_kept and .limit_kept and .cpus_kept and .limit == 14400 and .options == null' \
        advise --name rare jobs.csv --json
    gives '.jobs == 0 and .memory == null' advise --name align --user bob jobs.csv --json
    history_of 4 align | cut -d , -f -9 >unrequested.csv
    gives '.memory_request == null and .memory > 1.1 * .memory_highest' advise --name align unrequested.csv --json
    brim advise --name rare jobs.csv | grep 'too little history'
    gives "[.kinds[].name] == [\"align\", \"rare\"] and .kinds[0].memory == $usual and .memory_saved > 0.7" \
        advise jobs.csv --json
    brim advise jobs.csv --html page.html | grep '% less memory'
    grep -q align page.html
    refused 2 'no ended job has the id 70' brim advise 70 jobs.csv
    refused 2 'needs a batch script' brim advise --edit jobs.csv
    refused 2 'one job, script or command' brim advise 1 2 jobs.csv
    refused 2 'risk' brim advise --risk 2 jobs.csv
    refused 2 'is an input' brim advise --nextflow jobs.csv jobs.csv
}

@test "a script is edited only when asked, keeps its mode and its link, and is then settled" {
    history_of 40 align >jobs.csv
    script '#SBATCH -J align -c 8 # threads' '#SBATCH --mem-per-cpu=1G' 'set -e' '#SBATCH -t 1'
    chmod 750 job.sh
    cp job.sh before
    ln -s job.sh link
    run -0 brim advise link jobs.csv
    [[ $output == *'- #SBATCH --mem-per-cpu=1G'*'+ #SBATCH --time='*'from line 5'* ]]
    cmp job.sh before
    gives '.edited and [.changes[].line] == [2, 3, 3]' advise link jobs.csv --edit --json
    [[ -L link && $(stat -c %a job.sh) == 750 ]]
    diff <(jq -r '.changes[].after' gives.out) <(sed -n 2,4p job.sh)
    diff <(tail -n 3 before) <(tail -n 3 job.sh)
    gives '.memory_request > 1.09e9 and .memory_saved == 0 and .changes == []' advise job.sh jobs.csv --json

    script '#SBATCH -J align --mem=100 -t 2'
    gives '.memory > 1.09e9 and .limit > 645' advise job.sh jobs.csv --json
    script '#SBATCH --mem=8G'
    cp job.sh before
    gives '.name == "job.sh" and .changes == [] and (.edited | not)' advise job.sh jobs.csv --edit --json
    cmp job.sh before
    script '#SBATCH -J align' '#SBATCH --time=2h'
    refused 2 'job.sh:3: --time' brim advise job.sh jobs.csv --edit
}

@test "from sacct, the memory of jobs that ended before a sample is unknown" {
    mkdir slurm
    printf '%s\n' '#!/bin/sh' 'echo "JobAcctGatherFrequency  = $FREQUENCY"' >slurm/scontrol
    cat >slurm/sacct <<'END'
#!/bin/bash
[[ $* =~ --format=([^ ]*).*--delimiter=([^ ]*) ]] || exit 1
jq -nr --arg format "${BASH_REMATCH[1]}" --arg mark "${BASH_REMATCH[2]}" '($format | split(",")) as $keys |
    $keys, (range(10) | {JobID: ., User: "ada", JobName: "wrap", Submit: (1767225600 + 60 * .), Elapsed: "00:00:09",
        Timelimit: "01:00:00", AllocCPUS: 1, ReqMem: "8G", MaxRSS: "3M", State: "COMPLETED"} | [.[$keys[]]]) |
    join($mark) + $mark'
END
    chmod +x slurm/*
    PATH=$PWD/slurm:$PATH
    FREQUENCY=energy=1,task=30 gives '.memory_kept and .limit < 3600 and
        (.notes | join(" ") | test("acctg-freq.*unlike jobs"))' advise --name wrap --json
    FREQUENCY=5 gives '.memory < 1e9' advise --name wrap --json
}

@test "so it is in a saved log, for advise, waste, eval and import" {
    saved() {
        echo 'JobID|User|JobName|Submit|Elapsed|Timelimit|AllocCPUS|ReqMem|MaxRSS|State'
        for id in {1..40}; do echo "$id|ada|fit|$((1767225600 + 60 * id))|00:00:$1|01:00:00|1|8G|3M|COMPLETED"; done
    }
    saved 30 >brief.txt
    saved 31 >sampled.txt
    gives '.memory_kept and .limit < 3600' advise --name fit brief.txt --json
    gives '.memory < 1e9' advise --name fit sampled.txt --json
    gives '.unused_gb_share == null' waste brief.txt --json
    gives '.unused_gb_share > 0.99' waste sampled.txt --json
    refused 2 memory brim eval memory brief.txt
    brim eval memory sampled.txt
    brim import brief.txt
    gives '.memory_kept and .limit < 3600' advise --name fit --from imported --json
}

@test "a script that changes while the history is read is left alone" {
    script '#SBATCH -J align --mem=8G'
    mkfifo log
    in_background brim advise job.sh log --edit 2>errors
    { echo newer >>job.sh && history_of 40 align; } >log
    finish
    [[ $status == 1 && $(<errors) == *'changed meanwhile'* && $(<job.sh) == *--mem=8G*newer ]]
}

@test "Snakemake takes the profile, and names stay text in it, in Nextflow's config and in CSV" {
    history_of 20 step1 step2 "a'\\\${x}.*" $'b=1"\ncores: 9' '=1+1' >jobs.csv
    brim advise jobs.csv --snakemake profile --json >advice 2>errors
    [ "$(grep -c 'left out' errors)" = 3 ]
    holds '.kinds[0].memory_highest == 1.09e9 + 150 * 1048576' <advice
    cat >Snakefile <<'END'
rule step1:
    output: "got"
    threads: 8
    resources: mem_mb=8192, runtime=240
    shell: "echo {resources.mem_mb} {resources.runtime} {threads} >{output}"
END
    HOME=$PWD XDG_CACHE_HOME=$PWD snakemake --profile profile --cores 8 --scheduler greedy --quiet
    [ "$(<got)" = "$(jq -r '.kinds[] | select(.name == "step1") |
        "\(.memory / 1e6 | ceil) \(.limit / 60) \(.cpus)"' advice)" ]
    brim advise jobs.csv --snakemake profile 2>errors
    echo 'jobs: 100' >profile/config.yaml
    refused 2 'not written by brim advise' brim advise jobs.csv --snakemake profile

    brim advise jobs.csv --nextflow - >config.nf
    [ "$(grep -c withName config.nf)" = 5 ]
    [ "$(grep -cE "^ +withName: '([[:alnum:]:]|\\\\\\\\x\{[0-9a-f]+\})+' \{\$" config.nf)" = 5 ]
    grep -E 'memory = \{ task.attempt == 1 \? 1[0-9]{3}.MB : 8192.MB \* \(task.attempt - 1\) \}' config.nf
    brim advise jobs.csv --csv | grep "^ada,'=1+1,"
}

@test "a local command is advised by its own runs" {
    fill=(work --seconds 0.05 --mib 40)
    gives '.memory_kept and .options == null' advise --json -- "${fill[@]}"
    for _ in {1..8}; do brim submit -- "${fill[@]}"; done
    brim wait
    brim stop
    gives '.jobs == 8 and .memory > 40e6 and .memory < 1e9 and .limit <= 1800' advise --json -- "${fill[@]}"
    read -ra options < <(jq -r .options gives.out)
    brim submit "${options[@]}" -- "${fill[@]}"
    brim wait
    gives '.jobs == 0' advise --json -- work --seconds 0.05 --mib 4000
}

@test "the API gives the advice of the command, from imported and reported jobs" {
    history_of 40 align >jobs.csv
    brim import jobs.csv
    serve
    brim advise --from imported --name align --risk 5% --count 10 --json >advice
    answers '.memory_saved > 0.7' /v1/advice '{"name": "align", "risk": 0.05, "count": 10}'
    jq -es '.[0] + .[1] == .[0]' advice answer
    answers '.memory_kept and .memory == 5e9' /v1/advice '{"user": "bob", "name": "align", "memory": 5e9}'
    answers '.jobs == 1' /v1/ended '{"jobs": [{"id": 99, "user": "ada", "name": "align", "submitted": 1767500000,
        "seconds": 600, "limit": 600, "timed_out": true}]}'
    answers '.limit > 600 and .limit_saved < 0' /v1/advice '{"user": "ada", "name": "align"}'
    rejects 400 'user or name is required' /v1/advice -d '{}'
}
