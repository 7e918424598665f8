package writable_test

import (
	"testing"

	"github.com/spindle/spindle/internal/writable"
)

func TestEachClassHasJavasBytesAndText(t *testing.T) {
	for _, c := range []struct{ class, raw, text string }{
		{"NullWritable", "", "(null)"},
		{"org.apache.hadoop.io.Text", "\x02é", "é"},
		{"BytesWritable", "\x00\x00\x00\x02\x00\xff", "00 ff"},
		{"BooleanWritable", "\x01", "true"},
		{"ByteWritable", "\x80", "-128"},
		{"ShortWritable", "\x01\x02", "258"},
		{"IntWritable", "\xff\xff\xff\xfe", "-2"},
		{"LongWritable", "\x00\x00\x00\x01\x00\x00\x00\x00", "4294967296"},
		{"VIntWritable", "\x8f\x80", "128"},
		{"VLongWritable", "\x87\x70", "-113"},
		{"FloatWritable", "\xbf\x80\x00\x00", "-1.0"},
		{"FloatWritable", "\x4b\x18\x96\x80", "1.0E7"},
		{"DoubleWritable", "\x3f\x40\x00\x00\x00\x00\x00\x00", "4.8828125E-4"},
		{"DoubleWritable", "\x7f\xf0\x00\x00\x00\x00\x00\x00", "Infinity"},
	} {
		class, known := writable.ClassNamed(c.class)
		value, whole := class.Parse([]byte(c.raw))
		if raw, text := class.Append(nil, value), class.AppendString(nil, value); !known || !whole || string(raw) != c.raw || string(text) != c.text {
			t.Errorf("%s %q: known %v, whole %v, written as %q, shown as %q", c.class, c.raw, known, whole, raw, text)
		}
		if _, whole := class.Parse([]byte(c.raw + "?")); whole {
			t.Errorf("%s: a byte too many went unnoticed", c.class)
		}
	}
}
