from luteal.cli import main

main()
