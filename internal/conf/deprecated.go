package conf

// renamed maps the names that Hadoop has deprecated, and that scripts still
// use, to the current ones. Both share one value.
var renamed = map[string]string{
	"dfs.block.size":                         "dfs.blocksize",
	"fs.default.name":                        "fs.defaultFS",
	"io.sort.factor":                         "mapreduce.task.io.sort.factor",
	"io.sort.mb":                             "mapreduce.task.io.sort.mb",
	"map.input.file":                         "mapreduce.map.input.file",
	"mapred.compress.map.output":             "mapreduce.map.output.compress",
	"mapred.input.dir.recursive":             "mapreduce.input.fileinputformat.input.dir.recursive",
	"mapred.job.map.memory.mb":               "mapreduce.map.memory.mb",
	"mapred.job.name":                        "mapreduce.job.name",
	"mapred.job.queue.name":                  "mapreduce.job.queuename",
	"mapred.job.reduce.memory.mb":            "mapreduce.reduce.memory.mb",
	"mapred.map.max.attempts":                "mapreduce.map.maxattempts",
	"mapred.map.tasks":                       "mapreduce.job.maps",
	"mapred.max.split.size":                  "mapreduce.input.fileinputformat.split.maxsize",
	"mapred.min.split.size":                  "mapreduce.input.fileinputformat.split.minsize",
	"mapred.output.compress":                 "mapreduce.output.fileoutputformat.compress",
	"mapred.output.compression.codec":        "mapreduce.output.fileoutputformat.compress.codec",
	"mapred.output.compression.type":         "mapreduce.output.fileoutputformat.compress.type",
	"mapred.output.key.class":                "mapreduce.job.output.key.class",
	"mapred.output.value.class":              "mapreduce.job.output.value.class",
	"mapred.textoutputformat.separator":      "mapreduce.output.textoutputformat.separator",
	"mapred.reduce.max.attempts":             "mapreduce.reduce.maxattempts",
	"mapred.reduce.parallel.copies":          "mapreduce.reduce.shuffle.parallelcopies",
	"mapred.reduce.slowstart.completed.maps": "mapreduce.job.reduce.slowstart.completedmaps",
	"mapred.reduce.tasks":                    "mapreduce.job.reduces",
	"mapred.task.timeout":                    "mapreduce.task.timeout",
}

func currentName(name string) string {
	if current, found := renamed[name]; found {
		return current
	}
	return name
}
