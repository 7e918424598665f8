package wire

import (
	"github.com/spindle/spindle/internal/pb/yarnpb"
	"github.com/spindle/spindle/yarn"
)

// ToLogFile makes the message for f, which leaves out its node.
func ToLogFile(f yarn.LogFile) *yarnpb.LogFile {
	return &yarnpb.LogFile{Container: ToContainerID(f.Container), Name: []byte(f.Name), Size: &f.Size}
}

// FromLogFile reads a log file's description.
func FromLogFile(m *yarnpb.LogFile) yarn.LogFile {
	return yarn.LogFile{Container: FromContainerID(m.GetContainer()), Name: string(m.GetName()), Size: m.GetSize()}
}
