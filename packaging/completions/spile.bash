# shellcheck shell=bash
# Completes spile's commands, options and the names in a project, in bash.
_spile() {
  local words=() word offers
  # Bash has split --option=value into three words.
  for word in "${COMP_WORDS[@]:0:COMP_CWORD}"; do
    [[ $word == = ]] || words+=("${word/#\~\//$HOME/}")
  done
  COMPREPLY=()
  if ! offers=$("${words[0]}" __complete "${words[@]:1}" "$2" 2>/dev/null); then
    compopt -o default
  elif [[ $offers ]]; then
    while IFS=$'\t' read -r word _; do
      printf -v word %q "$word"
      COMPREPLY+=("$word")
    done <<<"$offers"
  fi
}
complete -F _spile spile
