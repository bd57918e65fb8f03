"""Assembles a Trino 481 server from the jars that Maven Central has.

The engine and the tpch connector are published at 481, and run unchanged. The other connectors are
not, so each is taken from a neighbouring release, and the few of its source files that use an
interface that 481 has in another form are edited and compiled again.
"""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

RELEASE = 481

MAIN = f'void main() {{ new io.trino.server.Server().start("{RELEASE}"); }}'

# Release 483's libraries speed up JSON with this module, which 481's own classes cannot see. Saving
# a view would fail on that, so a module that does nothing takes its place.
NO_BLACKBIRD = """package com.fasterxml.jackson.module.blackbird;
public class BlackbirdModule extends com.fasterxml.jackson.databind.module.SimpleModule {}"""


@dataclass(frozen=True)
class Connector:
    """Where a connector's jars come from."""

    # Of the connector and of every library under it, unless `modules` says otherwise.
    release: int
    modules: dict[str, int] = field(default_factory=dict)
    # Patterns in its source files, each with its replacement.
    edits: dict[str, str] = field(default_factory=dict)


SPLITS_OF_481 = {
    # 481 hands a split manager the dynamic filter itself, where 483 names only its columns.
    r"Set<ColumnHandle> dynamicFilterColumns": "io.trino.spi.connector.DynamicFilter filter",
    # And in 481 it is the scan that waits for the filter, so splits need not.
    r"(?s)if \(enableLazyDynamicFiltering .*?\};\s*\}": "",
}

# Hive and Iceberg of 483 need a new layout of blocks, and those of 480 lack their libraries. So
# they are 480's, over the nearest libraries. The ORC reader is only there at 483, and cannot run.
FILE_LIBRARIES = {
    "hive": 480,
    "metastore": 480,
    "array": 481,
    "cache": 481,
    "filesystem": 481,
    "matching": 481,
    "memory-context": 481,
    "parquet": 482,
}
FILES_OF_481 = {
    # Splits no longer ask a cache for their hosts.
    r"import static .*CachingHostAddressProvider\.getSplitKey;": "",
    r"cachingHostAddressProvider\.getHosts\(getSplitKey\(.*\), ([\w.]+\(\))\)": r"\1",
    r"CachingHostAddressProvider\.getSplitKey\(.*\)": "path",
    r"\bCachingHostAddressProvider\b": "SplitAffinityProvider",
    # Parquet's reader takes its options whole, and its writer has one figure for its size.
    r"Optional\.of\(options\.getMaxFooterReadSize\(\)\),": "options,",
    r"(readFooter\(dataSource, options)\.getMaxFooterReadSize\(\),": r"\1, Optional.empty(),",
    r"parquetWriter\.getWrittenBytes\(\) \+ .*;": "parquetWriter.getEstimatedWrittenBytes();",
    # Iceberg's own library knows more kinds of file.
    r'case DATA( -> throw .*"Unexpected delete file)': r"default\1",
}

CONNECTORS = {
    "tpch": Connector(RELEASE),
    "memory": Connector(483, edits=SPLITS_OF_481),
    "tpcds": Connector(483, edits=SPLITS_OF_481),
    "hive": Connector(483, FILE_LIBRARIES, FILES_OF_481),
    "iceberg": Connector(
        483, FILE_LIBRARIES | {"iceberg": 480, "geospatial-toolkit": 481}, FILES_OF_481
    ),
}


def dependency(module: str, release: int, extra: str = "") -> str:
    return (
        f"<dependency><groupId>io.trino</groupId><artifactId>trino-{module}</artifactId>"
        f"<version>{release}</version>{extra}</dependency>"
    )


@dataclass
class Assembly:
    """The downloads under `home/jars`, which are kept, and the server that is made of them."""

    home: Path
    javac: Path

    def download(self, name: str, dependencies: str, managed: str = "") -> Path:
        """A directory with the jars of these dependencies."""
        jars = self.home / "jars" / name
        if jars.exists():
            return jars
        if not shutil.which("mvn"):
            sys.exit("Assembling Trino needs Maven, but there is no mvn on PATH")
        print(f"Fetching {name}", flush=True)
        jars.parent.mkdir(parents=True, exist_ok=True)
        pom, partial = jars.with_suffix(".xml"), jars.with_suffix(".partial")
        pom.write_text(
            "<project><modelVersion>4.0.0</modelVersion>"
            "<groupId>joinlab</groupId><artifactId>trino</artifactId><version>1</version>"
            f"<dependencyManagement><dependencies>{managed}</dependencies></dependencyManagement>"
            f"<dependencies>{dependencies}</dependencies></project>"
        )
        goal = ["dependency:copy-dependencies", "-DincludeScope=runtime"]
        options = ["--quiet", "--batch-mode", f"--file={pom}", f"-DoutputDirectory={partial}"]
        if subprocess.call(["mvn", *options, *goal]):
            sys.exit(f"Maven could not fetch {name}")
        return partial.rename(jars)

    def with_libraries(self, module: str, release: int) -> Path:
        # The toolkit carries the release that a connector is checked against when it is loaded.
        managed = dependency("plugin-toolkit", RELEASE)
        managed += dependency("root", release, "<type>pom</type><scope>import</scope>")
        return self.download(f"trino-{module}-{release}", dependency(module, release), managed)

    def alone(self, module: str, release: int, sources: bool = False) -> Path:
        """The module's jar, or that of its sources."""
        extra = "<classifier>sources</classifier>" * sources + (
            "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion>"
            "</exclusions>"
        )
        name = f"trino-{module}-{release}-{'sources' if sources else 'alone'}"
        return self.download(name, dependency(module, release, extra)) / (
            f"trino-{module}-{release}{'-sources' * sources}.jar"
        )

    def compile(self, sources: list[Path], classes: Path, libraries: list[Path]) -> None:
        class_path = os.pathsep.join(map(str, libraries))
        options = ["-proc:none", "-parameters", "-nowarn", "-d", str(classes), "-cp", class_path]
        subprocess.check_call([self.javac, *options, *sources])

    def engine(self, classes: Path) -> str:
        """The server's class path. Its main class is not published either, and is `Main`."""
        jars = self.with_libraries("main", RELEASE) / "*"
        (classes / "Main.java").write_text(MAIN)
        self.compile([classes / "Main.java"], classes, [jars])
        return f"{classes}{os.pathsep}{jars}"

    def plugin(self, name: str, directory: Path) -> None:
        """Fills a plugin's directory."""
        connector = CONNECTORS[name]
        libraries = self.with_libraries(name, connector.release)
        shutil.copytree(libraries, directory, copy_function=os.link)
        for module, release in connector.modules.items():
            (directory / f"trino-{module}-{connector.release}.jar").unlink()
            shutil.copy(self.alone(module, release), directory)

        # Trino reads the directory in order of name, so these classes hide the published ones.
        own = directory / "0-edited"
        service = own / "META-INF/services/io.trino.spi.Plugin"
        service.parent.mkdir(parents=True)
        service.write_text(f"io.trino.plugin.{name}.{name.title()}Plugin")
        if connector.edits:
            spi = self.with_libraries("main", RELEASE) / f"trino-spi-{RELEASE}.jar"
            blackbird = own / "BlackbirdModule.java"
            blackbird.write_text(NO_BLACKBIRD)
            sources = [blackbird, *self.edit(name, own)]
            self.compile(sources, own, [spi, directory / "*", spi.parent / "*"])

    def edit(self, name: str, directory: Path) -> Iterator[Path]:
        """Writes out the source files that the connector's edits change."""
        connector = CONNECTORS[name]
        # Iceberg's connector is built on parts of Hive's.
        for module in sorted({name, *connector.modules} & CONNECTORS.keys()):
            release = connector.modules.get(module, connector.release)
            with zipfile.ZipFile(self.alone(module, release, sources=True)) as jar:
                for path in (path for path in jar.namelist() if path.endswith(".java")):
                    text = published = jar.read(path).decode()
                    for pattern, replacement in connector.edits.items():
                        text = re.sub(pattern, replacement, text)
                    if text != published:
                        edited = directory / Path(path).name
                        edited.write_text(text, encoding="utf-8")
                        yield edited
