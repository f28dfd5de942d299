from newstables.cli import main

main(prog_name="newstables")
