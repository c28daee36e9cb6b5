"""The one-machine cluster: real HDFS and YARN daemons, run from Maven's jars."""
