package writable

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Class is one of Hadoop's common Writables.
type Class uint8

// The classes.
const (
	Null Class = iota
	Text
	Bytes
	Boolean
	Byte
	Short
	Int
	Long
	VInt
	VLong
	Float
	Double
)

const classPrefix = "org.apache.hadoop.io."

var (
	classNames = [...]string{
		Null: "NullWritable", Text: "Text", Bytes: "BytesWritable", Boolean: "BooleanWritable",
		Byte: "ByteWritable", Short: "ShortWritable", Int: "IntWritable", Long: "LongWritable",
		VInt: "VIntWritable", VLong: "VLongWritable", Float: "FloatWritable", Double: "DoubleWritable",
	}
	fixedSizes = [...]int{Null: 0, Boolean: 1, Byte: 1, Short: 2, Int: 4, Long: 8, Float: 4, Double: 8}
)

// ClassNamed finds a class by Hadoop's name, with or without the package.
func ClassNamed(name string) (Class, bool) {
	i := slices.Index(classNames[:], strings.TrimPrefix(name, classPrefix))
	return Class(max(i, 0)), i >= 0
}

// ClassNames lists the classes, for a message.
func ClassNames() string { return strings.Join(classNames[:], ", ") }

func (c Class) String() string { return classNames[c] }

// JavaName is the name that files hold.
func (c Class) JavaName() string { return classPrefix + classNames[c] }

// Value is an instance of any class.
type Value struct {
	// Content is a Text's or a BytesWritable's.
	Content []byte
	// Number is an integer, a boolean as 0 or 1, or the bits of a float.
	Number int64
}

// Append serialises v.
func (c Class) Append(dst []byte, v Value) []byte {
	switch c {
	case Text:
		return AppendBytes(dst, v.Content)
	case Bytes:
		return append(binary.BigEndian.AppendUint32(dst, uint32(len(v.Content))), v.Content...)
	case VInt, VLong:
		return AppendVLong(dst, v.Number)
	default:
		size := fixedSizes[c]
		return binary.BigEndian.AppendUint64(dst, uint64(v.Number)<<(64-8*size))[:len(dst)+size]
	}
}

// Parse is the inverse of Append, and reports whether raw is exactly one
// instance. The content is part of raw.
func (c Class) Parse(raw []byte) (Value, bool) {
	switch c {
	case Text:
		length, content, ok := CutVLong(raw)
		return Value{Content: content}, ok && length == int64(len(content))
	case Bytes:
		if len(raw) < 4 {
			return Value{}, false
		}
		return Value{Content: raw[4:]}, int64(binary.BigEndian.Uint32(raw)) == int64(len(raw)-4)
	case VInt, VLong:
		number, rest, ok := CutVLong(raw)
		return Value{Number: number}, ok && len(rest) == 0 && (c == VLong || number == int64(int32(number)))
	default:
		var number int64
		for _, b := range raw {
			number = number<<8 | int64(b)
		}
		unused := 64 - 8*fixedSizes[c]
		return Value{Number: number << unused >> unused}, len(raw) == fixedSizes[c]
	}
}

// AppendString appends what the class's toString gives in Java.
func (c Class) AppendString(dst []byte, v Value) []byte {
	switch c {
	case Null:
		return append(dst, "(null)"...)
	case Text:
		return append(dst, v.Content...)
	case Bytes:
		for i := range v.Content {
			if i > 0 {
				dst = append(dst, ' ')
			}
			dst = hex.AppendEncode(dst, v.Content[i:i+1])
		}
		return dst
	case Boolean:
		return strconv.AppendBool(dst, v.Number != 0)
	case Float:
		return AppendJavaFloat(dst, float64(math.Float32frombits(uint32(v.Number))), 32)
	case Double:
		return AppendJavaFloat(dst, math.Float64frombits(uint64(v.Number)), 64)
	default:
		return strconv.AppendInt(dst, v.Number, 10)
	}
}

// AppendJavaFloat writes as Java does: always a point, and an exponent outside 10⁻³ to 10⁷.
func AppendJavaFloat(dst []byte, value float64, bits int) []byte {
	size := math.Abs(value)
	switch {
	case math.IsNaN(value):
		return append(dst, "NaN"...)
	case math.IsInf(value, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...)
	}
	format := byte('e')
	if size == 0 || size >= 1e-3 && size < 1e7 {
		format = 'f'
	}
	var room [32]byte
	digits, exponent, hasExponent := bytes.Cut(strconv.AppendFloat(room[:0], value, format, -1, bits), []byte("e"))
	if dst = append(dst, digits...); bytes.IndexByte(digits, '.') < 0 {
		dst = append(dst, ".0"...)
	}
	if !hasExponent {
		return dst
	}
	if dst = append(dst, 'E'); exponent[0] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(exponent[1:], "0")...)
}
