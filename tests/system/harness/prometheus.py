"""Prometheus's tools, and its servers on loopback ports that the kernel chooses."""
import contextlib
import json
import re
import shutil
import subprocess
import urllib.parse
import urllib.request

from .machine import HostProcess, skip_or_fail
from .stage import TOP
from .wait import wait_for

# Where bootstrap unpacks them on Debian.
UNPACKED = TOP / "build/servers/usr/bin"


def _tool(name):
    return (shutil.which(name) or shutil.which(name, path=UNPACKED)
            or skip_or_fail(f"{name} is not installed"))


def promtool(*args, text=""):
    result = subprocess.run([_tool("promtool"), *args], input=text.encode(), capture_output=True)
    assert result.returncode == 0, result.stdout.decode() + result.stderr.decode()


@contextlib.contextmanager
def _server(folder, name, *args):
    argv = ["sh", "-c", 'exec "$@" 2>&1', "sh", _tool(name), "--web.listen-address=127.0.0.1:0"]
    server = HostProcess([*argv, *args], folder / f"{name}.log", folder)
    try:
        yield server, wait_for(
            lambda: re.search(r'"Listening on" address=(127\.0\.0\.1:\d+)\s', server.output()),
            server.output)[1]
    finally:
        server.stop()


@contextlib.contextmanager
def scraping(textfiles, folder):
    """Gives query(promql), whose result is a list of numbers. The servers write into `folder`."""
    with _server(folder, "prometheus-node-exporter", f"--collector.textfile.directory={textfiles}",
                 "--collector.disable-defaults", "--collector.textfile") as (_, node):
        (folder / "config.yml").write_text(json.dumps({"scrape_configs": [{
            "job_name": "node", "scrape_interval": "500ms", "static_configs": [{"targets": [node]}],
        }]}))
        with _server(folder, "prometheus", "--config.file=config.yml",
                     "--storage.tsdb.path=data") as (server, address):
            wait_for(lambda: "Server is ready" in server.output(), server.output)
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

            def query(promql):
                url = f"http://{address}/api/v1/query?query={urllib.parse.quote(promql)}"
                with direct.open(url, timeout=30) as answer:
                    return [float(item["value"][1]) for item in json.load(answer)["data"]["result"]]

            yield query
