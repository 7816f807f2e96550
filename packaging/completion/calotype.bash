# shellcheck shell=bash
# Completion for bash. The program itself says what can come next.

_calotype() {
  # Bash cuts words at `=` and `:`. Join the pieces that no space parts.
  local line=${COMP_LINE:0:COMP_POINT} words=() piece
  for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    if [[ ${#words[@]} == 0 || $line == [[:space:]]* ]]; then words+=(""); fi
    line=${line#"${line%%[![:space:]]*}"}
    words[-1]+=${line:0:${#piece}}
    line=${line:${#piece}}
  done
  local kept=${words[-1]%"$2"} paths offer # bash replaces only $2, the last piece
  words[-1]=${words[-1]//[\\\"\']/}
  kept=${kept//[\\\"\']/}

  COMPREPLY=()
  {
    read -r paths
    while IFS=$'\t' read -r offer _; do COMPREPLY+=("${offer#"$kept"}"); done
  } < <("${1/#\~\//$HOME/}" __complete "${words[@]:1}" 2>/dev/null)

  if [[ $paths == files && ${#COMPREPLY[@]} == 0 ]]; then
    compopt -o default
  elif [[ $paths == files || $paths == folders ]]; then
    compopt -o filenames -o plusdirs
  elif [[ ${COMPREPLY[0]:-} == *= ]]; then
    compopt -o nospace
  fi
}

complete -F _calotype calotype
