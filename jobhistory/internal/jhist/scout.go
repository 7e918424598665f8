package jhist

import "github.com/hamba/avro/v2"

// scout walks each event ahead of the library's decoder, which trusts the
// lengths of lists: one that overflows makes it write outside its memory.
type scout struct {
	in *avro.Reader
	// items is how many more list items the file has bytes for.
	items int64
}

// pass steps over one value, and leaves an error in s.in if it is damaged.
func (s *scout) pass(schema avro.Schema) {
	switch schema := resolved(schema).(type) {
	case *avro.RecordSchema:
		for _, field := range schema.Fields() {
			s.pass(field.Type())
		}
	case *avro.UnionSchema:
		if at, ok := s.index(len(schema.Types())); ok {
			s.pass(schema.Types()[at])
		}
	case *avro.ArraySchema:
		s.passList(func() { s.pass(schema.Items()) })
	case *avro.MapSchema:
		s.passList(func() {
			s.in.ReadString()
			s.pass(schema.Values())
		})
	case *avro.EnumSchema:
		s.index(len(schema.Symbols()))
	case *avro.NullSchema:
	default:
		s.passPrimitive(schema.Type())
	}
}

func (s *scout) passPrimitive(kind avro.Type) {
	switch kind {
	case avro.Boolean:
		s.in.ReadBool()
	case avro.Int:
		s.in.ReadInt()
	case avro.Long:
		s.in.ReadLong()
	case avro.Float:
		s.in.ReadFloat()
	case avro.Double:
		s.in.ReadDouble()
	case avro.String, avro.Bytes:
		s.in.ReadBytes()
	default:
		s.in.ReportError("scout", "history has no "+string(kind)+" values")
	}
}

// passList refuses blocks that state their size in bytes, by a negative count.
// Neither Hadoop nor Spindle writes them.
func (s *scout) passList(passItem func()) {
	for count := s.in.ReadLong(); count != 0; count = s.in.ReadLong() {
		if count < 0 || count > s.items {
			s.in.ReportError("scout", "a list has an impossible length")
			return
		}
		for s.items -= count; count > 0 && s.in.Error == nil; count-- {
			passItem()
		}
	}
}

// index reads a choice among count things.
func (s *scout) index(count int) (int, bool) {
	at := int(s.in.ReadInt())
	if at < 0 || at >= count {
		s.in.ReportError("scout", "an index is out of range")
	}
	return at, s.in.Error == nil
}
