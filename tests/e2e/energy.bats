#!/usr/bin/env bats
load helpers

# trace TASKS: one arrives in every second step, and runs for six.
trace() {
    awk -v tasks="$1" 'BEGIN {
        print "task,time,cpu,request"
        for (task = 0; task < tasks; task++)
            for (row = 0; row < 6; row++) print "t" task "," 300 * (2 * task + row) "," 1 + task % 4 ",4"
    }'
}

@test "replay place accounts for time and energy" {
    trace 1 >trace.csv
    # On the first node it takes 12 steps, at an eighth of the way to 260 W twice over.
    gives '.mean_seconds == 3600 and .utilization > 0 and .overload == 0 and (.kwh_empty_off - 0.177875 | fabs) < 1e-9
        and (.kwh_always_on - 0.337875 | fabs) < 1e-9 and (.cost_empty_off - 0.35575 | fabs) < 1e-9
        and (.co2_kg_empty_off - 0.0889375 | fabs) < 1e-9' \
        replay place trace.csv --cluster "$samples/clusters/plain.csv" --policy round-robin --price 2 --co2 500 --json
    trace 40 >trace.csv
    gives '.policies | .[2].policy == "brim" and .[2].kwh_empty_off < .[0].kwh_empty_off and .[2].late == 0 and .[0].late > 0' \
        replay place trace.csv --cluster "$samples/clusters/plain.csv" --deadline 40m --curve cubic --json
    refused 2 "--cluster FILE" brim replay place trace.csv
    echo t99,0,1,64 >>trace.csv
    refused 2 "task t99 asks for more" brim replay place trace.csv --cluster "$samples/clusters/plain.csv"
}

@test "replay place compares policies over one period" {
    printf '%s\n' task,time,cpu,request a,{0,300,600,900},0,1 >idle.csv
    printf '%s\n' node,cores,memory_gb,speed,w0,w100 slow,8,8,0.5,100,200 fast,8,8,2,100,200 >nodes.csv
    # An idle task adds no watts, so with nodes left on no placement can save any.
    gives '.period == 2400 and (.policies | map(.last_end) == [2400, 600, 600] and
           all(.[]; .kwh_always_on, .cost_always_on / 3, .co2_kg_always_on * 2 | . - 0.2 * 2400 / 3600 | fabs < 1e-9)) and
           (.finding | contains("takes no more energy"))' \
        replay place idle.csv --cluster nodes.csv --always-on --price 3 --co2 500 --json
}

@test "no placement depends on later tasks, or on the order of the file" {
    trace 30 >short.csv
    trace 60 | (read -r header && echo "$header" && tac) >long.csv
    for name in short long; do
        brim replay place $name.csv --cluster "$samples/clusters/plain.csv" --policy brim --out $name.out
    done
    [ "$(grep -cFxf short.out long.out)" -eq 31 ]
}

@test "the energy of a node with no curve is unknown, not zero" {
    trace 4 >trace.csv
    printf 'node,cores,memory_gb,speed,w0,w100\na,8,8,1,,\nb,32,8,1,100,200\n' >nodes.csv
    gives '.policies | .[0].kwh_empty_off == null and .[2].kwh_empty_off > 0 and .[2].kwh_always_on == null' \
        replay place trace.csv --cluster nodes.csv --json
}

@test "attest invents no watts" {
    BRIM_SYS_ROOT=$PWD refused 1 "no RAPL or hwmon.*--meter.*--table" brim attest --cluster nodes.csv
    refused 1 "--meter: .*unplugged" brim attest --seconds 0.1 --meter 'echo unplugged >&2; false'
    refused 2 "neither one number" brim attest --seconds 0.1 --meter 'echo 230 5'
    [ ! -e nodes.csv ]
    [ ! -e home/node.csv ]
    echo true >one
    gives '.energy == null and .energies == []' run --json one
}

@test "attest measures nothing that it could not write" {
    ask=(brim attest --seconds 0.1 --meter 'touch measured; echo 100')
    printf 'node cores memory_gb speed\na 1 1 1\n' >blanks.txt
    gzip <"$samples/clusters/plain.csv" >nodes.gz
    refused 2 "separated by commas" "${ask[@]}" --cluster blanks.txt
    refused 2 nodes.gz "${ask[@]}" --cluster nodes.gz
    for path in - /dev/stderr /dev/null; do
        refused 2 "plain file" "${ask[@]}" --cluster $path
    done
    mkdir home/node.csv
    refused 1 node.csv "${ask[@]}"
    [ ! -e measured ]
}

@test "an attestation that cannot be written leaves the earlier one" {
    ask=(brim attest --seconds 0.1 --table "$samples/clusters/table.csv" --node)
    "${ask[@]}" earlier
    run -1 bash -c 'trap "" XFSZ; ulimit -f 0; exec "$@"' - "${ask[@]}" later
    grep ^earlier, home/node.csv
    "${ask[@]}" later
    [ "$(cut -d , -f 1 home/node.csv | xargs)" = "node later" ]
}

@test "attest steps through the loads, and many nodes can write one file" {
    # The meter tells the time that the command which runs it has computed.
    # shellcheck disable=SC2016
    meter='awk "{ print 100 + \$14 \" Watts\" }" /proc/$PPID/stat'
    gives '(.points | map(.load)) == [0, 0.25, 0.5, 0.75, 1] and .points[4].watts > .points[1].watts + 20
        and .gflops > 0.01 and .fit_error >= 0' attest --seconds 0.3 --meter "$meter" --cluster nodes.csv --node n0 --json
    for node in n1 n2 n3 n0; do
        BRIM_HOME=$PWD/of-$node in_background brim attest --seconds 0.1 --table "$samples/clusters/table.csv" --cluster nodes.csv --node $node
    done
    xargs <started | { read -ra pids && eventually is_gone "${pids[@]}"; }
    has_lines nodes.csv 5
    [ "$(grep -c ',table,60,.*,240$' nodes.csv)" -eq 4 ]
}

@test "jobs show their energy, modelled from the curve or measured by the sensor" {
    export BRIM_SYS_ROOT=$PWD
    printf 'load,watts\n0,0\n100,%d\n' $((100 * $(nproc))) >table.csv
    brim attest --table table.csv --seconds 0.1
    gives '.energy_basis == "modelled" and (.energy / .cpu_time | . > 90 and . < 110) and (.energies | length) == 2' \
        run --json -- work --seconds ::: 0.6 0.01
    brim show 1 | grep -E '^Energy: +[0-9]+ J, modelled'

    mkdir -p sys/class/hwmon/hwmon0
    echo power_meter >sys/class/hwmon/hwmon0/name
    echo $((50000000 * $(nproc))) >sys/class/hwmon/hwmon0/power1_average
    gives '.source == "hwmon"' attest --seconds 0.1 --json
    run -0 brim run -- work --seconds ::: 1
    [[ $output == *"energy "[45]?" J, measured: job 1 "* ]]
}
