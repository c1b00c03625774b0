"""Plays a make with a fifo jobserver and two spare tokens. Prints the tokens left afterwards."""
import os
import subprocess
import sys

os.mkfifo("tokens")
fifo = os.open("tokens", os.O_RDWR | os.O_NONBLOCK)
os.write(fifo, b"ab")
subprocess.run(sys.argv[1:], env={**os.environ, "MAKEFLAGS": "-j3 --jobserver-auth=fifo:tokens"})
print("".join(sorted(os.read(fifo, 10).decode())))
os.unlink("tokens")
