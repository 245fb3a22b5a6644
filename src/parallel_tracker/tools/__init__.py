"""The command line, evaluation, the benchmark and the generated flight."""
