#!/usr/bin/env bash
# Runs a Java class beside a task of Hadoop or Spark, as the job's user: hadoop_tool.sh CLASS [WORD...]

class=$1
shift
[ -z "$fs_defaultFS" ] || set -- -fs "$fs_defaultFS" "$@"
[ ! -f job.xml ] || set -- -conf job.xml "$@"
user=${mapreduce_job_user_name:-$SPARK_USER}
[ -z "$user" ] || export HADOOP_USER_NAME=$user

export LC_ALL=C.UTF-8 CLASSPATH=$CLASSPATH:$kiterank_classes:ranges.jar
exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -Xmx96m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \
    -XX:+IgnoreUnrecognizedVMOptions -XX:CompressedClassSpaceSize=64m "$class" "$@"
