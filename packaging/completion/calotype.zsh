#compdef calotype
# Completion for zsh. The program itself says what can come next.

local -a answer offers keys
local line word meaning found=1
answer=("${(@f)$(${(Q)words[1]/#\~\//$HOME/} __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
for line in "${(@)answer[2,-1]}"; do
  word=${${line%%$'\t'*}//:/\\:}
  meaning=${line#*$'\t'}
  if [[ $word == *= ]]; then keys+=("$word:$meaning"); else offers+=("$word${meaning:+:$meaning}"); fi
done

_describe calotype offers && found=0
_describe key keys -S '' && found=0
compset -P '--[^=]#='
case $answer[1] in
files) _files && found=0 ;;
folders) _files -/ && found=0 ;;
esac
return found
