// Package wire converts between package yarn's records and their messages. For
// each record X, ToX makes the message and FromX reads it. A missing message
// reads as the zero record.
package wire

import (
	"math"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/spindle/spindle/internal/pb/yarnpb"
	"github.com/spindle/spindle/internal/rpc"
	"github.com/spindle/spindle/yarn"
)

// sequenceBits is how much of a container's number is below its epoch.
const sequenceBits = 40

// Each converts every item of a list.
func Each[From, To any](items []From, convert func(From) To) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// ToApplicationID makes the message for id.
func ToApplicationID(id yarn.ApplicationID) *yarnpb.ApplicationIdProto {
	return &yarnpb.ApplicationIdProto{Id: &id.Sequence, ClusterTimestamp: &id.ClusterTimestamp}
}

// FromApplicationID reads an application's ID.
func FromApplicationID(m *yarnpb.ApplicationIdProto) yarn.ApplicationID {
	return yarn.ApplicationID{ClusterTimestamp: m.GetClusterTimestamp(), Sequence: m.GetId()}
}

// ToAttemptID makes the message for id.
func ToAttemptID(id yarn.AttemptID) *yarnpb.ApplicationAttemptIdProto {
	return &yarnpb.ApplicationAttemptIdProto{ApplicationId: ToApplicationID(id.Application), AttemptId: &id.Number}
}

// FromAttemptID reads an attempt's ID.
func FromAttemptID(m *yarnpb.ApplicationAttemptIdProto) yarn.AttemptID {
	return yarn.AttemptID{Application: FromApplicationID(m.GetApplicationId()), Number: m.GetAttemptId()}
}

// ToContainerID makes the message for id.
func ToContainerID(id yarn.ContainerID) *yarnpb.ContainerIdProto {
	return &yarnpb.ContainerIdProto{AppAttemptId: ToAttemptID(id.Attempt), Id: new(int64(id.Epoch)<<sequenceBits | id.Sequence)}
}

// FromContainerID reads a container's ID.
func FromContainerID(m *yarnpb.ContainerIdProto) yarn.ContainerID {
	return yarn.ContainerID{
		Attempt:  FromAttemptID(m.GetAppAttemptId()),
		Epoch:    int32(m.GetId() >> sequenceBits),
		Sequence: m.GetId() & (1<<sequenceBits - 1),
	}
}

// ToNodeID makes the message for id.
func ToNodeID(id yarn.NodeID) *yarnpb.NodeIdProto {
	return &yarnpb.NodeIdProto{Host: &id.Host, Port: narrow(id.Port)}
}

// FromNodeID reads a node's ID.
func FromNodeID(m *yarnpb.NodeIdProto) yarn.NodeID {
	return yarn.NodeID{Host: m.GetHost(), Port: int(m.GetPort())}
}

// ToResource makes the message for r.
func ToResource(r yarn.Resource) *yarnpb.ResourceProto {
	return &yarnpb.ResourceProto{Memory: &r.MemoryMB, VirtualCores: narrow(r.VCores)}
}

// FromResource reads an amount of resources.
func FromResource(m *yarnpb.ResourceProto) yarn.Resource {
	return yarn.Resource{MemoryMB: m.GetMemory(), VCores: int(m.GetVirtualCores())}
}

// ToPriority makes the message for p.
func ToPriority(p yarn.Priority) *yarnpb.PriorityProto {
	return &yarnpb.PriorityProto{Priority: new(int32(p))}
}

// FromPriority reads a priority.
func FromPriority(m *yarnpb.PriorityProto) yarn.Priority { return yarn.Priority(m.GetPriority()) }

// ToToken makes the message for t, which is nil if there is no token.
func ToToken(t yarn.Token) *yarnpb.TokenProto {
	if t.IsZero() {
		return nil
	}
	// The fields are required, and a nil slice would count as missing.
	return &yarnpb.TokenProto{
		Identifier: append([]byte{}, t.Identifier...),
		Password:   append([]byte{}, t.Password...),
		Kind:       &t.Kind,
		Service:    &t.Service,
	}
}

// FromToken reads a token.
func FromToken(m *yarnpb.TokenProto) yarn.Token {
	return yarn.Token{Identifier: m.GetIdentifier(), Password: m.GetPassword(), Kind: m.GetKind(), Service: m.GetService()}
}

// ToFailure reports that a call failed for one of its containers.
func ToFailure(id yarn.ContainerID, err error) *yarnpb.ContainerExceptionMapProto {
	classified := rpc.Classify(err)
	return &yarnpb.ContainerExceptionMapProto{
		ContainerId: ToContainerID(id),
		Exception:   &yarnpb.SerializedExceptionProto{Message: &classified.Message, ClassName: &classified.Class},
	}
}

// FromFailure returns the error that ToFailure was given, with its kind.
func FromFailure(m *yarnpb.ContainerExceptionMapProto) error {
	return &rpc.Error{Class: m.GetException().GetClassName(), Code: codes.Unknown, Message: m.GetException().GetMessage()}
}

// narrow saturates, so that an absurd number is refused and not wrapped into a sound one.
func narrow(n int) *int32 { return new(int32(max(min(n, math.MaxInt32), math.MinInt32))) }

// optional leaves out empty text, so that the field's default applies.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func toMillis(t time.Time) *int64 {
	if t.IsZero() {
		return new(int64(0))
	}
	return new(t.UnixMilli())
}

func fromMillis(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}
