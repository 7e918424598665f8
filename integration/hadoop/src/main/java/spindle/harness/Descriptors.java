package spindle.harness;

import java.io.File;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import org.apache.hadoop.thirdparty.protobuf.DescriptorProtos.FileDescriptorSet;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.FileDescriptor;

/** Writes every .proto file compiled into Hadoop's jars to standard output, as a FileDescriptorSet. */
public final class Descriptors {
  /** Top-level classes that may be what protoc generated for a file. */
  private static final Pattern CANDIDATE =
      Pattern.compile("org/apache/hadoop/(?!thirdparty/)[^$]*[Pp]roto[^$]*\\.class");

  private Descriptors() {}

  public static void main(String[] args) throws Exception {
    Map<String, FileDescriptor> files = new TreeMap<>();
    for (String path : System.getProperty("java.class.path").split(File.pathSeparator)) {
      if (new File(path).getName().startsWith("hadoop-") && path.endsWith(".jar")) {
        collect(path, files);
      }
    }
    FileDescriptorSet.Builder set = FileDescriptorSet.newBuilder();
    files.values().forEach(file -> set.addFile(file.toProto()));
    set.build().writeTo(System.out);
    System.out.flush();
  }

  private static void collect(String path, Map<String, FileDescriptor> files) throws Exception {
    try (JarFile jar = new JarFile(path)) {
      for (String entry : jar.stream().map(JarEntry::getName).filter(CANDIDATE.asMatchPredicate()).toList()) {
        String name = entry.substring(0, entry.length() - ".class".length()).replace('/', '.');
        Method getter = descriptorGetter(name);
        if (getter != null && getter.getReturnType() == FileDescriptor.class) {
          files.put(name, (FileDescriptor) getter.invoke(null));
        }
      }
    }
  }

  /** Returns null for a class that protoc did not make; some of those cannot even be linked here. */
  private static Method descriptorGetter(String name) throws ClassNotFoundException {
    try {
      return Class.forName(name, false, Descriptors.class.getClassLoader()).getMethod("getDescriptor");
    } catch (NoSuchMethodException | NoClassDefFoundError e) {
      return null;
    }
  }
}
