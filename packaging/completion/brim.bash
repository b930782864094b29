# shellcheck shell=bash
# Completes brim from its --help texts. It runs nothing else, so it never starts a daemon.

_brim_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

_brim() {
    # shellcheck disable=SC2034 # _init_completion sets them all.
    local cur prev words cword split
    _init_completion -s -n : || return
    local brim=$1 name='' i=1 commands help
    __expand_tilde_by_ref brim
    commands=$("$brim" --help 2>/dev/null | awk -F '  +' '/^  / { print $2 }')

    [[ ${words[1]} == help ]] && ((cword > 1)) && i=2
    until grep -qxF -- "${name% }" <<<"$commands"; do
        if ((i >= cword)); then
            [[ $cword == 1 && $cur == -* ]] && commands=$'--help\n--version'
            _brim_offer "$(awk -v name="$name" 'index($0, name) == 1 || !name {
                $0 = substr($0, length(name) + 1); print $1 }' <<<"$commands")"
            return
        fi
        name+="${words[i++]} "
    done
    # shellcheck disable=SC2086 # A command may be two words.
    help=$("$brim" $name --help 2>/dev/null)
    local usage=${help%%$'\n\n'*}

    # _command_offset counts in COMP_WORDS, which is also split at = and :.
    for ((i = 1; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        if [[ $usage == *'-- COMMAND'* && " ${words[*]:0:cword} " != *' ::: '* ]]; then
            _command_offset $((i + 1))
        else
            _filedir
        fi
        return
    done

    local valued=$'\n'" +(-., )?$prev ([A-Z]+) *([^"$'\n'"]*)"
    if [[ $prev =~ ^--[a-z0-9-]+$ && $help =~ $valued ]]; then
        local value=${BASH_REMATCH[2]} about=${BASH_REMATCH[3]//[,.]/}
        case $prev:$value in
        --predictor:* | --policy:*) _brim_offer "${about/ or / }" ;;
        *:FILE | *:TRACE | *:PATH) _filedir ;;
        *:PROGRAM | *:COMMAND) mapfile -t COMPREPLY < <(compgen -c -- "$cur") ;;
        esac
    elif [[ $cur == -* ]]; then
        _brim_offer "$(sed -En 's/^ +(-., )?(--[a-z0-9-]+).*/\2/p' <<<"$help")"
    elif [[ $usage =~ [\ \[](FILE|LOG|TRACE) ]]; then
        _filedir
    fi
}

complete -F _brim brim
