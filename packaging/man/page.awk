# Turns one --help text into a man page. It is given name, summary and version.

function escaped(text) {
    gsub(/\\/, "&e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/~/, "\\(ti", text)
    while (sub(/`/, "\\fB", text))
        sub(/`/, "\\fR", text)
    sub(/^\./, "\\\\\\&.", text)
    return text
}

function italic_capitals(text) {
    gsub(/[A-Z]+/, "\\fI&\\fR", text)
    return text
}

# Takes what matches off the front of the line.
function take(pattern,    taken) {
    taken = match($0, pattern) ? substr($0, 1, RLENGTH) : ""
    $0 = substr($0, length(taken) + 1)
    sub(/^ +/, "", taken)
    return escaped(taken)
}

BEGIN {
    printf ".TH %s 1 \"\" \"%s\" \"User Commands\"\n.nh\n.ad l\n", escaped(toupper(name)), version
    printf ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n", escaped(name), escaped(summary)
    part = "usage"
}

part == "usage" && /^$/ { part = "text"; print ".SH DESCRIPTION"; next }
part == "usage" {
    sub(/^Usage:/, "")
    command = take("^ +brim( [a-z]+)*")
    printf "%s\\fB%s\\fR%s\n", (NR > 1 ? ".br\n" : ""), command, italic_capitals(escaped($0))
    next
}

/^$/ { parted = 1; next }
/^[A-Z][a-z]+:$/ { part = $1; parted = 0; print ".SH " toupper(substr($1, 1, length($1) - 1)); next }
parted { part = "text"; parted = 0; print ".PP" }

part == "Commands:" {
    split($0, cells, /  +/)
    gsub(/ /, "-", cells[2])
    printf ".TP\n.BR brim\\-%s (1)\n", escaped(cells[2])
    $0 = cells[3]
}

part == "Options:" && /^ +-/ {
    flags = take("^ +(-., )?--[a-z0-9-]+")
    value = take("^ [^ a-z]+")
    printf ".TP\n\\fB%s\\fR%s\n", flags, (value ? " " italic_capitals(value) : "")
}

{ sub(/^ +/, "") }
/./ { print escaped($0) }
