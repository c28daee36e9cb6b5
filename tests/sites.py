"""Hadoop as other people set it up: from the same jars, but by none of `cluster.start`'s choices.

A site lives in namespaces of its own, where this user is called `student` and each host has a name and an address.
As after `start-all.sh` there is no history server, and as on HDP a container's class path has no site files.
"""

import os
import shlex
import shutil
import subprocess
import time
import zipfile
from contextlib import ExitStack
from pathlib import Path

import psutil

from clusters import write_site
from kitehdfs import LOG_SETTINGS, maven
from kitehdfs.cluster.home import COMMANDS, SCRIPTS
from kitehdfs.cluster.releases import DEFAULT_VERSION, release
from kitehdfs.cluster.servers import CLASSES
from support import COMMAND, ROOT, SHORT_LIVED, need, need_java

PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
REALM = "COURSE.TEST"
JAVA_OPTIONS = f"{SHORT_LIVED} --add-opens=java.base/java.lang=ALL-UNNAMED -Djava.net.preferIPv4Stack=true -XX:-PrintWarnings"


def wait_until(condition, what, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.5)


class Site(ExitStack):
    """Without `workers`, the Master is the one worker too."""

    def __init__(self, folder, workers=()):
        super().__init__()
        need_java()
        need(
            all(shutil.which(tool, path=PATH) for tool in ("unshare", "nsenter", "ip", "python3")),
            "iproute2 and util-linux",
        )
        self.folder, self.workers = Path(folder), workers
        self.home, self.private = self.folder / "hadoop", self.folder / "master"
        self.conf = self.home / "etc/hadoop"
        self.java_home = Path(shutil.which("java")).resolve().parent.parent
        self.addresses = {host: f"10.77.0.{number}" for number, host in enumerate(["master", *workers], 1)}
        self.holders, self.daemons = {}, {}
        self.env = {
            "PATH": PATH,
            "HOME": str(self.private),
            "JAVA_HOME": str(self.java_home),
            "LANG": "C.UTF-8",
        }
        self.private.mkdir()
        self.install()

    def install(self):
        jars, lib = release(DEFAULT_VERSION).fetch(print), self.home / "share/hadoop"
        for jar in jars.iterdir():
            if jar.stem.endswith("-tests"):
                with zipfile.ZipFile(jar) as pages:
                    pages.extractall(
                        lib / "hdfs", [name for name in pages.namelist() if name.startswith("webapps/")]
                    )
                continue
            link = lib / ("tools/lib" if "hadoop-streaming" in jar.name else "common/lib") / jar.name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(jar)
        self.jars = f"{lib}/common/lib/*"
        self.conf.mkdir(parents=True)
        shutil.copy(LOG_SETTINGS, self.conf)
        known = {"home": self.home, "conf": self.conf, "jars": self.jars, "java_home": self.java_home}
        known |= {"java_options": JAVA_OPTIONS, "yarn": "yes"}
        head = "".join(f"{name}={shlex.quote(str(value))}\n" for name, value in known.items())
        (self.home / "bin").mkdir()
        for name in COMMANDS:
            script = f'#!/bin/sh\n{head}name={name}\nenter() {{ exec "$@"; }}\n{(SCRIPTS / "command.sh").read_text()}'
            (self.home / "bin" / name).write_text(script)
            (self.home / "bin" / name).chmod(0o755)

    def configure(self):
        copies = max(len(self.workers), 1)
        write_site(
            self.conf,
            "core",
            {"fs.defaultFS": "hdfs://master:9000", "hadoop.tmp.dir": self.folder / "${host}"},
        )
        hdfs = {
            "dfs.replication": copies,
            "dfs.heartbeat.interval": 1,
            "dfs.namenode.heartbeat.recheck-interval": 3000,
        }
        hdfs |= {
            "dfs.client.block.write.replace-datanode-on-failure.policy": "NEVER",
            "dfs.client.socket-timeout": 10000,
        }
        write_site(self.conf, "hdfs", hdfs)
        yarn = {
            "yarn.resourcemanager.hostname": "master",
            "yarn.resourcemanager.recovery.enabled": "true",
            "yarn.resourcemanager.fs.state-store.uri": (self.folder / "state").as_uri(),
            "yarn.resourcemanager.connect.retry-interval.ms": 2000,
            "yarn.nm.liveness-monitor.expiry-interval-ms": 20000,
            "yarn.am.liveness-monitor.expiry-interval-ms": 30000,
            "yarn.client.nodemanager-connect.max-wait-ms": 5000,
            "yarn.nodemanager.aux-services": "mapreduce_shuffle",
            "yarn.nodemanager.resource.memory-mb": 2048 if self.workers else 4096,
            "yarn.nodemanager.vmem-check-enabled": "false",
            "yarn.nodemanager.disk-health-checker.enable": "false",
            "yarn.application.classpath": self.jars,
        }
        write_site(self.conf, "yarn", yarn)
        mapred = {"mapreduce.framework.name": "yarn", "mapreduce.application.classpath": self.jars}
        write_site(self.conf, "mapred", mapred | {"mapreduce.reduce.shuffle.connect.timeout": 5000})
        queues = {"root.queues": "default", "root.default.capacity": 100, "maximum-am-resource-percent": 0.5}
        write_site(
            self.conf,
            "yarn",
            {f"yarn.scheduler.capacity.{key}": it for key, it in queues.items()},
        )

    def on(self, host):
        """What to put before a command."""
        return [
            "nsenter",
            "--target",
            str(self.holders[host].pid),
            "-U",
            "-n",
            "-m",
            "-u",
            "--preserve-credentials",
        ]

    def shell(self, host, script):
        subprocess.run([*self.on(host), "sh", "-ec", script], check=True, env=self.env)

    def spawn(self, command, log, **more):
        with open(self.folder / f"{log}.log", "ab") as file:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, env=self.env, **more
            )
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def hold(self, host, unshare):
        self.holders[host] = holder = self.spawn([*unshare, "sleep", "infinity"], host)
        wait_until(
            lambda: Path(f"/proc/{holder.pid}/comm").read_text() == "sleep\n", f"the namespaces of {host}"
        )
        self.shell(host, f"hostname {host}; ip link set lo up")

    def connect(self):
        """The Master's namespace holds the switch. A worker sees neither its checkout nor its home and TMPDIR."""
        hosts = "".join(f"{address} {host}\n" for host, address in self.addresses.items())
        (self.folder / "hosts").write_text(f"127.0.0.1 localhost\n{hosts}")
        (self.folder / "passwd").write_text(f"student:x:0:0::{self.private}:/bin/sh\n")
        self.hold("master", ["unshare", "-Urnmu"])
        self.shell(
            "master", f"for name in hosts passwd; do mount --bind {self.folder}/$name /etc/$name; done"
        )
        self.shell(
            "master", "ip link add lan type bridge; ip addr add 10.77.0.1/24 dev lan; ip link set lan up"
        )
        for host in self.workers:
            self.hold(host, [*self.on("master"), "unshare", "-nmu"])
            cable = f"ip link add {host} type veth peer name eth0 netns {self.holders[host].pid}"
            self.shell("master", f"{cable}; ip link set {host} master lan up")
            self.shell(host, f"ip addr add {self.addresses[host]}/24 dev eth0; ip link set eth0 up")
            for hidden in (Path(COMMAND[0]).parent.parent, ROOT, self.private):
                self.shell(host, f"mount -t tmpfs hidden {shlex.quote(str(hidden))}")

    def java(self, host, role):
        options = [
            *JAVA_OPTIONS.split(),
            "-Xmx400m",
            f"-Dhost={host}",
            f"-Dyarn.log.dir={self.folder / host}/logs",
        ]
        class_path = f"{self.conf}:{self.jars}:{self.home}/share/hadoop/hdfs"
        return [*self.on(host), f"{self.java_home}/bin/java", *options, "-cp", class_path, CLASSES[role]]

    def launch(self, host, role):
        self.daemons[host, role] = self.spawn(self.java(host, role), f"{host}-{role}")

    def start(self):
        self.callback(self.end_containers)
        subprocess.run(
            [*self.java("master", "namenode"), "-format"], env=self.env, check=True, capture_output=True
        )
        for role in ("namenode", "resourcemanager"):
            self.launch("master", role)
        for host in self.workers or ["master"]:
            self.launch(host, "datanode")
            self.launch(host, "nodemanager")
        for role, sign in (
            ("namenode", "Adding a new node"),
            ("resourcemanager", "Transitioned from NEW to RUNNING"),
        ):
            self.wait_for_log(f"master-{role}", sign, max(len(self.workers), 1))

    def wait_for_log(self, name, sign, times):
        def is_there():
            dead = [name for name, daemon in self.daemons.items() if daemon.poll() is not None]
            assert not dead, (self.folder / "{}-{}.log".format(*dead[0])).read_text()[-3000:]
            return (self.folder / f"{name}.log").read_text().count(sign) >= times

        wait_until(is_there, name)

    def end_containers(self):
        for process in psutil.process_iter(["environ"]):
            if (process.info["environ"] or {}).get("LOCAL_DIRS", "").startswith(f"{self.folder}/"):
                process.kill()

    def popen(self, *words, env=None):
        ours = {"HADOOP_HOME": str(self.home), "PYTHONPATH": str(ROOT), "TMPDIR": str(self.private)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [*self.on("master"), "env", "-C", self.private, *words]
        return subprocess.Popen(list(map(str, command)), env=self.env | ours | (env or {}), **pipes)

    def run(self, *words, status=0, env=None):
        """A command on the Master: its output, and what it said."""
        with self.popen(*words, env=env) as process:
            output, said = process.communicate()
        assert process.returncode == status, f"exit {process.returncode}\n{output[-2000:]}\n{said[-4000:]}"
        return output, said

    def kiterank(self, *words, **more):
        return self.run(*COMMAND, *words, **more)

    def kerberise(self):
        """The daemons are `hdfs` and `yarn`, so `student` is no superuser."""
        need(shutil.which("krb5kdc", path=PATH), "MIT Kerberos (krb5-kdc, krb5-admin-server and krb5-user)")
        folder, keytab = self.folder, self.folder / "keytab"
        (folder / "krb5.conf").write_text(
            f"[libdefaults]\ndefault_realm = {REALM}\nrdns = false\ndns_lookup_kdc = false\nclockskew = 2\n"
            f"[realms]\n{REALM} = {{\nkdc = master\ndatabase_name = {folder}/kdc\nkey_stash_file = {folder}/stash\n}}\n"
        )
        (jar,) = maven.fetch("libhadoop", ["io.trino.hadoop:hadoop-apache:3.3.5-3"], print).glob(
            "hadoop-apache-*"
        )
        with zipfile.ZipFile(jar) as archive:
            machine = {"x86_64": "amd64"}.get(os.uname().machine, os.uname().machine)
            (folder / "libhadoop.so").write_bytes(archive.read(f"nativelib/Linux-{machine}/libhadoop.so"))
        self.env |= dict.fromkeys(["KRB5_CONFIG", "KRB5_KDC_PROFILE"], f"{folder}/krb5.conf")
        self.env |= {"KRB5CCNAME": f"FILE:{self.private}/ticket", "LD_LIBRARY_PATH": str(folder)}
        self.env |= {"JAVA_TOOL_OPTIONS": f"-Djava.security.krb5.conf={folder}/krb5.conf"}
        self.shell("master", "kdb5_util create -s -P secret >/dev/null")
        for name in ("hdfs/master", "yarn/master", "HTTP/master", "student"):
            self.shell(
                "master",
                f"kadmin.local addprinc -randkey {name}; kadmin.local ktadd -k {keytab} {name} >/dev/null",
            )
        self.spawn([*self.on("master"), "krb5kdc", "-n"], "kdc")
        write_site(self.conf, "core", {"hadoop.security.authentication": "kerberos"})
        hdfs = {"dfs.block.access.token.enable": "true", "dfs.data.transfer.protection": "authentication"}
        hdfs |= {"ignore.secure.ports.for.testing": "true", "dfs.web.authentication.kerberos.keytab": keytab}
        hdfs |= {"dfs.web.authentication.kerberos.principal": f"HTTP/master@{REALM}"}
        yarn = {"yarn.nodemanager.env-whitelist": "JAVA_HOME,PATH,JAVA_TOOL_OPTIONS"}
        for role in ("namenode", "datanode"):
            hdfs |= {
                f"dfs.{role}.kerberos.principal": f"hdfs/master@{REALM}",
                f"dfs.{role}.keytab.file": keytab,
            }
        for role in ("resourcemanager", "nodemanager"):
            yarn |= {f"yarn.{role}.principal": f"yarn/master@{REALM}", f"yarn.{role}.keytab": keytab}
        write_site(self.conf, "hdfs", hdfs)
        write_site(self.conf, "yarn", yarn)

    def kinit(self, name, *options):
        self.run("kinit", *options, "-kt", self.folder / "keytab", name)
