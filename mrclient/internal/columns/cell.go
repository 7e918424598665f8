package columns

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unsafe"
)

// setter parses a cell into the variable at p.
type setter func(p unsafe.Pointer, cell string) error

var errEmpty = errors.New("the cell is empty")

// setterFor is nil for a type that no cell can hold.
func setterFor(t reflect.Type) setter {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return setTime
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return func(p unsafe.Pointer, cell string) error {
			if strings.TrimSpace(cell) == "" {
				return errEmpty
			}
			target, _ := reflect.TypeAssert[encoding.TextUnmarshaler](reflect.NewAt(t, p))
			return target.UnmarshalText([]byte(cell))
		}
	case t.Kind() == reflect.Pointer && t.Elem().Kind() != reflect.Pointer:
		return optional(t.Elem())
	}
	return basicSetter(t.Kind())
}

func basicSetter(kind reflect.Kind) setter {
	return map[reflect.Kind]setter{
		reflect.String: setString, reflect.Bool: setBool, reflect.Float32: setFloat[float32], reflect.Float64: setFloat[float64],
		reflect.Int: setInt[int], reflect.Int8: setInt[int8], reflect.Int16: setInt[int16], reflect.Int32: setInt[int32], reflect.Int64: setInt[int64],
		reflect.Uint: setUint[uint], reflect.Uint8: setUint[uint8], reflect.Uint16: setUint[uint16], reflect.Uint32: setUint[uint32], reflect.Uint64: setUint[uint64],
	}[kind]
}

// optional leaves a pointer nil for an empty cell.
func optional(t reflect.Type) setter {
	set := setterFor(t)
	if set == nil {
		return nil
	}
	return func(p unsafe.Pointer, cell string) error {
		if strings.TrimSpace(cell) == "" {
			return nil
		}
		target := reflect.New(t).UnsafePointer()
		*(*unsafe.Pointer)(p) = target
		return set(target, cell)
	}
}

func setString(p unsafe.Pointer, cell string) error {
	*(*string)(p) = cell
	return nil
}

func setBool(p unsafe.Pointer, cell string) (err error) {
	if *(*bool)(p), err = strconv.ParseBool(strings.TrimSpace(cell)); err != nil {
		return errors.New("write true, false, 1 or 0")
	}
	return nil
}

// digits drops the ".0" that pandas gives whole numbers. "1.000" may mean a thousand, and stays.
func digits(cell string) string { return strings.TrimSuffix(strings.TrimSpace(cell), ".0") }

func setInt[T int | int8 | int16 | int32 | int64](p unsafe.Pointer, cell string) error {
	n, err := strconv.ParseInt(digits(cell), 10, 8*int(unsafe.Sizeof(T(0))))
	*(*T)(p) = T(n)
	return badNumber[T](err, "1234")
}

func setUint[T uint | uint8 | uint16 | uint32 | uint64](p unsafe.Pointer, cell string) error {
	n, err := strconv.ParseUint(digits(cell), 10, 8*int(unsafe.Sizeof(T(0))))
	*(*T)(p) = T(n)
	return badNumber[T](err, "1234")
}

func setFloat[T float32 | float64](p unsafe.Pointer, cell string) error {
	n, err := strconv.ParseFloat(strings.TrimSpace(cell), 8*int(unsafe.Sizeof(T(0))))
	*(*T)(p) = T(n)
	return badNumber[T](err, "-1234.5")
}

func badNumber[T any](err error, example string) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("it does not fit in %s", reflect.TypeFor[T]())
	}
	return fmt.Errorf("write the number like %s, or read it as a string", example)
}

// setTime takes only ISO 8601, since 01/02/2024 has two readings. With no zone, a time is in UTC.
func setTime(p unsafe.Pointer, cell string) (err error) {
	cell = strings.TrimSpace(cell)
	layouts := [...]string{time.RFC3339, "2006-01-02T15:04:05"}
	switch date := len(time.DateOnly); {
	case len(cell) <= date:
		layouts[0] = time.DateOnly
	case cell[date] == ' ':
		layouts = [...]string{time.DateTime, "2006-01-02 15:04:05Z07:00"}
	}
	for _, layout := range layouts {
		if *(*time.Time)(p), err = time.Parse(layout, cell); err == nil {
			return nil
		}
	}
	return errors.New("write the time like 2024-01-31 or 2024-01-31T23:59:00Z, or read it as a string")
}
