"""The built library, installed in a folder, and the flags that pkg-config gives for it."""

import os
import shlex
import subprocess

from manual import ROOT


class Installed:
    def __init__(self, folder):
        self.folder = folder
        self.run("cmake", "--install", ROOT / "build/release", "--prefix", folder)
        self.flags = shlex.split(self.run("pkg-config", "--cflags", "--libs", "argpeak"))

    def run(self, *command):
        environment = os.environ | {"PKG_CONFIG_PATH": f"{self.folder}/lib/pkgconfig"}
        done = subprocess.run(
            command, cwd=self.folder, env=environment, text=True, stdout=subprocess.PIPE
        )
        assert done.returncode == 0, done.stdout
        return done.stdout
