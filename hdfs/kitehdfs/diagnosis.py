"""Turns a Hadoop client's log into one line that says what to do."""

from __future__ import annotations

import re

from kitestream.mapreduce import EngineError, InputError, KiterankError

# The first pattern that the log holds wins. A group in it stands for {0}.
KNOWN: list[tuple[str, type[KiterankError], str]] = [
    (
        r"(?i)name ?node is in safe mode",
        EngineError,
        "HDFS is in safe mode and takes no writes; wait for its DataNodes, or run `hdfs dfsadmin -safemode leave`",
    ),
    (
        r"GSSException|Failed to find any Kerberos tgt|cannot authenticate via|Ticket expired|KerberosAuthException"
        r"|Can't get Kerberos realm",
        EngineError,
        "the cluster wants a Kerberos ticket, and yours is missing or expired; run `kinit`",
    ),
    (
        r"Permission denied: (user=[^\n]*)",
        InputError,
        "HDFS refuses ({0}); choose a folder you may write to, set HADOOP_USER_NAME, or ask for a home in /user",
    ),
    (
        r"could only be (?:replicated|written) to 0|DiskOutOfSpace|No space left on device|QuotaExceeded"
        r"|quota of \S+ is",
        EngineError,
        "no room: a disk or a quota is full, or no DataNode is up; see `hdfs dfsadmin -report`",
    ),
    (
        r"Connecting to ResourceManager at (\S+)(?:(?!Submitt).)*(?:ConnectException|ConnectTimeout|NoRouteToHost)",
        EngineError,
        "cannot reach the ResourceManager at {0}; start YARN (start-yarn.sh), or check HADOOP_CONF_DIR",
    ),
    (
        r"Call From \S+ to (\S+) failed on (?:connection|socket timeout)|No Route to Host from +\S+ to (\S+)",
        EngineError,
        "cannot reach the NameNode at {0}; start HDFS (start-dfs.sh), or check the address and HADOOP_CONF_DIR",
    ),
    (
        r"UnknownHostException: (?:Invalid host name: )?([^\n]*)",
        EngineError,
        "cannot find the NameNode's host ({0}); check the address. A path without a host has three slashes: hdfs:///a",
    ),
    (
        r"is running (?:\d+B )?beyond (?:the ')?(?i:physical|virtual)'? memory limits?\. (Current usage: [^;]*)",
        EngineError,
        "YARN killed a container for its memory ({0}); raise --memory or --reducers",
    ),
    (r"OutOfMemoryError", EngineError, "a task's JVM ran out of memory; raise --memory"),
    (
        r"(?:Invalid resource request|capability required is more than the supported max)",
        EngineError,
        "the cluster has no container as large as this job asks for; lower --memory",
    ),
    (r"unknown queue: (\S+)", InputError, "the cluster has no queue {0}; see `mapred queue -list`"),
    (
        r"Could not find or load main class \S*MRAppMaster",
        EngineError,
        "the workers cannot find MapReduce; set mapreduce.application.classpath in mapred-site.xml",
    ),
    (
        r"(?i)exit ?code:? (?:is )?(?:137|143)|killed by external signal",
        EngineError,
        "a container was killed, often for want of memory on its worker; lower --memory, or run again",
    ),
    (
        r"failed with state KILLED",
        EngineError,
        "someone killed the job; with --work, run again to carry on",
    ),
    (r"^\w+: `([^\n]*)': No such file or directory", InputError, "{0}: no such file or folder in HDFS"),
    (r"^\w+: `([^\n]*)': File exists", InputError, "{0}: already exists in HDFS"),
    (r"^\w+: `?([^\n']*)'?:? [Ii]s not a directory", InputError, "{0}: is a file, where a folder is needed"),
    (r"No FileSystem for scheme:? (\S+)", InputError, "Hadoop knows no file system {0}"),
]
LOG_LINE = re.compile(
    r"\s+at |\s+\.\.\. |.*\b(?:INFO|WARN|DEBUG)\b|packageJobJar|Streaming Command Failed|\t|Usage: |\s*$"
)


def recognise(log: str) -> KiterankError | None:
    for pattern, kind, message in KNOWN:
        if found := re.search(pattern, log, re.MULTILINE | re.DOTALL):
            return kind(message.format(*filter(None, found.groups())))
    return None


def diagnose(log: str) -> KiterankError:
    """The failure that a log shows, or failing that its last words, without Java's trace."""
    if failed := re.search(r"Job job_(\w+) failed with state \w+ due to: (.*)", log):
        # An attempt's own error says more than the job's.
        cause = (re.findall(r"^Error: (.*)", log, re.MULTILINE) or [failed[2]])[-1][:400]
        words = f"{cause}; see `yarn logs -applicationId application_{failed[1]}`"
    else:
        words = " ".join([line for line in log.splitlines() if not LOG_LINE.match(line)][-3:])[:600]
    return recognise(log) or EngineError(f"Hadoop failed: {words or 'it said nothing'}")
