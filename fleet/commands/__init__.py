"""One module for each subcommand. Each imports its libraries when run, so that --help is instant."""
