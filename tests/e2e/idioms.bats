#!/usr/bin/env bats
# Runs each line of idioms.txt through GNU parallel and through brim, and compares what they leave.
# shellcheck disable=SC2016
load helpers

make_inputs() {
    mkdir -p inputs/in/sub
    printf '%s\n' one two >inputs/a.txt
    printf '%s\n' three four >inputs/b.txt
    echo five >'inputs/c d.txt'
    : >inputs/in/x.tar.gz
    printf 's1\ta.txt\ns2\tc d.txt\n' >inputs/samples.tsv
    printf '%s\n' sample,file s1,a.txt 's2,c d.txt' >inputs/samples.csv
}

# run_idiom FOLDER PROGRAM SCRIPT: leaves the files, the output, the errors and the exit status in
# the folder, and the program's own messages beside it.
run_idiom() {
    local status=0
    mkdir "$1"
    cp -r inputs "$1/files"
    (cd "$1/files" && exec bash -c "P() { $2 \"\$@\"; }; $3") </dev/null >"$1/output" 2>"$1.said" ||
        status=$?
    echo "$status" >"$1/status"
    sed -E '/^(brim|parallel): /d; /^(sleep|test) /d' "$1.said" >"$1/errors"
}

# check NUMBER MARK TEXT
check() {
    case $2 in
    agrees) diff -r "$1-parallel" "$1-brim" ;;
    refused)
        [ "$(<"$1-parallel/status") $(<"$1-brim/status")" = "0 2" ] &&
            diff -r inputs "$1-brim/files" && grep -qF -- "$3" "$1-brim.said"
        ;;
    warned) ! diff -r "$1-parallel" "$1-brim" >/dev/null && grep -qF -- "$3" "$1-brim.said" ;;
    listed)
        ! diff -r "$1-parallel" "$1-brim" >/dev/null &&
            grep -qF -- "$3" "$BATS_TEST_DIRNAME/../../docs/coming-from.md"
        ;;
    *) false ;;
    esac
}

# run_share INDEX: one of two halves, since GNU parallel is slow to start.
run_share() {
    local i
    for ((i = $1; i < ${#idioms[@]}; i += 2)); do
        HOME=$PWD/user$1 run_idiom "$i-parallel" 'parallel --will-cite' "${idioms[i]#*: }"
        run_idiom "$i-brim" 'brim run -q' "${idioms[i]#*: }"
    done
}

@test "everyday idioms of GNU parallel agree, are refused, or differ as stated" {
    command -v parallel || skip "needs GNU parallel"
    unset "${!PARALLEL@}" XDG_CACHE_HOME XDG_CONFIG_HOME
    export LC_ALL=C
    make_inputs
    mkdir user0 user1
    mapfile -t idioms < <(grep '^[a-z]' "$BATS_TEST_DIRNAME/idioms.txt")
    in_background run_share 1
    run_share 0
    finish
    local wrong=0
    for i in "${!idioms[@]}"; do
        [[ ${idioms[i]%%: *} =~ ^([a-z]+)(\((.*)\))?$ ]]
        check "$i" "${BASH_REMATCH[1]}" "${BASH_REMATCH[3]}" && continue
        echo "not as marked: ${idioms[i]}"
        cat "$i-parallel.said" "$i-brim.said"
        wrong=$((wrong + 1))
    done
    [ "$wrong" -eq 0 ]
    [ "$(grep -c '^agrees: ' "$BATS_TEST_DIRNAME/idioms.txt")" -ge 36 ]
}
