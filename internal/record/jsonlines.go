package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/vfs"
)

// JSONLines decodes the lines of a Range as values of type R.
type JSONLines[R any] struct {
	lineParser
	// nullable is false if encoding/json would pass null off as a zero.
	nullable bool
	buffer   []byte
}

// OpenJSONLines starts to read a range of the zero Layout.
func OpenJSONLines[R any](fsys vfs.FS, c *conf.Conf, r Range) (*JSONLines[R], error) {
	kind := reflect.TypeFor[R]().Kind()
	j := &JSONLines[R]{nullable: kind == reflect.Pointer || kind == reflect.Interface || kind == reflect.Slice || kind == reflect.Map}
	return j, j.open(fsys, c, r, Layout{})
}

// Next decodes the next line that is not blank. After false, see Err.
func (j *JSONLines[R]) Next() (value R, ok bool) {
	for j.nextLine() {
		switch text := strings.TrimSpace(j.raw); {
		case text == "":
			continue
		case !utf8.ValidString(text): // encoding/json would replace the bytes
			j.Reject(errors.New("the line is not UTF-8, as JSON must be: convert the file with iconv"))
		case text == "null" && !j.nullable:
			j.Reject(fmt.Errorf("null is no %T: read the file as pointers if it may hold nulls", value))
		default:
			j.buffer = append(j.buffer[:0], text...)
			if err := json.Unmarshal(j.buffer, &value); err != nil {
				j.Reject(explainJSON(text, err))
			}
		}
		return value, j.err == nil
	}
	return value, false
}

// explainJSON names the ways in which a file can be JSON and not JSON Lines.
func explainJSON(line string, err error) error {
	_, malformed := errors.AsType[*json.SyntaxError](err)
	mismatch, mismatched := errors.AsType[*json.UnmarshalTypeError](err)
	first := json.NewDecoder(strings.NewReader(line)).Decode(new(json.RawMessage))
	unfinished := errors.Is(first, io.ErrUnexpectedEOF)
	switch {
	case line[0] == '[' && (unfinished || mismatched && mismatch.Value == "array" && mismatch.Field == ""):
		return fmt.Errorf("%w: if the file is one JSON array, put each element on a line, as `jq -c '.[]'` does", err)
	case unfinished:
		return fmt.Errorf("%w: the line is cut off, or the file is pretty-printed; put each value on one line, as `jq -c .` does", err)
	case malformed && first == nil:
		return fmt.Errorf("%w: a line must hold one value, with nothing after it", err)
	case malformed:
		return fmt.Errorf("the line is not JSON: %w", err)
	}
	return err
}
