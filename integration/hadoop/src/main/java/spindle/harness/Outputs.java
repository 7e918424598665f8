package spindle.harness;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.Writer;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.SequenceFileRecordReader;

/**
 * Reads each file among the arguments with Hadoop's classes, and writes what it holds to FILE.txt.
 * A SequenceFile is read split by split, and its records are written again to FILE.copy, compressed
 * as it was, and to FILE.bzip2. The first line of its text tells its classes and compression.
 */
public final class Outputs {
  private static final int SPLIT_SIZE = 20_000;

  public static void main(String[] files) throws IOException {
    JobConf conf = new JobConf();
    conf.set("fs.file.impl", "org.apache.hadoop.fs.RawLocalFileSystem");
    conf.setInt("io.seqfile.compress.blocksize", 50_000);
    CompressionCodecFactory codecs = new CompressionCodecFactory(conf);
    for (String file : files) {
      CompressionCodec codec = codecs.getCodec(new Path(file));
      if (codec == null) {
        copySequenceFile(conf, file, codecs.getCodecByName("bzip2"));
        continue;
      }
      try (InputStream in = codec.createInputStream(FileSystem.get(conf).open(new Path(file)));
          OutputStream out = new FileOutputStream(file + ".txt")) {
        in.transferTo(out);
      }
    }
  }

  private static void copySequenceFile(JobConf conf, String file, CompressionCodec bzip2) throws IOException {
    try (SequenceFile.Reader header = new SequenceFile.Reader(conf, SequenceFile.Reader.file(new Path(file)));
        PrintWriter text = new PrintWriter(file + ".txt", StandardCharsets.UTF_8);
        Writer copy = writer(conf, file + ".copy", header,
            Writer.compression(header.getCompressionType(), header.getCompressionCodec()));
        Writer bzipped = writer(conf, file + ".bzip2", header,
            Writer.compression(SequenceFile.CompressionType.BLOCK, bzip2))) {
      text.println(header.getKeyClass().getSimpleName() + " " + header.getValueClass().getSimpleName() + " "
          + header.getCompressionType()
          + (header.isCompressed() ? " " + header.getCompressionCodec().getClass().getSimpleName() : ""));
      for (long start = 0; start < new File(file).length(); start += SPLIT_SIZE) {
        FileSplit split = new FileSplit(new Path(file), start, SPLIT_SIZE, new String[0]);
        try (SequenceFileRecordReader<Object, Object> records = new SequenceFileRecordReader<>(conf, split)) {
          Object key = records.createKey();
          Object value = records.createValue();
          while (records.next(key, value)) {
            text.println(key + "\t" + value);
            copy.append(key, value);
            bzipped.append(key, value);
          }
        }
      }
    }
  }

  private static Writer writer(JobConf conf, String file, SequenceFile.Reader like, Writer.Option compression)
      throws IOException {
    SequenceFile.Metadata metadata = new SequenceFile.Metadata();
    metadata.set(new Text("made by"), new Text("Hadoop"));
    return SequenceFile.createWriter(conf, Writer.file(new Path(file)), Writer.keyClass(like.getKeyClass()),
        Writer.valueClass(like.getValueClass()), Writer.metadata(metadata), compression);
  }
}
