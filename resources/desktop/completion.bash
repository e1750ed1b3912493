# Bash completion for tensorloupe and tensorloupe-cli. Flags and their choices come from --help.
_tensorloupe() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=() words='' word
    if [[ $1 == *-cli ]]; then
        words="ls stats show check diff export serve"
        for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
            [[ $words && " $words " == *" $word "* ]] && command=("$word") words=
        done
    fi
    case $previous in
    --device) words="auto cpu cuda" ;;
    --theme) words="system light dark" ;;
    --view) words="overview distribution values image metadata problems errors" ;;
    --dtype) words="f64 f32 bf16 f16 f8_e4m3 f8_e5m2" ;;
    --rule | --precision) words=$("$1" diff --help | grep -oP -- "$previous \K\S+" | tr '|' ' ') ;;
    esac
    [[ $current == -* ]] && words=$("$1" "${command[@]}" --help | grep -oP -- '^ +(-\w, ?)?\K--[a-z-]+')
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _tensorloupe tensorloupe tensorloupe-cli
