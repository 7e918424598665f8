package conf

// Keys of streaming jobs.
var (
	StreamMapInputSeparator = verbatimKey("stream.map.input.field.separator", "\t",
		"Text between the key and the value in a streaming mapper's input.")
	StreamMapOutputSeparator = verbatimKey("stream.map.output.field.separator", "\t",
		"Text between the fields of a streaming mapper's output.")
	StreamMapKeyFields = intKey("stream.num.map.output.key.fields", "1", 1,
		"How many fields of a streaming mapper's output line are its key.")
	StreamReduceInputSeparator = verbatimKey("stream.reduce.input.field.separator", "\t",
		"Text between the key and the value in a streaming reducer's or combiner's input.")
	StreamReduceOutputSeparator = verbatimKey("stream.reduce.output.field.separator", "\t",
		"Text between the fields of a streaming reducer's or combiner's output.")
	StreamReduceKeyFields = intKey("stream.num.reduce.output.key.fields", "1", 1,
		"How many fields of a streaming reducer's or combiner's output line are its key.")
	StreamIgnoreKey = boolKey("stream.map.input.ignoreKey", "false",
		"Give a streaming mapper only the values of its input. Unset: true for TextInputFormat, whose keys are offsets.")
	StreamExitIsFailure = boolKey("stream.non.zero.exit.is.failure", "true",
		"Whether a streaming program that exits with a status other than 0 fails its attempt.")
	StreamReporterPrefix = verbatimKey("stream.stderr.reporter.prefix", "reporter:",
		"Start of the lines of a streaming program's standard error that set counters and the status.")
	StreamSettingLimit = intKey("stream.jobconf.truncate.limit", "20000", -1,
		"Bytes to which each setting is cut in a streaming program's environment. -1: no limit.")
	StreamTrailingSeparator = boolKey("spindle.streaming.trailing-separator", "true",
		"Whether a key with an empty value is followed by the separator, as in Hadoop, in a streaming job's pipes and output.")
	StreamCheckCommands = boolKey("spindle.streaming.check-commands", "true",
		"Refuse a streaming job whose programs the client cannot find. Turn it off for a program that only the nodes have.")

	KeyComparator = textKey("mapreduce.job.output.key.comparator.class", "",
		"KeyFieldBasedComparator, to sort a streaming job's keys by their fields. Unset: by their bytes.")
	KeyComparatorOptions = textKey("mapreduce.partition.keycomparator.options", "",
		"Fields that KeyFieldBasedComparator sorts by, such as `-k2,2nr -k1,1`.")
	KeyPartitionerOptions = textKey("mapreduce.partition.keypartitioner.options", "",
		"Fields that KeyFieldBasedPartitioner hashes, such as `-k1,2`.")
	KeyPartitionerFields = intKey("num.key.fields.for.partition", "0", 0,
		"How many leading fields KeyFieldBasedPartitioner hashes, in place of its options.")
	KeyFieldSeparator = verbatimKey("mapreduce.map.output.key.field.separator", "\t",
		"Text between the fields of a key, for KeyFieldBasedComparator and KeyFieldBasedPartitioner.")
)
