import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.util.LineReader;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.util.SerializableConfiguration;

/**
 * Turns "START END PATH" into the bytes of that split, in chunks, as runtime/splits.py does for a local file.
 *
 * Spark's own readers hand Python one line at a time, with invalid UTF-8 replaced. This is compiled at run
 * time by Janino, which comes with Spark, so it needs no JDK and can use no generics or lambdas.
 */
public class SplitReader implements FlatMapFunction {
  private static final int CHUNK = 1 << 20;
  private final SerializableConfiguration settings;

  public SplitReader(SerializableConfiguration settings) {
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
