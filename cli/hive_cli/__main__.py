from hive_cli.launcher import main

main()
