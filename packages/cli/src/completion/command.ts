import { Argument, Command } from 'commander';

// Each script asks `brupop __complete`, which answers as kubectl expects of a plugin: one candidate a line, then a
// line with a directive. `:0` lets the shell offer files.
const SCRIPTS = {
  bash: `_brupop() {
  local answer line=\${COMP_LINE:0:COMP_POINT} words
  read -ra words <<<"$line"
  [[ $line == *' ' ]] && words+=('')
  answer=$(brupop __complete "\${words[@]:1}" 2>/dev/null)
  COMPREPLY=($(sed -e '$d' <<<"$answer" | cut -f1))
  [[ $answer == *:0 ]] && compopt -o default 2>/dev/null
  return 0
}
complete -F _brupop brupop
`,
  zsh: `#compdef brupop
_brupop() {
  local -a answer
  answer=("\${(@f)$(brupop __complete "\${(@)words[2,CURRENT]}" 2>/dev/null)}")
  if [[ $answer[-1] == :0 ]]; then
    _files
  else
    answer=("\${(@)answer[1,-2]//:/\\\\:}")
    answer=("\${(@)answer/$'\\t'/:}")
    _describe brupop answer
  fi
}
if [[ $funcstack[1] == _brupop ]]; then _brupop; else compdef _brupop brupop; fi
`,
  fish: `function __brupop_complete
  set -l current (commandline -ct)
  set -l answer (brupop __complete (commandline -opc)[2..] "$current" 2>/dev/null)
  if test "$answer[-1]" = :0
    __fish_complete_path "$current"
  else
    string match -rv '^:' -- $answer
  end
end
complete -c brupop -f -a '(__brupop_complete)'
`,
};

export function completionCommand(): Command {
  return new Command('completion')
    .description('Print a script for tab completion')
    .addArgument(new Argument('<shell>', 'your shell').choices(Object.keys(SCRIPTS)))
    .addHelpText(
      'after',
      `
Examples:
  source <(brupop completion bash)     # in ~/.bashrc
  source <(brupop completion zsh)      # in ~/.zshrc, after compinit
  brupop completion fish | source      # in ~/.config/fish/config.fish`,
    )
    .action((shell: keyof typeof SCRIPTS) => {
      process.stdout.write(SCRIPTS[shell]);
    });
}
