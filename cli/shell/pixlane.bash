# Completion for bash. The command knows its own words, so this only passes them on.
_pixlane() {
    local words word settled line=${COMP_LINE:0:COMP_POINT}
    # shellcheck disable=SC2162 # a backslash keeps a space within a word, as it does for bash
    read -a words <<<"$line"
    [[ $line != *[^\\][[:space:]] ]] || words+=("")
    # bash replaces only what follows the last colon or equals sign.
    settled=${words[-1]%"$2"}
    COMPREPLY=()
    while IFS=$'\t' read -r word _; do
        COMPREPLY+=("${word#"$settled"}")
    done < <("${1/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)
    [[ ${#COMPREPLY[@]} != 1 || ${COMPREPLY[0]} != *[:=] ]] || compopt -o nospace
}
complete -o default -F _pixlane pixlane
