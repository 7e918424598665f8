package conf

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Declaration describes a key, for the reference page.
type Declaration struct {
	Name    string
	Type    string
	Default string
	Help    string
	check   func(string) error
}

var declarations = map[string]Declaration{}

// Declarations lists every key by name.
func Declarations() []Declaration {
	return slices.SortedFunc(maps.Values(declarations), func(a, b Declaration) int {
		return strings.Compare(a.Name, b.Name)
	})
}

// Key reads and writes one declared property as a T.
type Key[T any] struct {
	name   string
	parse  func(string) (T, error)
	format func(T) string
}

// Name is the key as users write it. Messages that advise a change quote it.
func (k Key[T]) Name() string { return k.name }

// IsSet reports whether c gives the key a value of its own.
func (k Key[T]) IsSet(c *Conf) bool {
	_, found := c.properties[k.name]
	return found
}

// Get returns the key's value. Load, Read and Override refuse values that do
// not parse, so one met here is a bug.
func (k Key[T]) Get(c *Conf) T {
	text, _ := c.Lookup(k.name)
	value, err := k.parse(text)
	if err != nil {
		panic(fmt.Sprintf("conf: unchecked value %s=%q: %v", k.name, text, err))
	}
	return value
}

// Written returns the key's text with no ${variable} expanded.
func (k Key[T]) Written(c *Conf) string {
	text, _ := c.written(k.name)
	return text
}

// Set gives the key a value in c.
func (k Key[T]) Set(c *Conf, value T) {
	c.Set(k.name, k.format(value), SourceProgram)
}

func declare[T any](name, typeName, fallback, help string, parse func(string) (T, error), format func(T) string) Key[T] {
	if _, found := declarations[name]; found {
		panic("conf: " + name + " is declared twice")
	}
	declarations[name] = Declaration{
		Name: name, Type: typeName, Default: fallback, Help: help,
		check: func(text string) error {
			_, err := parse(text)
			return err
		},
	}
	return Key[T]{name: name, parse: parse, format: format}
}

func unchanged(text string) string { return text }

// textKey declares a name or a path; space around it is dropped.
func textKey(name, fallback, help string) Key[string] {
	return declare(name, "text", fallback, help, func(text string) (string, error) {
		return strings.TrimSpace(text), nil
	}, unchanged)
}

// verbatimKey declares text in which space matters, such as a separator.
func verbatimKey(name, fallback, help string) Key[string] {
	return declare(name, "text", fallback, help, func(text string) (string, error) { return text, nil }, unchanged)
}

func choiceKey(name, fallback string, choices []string, help string) Key[string] {
	return declare(name, strings.Join(choices, ", "), fallback, help, func(text string) (string, error) {
		if text = strings.TrimSpace(text); slices.Contains(choices, text) {
			return text, nil
		}
		return "", fmt.Errorf("want one of %s", strings.Join(choices, ", "))
	}, unchanged)
}

func addressKey(name, fallback, help string) Key[string] {
	return declare(name, "host:port", fallback, help, func(text string) (string, error) {
		text = strings.TrimSpace(text)
		_, port, err := net.SplitHostPort(text)
		if err == nil {
			_, err = strconv.ParseUint(port, 10, 16)
		}
		if err != nil {
			return "", errors.New("want host:port")
		}
		return text, nil
	}, unchanged)
}

func listKey(name, fallback, help string) Key[[]string] {
	return declare(name, "list", fallback, help, func(text string) ([]string, error) {
		var items []string
		for item := range strings.SplitSeq(text, ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
		return items, nil
	}, func(items []string) string { return strings.Join(items, ",") })
}

func boolKey(name, fallback, help string) Key[bool] {
	return declare(name, "boolean", fallback, help, func(text string) (bool, error) {
		text = strings.ToLower(strings.TrimSpace(text))
		if text != "true" && text != "false" {
			return false, errors.New("want true or false")
		}
		return text == "true", nil
	}, strconv.FormatBool)
}

func intKey(name, fallback string, least int, help string) Key[int] {
	return declare(name, "integer", fallback, help, func(text string) (int, error) {
		value, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
		if err != nil || int(value) < least {
			return 0, fmt.Errorf("want a whole number from %d to %d", least, math.MaxInt32)
		}
		return int(value), nil
	}, strconv.Itoa)
}

// bytesKey declares a size, which may end in k, m, g or t (powers of 1024).
func bytesKey(name, fallback string, least int64, help string) Key[int64] {
	return declare(name, "bytes", fallback, help, func(text string) (int64, error) {
		text = strings.ToLower(strings.TrimSpace(text))
		digits := strings.TrimRight(text, "kmgt")
		power := slices.Index([]string{"", "k", "m", "g", "t"}, text[len(digits):])
		value, err := strconv.ParseInt(digits, 10, 64)
		if err != nil || power < 0 || value < 0 || value > math.MaxInt64>>(10*power) || value<<(10*power) < least {
			return 0, fmt.Errorf("want a number of bytes, at least %d, such as 1048576 or 128m", least)
		}
		return value << (10 * power), nil
	}, func(value int64) string { return strconv.FormatInt(value, 10) })
}

func floatKey(name, fallback string, least, most float64, help string) Key[float64] {
	return declare(name, "number", fallback, help, func(text string) (float64, error) {
		// Hadoop's own files write floats as Java does: 0.5f.
		value, err := strconv.ParseFloat(strings.TrimRight(strings.TrimSpace(text), "fF"), 64)
		if err != nil || math.IsNaN(value) || value < least || value > most {
			return 0, fmt.Errorf("want a number from %g to %g", least, most)
		}
		return value, nil
	}, func(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) })
}

// millisKey declares a duration written in milliseconds, of at least least.
func millisKey(name, fallback string, least time.Duration, help string) Key[time.Duration] {
	return declare(name, "milliseconds", fallback, help, func(text string) (time.Duration, error) {
		value, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
		if err != nil || value < least.Milliseconds() {
			return 0, fmt.Errorf("want a whole number of milliseconds, at least %d", least.Milliseconds())
		}
		// Operators write the largest long for "never".
		return time.Duration(min(value, math.MaxInt64/int64(time.Millisecond)/2)) * time.Millisecond, nil
	}, func(value time.Duration) string { return strconv.FormatInt(value.Milliseconds(), 10) })
}
