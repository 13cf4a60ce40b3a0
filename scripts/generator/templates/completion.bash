# @NOTICE@ Git's completion loads this file and calls _git_meter.
_git_meter() {
    local current_word=${COMP_WORDS[COMP_CWORD]} subcommands=" @SUBCOMMANDS@ "
    local command= candidates= candidate index
    for ((index = 1; index < COMP_CWORD; index++)); do
        if [[ ${COMP_WORDS[index - 1]} == meter || ${COMP_WORDS[index - 1]} == *git-meter ]]; then
            command=${COMP_WORDS[index]}
            break
        fi
    done
    if ((index + 1 < COMP_CWORD)) && [[ $subcommands == *" $command/${COMP_WORDS[index + 1]} "* ]]; then
        command+=/${COMP_WORDS[index + 1]}
    fi
    case $command:${COMP_WORDS[COMP_CWORD - 1]} in
    *:--branch) candidates=$(git for-each-ref --format='%(refname:short)' refs/heads 2>/dev/null) ;;
@CASES@
    esac
    COMPREPLY=()
    # `compgen -W` would expand a $(...) in a branch name.
    while IFS= read -r candidate; do
        if [[ $candidate && $candidate == "$current_word"* && ($candidate != -* || $current_word == -*) ]]; then
            COMPREPLY+=("$(printf '%q' "$candidate") ")
        fi
    done <<<"${candidates// /$'\n'}"
    return 0
}
complete -o default -o nospace -F _git_meter git-meter
