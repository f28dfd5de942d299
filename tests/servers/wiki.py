"""A real MediaWiki on loopback, from Debian's package."""

import os
import subprocess
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from tests.servers import debian
from tests.servers.launch import free_port

HOME = Path(os.environ.get("NEWSTABLES_TEST_MEDIAWIKI", "/usr/share/mediawiki"))
PACKAGES = ["mediawiki", "php-sqlite3", "php-cli", "php-intl", "php-mbstring", "php-xml"]


class Wiki:
    def __init__(self, folder):
        self.address = f"127.0.0.1:{free_port()}"
        self.api = f"http://{self.address}/api.php"
        self.environment = os.environ | {"MW_CONFIG_FILE": str(folder / "LocalSettings.php")}
        site = ["--server", f"http://{self.address}", "--scriptpath", "", "--pass", "a-long-test-password"]
        self._script("install", "--dbtype", "sqlite", "--dbpath", folder, "--confpath", folder, *site, "Test", "Admin")
        with (folder / "LocalSettings.php").open("a") as settings:
            settings.write('$wgRightsText = "CC BY-SA 4.0";\n')

    def _script(self, name, *arguments, text=""):
        command = ["php", HOME / f"maintenance/{name}.php", *arguments]
        subprocess.run(command, input=text.encode(), env=self.environment, capture_output=True, check=True)

    def edit(self, title, wikitext):
        self._script("edit", title, text=wikitext)


@contextmanager
def running_wiki(folder):
    debian.require(HOME.exists, *PACKAGES)
    wiki = Wiki(folder)
    server = subprocess.Popen(["php", "-S", wiki.address, "-t", HOME], env=wiki.environment, stderr=subprocess.DEVNULL)
    try:
        for _ in range(100):
            try:
                urllib.request.urlopen(wiki.api).close()
                break
            except OSError:
                time.sleep(0.1)
        yield wiki
    finally:
        server.kill()
        server.wait()
