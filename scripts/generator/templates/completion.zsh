#compdef git-meter
#description @DESCRIPTION@
# @NOTICE@ Zsh's completion of git calls it for `git meter`.
local command= subcommands=" @SUBCOMMANDS@ "
local -a candidates
((CURRENT > 2)) && command=$words[2]
((CURRENT > 3)) && [[ $subcommands == *" $command/$words[3] "* ]] && command+=/$words[3]
case $command:$words[CURRENT-1] in
*:--branch) candidates=(${(f)"$(git for-each-ref --format='%(refname:short)' refs/heads 2>/dev/null)"}) ;;
@CASES@
esac
if [[ $candidates[1] == -* && $PREFIX != -* ]]; then _files; else compadd -a candidates; fi
