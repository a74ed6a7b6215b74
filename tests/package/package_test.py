"""Each way of installing, tried outside the checkout by an ordinary user. scripts/test-package runs it."""
import json
import os
import pty
import re
import select
import shutil
import subprocess
import tempfile
import tomllib
import unittest
from pathlib import Path
from typing import Any

from programs import fetch, log_of, only, running, wait_until

BUILD = Path(os.environ["BUILD"])
NOBODY = 65534
AS_USER: dict[str, Any] = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
GLIBC = re.compile(r"/(ld-linux[\w-]*|lib(c|m|dl|rt|pthread|resolv))\.so")


def output(*command: Any, **options: Any) -> str:
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert (done.returncode, done.stderr) == (0, ""), done
    return str(done.stdout)


class Installing(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.root.chmod(0o755)
        self.home = self.root / "home"
        (self.home / "logs").mkdir(parents=True)
        shutil.copy(log_of("null-key"), self.home / "logs")
        if AS_USER:
            os.chown(self.home, NOBODY, NOBODY)

    def unpack_deb(self) -> Path:
        [deb] = BUILD.glob("skewscope_*.deb")
        output("dpkg-deb", "--raw-extract", deb, self.root / "deb")
        return self.root / "deb"

    def assert_works(self, executable: Path, *settings: Any) -> None:
        user = {"cwd": self.home, "env": only({"SKEWSCOPE_LOG": "off"}), **AS_USER}
        [report] = json.loads(output(executable, "analyze", "--format", "json", "logs", **user))["applications"]
        self.assertEqual(report["findings"][0]["hotKey"], "NULL")
        with running(executable, "serve", *settings, "--db", "history.db", "--port", "0", "--watch", "logs",
                     stdout=subprocess.PIPE, text=True, **user) as service:
            url = service.stdout.readline().split()[-1]
            self.assertEqual(json.loads(wait_until(lambda: fetch(f"{url}/api/v1/applications/{report['id']}/report"))),
                             report)
            files = re.findall(r'(?:src|href)="([^"]+\.(?:js|css))', fetch(url).decode())
            self.assertEqual(len(files), 2)
            for file in files:
                self.assertGreater(len(fetch(f"{url}/{file}")), 1000)

    def test_the_build_of_a_clone(self) -> None:
        self.assert_works(BUILD / "skewscope")

    def test_cmake_install(self) -> None:
        prefix = self.root / "prefix"
        output("cmake", "--install", BUILD, "--prefix", prefix)
        self.assert_works(prefix / "bin/skewscope")
        unit = prefix / "lib/systemd/system/skewscope.service"
        self.assertIn(f"ExecStart={prefix}/bin/skewscope serve", unit.read_text())
        output("systemd-analyze", "verify", unit, env=only({"MANPATH": str(prefix / "share/man")}))

    def test_the_deb(self) -> None:
        deb = self.unpack_deb()
        self.assert_works(deb / "usr/bin/skewscope", "--config", deb / "etc/skewscope/skewscope.toml")
        self.assertRegex((deb / "DEBIAN/control").read_text(), "Depends: .*libcurl4.*libsimdjson")
        self.assertEqual((deb / "etc/skewscope/environment").stat().st_mode & 0o777, 0o600)

        unit = dict(re.findall(r"^(\w+)=(.*)", (deb / "usr/lib/systemd/system/skewscope.service").read_text(), re.M))
        settings = tomllib.loads((deb / unit["ExecStart"].split()[-1][1:]).read_text())
        self.assertTrue((deb / unit["ExecStart"].split()[0][1:]).is_file())
        self.assertEqual(Path(settings["server"]["db"]).parent, Path("/var/lib", unit["StateDirectory"]))
        subprocess.run(["systemd-sysusers", f"--root={deb}"], check=True, capture_output=True)
        self.assertRegex((deb / "etc/passwd").read_text(), f"^{unit['User']}:x:[1-9].*nologin")

    def test_the_manual_page_has_every_option(self) -> None:
        deb = self.unpack_deb()
        page = output("man", "--warnings", "-l", deb / "usr/share/man/man1/skewscope.1.gz", env=only({}))
        executable = deb / "usr/bin/skewscope"
        commands = re.findall(r"^  (\w+)  ", output(executable, "--help"), re.M)
        self.assertIn("digest", commands)
        for command in commands:
            section = page.split(f"\n   skewscope {command}")[1].split("\n   skewscope ")[0]
            options = set(re.findall(r"--[a-z-]+", output(executable, command, "--help")))
            for option in options - {"--help", "--version"}:
                self.assertIn(option, section)

    def test_completion_at_a_prompt(self) -> None:
        share = self.unpack_deb() / "usr/share"
        shells = {"bash --norc": f"source {share}/bash-completion/completions/skewscope",
                  "zsh -f": f"fpath=({share}/zsh/vendor-completions $fpath); autoload compinit; compinit -uD"}
        typed = "skewscope ana\t--form\tmark\tlog\tnul\t\nskewscope explain hot-\t\n"
        for shell, setup in shells.items():
            with self.subTest(shell):
                ours, theirs = pty.openpty()
                with subprocess.Popen([*shell.split(), "-i"], stdin=theirs, stdout=theirs, stderr=theirs, cwd=self.home,
                                      env=only({"TERM": "vt100"}), start_new_session=True) as process:
                    os.write(ours, f'{setup}; skewscope() {{ echo "$*" >> "{shell}"; }}\n{typed}exit\n'.encode())
                    wait_until(lambda: (select.select([ours], [], [], 0)[0] and os.read(ours, 1 << 16) and False)
                               or process.poll() is not None)
                self.assertEqual((self.home / shell).read_text(),
                                 "analyze --format markdown logs/null-key.zstd\nexplain hot-key\n")

    def test_the_tarball_needs_only_glibc(self) -> None:
        [tarball] = BUILD.glob("skewscope-*.tar.gz")
        folder = self.root / "opt"
        folder.mkdir()
        output("tar", "-xf", tarball, "--strip-components=1", "-C", folder)
        self.assert_works(folder / "skewscope")

        loaded = output("env", "LD_PRELOAD=libarchive.so.13 libcurl.so.4", "ldd", folder / "skewscope")
        libraries = re.findall(r"(/\S+) \(", loaded)
        outside = [library for library in libraries if not library.startswith(str(folder))]
        self.assertGreater(len(libraries), len(outside))
        self.assertEqual([library for library in outside if not GLIBC.search(library)], [])
        symbols = output("objdump", "-p", folder / "skewscope", *(folder / "lib").iterdir())
        self.assertLessEqual(max(map(int, re.findall(r"GLIBC_2\.(\d+)", symbols))), 36)


if __name__ == "__main__":
    unittest.main(verbosity=2)
