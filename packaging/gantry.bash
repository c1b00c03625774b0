# Bash completion for gantry under each of its names. The options, archs and triples come
# from the driver, so they follow the plugins that are installed.

_gantry() {
    # Bash cuts words at '=' and ':', and replaces only the last piece, which is $2.
    local line=${COMP_LINE:0:COMP_POINT}
    local word=${line##*[[:space:]]} head choices
    case $word in
    --offload-arch=* | --no-offload-arch=* | -mcpu=*)
        head=${word%"${word##*[=,]}"}
        choices="native $(_gantry_ask "$1" --list-archs)"
        ;;
    --target=*)
        head=--target=
        choices=$(_gantry_ask "$1" --list-plugins | sed -n 's/^  toolchain [^;]*; \([^;]*\).*/\1/p')
        ;;
    -*=*) return ;;
    -*) choices=$(_gantry_ask "$1" --help | sed -n 's/^  \(-[^ <]*\).*/\1/p') ;;
    *) return ;;
    esac

    local choice kept=$((${#word} - ${#2})) -
    set -f
    COMPREPLY=()
    for choice in $choices; do
        choice=${head-}$choice
        [[ $choice != "$word"* ]] || COMPREPLY+=("${choice:kept}")
    done
    [[ ${COMPREPLY[0]-} != *[=_] ]] || compopt -o nospace 2>/dev/null
    return 0
}

_gantry_ask() {
    "${1/#\~/$HOME}" "$2" 2>/dev/null
}

complete -o default -F _gantry gantry gantry-clang++ gantry-hipcc gantry-nvcc
