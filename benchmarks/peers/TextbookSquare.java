import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** The one-job cell product, for a square matrix of one-digit entries. Arguments: INPUT OUTPUT. */
public class TextbookSquare extends Configured implements Tool {
  public static class Send extends Mapper<LongWritable, Text, Text, Text> {
    private final Text key = new Text();

    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      String[] entries = line.toString().split(" ");
      // Every row has the same length, so its offset gives its number.
      long row = offset.get() / (line.getLength() + 1) + 1;
      for (int column = 1; column <= entries.length; column++) {
        Text left = new Text("a," + column + "," + entries[column - 1]);
        Text right = new Text("b," + row + "," + entries[column - 1]);
        for (int other = 1; other <= entries.length; other++) {
          key.set("(" + row + "," + other + ")");
          out.write(key, left);
          key.set("(" + other + "," + column + ")");
          out.write(key, right);
        }
      }
    }
  }

  public static class Multiply extends Reducer<Text, Text, Text, LongWritable> {
    @Override
    protected void reduce(Text cell, Iterable<Text> values, Context out) throws IOException, InterruptedException {
      Map<String, Long> waiting = new HashMap<>();
      long sum = 0;
      for (Text value : values) {
        String[] fields = value.toString().split(",");
        long entry = Long.parseLong(fields[2]);
        Long partner = waiting.put(fields[1], entry);
        if (partner != null) {
          sum += partner * entry;
        }
      }
      out.write(cell, new LongWritable(sum));
    }
  }

  @Override
  public int run(String[] args) throws Exception {
    Job job = Job.getInstance(getConf(), "square");
    job.setJarByClass(TextbookSquare.class);
    job.setMapperClass(Send.class);
    job.setReducerClass(Multiply.class);
    job.setMapOutputValueClass(Text.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(LongWritable.class);
    FileInputFormat.addInputPath(job, new Path(args[0]));
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    return job.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new TextbookSquare(), args));
  }
}
