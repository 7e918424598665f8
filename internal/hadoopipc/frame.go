package hadoopipc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// preamble opens a connection: the magic, the IPC version, the service class,
// and the authentication protocol, which is none.
const preamble = "hrpc\x09\x00\x00"

// contextCallID marks the frame that names the caller. It gets no reply.
const contextCallID = -3

// maxFrameBytes is Hadoop's default limit on a message, in both directions.
const maxFrameBytes = 128 << 20

const frameLengthBytes = 4

// frame is the unread part of a frame's body: messages, each after its length
// as a varint.
type frame []byte

// appendFrame appends a big-endian length and the body that holds messages.
func appendFrame(dst []byte, messages ...proto.Message) ([]byte, error) {
	start := len(dst)
	dst = binary.BigEndian.AppendUint32(dst, 0)
	for _, message := range messages {
		encoded, err := proto.Marshal(message)
		if err != nil {
			return nil, err
		}
		dst = protowire.AppendBytes(dst, encoded)
	}
	length := len(dst) - start - frameLengthBytes
	if length > maxFrameBytes {
		return nil, fmt.Errorf("a request of %d bytes is over the limit of %d", length, maxFrameBytes)
	}
	binary.BigEndian.PutUint32(dst[start:], uint32(length))
	return dst, nil
}

func readFrame(r io.Reader) (frame, error) {
	var prefix [frameLengthBytes]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return nil, err
	}
	length := binary.BigEndian.Uint32(prefix[:])
	if length > maxFrameBytes {
		return nil, fmt.Errorf("a frame of %d bytes is over the limit of %d; this may not be a Hadoop IPC port", length, maxFrameBytes)
	}
	body := make(frame, length)
	_, err := io.ReadFull(r, body)
	return body, err
}

// next decodes the first unread message.
func (f *frame) next(message proto.Message) error {
	encoded, length := protowire.ConsumeBytes(*f)
	if length < 0 {
		return errors.New("a frame ends in the middle of a message")
	}
	*f = (*f)[length:]
	return proto.Unmarshal(encoded, message)
}
