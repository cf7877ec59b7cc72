# Ctrl-G runs the picker as a command line, so that the agent is a job like any other.
if status is-interactive
    for mode in default insert
        bind --mode $mode \cg 'commandline --replace " segue"; commandline --function execute'
    end
end
