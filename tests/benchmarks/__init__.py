"""Speed and memory, measured by `make bench`. Linux only, as it reads /proc."""
