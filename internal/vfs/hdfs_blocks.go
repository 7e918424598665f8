package vfs

import (
	"context"
	"errors"
	"io/fs"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/spindle/spindle/internal/hadoopipc"
	"github.com/spindle/spindle/internal/pb/hdfspb"
)

const (
	nameNodeProtocol = "org.apache.hadoop.hdfs.protocol.ClientProtocol"
	standbyException = "org.apache.hadoop.ipc.StandbyException"
)

// locator asks where blocks are, which the library knows but does not tell.
type locator struct {
	nameNodes []*hadoopipc.Client
	timeout   time.Duration
	// active is the index of the NameNode that last answered.
	active atomic.Int32
}

func newLocator(addresses []string, user string, timeout time.Duration) *locator {
	l := &locator{timeout: timeout}
	for _, address := range addresses {
		l.nameNodes = append(l.nameNodes, hadoopipc.NewClient(hadoopipc.Config{Address: address, Protocol: nameNodeProtocol, User: user}))
	}
	return l
}

func (l *locator) locate(file Info) ([]Block, error) {
	if file.Size == 0 {
		return nil, nil
	}
	located, err := l.askActive(&hdfspb.GetBlockLocationsRequestProto{
		Src: &file.Path.Name, Offset: proto.Uint64(0), Length: proto.Uint64(uint64(file.Size)),
	})
	if err != nil {
		return nil, err
	}
	if located == nil {
		return nil, fs.ErrNotExist
	}
	if policy := located.GetEcPolicy(); policy != nil {
		return nil, erasureCodedError(policyName(policy.GetName(), policy.GetId()))
	}
	blocks := make([]Block, len(located.GetBlocks()))
	for i, block := range located.GetBlocks() {
		blocks[i] = Block{Offset: int64(block.GetOffset()), Length: int64(block.GetB().GetNumBytes())}
		for _, node := range block.GetLocs() {
			blocks[i].Replicas = append(blocks[i].Replicas, Replica{Host: node.GetId().GetHostName(), Rack: node.GetLocation()})
		}
	}
	return blocks, nil
}

// askActive tries each NameNode once, passing over those that are down or standing by.
func (l *locator) askActive(request *hdfspb.GetBlockLocationsRequestProto) (*hdfspb.LocatedBlocksProto, error) {
	var failures []error
	first := int(l.active.Load())
	for step := range l.nameNodes {
		index := (first + step) % len(l.nameNodes)
		response, err := l.ask(l.nameNodes[index], request)
		var remote *hadoopipc.RemoteError
		if err == nil || errors.As(err, &remote) && remote.Class != standbyException {
			l.active.Store(int32(index))
			return response.GetLocations(), err
		}
		failures = append(failures, err)
	}
	return nil, errors.Join(failures...)
}

func (l *locator) ask(nameNode *hadoopipc.Client, request *hdfspb.GetBlockLocationsRequestProto) (*hdfspb.GetBlockLocationsResponseProto, error) {
	ctx := context.Background()
	if l.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, l.timeout)
		defer cancel()
	}
	return hdfspb.NewClientNamenodeProtocolClient(nameNode).GetBlockLocations(ctx, request)
}

func (l *locator) close() {
	for _, nameNode := range l.nameNodes {
		nameNode.Close()
	}
}
