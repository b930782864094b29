#!/usr/bin/env bats
# Presses Tab in real shells. BUILD is the prefix of an installed brim.
load ../e2e/helpers

# completes TYPED RESULT. The last key shows that the shell is done, and where its cursor is.
completes() {
    terminal send-keys C-u C-l "$1" Tab "@$((++keys))"
    eventually screen_shows "@$keys"
    terminal capture-pane -p | grep -xF "> $2@$keys" || { terminal capture-pane -p && return 1; }
}

completes_all() {
    touch notes.txt
    terminal new-session -d -x 120 -y 50 "$@"
    eventually screen_shows '^>'
    completes 'brim sub' 'brim submit '
    completes 'brim ev' 'brim eval '
    completes 'brim eval ru' 'brim eval runtime '
    completes 'brim help slurm ch' 'brim help slurm check '
    completes 'brim --v' 'brim --version '
    completes 'brim run -k --dry' 'brim run -k --dry-run '
    completes 'brim run no' 'brim run notes.txt '
    completes 'brim run --name no' 'brim run --name no'
    completes 'brim train --memory-requests no' 'brim train --memory-requests notes.txt '
    completes 'brim eval runtime --html=no' 'brim eval runtime --html=notes.txt '
    completes 'brim replay place --policy ro' 'brim replay place --policy round-robin '
    completes 'brim submit --resource gpu=1 -- sha512s' 'brim submit --resource gpu=1 -- sha512sum '
    completes 'brim submit -- brim wai' 'brim submit -- brim wait '
    completes 'brim run -- brim {} ::: no' 'brim run -- brim {} ::: notes.txt '
    completes 'brim cancel no' 'brim cancel no'
    completes 'brim nothing no' 'brim nothing no'
    [ ! -e "$BRIM_HOME" ]
}

@test "bash completes, and starts no daemon" {
    echo "PS1='> ' HISTFILE=; . /usr/share/bash-completion/bash_completion" >rc
    [ -z "${UNPACKED:-}" ] || export XDG_DATA_DIRS=$BUILD/share
    completes_all bash --rcfile rc
}

@test "zsh completes, and starts no daemon" {
    [ "$BUILD" = /usr ] || echo "fpath=($BUILD/share/zsh/* \$fpath)" >.zshrc
    echo "PS1='> '; bindkey -e; autoload compinit; compinit -u -D" >>.zshrc
    completes_all env ZDOTDIR="$PWD" zsh --no-globalrcs
}
