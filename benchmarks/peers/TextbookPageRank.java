import java.io.IOException;
import java.util.Locale;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** PageRank as Hadoop courses teach it: build, ten iterations, sort. Arguments: INPUT OUTPUT. */
public class TextbookPageRank extends Configured implements Tool {
  static final double DAMPING = 0.85;
  static final int ITERATIONS = 10;

  public static class Build extends Mapper<LongWritable, Text, Text, Text> {
    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      String[] fields = line.toString().split("\t");
      out.write(new Text(fields[0]), new Text("1.0\t" + fields[1]));
    }
  }

  public static class Spread extends Mapper<LongWritable, Text, Text, Text> {
    private final Text key = new Text();
    private final Text value = new Text();

    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      String[] fields = line.toString().split("\t");
      String[] links = fields[2].split(",");
      value.set(Double.toString(Double.parseDouble(fields[1]) / links.length));
      for (String link : links) {
        key.set(link);
        out.write(key, value);
      }
      key.set(fields[0]);
      value.set("|" + fields[2]);
      out.write(key, value);
    }
  }

  public static class Gather extends Reducer<Text, Text, Text, Text> {
    @Override
    protected void reduce(Text page, Iterable<Text> values, Context out) throws IOException, InterruptedException {
      double incoming = 0;
      String links = "";
      for (Text value : values) {
        String text = value.toString();
        if (text.startsWith("|")) {
          links = text.substring(1);
        } else {
          incoming += Double.parseDouble(text);
        }
      }
      out.write(page, new Text((DAMPING * incoming + (1 - DAMPING)) + "\t" + links));
    }
  }

  public static class ByRank extends Mapper<LongWritable, Text, DoubleWritable, Text> {
    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      String[] fields = line.toString().split("\t", 3);
      out.write(new DoubleWritable(Double.parseDouble(fields[1])), new Text(fields[0]));
    }
  }

  public static class Descending extends DoubleWritable.Comparator {
    @Override
    public int compare(byte[] a, int aStart, int aLength, byte[] b, int bStart, int bLength) {
      return Double.compare(WritableComparator.readDouble(b, bStart), WritableComparator.readDouble(a, aStart));
    }
  }

  public static class Print extends Reducer<DoubleWritable, Text, Text, NullWritable> {
    @Override
    protected void reduce(DoubleWritable rank, Iterable<Text> pages, Context out)
        throws IOException, InterruptedException {
      for (Text page : pages) {
        out.write(new Text(String.format(Locale.ROOT, "(%s,%.10f)", page, rank.get())), NullWritable.get());
      }
    }
  }

  private Job job(Class<? extends Mapper<?, ?, ?, ?>> mapper, Path input, Path output) throws IOException {
    Job job = Job.getInstance(getConf(), output.getName());
    job.setJarByClass(TextbookPageRank.class);
    job.setMapperClass(mapper);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(Text.class);
    FileInputFormat.addInputPath(job, input);
    FileOutputFormat.setOutputPath(job, output);
    return job;
  }

  @Override
  public int run(String[] args) throws Exception {
    Path work = new Path(args[1] + "-work");
    Path data = new Path(work, "Data0");
    if (!job(Build.class, new Path(args[0]), data).waitForCompletion(true)) {
      return 1;
    }
    for (int number = 1; number <= ITERATIONS; number++) {
      Path next = new Path(work, "Data" + number);
      Job iteration = job(Spread.class, data, next);
      iteration.setReducerClass(Gather.class);
      if (!iteration.waitForCompletion(true)) {
        return 1;
      }
      data = next;
    }
    Job sort = job(ByRank.class, data, new Path(args[1]));
    sort.setMapOutputKeyClass(DoubleWritable.class);
    sort.setMapOutputValueClass(Text.class);
    sort.setSortComparatorClass(Descending.class);
    sort.setReducerClass(Print.class);
    sort.setOutputValueClass(NullWritable.class);
    return sort.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new TextbookPageRank(), args));
  }
}
