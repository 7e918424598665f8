package streaming

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/mrclient/streaming/internal/keyfield"
)

// The Java classes that Spindle stands in for, without their packages.
const (
	textInput           = "TextInputFormat"
	keyValueInput       = "KeyValueTextInputFormat"
	nLineInput          = "NLineInputFormat"
	sequenceFileInput   = "SequenceFileAsTextInputFormat"
	textOutput          = "TextOutputFormat"
	sequenceFileOutput  = "SequenceFileOutputFormat"
	hashPartitioner     = "HashPartitioner"
	keyFieldPartitioner = "KeyFieldBasedPartitioner"
	keyFieldComparator  = "KeyFieldBasedComparator"
	identityMapper      = "IdentityMapper"
	identityReducer     = "IdentityReducer"
)

// The first of each is the default.
var (
	inputFormats  = []string{textInput, keyValueInput, nLineInput, sequenceFileInput}
	outputFormats = []string{textOutput, sequenceFileOutput}
	partitioners  = []string{hashPartitioner, keyFieldPartitioner}
)

// spec is a streaming job's parameters.
type spec struct {
	// A command with no words passes records on as they are.
	Mapper, Combiner, Reducer command
	Aggregate, MapOnly        bool
	// Env is NAME=value pairs.
	Env []string

	InputFormat, OutputFormat string
	Lazy                      bool
	// OutputSeparator and Trailing shape text output.
	OutputSeparator []byte
	Trailing        bool

	// Order and Partition are nil for keys that are sorted, or hashed, whole.
	Order, Partition *keyfield.Spec
	// OffsetKeys says that keys are numbers, which Hadoop hashes as such.
	OffsetKeys bool
}

// newSpec refuses whatever Hadoop would do and Spindle would not.
func newSpec(call *call, c *conf.Conf) (s spec, err error) {
	s = spec{
		Env: call.env, Lazy: call.lazy,
		OutputSeparator: []byte(conf.OutputSeparator.Get(c)), Trailing: conf.StreamTrailingSeparator.Get(c),
	}
	if s.InputFormat, err = chooseClass("-inputformat", call.inputFormat, inputFormats); err != nil {
		return s, err
	}
	if s.OutputFormat, err = chooseClass("-outputformat", call.outputFormat, outputFormats); err != nil {
		return s, err
	}
	if err := cmp.Or(checkSettings(c), s.setCommands(call, c)); err != nil {
		return s, err
	}
	return s, s.setKeyFields(call, c)
}

func (s *spec) setCommands(call *call, c *conf.Conf) (err error) {
	if s.Mapper, err = parseCommand("mapper", call.mapper, identityMapper); err != nil {
		return err
	}
	if s.MapOnly = call.reducer == "NONE" || conf.JobReduces.Get(c) == 0; s.MapOnly {
		return nil
	}
	if s.Aggregate = strings.EqualFold(call.reducer, "aggregate"); s.Aggregate {
		return nil // it has a combiner of its own
	}
	if s.Combiner, err = parseCommand("combiner", call.combiner, identityReducer); err != nil {
		return err
	}
	s.Reducer, err = parseCommand("reducer", call.reducer, identityReducer)
	return err
}

func (s *spec) setKeyFields(call *call, c *conf.Conf) error {
	partitioner, err := chooseClass("-partitioner", call.partitioner, partitioners)
	if err != nil || s.MapOnly {
		return err
	}
	if partitioner == keyFieldPartitioner {
		options := conf.KeyPartitionerOptions.Get(c)
		if fields := conf.KeyPartitionerFields.Get(c); fields > 0 {
			options = fmt.Sprint("-k1,", fields)
		}
		if s.Partition, err = keyFields(c, conf.KeyPartitionerOptions, options); err != nil {
			return err
		}
	}
	s.OffsetKeys = s.Mapper.isIdentity() && (s.InputFormat == textInput || s.InputFormat == nLineInput)
	if class := conf.KeyComparator.Get(c); class != "" {
		if _, err = chooseClass(conf.KeyComparator.Name(), class, []string{keyFieldComparator}); err == nil {
			s.Order, err = keyFields(c, conf.KeyComparatorOptions, conf.KeyComparatorOptions.Get(c))
		}
	} else if s.OffsetKeys {
		s.Order, err = keyFields(c, conf.KeyComparatorOptions, "-n")
	}
	return err
}

func keyFields(c *conf.Conf, key conf.Key[string], options string) (*keyfield.Spec, error) {
	fields, err := keyfield.Parse(options, conf.KeyFieldSeparator.Get(c))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key.Name(), err)
	}
	return &fields, nil
}

// simpleName drops the package from one of Hadoop's classes.
func simpleName(class string) string {
	if strings.HasPrefix(class, "org.apache.hadoop.") {
		return class[strings.LastIndexByte(class, '.')+1:]
	}
	return class
}

func chooseClass(source, class string, supported []string) (string, error) {
	name := simpleName(cmp.Or(class, supported[0]))
	if !slices.Contains(supported, name) {
		return "", fmt.Errorf("%s %s is not supported: Spindle runs no Java classes, and stands in only for %s",
			source, class, strings.Join(supported, ", "))
	}
	return name, nil
}

// checkSettings refuses settings that would be ignored, and change the result in Hadoop.
func checkSettings(c *conf.Conf) error {
	for _, key := range []string{"stream.map.input", "stream.map.output", "stream.reduce.input", "stream.reduce.output"} {
		if kind, found := c.Lookup(key); found && onlyText(kind) != nil {
			return fmt.Errorf("%s: %w", key, onlyText(kind))
		}
	}
	for _, refused := range [][2]string{
		{"mapred.mapper.class", "use -mapper"},
		{"mapred.combiner.class", "use -combiner"},
		{"mapred.reducer.class", "use -reducer"},
		{"mapred.partitioner.class", "use -partitioner"},
		{"mapred.input.format.class", "use -inputformat"},
		{"mapred.output.format.class", "use -outputformat"},
		{"stream.recordreader.class", unsupported["inputreader"]},
		{"mapreduce.job.output.group.comparator.class", "a streaming reducer sees every key, and groups them itself"},
	} {
		if value, _ := c.Lookup(refused[0]); value != "" {
			return fmt.Errorf("%s is not supported: %s", refused[0], refused[1])
		}
	}
	for _, key := range []conf.Key[string]{conf.StreamMapOutputSeparator, conf.StreamReduceOutputSeparator, conf.KeyFieldSeparator} {
		if key.Get(c) == "" {
			return fmt.Errorf("%s is empty, so no field could be found; to drop the tab after a key with no value, set %s=false",
				key.Name(), conf.StreamTrailingSeparator.Name())
		}
	}
	return nil
}
