package spindle.harness;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.examples.WordCount;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.LocalJobRunner;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.partition.InputSampler;
import org.apache.hadoop.mapreduce.lib.partition.TotalOrderPartitioner;

/** The benchmark's peer, on Hadoop's LocalJobRunner: {@code LocalJob wordcount|sort IN OUT SCRATCH [KEY=VALUE]...}. */
public final class LocalJob {
  private static final int THREADS = 2;
  private static final long SPLIT_BYTES = 128L << 20;
  private static final int SAMPLES = 10_000;

  private LocalJob() {}

  public static void main(String[] args) throws Exception {
    Job job = Job.getInstance(configuration(args[3]), args[0]);
    job.setNumReduceTasks(THREADS);
    for (int i = 4; i < args.length; i++) {
      String[] setting = args[i].split("=", 2);
      job.getConfiguration().set(setting[0], setting[1]);
    }
    job.setOutputKeyClass(Text.class);
    FileInputFormat.addInputPath(job, new Path(args[1]));
    FileInputFormat.setMinInputSplitSize(job, SPLIT_BYTES);
    FileOutputFormat.setOutputPath(job, new Path(args[2]));
    switch (args[0]) {
      case "wordcount" -> wordCount(job);
      case "sort" -> sort(job, new Path(args[3], "partitions"));
      default -> throw new IllegalArgumentException("no such job: " + args[0]);
    }
    System.exit(job.waitForCompletion(false) ? 0 : 1);
  }

  private static Configuration configuration(String scratch) {
    Configuration conf = new Configuration();
    conf.set("hadoop.tmp.dir", scratch);
    conf.set("mapreduce.jobtracker.staging.root.dir", scratch + "/staging");
    conf.setInt(LocalJobRunner.LOCAL_MAX_MAPS, THREADS);
    conf.setInt(LocalJobRunner.LOCAL_MAX_REDUCES, THREADS);
    // The default of five seconds would be charged to Hadoop's time.
    conf.setInt(Job.COMPLETION_POLL_INTERVAL_KEY, 50);
    return conf;
  }

  private static void wordCount(Job job) {
    job.setMapperClass(WordCount.TokenizerMapper.class);
    job.setCombinerClass(WordCount.IntSumReducer.class);
    job.setReducerClass(WordCount.IntSumReducer.class);
    job.setOutputValueClass(IntWritable.class);
  }

  private static void sort(Job job, Path partitions) throws Exception {
    // The sampler sees the input format's keys and not the mapper's, so for it alone lines are read as
    // keys, with a separator that no line can hold.
    Job sampling = Job.getInstance(job.getConfiguration());
    sampling.getConfiguration().set("mapreduce.input.keyvaluelinerecordreader.key.value.separator", "\n");
    sampling.setInputFormatClass(KeyValueTextInputFormat.class);
    TotalOrderPartitioner.setPartitionFile(sampling.getConfiguration(), partitions);
    InputSampler.writePartitionFile(sampling, new InputSampler.SplitSampler<Text, Text>(SAMPLES));

    TotalOrderPartitioner.setPartitionFile(job.getConfiguration(), partitions);
    job.setPartitionerClass(TotalOrderPartitioner.class);
    job.setMapperClass(LineAsKey.class);
    job.setOutputValueClass(NullWritable.class);
  }

  /** Makes each line a key, so that the shuffle sorts it. */
  public static final class LineAsKey extends Mapper<LongWritable, Text, Text, NullWritable> {
    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      context.write(line, NullWritable.get());
    }
  }
}
