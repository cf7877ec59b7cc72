functions --query @COMMAND@; or function @COMMAND@
    if isatty stdin; and isatty stdout; and test -x @PROGRAM@
        @PROGRAM@ start @AGENT@ -- $argv
    else
        command @COMMAND@ $argv
    end
end
