package conf

// Keys that shape a job and its tasks.
var (
	JobName = textKey("mapreduce.job.name", "",
		"Name shown for the job. Unset: the name its author gave it.")
	JobQueue = textKey("mapreduce.job.queuename", "default",
		"Queue that the job is submitted to.")
	JobWorkingDir = verbatimKey("mapreduce.job.working.dir", "",
		"URI at which the job's relative paths start, taken as written. Unset: the client's folder on local files, `/user/NAME` on HDFS.")
	JobReduces = intKey("mapreduce.job.reduces", "1", 0,
		"Number of reduces, and of part files. With 0 the maps write the output, unsorted.")
	MaxCounters = intKey("mapreduce.job.counters.max", "5000", 1,
		"Most counters that a job may have, built-in ones included. A job with more fails.")
	CombineEnabled = boolKey("spindle.combine.enabled", "true",
		"Whether maps run the job's combiner. Turning it off shows whether the combiner changes the answer.")
	MapMemoryMB = intKey("mapreduce.map.memory.mb", "1024", -1,
		"Memory of a map's container, which sizes all its buffers. -1 means the default.")
	ReduceMemoryMB = intKey("mapreduce.reduce.memory.mb", "1024", -1,
		"Memory of a reduce's container, which sizes all its buffers. -1 means the default.")
	MapVCores = intKey("mapreduce.map.cpu.vcores", "1", 1,
		"Virtual cores of a map's container.")
	ReduceVCores = intKey("mapreduce.reduce.cpu.vcores", "1", 1,
		"Virtual cores of a reduce's container.")
	AMMemoryMB = intKey("yarn.app.mapreduce.am.resource.mb", "1536", 1,
		"Memory of the MRAppMaster's container.")
	AMVCores = intKey("yarn.app.mapreduce.am.resource.cpu-vcores", "1", 1,
		"Virtual cores of the MRAppMaster's container.")
)
