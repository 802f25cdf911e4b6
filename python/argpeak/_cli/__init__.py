"""The `argpeak` command line tool, which runs the library's operations on .npy files."""
