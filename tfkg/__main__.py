from tfkg.cli import main

main()
