# Ctrl-G runs the picker as a command line, so that the agent is a job like any other.
function segue-picker {
    zle push-input
    BUFFER=" segue"
    zle accept-line
}
if [[ -o interactive ]]; then
    zle -N segue-picker
    bindkey -M emacs '^G' segue-picker
    bindkey -M viins '^G' segue-picker
fi
