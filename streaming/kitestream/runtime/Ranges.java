import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Answers each line "OFFSET LENGTH PATH" with those bytes. `hdfs dfs` can only read a file from its start. */
public class Ranges extends Configured implements Tool {
  public int run(String[] none) throws Exception {
    OutputStream answers = new FileOutputStream(FileDescriptor.out);
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    byte[] chunk = new byte[1 << 20];
    FSDataInputStream file = null;
    String name = "";
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      String[] words = line.split(" ", 3);
      if (!words[2].equals(name)) {
        if (file != null) {
          file.close();
        }
        name = words[2];
        file = new Path(name).getFileSystem(getConf()).open(new Path(name));
      }
      file.seek(Long.parseLong(words[0]));
      for (long left = Long.parseLong(words[1]); left > 0; left -= chunk.length) {
        int size = (int) Math.min(left, chunk.length);
        file.readFully(chunk, 0, size);
        answers.write(chunk, 0, size);
      }
    }
    return 0;
  }

  public static void main(String[] words) throws Exception {
    System.setOut(System.err); // Some logs are set to go there.
    System.exit(ToolRunner.run(new Ranges(), words));
  }
}
