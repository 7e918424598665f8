package spindle.harness;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.examples.Grep;
import org.apache.hadoop.examples.QuasiMonteCarlo;
import org.apache.hadoop.examples.SecondarySort;
import org.apache.hadoop.examples.terasort.TeraGen;
import org.apache.hadoop.examples.terasort.TeraSort;
import org.apache.hadoop.examples.terasort.TeraValidate;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.util.ReflectionUtils;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * Runs Hadoop's own examples in turn, in the working folder: {@code Examples COMMAND...}. A command is a name and its
 * arguments, with spaces between. secondarysort ends the JVM, so it can only come last.
 */
public final class Examples {
  private Examples() {}

  public static void main(String[] commands) throws Exception {
    String scratch = System.getProperty("java.io.tmpdir");
    List<String> settings =
        List.of(
            "-Dhadoop.tmp.dir=" + scratch,
            "-Dmapreduce.jobtracker.staging.root.dir=" + scratch + "/staging",
            "-D" + Job.COMPLETION_POLL_INTERVAL_KEY + "=20");
    for (String command : commands) {
      String[] words = command.split(" ");
      String[] args = Stream.concat(settings.stream(), Arrays.stream(words).skip(1)).toArray(String[]::new);
      if (words[0].equals("secondarysort")) {
        SecondarySort.main(args);
      } else if (ToolRunner.run(new Configuration(), tool(words[0]), args) != 0) {
        throw new IllegalStateException("failed: " + command);
      }
    }
    System.exit(0);
  }

  private static Tool tool(String name) {
    return switch (name) {
      case "teragen" -> new TeraGen();
      case "terasort" -> new TeraSort();
      case "teravalidate" -> new TeraValidate();
      case "pi" -> new QuasiMonteCarlo();
      // Its constructor is private.
      case "grep" -> ReflectionUtils.newInstance(Grep.class, null);
      default -> throw new IllegalArgumentException("no such example: " + name);
    };
  }
}
