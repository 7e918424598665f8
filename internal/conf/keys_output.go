package conf

import (
	"errors"
	"strings"
)

// Keys that shape a job's output.
var (
	OutputBaseName = declare("mapreduce.output.basename", "text", "part",
		"Start of the part files' names. As in Hadoop, streaming and other jobs with the old names ignore it.",
		parseBaseName, unchanged)
	OutputSeparator = verbatimKey("mapreduce.output.textoutputformat.separator", "\t",
		"Text between a key and its value, and between a struct's fields, in text output.")
	OutputCompress = boolKey("mapreduce.output.fileoutputformat.compress", "false",
		"Compress the job's output.")
	OutputCodec = textKey("mapreduce.output.fileoutputformat.compress.codec", "org.apache.hadoop.io.compress.DefaultCodec",
		"Codec of compressed output: gzip, zstd, deflate, snappy, lz4, or Hadoop's class name for one of them.")
	OutputCompressionType = declare("mapreduce.output.fileoutputformat.compress.type", "NONE, RECORD, BLOCK", "RECORD",
		"What a compressed SequenceFile compresses: each value, or blocks of records, which is smaller and faster.",
		parseCompressionType, unchanged)
	SequenceFileBlockSize = bytesKey("io.seqfile.compress.blocksize", "1000000", 1,
		"Bytes of keys and values that a block-compressed SequenceFile gathers before it compresses them.")
	OutputKeyClass = textKey("mapreduce.job.output.key.class", "",
		"Writable class of the keys in SequenceFile part files, such as VLongWritable. Unset: the usual one for the Go type.")
	OutputValueClass = textKey("mapreduce.job.output.value.class", "",
		"Writable class of the values in SequenceFile part files. Unset: the usual one for the Go type.")
	MaxNamedFiles = intKey("spindle.output.max-named-files", "1000", 1,
		"Most files of named outputs that one task may write. All stay open until the task ends.")
)

func parseBaseName(text string) (string, error) {
	if text = strings.TrimSpace(text); text == "" || strings.Contains(text, "/") || text[0] == '_' || text[0] == '.' {
		return "", errors.New(`want a file name that does not start with "_" or ".", which would hide it from the next job`)
	}
	return text, nil
}

func parseCompressionType(text string) (string, error) {
	switch text = strings.ToUpper(strings.TrimSpace(text)); text {
	case "NONE", "RECORD", "BLOCK":
		return text, nil
	}
	return "", errors.New("want one of NONE, RECORD, BLOCK")
}
