# The man page and the completions, as man and the shells show them. Sourced by prefix.sh.
PATH=$PWD/prefix/bin:$PATH
touch photo.png

the_man_page_has_every_option_and_step() {
    local name words
    MANWIDTH=200 LC_ALL=C.UTF-8 man --warnings -M prefix/share/man pixlane >page 2>warnings
    lacks warnings .
    for name in $(pixlane --help | awk '/^  pixlane [a-z]/ { print $2 }' | sort -u); do
        mapfile -t words < <(pixlane "$name" --help | grep -oE -- '--[a-z-]+')
        holds page "pixlane $name" "${words[@]}"
    done
    mapfile -t words < <(pixlane ops | awk '/^  / { print "  " $1 }')
    holds page "${words[@]}" "-o 'out/{name}.jpg'" 'where \, is a comma'
}

# completes SHELL: typing each start and a tab must give the line after its arrow.
completes() {
    local cases=(
        'ru>run '
        'run a.png --qual>run a.png --quality '
        'run --subsampling g>run --subsampling gray '
        'run --range=f>run --range=full '
        'run --format uyv>run --format uyvy422 '
        'run -f sobe>run -f sobel '
        'run -f gaussian:si>run -f gaussian:sigma='
        'run -f median:radius=1,shape=sp>run -f median:radius=1,shape=sphere '
        'serve --filter=sobe>serve --filter=sobel '
        'ops sobe>ops sobel '
        'bench ing>bench ingest '
        'devices --qual>devices --qual'
        'run pho>run photo.png '
        'run a.png -o pho>run a.png -o photo.png '
    )
    printf '%s\n' "${cases[@]#*>}" >expected
    python3 "${here:?}/press_tab.py" "$1" "$PWD/prefix/share" "${cases[@]%>*}" | diff expected -
}

bash_completes() { completes bash; }
zsh_completes() { completes zsh; }
fish_completes() { completes fish; }

check the_man_page_has_every_option_and_step man
check bash_completes python3
check zsh_completes python3 zsh
check fish_completes python3 fish
