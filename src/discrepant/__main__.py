"""`python -m discrepant` is the `discrepant` command."""

from discrepant.cli.app import main

if __name__ == "__main__":
    main()
