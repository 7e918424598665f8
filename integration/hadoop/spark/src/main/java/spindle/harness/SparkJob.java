package spindle.harness;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.concat_ws;
import static org.apache.spark.sql.functions.explode;
import static org.apache.spark.sql.functions.split;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The benchmark's peer, on two threads of Spark's DataFrame API: {@code SparkJob wordcount|sort IN OUT}. */
public final class SparkJob {
  private SparkJob() {}

  public static void main(String[] args) {
    SparkSession spark =
        SparkSession.builder()
            .master("local[2]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.ui.enabled", false)
            .config("spark.sql.shuffle.partitions", 2)
            .getOrCreate();
    Dataset<Row> lines = spark.read().text(args[1]);
    Dataset<Row> result =
        switch (args[0]) {
          case "wordcount" -> wordCount(lines);
          case "sort" -> lines.sort("value");
          default -> throw new IllegalArgumentException("no such job: " + args[0]);
        };
    result.write().text(args[2]);
    spark.stop();
  }

  private static Dataset<Row> wordCount(Dataset<Row> lines) {
    return lines
        .select(explode(split(col("value"), " ")).as("word"))
        .groupBy("word")
        .count()
        .sortWithinPartitions("word")
        .select(concat_ws("\t", col("word"), col("count")));
  }
}
