import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.TextOutputFormat;
import org.apache.hadoop.util.LineReader;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.api.java.function.PairFunction;
import org.apache.spark.util.SerializableConfiguration;
import scala.Tuple2;

/**
 * Turns "START END PATH" into the bytes of that split, in chunks, as runtime/splits.py does for a local file.
 *
 * Spark's own readers and writers of text take one line at a time, and replace invalid UTF-8. This is compiled
 * at run time by Janino, which comes with Spark, so it needs no JDK and can use no generics or lambdas.
 */
public class RawBytes implements FlatMapFunction {
  private static final int CHUNK = 1 << 20;
  private final SerializableConfiguration settings;

  public RawBytes(SerializableConfiguration settings) {
    this.settings = settings;
  }

  public Iterator call(Object split) throws IOException {
    String[] words = ((String) split).split(" ", 3);
    long start = Long.parseLong(words[0]);
    long end = Long.parseLong(words[1]);
    Path path = new Path(words[2]);
    FSDataInputStream file = path.getFileSystem(settings.value()).open(path);
    long first = start == 0 ? 0 : nextLine(file, start);
    long last = nextLine(file, end);
    file.seek(first);
    return new Chunks(file, last - first);
  }

  /** The other way: writes a part for each partition, with a newline after each chunk. */
  public void save(JavaRDD chunks, String folder) {
    chunks.mapToPair(new AsText()).saveAsHadoopFile(folder, NullWritable.class, Text.class, TextOutputFormat.class);
  }

  private static class AsText implements PairFunction {
    public Tuple2 call(Object chunk) {
      return new Tuple2(NullWritable.get(), new Text((byte[]) chunk));
    }
  }

  private static long nextLine(FSDataInputStream file, long at) throws IOException {
    file.seek(at);
    return at + new LineReader(file).readLine(new Text(), 0, Integer.MAX_VALUE);
  }

  private static class Chunks implements Iterator {
    private final FSDataInputStream file;
    private long left;

    Chunks(FSDataInputStream file, long size) throws IOException {
      this.file = file;
      left = size;
      if (left == 0) {
        file.close();
      }
    }

    public boolean hasNext() {
      return left > 0;
    }

    public Object next() {
      byte[] chunk = new byte[(int) Math.min(left, (long) CHUNK)];
      try {
        file.readFully(chunk);
        left -= chunk.length;
        if (left == 0) {
          file.close();
        }
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
      return chunk;
    }
  }
}
