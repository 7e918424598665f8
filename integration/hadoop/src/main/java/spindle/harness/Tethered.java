package spindle.harness;

import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;

/** Runs another class's main and halts once the test process is gone: {@code Tethered PID CLASS ARG...}. */
public final class Tethered {
  private static final long POLL_MILLIS = 200;

  private Tethered() {}

  public static void main(String[] args) throws Throwable {
    long owner = Long.parseLong(args[0]);
    Thread watcher = new Thread(() -> haltWhenOrphaned(owner), "tether");
    watcher.setDaemon(true);
    watcher.start();
    try {
      Object rest = Arrays.copyOfRange(args, 2, args.length);
      Class.forName(args[1]).getMethod("main", String[].class).invoke(null, rest);
    } catch (InvocationTargetException e) {
      // Hadoop's threads are not daemons: without the exit they would keep a failed JVM alive.
      e.getCause().printStackTrace();
      System.exit(1);
    }
  }

  private static void haltWhenOrphaned(long owner) {
    // A process gets a new parent the moment its own dies, even while that one is still a zombie.
    while (ProcessHandle.current().parent().filter(p -> p.pid() == owner).isPresent()) {
      try {
        Thread.sleep(POLL_MILLIS);
      } catch (InterruptedException e) {
        return;
      }
    }
    Runtime.getRuntime().halt(1);
  }
}
