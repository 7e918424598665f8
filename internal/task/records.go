package task

// Collector takes a map's encoded records and copies them. After an error it
// drops records, and Err tells.
type Collector interface {
	Collect(key, value []byte)
	Err() error
}

// Values yields one key's encoded values in ascending order. Each is valid
// until the next call.
type Values interface {
	NextValue() ([]byte, bool)
}

// Groups is a reduce's input: keys in ascending order, each with its values.
type Groups interface {
	// NextKey skips unread values. The key is valid until the next call.
	NextKey() ([]byte, bool)
	Values
}

// Partitioner picks the reduce for an encoded key.
type Partitioner func(key []byte) int

// Combiner replaces a key's values with those it emits.
type Combiner func(key []byte, values Values, emit func(value []byte)) error
