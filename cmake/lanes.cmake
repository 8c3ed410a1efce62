# The lane loops, compiled once for each instruction set.
