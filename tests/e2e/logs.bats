#!/usr/bin/env bats
# shellcheck disable=SC2154
load helpers

@test "a second import adds nothing, from a file, gzip or a pipe" {
    gives '. == {jobs: 5, duplicates: 0, skipped: 1}' import --json "$samples/logs/jobs.csv"
    gzip <"$samples/logs/jobs.csv" >log.gz
    gives '.jobs == 0 and .duplicates == 5' import --json log.gz
    run -0 --separate-stderr brim import - <log.gz
    [[ $stderr == *"a run time of 0"* ]]
}

@test "import, eval and replay tell an array's tasks from a job that is listed twice" {
    printf '%s\n' job,user,name,submit,start,run 4,bo,scan,10,11,50 4,bo,scan,10,12,50 \
        4,bo,other,10,12,50 4,cy,scan,10,12,50 4,bo,scan,10,11,50 4,bo,scan,10,,50 \
        4,1002,sc+,10,12,50 5,bo,scan,10,,50 5,bo,scan,10,13,50 >array.csv
    gives '.jobs == 5 and .duplicates == 4' import --json array.csv
    gives '.jobs == 0' import --json array.csv
    gives '.jobs == 5 and .skipped == 4' eval runtime --json --predictor last array.csv
    gives '.jobs == 5 and .skipped == 4' replay backfill --json --cpus 2 --predictor last array.csv
}

@test "PBS accounting and jobcomp serve import, eval and replay" {
    gives '.jobs == 9' import --json "$samples"/logs/{pbs,torque,jobcomp}.log
    gives '.jobs == 4' eval runtime --json --predictor request "$samples/logs/pbs.log"
    gives '.jobs == 2' replay backfill --json --cpus 4 --predictor request "$samples/logs/jobcomp.log"
}

@test "a row with two readings is named" {
    printf '%s\n' 'JobID|JobName|User|Constraints|Submit|Elapsed' '1|fit|bo|a|b|5|9' >two.txt
    for ask in import 'eval runtime' 'replay backfill --cpus 1'; do
        # shellcheck disable=SC2086
        run -0 --separate-stderr brim $ask two.txt
        [[ $stderr == *"two.txt:2"*"two readings"* ]]
    done
}

@test "an import with one bad file adds nothing" {
    printf 'job,submit,run\n1,5,9\n2,5,soon\n' >bad.csv
    refused 2 "bad.csv:3" brim import "$samples/logs/jobs.csv" bad.csv
    gzip <"$samples/logs/jobs.csv" | head -c -20 >cut.gz
    refused 2 cut.gz brim import cut.gz
    gives '.jobs == 6 and .skipped == 2' import --json --skip-bad-rows "$samples/logs/jobs.csv" bad.csv
}

@test "predict names the jobs that it rests on, until they are forgotten" {
    brim import "$samples/logs/jobs.csv"
    ask=(predict --json --user ana --name align-4 --cpus 4 --limit 2h)
    gives '.seconds > 1100 and .seconds < 1300 and .low < .seconds and .high > .seconds
           and (.jobs | map(.job) | sort) == ["1", "2", "4"]' "${ask[@]}"
    gives '.seconds > 3000 and .remaining > 0' "${ask[@]}" --elapsed 50m
    gives '.strategies | map(.strategy) == ["mean", "weighted"]' \
        predict --json --predictor cps --user ana --name align-1
    brim gc --forget
    gives '.jobs == []' "${ask[@]}"
}

@test "a joblog teaches how a command scales with its numbers" {
    brim import "$samples/logs/joblog.tsv"
    gives '.seconds > 320 and .seconds < 500' predict --json -- render --frames 4000
    gives '.seconds == null' predict --json -- other
    gives '.remaining == null' predict --json --elapsed 2m -- other
    gives '.remaining == 0' predict --json --limit 1m --elapsed 2m -- render --frames 4000
}

@test "predict knows the commands that brim has run" {
    brim run -- sleep {} ::: 0.2 0.3 0.4 0.5
    gives '.seconds > 2.5 and .seconds < 8' predict --json -- sleep 5
}

@test "a job that asks for too long is backfilled only by a better estimate" {
    [ "$(brim replay backfill "$samples/logs/jobs.swf" --predictor request --out - | xargs)" = \
        "job,start 1,0 2,100 3,150 4,3" ]
    [ "$(brim replay backfill "$samples/logs/jobs.swf" --predictor oracle --advice shortest-first --out - | xargs)" = \
        "job,start 1,0 2,100 3,2 4,22" ]
    gives '[.predictors[] | .advice + " " + .predictor] == ["none request", "both request", "both brim"]
        and .advice == "both" and .mean_wait_change <= 0' \
        replay backfill "$samples/logs/jobs.swf" --json --advice both --predictor brim
    gives '.predictors | length == 9' replay backfill "$samples/logs/jobs.swf" --json
    gives '.predicted == 2 and .in_range > 0' replay backfill "$samples/logs/jobs.swf" --json --eta
    refused 2 head-start brim replay backfill "$samples/logs/jobs.swf" --advice fastest
    [ ! -e "$BRIM_HOME" ]
}

@test "several SWF logs are put on the clock that starts first" {
    rest='0 10 1 -1 -1 1 10 -1 1 1 1 1 1 -1 -1 -1'
    printf '; UnixStartTime: 1000000\n1 5 %s\n' "$rest" >early.swf
    printf '; UnixStartTime: 1000500\n2 0 %s\n' "$rest" >late.swf
    echo "3 100 $rest" >undated.swf
    ask=(brim replay backfill --cpus 1 --predictor request --out -)
    [ "$("${ask[@]}" late.swf undated.swf early.swf | xargs)" = "job,start 1,5 3,100 2,500" ]
    [ "$("${ask[@]}" late.swf | xargs)" = "job,start 2,0" ]
}

@test "cps with no strategy for a job's class goes by the limit, or does not know" {
    log=$samples/logs/jobs.csv
    [ "$(brim eval runtime "$log" --predictor cps --strategies last --out -)" = \
        "$(brim eval runtime "$log" --predictor request --out -)" ]
    brim import "$log"
    gives '.seconds == null' predict --json --predictor cps --strategies last --user ana --name align-1
}

@test "eval compares all predictors, and writes the decisions of one" {
    cp "$samples/logs/jobs.csv" .
    gives '.predictors | length == 9' eval runtime --json jobs.csv
    refused 2 "--out needs --predictor" brim eval runtime jobs.csv --out out.csv
    refused 2 jobs.csv brim eval runtime jobs.csv --predictor brim --out jobs.csv
    brim eval runtime jobs.csv --predictor request --out out.csv
    [ "$(head -n 2 out.csv | xargs)" = "job,seconds,low,high 1,7200,7200,7200" ]
}

@test "an output spares standard input, the file behind a descriptor, and a file's mode" {
    cp "$samples/logs/jobs.csv" .
    ask=(brim eval runtime --predictor last)
    for flag in --out --html; do
        # shellcheck disable=SC2094
        refused 2 overwritten "${ask[@]}" - $flag jobs.csv <jobs.csv
    done
    echo earlier >kept
    "${ask[@]}" jobs.csv --out /dev/stderr 2>>kept
    "${ask[@]}" jobs.csv --out /dev/fd/7 7>>kept
    [ "$(grep -cx -e earlier -e job,seconds,low,high kept)" -eq 3 ]
    refused 1 "cannot write /dev/fd/77" "${ask[@]}" jobs.csv --out /dev/fd/77
    chmod 664 kept
    (umask 077 && "${ask[@]}" jobs.csv --out kept)
    [ "$(stat -c %a kept)" = 664 ]
}

@test "CSV on a terminal has no escape codes" {
    printf 'job,submit,run\na\e[2Jb,5,9\n' >jobs.csv
    terminal new-session -d 'brim eval runtime jobs.csv --predictor last --out -; flock -s gate true'
    eventually screen_shows '^a\\033\[2Jb,'
}

@test "a name that a spreadsheet would take for a formula stays text in every CSV" {
    for name in =cmd +cmd -cmd @cmd =1; do
        printf 'job,submit,run\n%s,5,9\n' $name >jobs.csv
        printf 'task,time,cpu,request,machine\n%s,0,1,1,%s\n' $name $name >trace.csv
        printf 'node,cores,memory_gb,speed,w0,w100\n%s,4,4,1,1,2\n' $name >nodes.csv
        for ask in 'eval runtime jobs.csv --predictor last' 'replay backfill jobs.csv --predictor last' \
            'eval usage trace.csv --predictor last' 'eval peak trace.csv --predictor borg' \
            'replay admit trace.csv --cores 4 --policy request' 'replay reclaim trace.csv' \
            'replay place trace.csv --cluster nodes.csv --policy rank'; do
            # shellcheck disable=SC2086
            row=$(brim $ask --out - | tail -n 1)
            [[ $row == "'$name,"* ]]
        done
        [[ $row == *",'$name" ]]
        ln -s "$(command -v sleep)" ./$name
        PATH=$PWD:$PATH brim run -q --shell /bin/sh --joblog log -- $name ::: 0.1
        [[ $(tail -n 1 log | cut -f 9) == [\ \']"$name"* ]]
    done
    [ "$(brim export --step 1 | cut -d , -f 5 | grep -c '^_')" -eq 5 ]
}

@test "every form of one cluster's sacct output gives the same jobs" {
    needs_data sacct
    gives '.jobs == 14' import --json "$DATA/sacct/lab-P-unitsep-epoch.txt"
    for form in lab-P.txt lab.json lab-P-ALL.txt lab-trailing-bar-X.txt; do
        TZ=UTC gives '.jobs == 0 and .duplicates >= 13' import --json "$DATA/sacct/$form"
    done
    refused 2 "sacct -a -P" brim import "$DATA/sacct/lab-default.txt"
}

@test "KTH gives EASY's published slowdown, and brim's accuracy and ranges" {
    needs_data jobs
    log=$DATA/jobs/KTH-SP2.swf.gz
    gives '.slowdown > 91.7 and .slowdown < 93.5' replay backfill --json --predictor request "$log"
    gives '.slowdown < 52 and .max_wait_change < 0.4' replay backfill --json --predictor brim "$log"
    gives '.accuracy > 0.621 and .above_high > 0.03 and .above_high < 0.07 and .below_low < 0.07' \
        eval runtime --json --predictor brim "$log"
}
