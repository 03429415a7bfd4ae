"""However it was installed, schedtop runs with its source gone."""
import json
import os
import re
import shutil
import subprocess
import tarfile
import unittest

from harness import BUILD, ROOT, Case

# These builds are their own, whatever make has started the tests. -O0 is the quickest.
ENVIRONMENT = {**os.environ, "MAKEFLAGS": f"-s -j{os.cpu_count()}"}
QUICKLY = {**ENVIRONMENT, "CFLAGS": "-O0"}
VERSION = re.search(r"AC_INIT\(\[schedtop\], \[(.*?)\]", (ROOT / "configure.ac").read_text())[1]


def call(*command, env=ENVIRONMENT, **options):
    done = subprocess.run(command, env=env, text=True, capture_output=True,
                          stdin=subprocess.DEVNULL, **options)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


class Install(Case):
    def check_installation(self, prefix):
        program = prefix / "bin/schedtop"
        self.assertEqual(call(program, "--version"), f"schedtop {VERSION}\n")

        live = json.loads(call(program, "--format", "json", "-d", "0.2", cwd="/"))
        self.assertEqual(len(live["cpus"]), os.cpu_count())
        self.assertGreater(live["elapsed_s"], 0.1)

        demo = json.loads(call(program, "--demo", "--format", "json", cwd="/"))
        self.assertIn("pinned", [finding["id"] for finding in demo["findings"]])

        for name in ("man/man1/schedtop.1*", "man/man5/schedtop-recording.5*",
                     "schedtop/demo.jsonl", "schedtop/*.schema.json", "doc/schedtop/compare.md",
                     "bash-completion/completions/schedtop", "zsh/*/_schedtop",
                     "fish/vendor_completions.d/schedtop.fish"):
            self.assertTrue(list(prefix.glob(f"share/{name}")), f"{name} is not installed")

        self.assertRegex((prefix / "lib/systemd/system/schedtop.service").read_text(),
                         r"(?m)^ExecStart=/\S*/bin/schedtop --record-dir ")
        call(program, "--demo", "--record-dir", self.tmp / "recorded")

    def test_from_the_tarball_by_quickstart(self):
        call("make", "dist", cwd=BUILD)
        with tarfile.open(BUILD / f"schedtop-{VERSION}.tar.xz") as tarball:
            tarball.extractall(self.tmp)
        source = self.tmp / f"schedtop-{VERSION}"
        self.assertEqual(call(source / "quickstart", "--version", env=QUICKLY),
                         f"schedtop {VERSION}\n")
        call("make", "install", f"DESTDIR={self.tmp}/root", cwd=source / "build")
        shutil.rmtree(source)
        self.check_installation(self.tmp / "root/usr/local")

    @unittest.skipUnless((ROOT / ".git").exists(), "the source is not a git checkout")
    def test_from_a_clone_built_in_place(self):
        source = self.tmp / "clone"
        call("git", "clone", ROOT.as_uri(), source)
        call("sh", "-c", 'autoreconf -i && ./configure --prefix="$0" && make && make install',
             self.tmp / "prefix", cwd=source, env=QUICKLY)
        self.assertEqual(call("git", "status", "--porcelain", cwd=source), "")
        shutil.rmtree(source)
        self.check_installation(self.tmp / "prefix")

    @unittest.skipUnless(shutil.which("dh") and shutil.which("lintian"),
                         "debhelper or lintian is not installed")
    def test_from_the_debian_package(self):
        call("make", "deb", cwd=BUILD)
        architecture = call("dpkg", "--print-architecture").strip()
        package = BUILD / f"schedtop_{VERSION}_{architecture}.deb"
        call("lintian", "--allow-root", "--fail-on", "error", package)

        # A capability takes a maintainer script to grant, and set-ID shows in a file's mode.
        call("dpkg-deb", "--raw-extract", package, self.tmp / "root")
        self.assertEqual(sorted(os.listdir(self.tmp / "root/DEBIAN")), ["control", "md5sums"])
        self.assertRegex(call("dpkg-deb", "--contents", package),
                         r"(?m)^-rwxr-xr-x root/root .* \./usr/bin/schedtop$")
        self.check_installation(self.tmp / "root/usr")
