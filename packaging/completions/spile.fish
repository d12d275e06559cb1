# Completes spile's commands, options and the names in a project, in fish.
function __spile_complete
    set -l words (commandline -opc | string replace -r '^~/' "$HOME/")
    set -l begun (commandline -ct)
    $words[1] __complete $words[2..] "$begun" 2>/dev/null
    or __fish_complete_path "$begun"
end
complete -c spile -f -a '(__spile_complete)'
