# Bash completion for tensorloupe and tensorloupe-cli. Flags and their choices come from --help.
_tensorloupe() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=() words='' word
    if [[ $1 == *-cli ]]; then
        words="ls stats show check diff export series serve"
        for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
            [[ $words && " $words " == *" $word "* ]] && command=("$word") words=
        done
    fi
    case $previous in
    --device) words="auto cpu cuda" ;;
    --theme) words="system light dark" ;;
    --view) words="overview distribution values image metadata problems update errors curves quantization" ;;
    --dtype) words="f64 f32 bf16 f16 f8_e4m3 f8_e5m2" ;;
    --rule | --precision) words=$("$1" diff --help | grep -oP -- "$previous \K\S+" | tr '|' ' ') ;;
    esac
    [[ $current == -* ]] && words=$("$1" "${command[@]}" --help | grep -oP -- '^ +(-\w, ?)?\K--[a-z-]+')
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
    # Bash offers files only if we offer nothing, so models come in only where no file fits.
    if [[ $current == [[:alnum:]]* && -z $words && -z $(compgen -f -- "$current") ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$(_tensorloupe_models)" -- "$current")
    fi
}

_tensorloupe_models() {
    local folder home=${HF_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/huggingface}
    for folder in "${HF_HUB_CACHE:-${HUGGINGFACE_HUB_CACHE:-$home/hub}}"/models--*/; do
        # compgen expands its words, so only plain names may reach it.
        [[ $folder =~ /models--([[:alnum:]_.-]+)/$ ]] && echo "${BASH_REMATCH[1]/--//}"
    done
}

complete -o default -F _tensorloupe tensorloupe tensorloupe-cli
