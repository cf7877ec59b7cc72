typeset -f @COMMAND@ >/dev/null || function @COMMAND@ {
    if [ -t 0 ] && [ -t 1 ] && [ -x @PROGRAM@ ]; then
        @PROGRAM@ start @AGENT@ -- "$@"
    else
        command @COMMAND@ "$@"
    fi
}
