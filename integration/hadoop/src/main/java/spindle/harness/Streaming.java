package spindle.harness;

import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.ToolRunner;

/**
 * Runs Hadoop Streaming jobs in turn on the LocalJobRunner: {@code Streaming CALLS SCRATCH}. CALLS is a file with a
 * command line on each line, and a NUL between arguments.
 */
public final class Streaming {
  private Streaming() {}

  public static void main(String[] args) throws Exception {
    for (String call : Files.readAllLines(Path.of(args[0]))) {
      Configuration conf = new Configuration();
      conf.set("hadoop.tmp.dir", args[1]);
      conf.set("mapreduce.jobtracker.staging.root.dir", args[1] + "/staging");
      // The defaults would charge seconds of idling to Hadoop's time.
      conf.setInt(Job.COMPLETION_POLL_INTERVAL_KEY, 20);
      conf.setInt(Job.PROGRESS_MONITOR_POLL_INTERVAL_KEY, 20);
      if (ToolRunner.run(conf, new StreamJob(), call.split("\0", -1)) != 0) {
        System.err.println("failed: " + call.replace('\0', ' '));
        System.exit(1);
      }
    }
    System.exit(0);
  }
}
