# Ctrl-G runs the picker as a command line, so that the agent is a job like any other. Ctrl-Y restores the line.
if [[ $- == *i* ]]; then
    bind -m emacs '"\C-g": "\C-e\C-u segue\C-m"'
    bind -m vi-insert '"\C-g": "\C-u segue\C-m"'
fi
