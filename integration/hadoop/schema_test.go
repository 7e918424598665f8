//go:build hadoop

package hadoop_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoregistry"
	pb "google.golang.org/protobuf/types/descriptorpb"

	"github.com/spindle/spindle/integration/hadoop"
	_ "github.com/spindle/spindle/internal/pb/hdfspb"
	_ "github.com/spindle/spindle/internal/pb/ipcpb"
	_ "github.com/spindle/spindle/internal/pb/mrpb"
	_ "github.com/spindle/spindle/internal/pb/yarnpb"
)

const (
	protoRoot = "../../internal/pb"
	// firstOwnNumber starts the fields and enum values that Hadoop does not have.
	firstOwnNumber = 1000
)

func TestProtosMatchHadoop(t *testing.T) {
	theirs := hadoop.Descriptors(t).GetFile()
	ours := sharedFiles(t)

	t.Run("as they are", func(t *testing.T) {
		for _, file := range ours {
			result := compareFile(file, theirs)
			for _, problem := range result.problems {
				t.Errorf("%s: %s", file.GetName(), problem)
			}
			if result.compared == 0 {
				t.Errorf("%s shares nothing with Hadoop; if that is meant, end its name in _own.proto", file.GetName())
			}
			t.Logf("%s: %d fields, enum values and methods", file.GetName(), result.compared)
		}
	})

	t.Run("a slip is noticed", func(t *testing.T) {
		ipc, hdfs := named(ours, "ipcpb/spindle_ipc.proto"), named(ours, "hdfspb/spindle_hdfs.proto")
		type parts struct {
			header *pb.DescriptorProto
			callID *pb.FieldDescriptorProto
			method *pb.MethodDescriptorProto
		}
		for name, slip := range map[string]func(parts){
			"message name": func(p parts) { p.header.Name = proto.String("NoSuchProto") },
			"field name":   func(p parts) { p.callID.Name = proto.String("call_id") },
			"field number": func(p parts) { p.callID.Number = proto.Int32(30) },
			"field type":   func(p parts) { p.callID.Type = pb.FieldDescriptorProto_TYPE_INT32.Enum() },
			"repeatedness": func(p parts) { p.callID.Label = pb.FieldDescriptorProto_LABEL_REPEATED.Enum() },
			"enum value":   func(p parts) { p.header.EnumType[0].Value[0].Number = proto.Int32(1) },
			"method name":  func(p parts) { p.method.Name = proto.String("GetBlockLocations") },
			"method reply": func(p parts) { p.method.OutputType = p.method.InputType },
		} {
			ipc, hdfs := proto.CloneOf(ipc), proto.CloneOf(hdfs)
			header := named(ipc.MessageType, "RpcRequestHeaderProto")
			slip(parts{header, named(header.Field, "callId"), hdfs.Service[0].Method[0]})
			if len(compareFile(ipc, theirs).problems)+len(compareFile(hdfs, theirs).problems) == 0 {
				t.Errorf("a wrong %s went unnoticed", name)
			}
		}
	})
}

// sharedFiles goes by what is on disk, so that a new package cannot be overlooked.
func sharedFiles(t *testing.T) []*pb.FileDescriptorProto {
	paths, err := filepath.Glob(protoRoot + "/*/*.proto")
	must(t, err)
	var files []*pb.FileDescriptorProto
	for _, path := range paths {
		if strings.HasSuffix(path, "_own.proto") {
			continue
		}
		file, err := protoregistry.GlobalFiles.FindFileByPath(strings.TrimPrefix(path, protoRoot+"/"))
		if err != nil {
			t.Fatalf("%s is not linked in: generate its code, and import its package in this test", path)
		}
		files = append(files, protodesc.ToFileDescriptorProto(file))
	}
	if len(files) == 0 {
		t.Fatalf("no .proto files under %s", protoRoot)
	}
	return files
}

type comparison struct {
	// compared counts fields, enum values and methods.
	compared int
	problems []string
}

func (c *comparison) problem(format string, args ...any) {
	c.problems = append(c.problems, fmt.Sprintf(format, args...))
}

type declaration interface {
	comparable
	GetName() string
}

func named[D declaration](declarations []D, name string) (found D) {
	if i := slices.IndexFunc(declarations, func(d D) bool { return d.GetName() == name }); i >= 0 {
		found = declarations[i]
	}
	return found
}

func compareFile(ours *pb.FileDescriptorProto, theirs []*pb.FileDescriptorProto) comparison {
	var all pb.FileDescriptorProto
	for _, file := range theirs {
		all.MessageType = append(all.MessageType, file.MessageType...)
		all.EnumType = append(all.EnumType, file.EnumType...)
		all.Service = append(all.Service, file.Service...)
	}
	// An own message may share a file if its name does not end as Hadoop's do.
	messages := slices.DeleteFunc(slices.Clone(ours.MessageType), func(message *pb.DescriptorProto) bool {
		return !strings.HasSuffix(message.GetName(), "Proto")
	})
	var c comparison
	compareEach(&c, "", messages, all.MessageType, compareMessage)
	compareEach(&c, "", ours.EnumType, all.EnumType, compareEnum)
	compareEach(&c, "", ours.Service, all.Service, compareService)
	return c
}

// compareEach pairs declarations by simple name. Hadoop uses a few names in
// more than one package, and then the closest counts.
func compareEach[D declaration](c *comparison, scope string, ours, theirs []D, compare func(ours, theirs D) comparison) {
	for _, our := range ours {
		var results []comparison
		for _, their := range theirs {
			if their.GetName() == our.GetName() {
				results = append(results, compare(our, their))
			}
		}
		if len(results) == 0 {
			c.problem("Hadoop has no %s%s", scope, our.GetName())
			continue
		}
		closest := slices.MinFunc(results, func(a, b comparison) int { return len(a.problems) - len(b.problems) })
		c.compared += closest.compared
		c.problems = append(c.problems, closest.problems...)
	}
}

type numbered interface {
	declaration
	GetNumber() int32
}

// compareMembers checks fields or enum values, by comparing their descriptions.
func compareMembers[M numbered](scope string, ours, theirs []M, describe func(M) string) (c comparison) {
	for _, our := range ours {
		want := "nothing of that number"
		i := slices.IndexFunc(theirs, func(their M) bool { return their.GetNumber() == our.GetNumber() })
		if i >= 0 {
			want = describe(theirs[i])
		} else if our.GetNumber() >= firstOwnNumber {
			continue
		}
		c.compared++
		if got := describe(our); got != want {
			c.problem("%s: number %d is %s, but Hadoop has %s", scope, our.GetNumber(), got, want)
		}
	}
	return c
}

func compareMessage(ours, theirs *pb.DescriptorProto) comparison {
	c := compareMembers(ours.GetName(), ours.Field, theirs.Field, describeField)
	for _, field := range ours.Field {
		const required = pb.FieldDescriptorProto_LABEL_REQUIRED
		if field.GetLabel() == required && named(theirs.Field, field.GetName()).GetLabel() != required {
			c.problem("%s.%s is required, but Hadoop may leave it out", ours.GetName(), field.GetName())
		}
	}
	compareEach(&c, ours.GetName()+".", ours.NestedType, theirs.NestedType, compareMessage)
	compareEach(&c, ours.GetName()+".", ours.EnumType, theirs.EnumType, compareEnum)
	return c
}

// describeField gives the exact type: int32 and sint32 share a wire type, but not an encoding.
func describeField(field *pb.FieldDescriptorProto) string {
	kind := strings.ToLower(strings.TrimPrefix(field.GetType().String(), "TYPE_"))
	if field.TypeName != nil {
		kind += " " + simpleName(field.GetTypeName())
	}
	if field.GetLabel() == pb.FieldDescriptorProto_LABEL_REPEATED {
		kind = "repeated " + kind
	}
	return kind + " " + field.GetName()
}

func compareEnum(ours, theirs *pb.EnumDescriptorProto) comparison {
	return compareMembers(ours.GetName(), ours.Value, theirs.Value, (*pb.EnumValueDescriptorProto).GetName)
}

func compareService(ours, theirs *pb.ServiceDescriptorProto) (c comparison) {
	compareEach(&c, ours.GetName()+".", ours.Method, theirs.Method, compareMethod)
	return c
}

func compareMethod(ours, theirs *pb.MethodDescriptorProto) comparison {
	c := comparison{compared: 1}
	if got, want := signature(ours), signature(theirs); got != want {
		c.problem("%s is %s, but Hadoop has %s", ours.GetName(), got, want)
	}
	return c
}

func signature(method *pb.MethodDescriptorProto) string {
	text := simpleName(method.GetInputType()) + " -> " + simpleName(method.GetOutputType())
	if method.GetClientStreaming() || method.GetServerStreaming() {
		text += " (streamed)"
	}
	return text
}

func simpleName(fullName string) string { return fullName[strings.LastIndex(fullName, ".")+1:] }
