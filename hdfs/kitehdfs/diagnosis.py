"""Turns a Hadoop client's log into one line that says what to do."""

from __future__ import annotations

import re

from kitestream.mapreduce import EngineError, InputError, KiterankError

TIMED_OUT = r"(?:Timed out after|task timeout set:) (\d+)(?: secs|s, taskTimedOut: true)"
NO_RESOURCE_MANAGER = (
    "cannot reach the ResourceManager at {0}; start YARN (start-yarn.sh), or check HADOOP_CONF_DIR"
)
NO_NAME_NODE = (
    "cannot reach the NameNode at {0}; start HDFS (start-dfs.sh), or check the address and HADOOP_CONF_DIR"
)
CLASS_VERSIONS = re.compile(
    r"UnsupportedClassVersionError: (\S+) .*?version (\d+)\.\d(?:.*?up to (\d+)\.\d)?", re.S
)
JAVA_1 = 44  # What a class file's version is above its Java's.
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
        r"Server asks us to fall back to SIMPLE auth",
        EngineError,
        "this client is set up for Kerberos, and the cluster is not; check HADOOP_CONF_DIR",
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
        r"native (snappy|lz4) library not available|NoClassDefFoundError: (?:net/jpountz|org/xerial)/(snappy|lz4)",
        EngineError,
        "this Hadoop lacks its library for {0}; ask its administrator, or unpack the files where they were written",
    ),
    (
        r"Could not get Job info from RM",
        EngineError,
        "the ResourceManager was restarted and has forgotten the job; with --work, run again to carry on",
    ),
    (
        r"Connecting to ResourceManager at (\S+)(?:(?!Submitt).)*(?:ConnectException|ConnectTimeout|NoRouteToHost)",
        EngineError,
        NO_RESOURCE_MANAGER,
    ),
    (
        r"Call From \S+ to (\S+) failed on (?:connection|socket timeout)|No Route to Host from +\S+ to (\S+)",
        EngineError,
        NO_NAME_NODE,
    ),
    (
        r"Incomplete HDFS URI, no host: (\S+)",
        InputError,
        "{0}: this Hadoop has no HDFS; set fs.defaultFS in core-site.xml, or give a local path",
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
    (
        TIMED_OUT,
        EngineError,
        "a task timed out: it neither read, wrote nor reported for {0} s. If it is only slow, "
        "give --define mapreduce.task.timeout=MILLISECONDS",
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
    r"\s+at |\s+\.\.\. |.*\b(?:INFO|WARN|DEBUG)\b|WARNING: |Picked up "
    r"|packageJobJar|Streaming Command Failed|\t|Usage: |\s*$"
)


def recognise(log: str) -> KiterankError | None:
    if found := CLASS_VERSIONS.search(log):
        has = f"Java {int(found[3]) - JAVA_1}" if found[3] else "an older one"
        cause = f"{found[1].replace('/', '.')} needs Java {int(found[2]) - JAVA_1}, and is run on {has}"
        return EngineError(
            f"{cause}; set JAVA_HOME there to a newer Java, or for Java 8 and 11 use Spark 3.5"
        )
    for pattern, kind, message in KNOWN:
        if found := re.search(pattern, log, re.MULTILINE | re.DOTALL):
            return kind(message.format(*filter(None, found.groups())))
    return None


def unreachable(server: str | None, log: str) -> KiterankError:
    """For a client that keeps trying a server, or with None the two of a pair in turn."""
    is_yarn = "Failing over to" in log
    is_yarn |= bool(server and re.search(rf"ResourceManager at \S*:{server.rpartition(':')[2]}\b", log))
    return EngineError(
        (NO_RESOURCE_MANAGER if is_yarn else NO_NAME_NODE).format(server or "any of its addresses")
    )


def diagnose(log: str) -> KiterankError:
    """The failure that a log shows, or failing that its last words, without Java's trace."""
    if failed := re.search(r"Job job_(\w+) failed with state \w+ due to: (.*)", log):
        # An attempt's own error says more than the job's.
        cause = (re.findall(r"^Error: (.*)", log, re.MULTILINE) or [failed[2]])[-1][:400]
        words = f"{cause}; see `yarn logs -applicationId application_{failed[1]}`"
    else:
        words = " ".join([line for line in log.splitlines() if not LOG_LINE.match(line)][-3:])[:600]
    return recognise(log) or EngineError(f"Hadoop failed: {words or 'it said nothing'}")
