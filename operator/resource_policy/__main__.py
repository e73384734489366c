from resource_policy.cli.app import main

main()
