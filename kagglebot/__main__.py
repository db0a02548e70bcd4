from kagglebot.cli.app import main

main()
