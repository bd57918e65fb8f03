#!/usr/bin/env python3
"""Run Trino 481 on this machine, on loopback only, until Ctrl-C.

Maven Central has Trino's engine and connectors as jars but no server archive, so the first run
assembles a server from them. It needs `mvn`, and JDK 25 in JAVA_HOME or on PATH.
"""

import argparse
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from trino_assembly import CONNECTORS, RELEASE, Assembly

JDK = 25
LOOPBACK = "127.0.0.1"

LOCAL_FILES = ["fs.local.enabled=true", "local.location={run}/files"]
CATALOG_PROPERTIES = {
    "memory": ["memory.max-data-per-node=512MB"],
    "hive": [
        "hive.metastore=file",
        "hive.metastore.catalog.dir=local:///hive",
        "hive.storage-format=PARQUET",
        "hive.security=file",
        f"security.config-file={Path(__file__).resolve().with_name('access_rules.json')}",
        *LOCAL_FILES,
    ],
    "iceberg": [
        "iceberg.catalog.type=TESTING_FILE_METASTORE",
        "hive.metastore.catalog.dir=local:///iceberg",
        *LOCAL_FILES,
    ],
}

JVM_OPTIONS = [
    "--add-modules=jdk.incubator.vector",
    "--enable-native-access=ALL-UNNAMED",
    "--sun-misc-unsafe-memory-access=allow",
    "-Djdk.attach.allowAttachSelf=true",
    "-Dfile.encoding=UTF-8",
    "-Duser.timezone=UTC",
    "-XX:+ExitOnOutOfMemoryError",
    # Five nodes share the machine, so an idle one hands its heap back.
    "-XX:G1PeriodicGCInterval=120000",
    "-Xms256M",
]


def find_jdk() -> Path:
    """The `bin` directory of a JDK of the version that Trino needs."""
    home = os.environ.get("JAVA_HOME")
    javac = shutil.which("javac", path=home and f"{home}/bin")
    found = "no javac"
    if javac:
        found = subprocess.check_output([javac, "-version"], text=True).strip()
        if re.match(rf"javac {JDK}\b", found):
            return Path(javac).parent
    sys.exit(f"Trino {RELEASE} needs JDK {JDK}, in JAVA_HOME or on PATH, but there is {found}")


def install(home: Path, jdk: Path, catalogs: list[str]) -> str:
    """Lays out the server with empty catalogs in `home/run`, and returns its class path."""
    run = home / "run"
    shutil.rmtree(run, ignore_errors=True)
    for directory in ("catalog", "files"):
        (run / directory).mkdir(parents=True)
    assembly = Assembly(home, jdk / "javac")
    for name in dict.fromkeys(catalogs):
        assembly.plugin(name, run / "plugin" / name)
        lines = [f"connector.name={name}", *CATALOG_PROPERTIES.get(name, [])]
        (run / "catalog" / f"{name}.properties").write_text("\n".join(lines).format(run=run))
    return assembly.engine(run)


def configure(run: Path, number: int, port: int, workers: int) -> Path:
    """Writes one node's configuration and returns its directory. Node 0 is the coordinator."""
    settings = {
        "node.environment": "joinlab",
        "node.id": f"node{number}",
        "node.bind-ip": LOOPBACK,
        "node.internal-address": LOOPBACK,
        "http-server.http.port": port + number,
        "http-server.log.enabled": False,
        "discovery.uri": f"http://{LOOPBACK}:{port}",
        "coordinator": number == 0,
        # It defaults to the number of cores, and the limits on dynamic filters grow with it.
        "task.concurrency": 4,
        "query.max-memory-per-node": "60%",
        "plugin.dir": run / "plugin",
        "catalog.config-dir": run / "catalog",
    }
    if number == 0:
        settings["node-scheduler.include-coordinator"] = workers == 0
        # Recording runs thousands of queries, whose history would fill the heap.
        settings["query.min-expire-age"] = "1m"
    node = run / f"node{number}"
    node.mkdir()
    (node / "config.properties").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
    return node


def wait_until_started(node: Path, server: subprocess.Popen[bytes]) -> None:
    while "SERVER STARTED" not in (node / "log").read_text():
        if server.poll() is not None:
            sys.exit(f"A node failed to start: see {node / 'log'}")
        time.sleep(1)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--workers", type=int, default=4, help="with 0, one node does everything")
    parser.add_argument("--port", type=int, default=8080, help="workers take the ports after it")
    parser.add_argument("--heap", default="2G", help="of each node")
    parser.add_argument(
        "--catalogs", nargs="+", choices=CONNECTORS, default=list(CONNECTORS), help="to load"
    )
    parser.add_argument(
        "--home",
        type=Path,
        default=Path(__file__).resolve().parent.parent / "target/trino",
        help="holds the jars, and the logs and tables of the latest run",
    )
    arguments = parser.parse_args()
    if arguments.workers < 0:
        parser.error("--workers cannot be negative")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    jdk = find_jdk()
    # A second run would wipe the files of the first before it found the port taken.
    with socket.socket() as probe:
        if probe.connect_ex((LOOPBACK, arguments.port)) == 0:
            sys.exit(f"Port {arguments.port} is in use")
    home = arguments.home.resolve()
    class_path = install(home, jdk, arguments.catalogs)
    java = [str(jdk / "java"), *JVM_OPTIONS, f"-Xmx{arguments.heap}", "-cp", class_path]

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    servers: dict[Path, subprocess.Popen[bytes]] = {}
    try:
        for number in range(arguments.workers + 1):
            node = configure(home / "run", number, arguments.port, arguments.workers)
            with (node / "log").open("w") as log:
                # A node that only plans gains less from the optimizing compiler than it spends.
                jit = ["-XX:TieredStopAtLevel=1"] if number == 0 and arguments.workers else []
                command = [*java, *jit, "-Dconfig=config.properties", "Main"]
                servers[node] = subprocess.Popen(command, cwd=node, stdout=log, stderr=log)
        for node, server in servers.items():
            wait_until_started(node, server)
        print(f"Trino is ready: joinlab --server {LOOPBACK}:{arguments.port}", flush=True)
        os.wait()
        sys.exit(f"A node stopped: see the logs in {home / 'run'}")
    except KeyboardInterrupt:
        pass
    finally:
        # Nothing of a run is kept, so there is no need to wait for a graceful shutdown.
        for server in servers.values():
            server.kill()
            server.wait()


if __name__ == "__main__":
    main()
