# Completion for fish. The command knows its own words, so this only passes them on.
function __pixlane_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    set -e words[1]
    $program --complete $words "$word" 2>/dev/null
end

complete -c pixlane -n '__pixlane_complete | string length -q' -f -a '(__pixlane_complete)'
