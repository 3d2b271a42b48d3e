# Completion of meshc for bash, and for zsh after `autoload -U bashcompinit && bashcompinit`.
# It asks meshc for the words, so it cannot fall behind.

_meshc() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
  local command=${COMP_WORDS[1]} choices=
  if ((COMP_CWORD == 1)); then
    choices=$(meshc --help | sed -n 's/^  \([a-z]*\) *- .*/\1/p')
  elif [[ $word == -* ]]; then
    choices=$(meshc "$command" --help | sed -n 's/^  \(-[-a-z]*\).*/\1/p')
  elif [[ $before == --* ]]; then
    choices=$(meshc "$command" --help | sed -n "s/^  ${before//[^-a-z]/}=<\(.*|.*\)>.*/\1/p" | tr '|' ' ')
  elif [[ $command == explain ]]; then
    choices=$(meshc explain | awk '{ print $2 }')
  fi
  # shellcheck disable=SC2207  # no choice has a space, and zsh has no mapfile
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}

complete -o default -F _meshc meshc
