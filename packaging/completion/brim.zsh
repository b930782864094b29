#compdef brim
# Completes brim from its --help texts. It runs nothing else, so it never starts a daemon.

local brim=${(Q)~words[1]} name line action help MATCH MBEGIN MEND
local -a match mbegin mend verbs specs
local -A summaries

for line in ${(f)"$($brim --help 2>/dev/null)"}; do
    [[ $line == (#b)'  '([a-z]##( [a-z]##|))'  '\ #([^ ]*) ]] && summaries[$match[1]]=$match[3]
done

if [[ $words[2] == help ]] && ((CURRENT > 2)); then
    shift words
    ((CURRENT--))
fi
until ((${+summaries[${name% }]})); do
    if ((CURRENT == 2)); then
        for line in ${${(M)${(k)summaries}:#$name*}#$name}; do
            verbs+=("${line% *}:${summaries[$name${line% *}]:-see brim ${line% *} --help}")
        done
        [[ -z $name && $PREFIX == -* ]] && verbs=('--help:list the commands' '--version:print the version')
        verbs=(${(u)verbs})
        _describe command verbs
        return
    fi
    name+="$words[2] "
    shift words
    ((CURRENT--))
done
help=$($brim ${=name} --help 2>/dev/null)
local usage=${help%%$'\n\n'*} dashes=${words[(i)--]}

if ((dashes < CURRENT)); then
    if [[ $usage == *'-- COMMAND'* ]] && ((${words[(i):::]} >= CURRENT)); then
        shift dashes words
        ((CURRENT -= dashes))
        _normal
    else
        _files
    fi
    return
fi

for line in ${(f)help}; do
    [[ $line == (#b)\ ##(-?,\ |)(--[a-z0-9-]##)(\ [^\ a-z]##|)\ #(*) ]] || continue
    local letter=${match[1]%, } flag=$match[2] value=${match[3]# } about=$match[4]
    case $flag:$value in
    --predictor:* | --policy:*) action="(${${about//[,.]/}/ or / })" ;;
    *:(FILE|TRACE|PATH)) action=_files ;;
    *:(PROGRAM|COMMAND)) action='_command_names -e' ;;
    *) action=' ' ;;
    esac
    about="[${about//(#m)[][\\]/\\$MATCH}]"
    # A value in brackets may be left out.
    [[ $value == \[* ]] && value=
    specs+=("*$flag${value:+=}$about${value:+:${value//:/\\:}:$action}" ${letter:+$letter$about})
done
[[ $usage == *[\ \[](FILE|LOG|TRACE)* ]] && specs+=('*:file:_files')
_arguments $specs
