#!/usr/bin/env bats
# What an installed brim must do. BUILD is its prefix.
load ../e2e/helpers

@test "it runs a batch" {
    seq 1000 | tee a b 'c d' >expected
    brim run -- gzip {} ::: a b 'c d'
    for file in a b 'c d'; do zcat "$file.gz" | cmp - expected; done
    [ "$(readlink "/proc/$(daemon_pid)/exe")" = "$BUILD/libexec/brim/brimd" ]
}

@test "it queues a job, which outlives the daemon" {
    id=$(brim submit -- 'flock -s gate echo through')
    eventually state_is "$id" running
    brim stop
    open_gate
    brim wait "$id"
    [ "$(brim log "$id")" = through ]
}

@test "it writes a report, with the charts' library in it" {
    brim eval runtime "$BATS_TEST_DIRNAME/../samples/logs/jobs.swf" --html report.html
    grep -q 'Chart.js v' report.html
}

@test "it serves HTTP" {
    in_background brim serve --listen 0 2>said
    eventually grep listening said
    curl --fail --silent --show-error --noproxy '*' "$(grep -o 'http://[^/]*' said)/healthz"
}

@test "each command has a man page with its options, and none gives a warning" {
    mapfile -t commands < <(brim --help | awk -F '  +' '/^  / { print $2 }')
    ((${#commands[@]} > 30))
    for command in "" "${commands[@]}"; do
        page=$(man --where "brim${command:+-${command// /-}}")
        [[ $page == "$BUILD"/share/man/* ]]
        zcat -f "$page" | tee -a all.1 >roff
        # shellcheck disable=SC2086
        for flag in $(brim $command --help | grep -oE -- '--[a-z0-9-]+'); do
            [[ $(<roff) == *"${flag//-/\\-}"* ]]
        done
    done
    run -0 --separate-stderr man --warnings=w --local-file all.1
    [ -z "$stderr" ]
    man brim-run | grep -E '^ +--joblog FILE$'
}

@test "systemd finds the user's unit, and has nothing to say of any" {
    [ -z "${UNPACKED:-}" ] || skip "the units name /usr/bin/brim"
    run -0 systemd-analyze verify "$BUILD"/lib/systemd/system/brim-{slurm,agent,dashboard}.service
    [[ $output != *brim* ]]
    XDG_RUNTIME_DIR=$PWD run -0 systemd-analyze --user verify brim.service
    [[ $output != *brim* ]]
}
