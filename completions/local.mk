bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions

# bash-completion loads a file that is named after the command, with or without ".bash".
dist_bashcompletion_DATA = completions/stalltop.bash
dist_zshcompletion_DATA = completions/_stalltop
