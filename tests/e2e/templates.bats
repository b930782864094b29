#!/usr/bin/env bats
# shellcheck disable=SC2016
load helpers

@test "an argument stays text after a comment, in a here-document and in a nested script" {
    argument='$(touch x) it'\''s'
    for template in $'# it\'s\necho {}' $'cat <<E\n{}\nE' "cd . && sh -c 'echo {}'" 'eval echo {}' \
        'echo # a note'; do
        [ "$(brim run -q -- "$template" ::: "$argument")" = "$argument" ]
        brim run --dry-run -- "$template" ::: "$argument" >script
        [ "$(bash script)" = "$argument" ]
    done
    [ ! -e x ]
}

@test "an argument that would be evaluated is refused before anything runs" {
    [ "$(brim run -qk -- 'echo $(( {} + {#} % 2 ))' ::: 10 -20 | xargs)" = "11 -20" ]
    refused 2 'touch x.*{} is in arithmetic' \
        brim run -- 'touch ran; echo $(( {} + 1 ))' ::: 1 'a[$(touch x)]'
    refused 2 'never closed' brim run -- "touch ran; echo it's {}" ::: a
    [ ! -e x ] && [ ! -e ran ]
}

# resumes WORD...: GNU parallel runs the template, and brim then finds only the new argument to do.
resumes() {
    local arguments=('a b.txt' "it's" 'a=b,c' '$x' $'a\tb' $'a\nb' $'a\rb' 'é' '*' 'end ' plain)
    HOME=$PWD parallel --will-cite -0 --joblog log "$@" ::: "${arguments[@]}" >/dev/null
    gives 'length == 1' run --json --dry-run --resume --joblog log -- "$@" ::: "${arguments[@]}" 'a  b'
}

@test "resume knows the jobs in a joblog of GNU parallel, however it quoted them" {
    command -v parallel || skip "needs GNU parallel"
    resumes echo
    resumes echo 'x{}' '{.}.out'
    resumes 'true; echo {}'
    resumes $'true\necho {}'
    resumes 'echo "$(echo {/.})" {#} | cat >/dev/null'
}
